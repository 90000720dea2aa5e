import pytest

pytest.register_assert_rewrite("tests.cases.lessons", "tests.cases.verdicts")

from tests.apps.groups import Groups  # noqa: E402
from tests.cases.lessons import learn_to_add_a_group  # noqa: E402


@pytest.fixture
def groups(request, client, site) -> Groups:
    """The groups app, on which the client has learned to add a group. An indirect parameter gives its variations."""
    app = site(Groups(**getattr(request, "param", {})))
    learn_to_add_a_group(client, app)
    return app
