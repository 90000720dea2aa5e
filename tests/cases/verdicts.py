"""Runs a request and asserts how it must end."""

from skillstream import Client, Target
from tests.apps.app import App


def impatient(app: App) -> Target:
    """For a run that is expected to wait in vain."""
    return Target(app.address, timeout=1.5)


def assert_replays(client: Client, app: App, instruction: str, *writes: tuple, on: Target | None = None):
    """The request is done with no model, and the app made exactly these writes for it."""
    before = len(app.writes)
    result = client.run(instruction, on=on or app.address)
    assert app.writes[before:] == list(writes), result.reason
    assert (result.ok, result.code, result.route, result.llm_calls) == (True, "done", "replay", 0), result.reason
    return result


def assert_stops(client: Client, app: App, instruction: str, code: str | None, naming: str):
    """Nothing is written, the run is not ok, and its reason names the unmet condition."""
    before = len(app.writes)
    result = client.run(instruction, on=impatient(app))
    assert app.writes[before:] == [], result.reason
    assert not result.ok, result.reason
    assert code in (None, result.code), result.reason
    assert naming.casefold() in result.reason.casefold()
    return result


def assert_not_replayed(client: Client, app: App, instruction: str) -> None:
    before = len(app.writes)
    result = client.run(instruction, on=app.address, mode="replay")
    assert app.writes[before:] == [], instruction
    assert (result.outcome, result.code, result.route) == ("failed", "no_skill", "none"), instruction
