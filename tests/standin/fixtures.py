import pytest

from tests.standin.server import KEY, serve_model


@pytest.fixture
def model(monkeypatch, _own_environment):
    """The stand-in, set up as a user would set up Claude."""
    with serve_model() as stand_in:
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", stand_in.address)
        yield stand_in
