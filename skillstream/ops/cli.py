"""The command line. Each command imports what it needs when it runs, so that the others start at once."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from skillstream.errors import SkillstreamError, UsageError

if TYPE_CHECKING:
    from skillstream.ops.blocking import Client
    from skillstream.schemas.task import Mode

F = TypeVar("F", bound=Callable[..., Any])

_SECTIONS = {
    "Start here": ("demo", "doctor"),
    "Do and teach tasks": ("run", "teach", "login"),
    "Look at what is stored": ("skills", "match", "runs", "schema"),
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(7), self.commands[name].get_short_help_str(100)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SkillstreamError as error:
            click.echo(f"skillstream: {error}", err=True)
            sys.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            click.echo("skillstream: Interrupted. `skillstream runs` shows how far it got.", err=True)
            sys.exit(_INTERRUPTED)


def _keep(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        ctx.meta[parameter.name or ""] = value


def _shared(command: F) -> F:
    """Options that may stand before or after any command."""
    options: dict[str, dict[str, Any]] = {
        "--json": {"is_flag": True, "help": "Print JSON, and no progress."},
        "--config": {"metavar": "FILE", "help": "The configuration file. [default: skillstream.toml]"},
        "--home": {"metavar": "FOLDER", "help": "Where all is stored. [default: $SKILLSTREAM_HOME or .skillstream]"},
    }
    for name, settings in options.items():
        command = click.option(name, expose_value=False, callback=_keep, **settings)(command)
    return command


def _option(name: str) -> Any:
    return click.get_current_context().meta.get(name)


def _client(*, progress: bool = False) -> "Client":
    from skillstream.ops.blocking import Client
    from skillstream.ops.printing import show_progress

    on_event = show_progress if progress and not _option("json") else None
    return Client(_option("home"), config=_option("config"), on_event=on_event)


def _print(data: object, text: Callable[[], str]) -> None:
    from skillstream.ops.printing import as_json, printable

    click.echo(as_json(data) if _option("json") else printable(text()))


_on = click.option("--on", required=True, metavar="TARGET", help="An address, or a target's name in the configuration.")
_headed = click.option("--headed", is_flag=True, help="Show the browser.")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="skillstream")
@_shared
def main() -> None:
    """Learns a task on an app's screens once, then replays it with no model.

    Exit codes: 0 done, 1 failed, 2 wrong usage, 3 unknown (it may have changed data).
    """


@main.command()
@click.argument("instruction")
@_on
@click.option(
    "--mode",
    type=click.Choice(["learn", "replay", "strict"]),
    default="learn",
    help="learn: use Claude where no skill does. replay: never. strict: no healing either.",
)
@click.option("--dry-run", is_flag=True, help="Stop before the first commit, and show it.")
@click.option("--key", help="A key that succeeded, or may have, never runs again.")
@click.option("--tag", "tags", multiple=True, help="Stored with the run. May be repeated.")
@_headed
@_shared
def run(instruction: str, on: str, mode: "Mode", dry_run: bool, key: str | None, tags: list[str], headed: bool) -> None:
    """Do a task: replay its skill, or learn one with Claude."""
    from skillstream.ops.printing import exit_code, result_text

    with _client(progress=True) as client:
        target = client.config.target(on, headed=headed)
        result = client.run(instruction, on=target, mode=mode, dry_run=dry_run, key=key, tags=tags)
    _print(result, lambda: result_text(result))
    sys.exit(exit_code(result))


@main.command()
@click.argument("instruction")
@_on
@click.option("--steps", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A file, one step a line.")
@click.option("--slot", "slots", multiple=True, metavar="NAME=VALUE", help="A value that varies. [default: found]")
@_headed
@_shared
def teach(instruction: str, on: str, steps: Path | None, slots: list[str], headed: bool) -> None:
    """Show a task step by step, from a file or at a prompt. Needs no key."""
    from skillstream.ops.printing import exit_code, result_text
    from skillstream.ops.steps import prompt_for_steps, read_steps, take_steps

    if bad := [slot for slot in slots if "=" not in slot]:
        raise UsageError(f'Write --slot as NAME=VALUE, not "{bad[0]}".')
    named = {name: value for name, _, value in (slot.partition("=") for slot in slots)}
    orders = read_steps(steps) if steps else None
    with (
        _client(progress=True) as client,
        client.teach(instruction, on=client.config.target(on, headed=headed), slots=named or None) as lesson,
    ):
        take_steps(lesson, orders) if orders else prompt_for_steps(lesson)
    result = lesson.result
    assert result
    _print(result, lambda: result_text(result))
    sys.exit(exit_code(result) or int(lesson.skill is None))


@main.command()
@click.argument("target")
@_shared
def login(target: str) -> None:
    """Sign in by hand in a browser window. Nothing is recorded, and later runs use the session."""
    from skillstream.ops.login import log_in

    client = _client()
    log_in(client.config.target(target), client.home)
    _print({"target": target, "saved": True}, lambda: f"The session for {target} is saved.")


@main.command()
@click.argument("instruction")
@_on
@_shared
def match(instruction: str, on: str) -> None:
    """Say which skill a request would replay, and why. Runs nothing."""
    from skillstream.ops.printing import match_text

    with _client() as client:
        found = client.match(instruction, on=on)
    _print(found, lambda: match_text(found))
    sys.exit(found.verdict != "full")


@main.group(invoke_without_command=True)
@_shared
@click.pass_context
def skills(ctx: click.Context) -> None:
    """List the stored skills, or show one."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_skills)


