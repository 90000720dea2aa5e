"""What a request calls a secret."""

import pytest

from skillstream.skills.text.secrets import called_secret

CASES = {
    "Log in as ann with password hunter2": ["hunter2"],
    'Set the password of "Bo Chen" to "open sesame".': ["open sesame"],
    "Use s3cr3t! as the new password": ["s3cr3t!"],
    "My PIN is 0042, and the token: ab-12": ["0042", "ab-12"],
    "Melde dich mit dem Passwort geheim an": ["geheim"],
    "把密码改为abc123。": ["abc123"],
    "Open the password settings": [],
    'Pin "Weekly report"': [],
    'Add a note "the password is on the wall"': [],
    "Log in with password {{secret:BANK}}": [],
}


@pytest.mark.parametrize(("request_", "secrets"), CASES.items())
def test_only_what_is_called_a_secret_is_found(request_, secrets):
    assert [request_[start:end] for start, end in called_secret(request_)] == secrets