@skills.command("list")
@_shared
def list_skills() -> None:
    """List the stored skills."""
    from skillstream.ops.printing import skill_row, skills_text

    with _client() as client:
        rows = [skill_row(version) for version in client.library()]
    _print(rows, lambda: skills_text(rows))


@skills.command("show")
@click.argument("skill")
@_shared
def show_skill(skill: str) -> None:
    """Show a skill's steps, by its name or id."""
    from skillstream.ops.printing import skill_text

    with _client() as client:
        found = client.skill(skill)
    _print(found, lambda: skill_text(found))


@main.group(invoke_without_command=True)
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True)
@_shared
@click.pass_context
def runs(ctx: click.Context, limit: int) -> None:
    """List the latest runs, show one, or settle a key."""
    if ctx.invoked_subcommand is None:
        from skillstream.ops.printing import run_row, runs_text

        with _client() as client:
            found = client.runs(limit)
        _print([run_row(each) for each in found], lambda: runs_text(found))


@runs.command("show")
@click.argument("run_id", metavar="RUN")
@_shared
def show_run(run_id: str) -> None:
    """Show a run's events."""
    from skillstream.ops.printing import events_text

    with _client() as client:
        events = client.events(run_id) if run_id else []
    if not events:
        raise UsageError(f'There is no run "{run_id}". `skillstream runs` lists them.')
    _print(events, lambda: events_text(events))


@runs.command()
@click.argument("key")
@click.option("--done/--not-done", default=None, help="What you found in the app.")
@_shared
def resolve(key: str, done: bool | None) -> None:
    """Say whether a key's work was done. If not, the key may run again."""
    if done is None:
        raise UsageError("Look at the app, then say --done or --not-done.")
    with _client() as client:
        client.resolve(key, done=done)
    _print({"key": key, "done": done}, lambda: f'Key "{key}" {"stays done" if done else "may run again"}.')


@main.command()
@_shared
def schema() -> None:
    """Print the JSON Schema of events."""
    from skillstream.events.codec import json_schema
    from skillstream.ops.printing import as_json

    click.echo(as_json(json_schema()))


@main.command()
@_shared
def doctor() -> None:
    """Check the browser, the home, the configuration, its targets and the key."""
    from skillstream.ops.doctor import examine, findings_text

    findings = examine(_option("home"), _option("config"))
    _print(findings, lambda: findings_text(findings))
    sys.exit(any(finding.status == "fault" for finding in findings))


@main.command()
@_headed
@_shared
def demo(headed: bool) -> None:
    """Learn and replay a task on a bundled app. Needs no key."""
    from skillstream.ops.demo.tour import summary, tour

    stops = tour(_option("home"), headed=headed, quiet=bool(_option("json")))
    _print(stops, lambda: summary(stops))
    sys.exit(not all(stop.as_expected for stop in stops))
