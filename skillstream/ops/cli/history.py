"""Commands that go back over past runs."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillstream.errors import UsageError
from skillstream.ops.cli.options import configuration, open_client, shared, show

if TYPE_CHECKING:
    from skillstream.ops.config import Config

_STAGE = "NAME=MODULE:CLASS"


@click.command()
@click.argument("run", metavar="RUN")
@click.option("--version", type=click.IntRange(min=0), help="Try another version of its skill.")
@click.option("--set", "settings", multiple=True, metavar="locator.NAME=NUMBER", help="Try another setting.")
@click.option("--stage", "stages", multiple=True, metavar=_STAGE, help="Try another class for replay or compile.")
@click.option("--export", type=Path, metavar="FILE", help="Write the run as one file, in place of debugging it.")
@shared
def debug(run: str, version: int | None, settings: Sequence[str], stages: Sequence[str], export: Path | None) -> None:
    """Run a past run's screens through today's code, and show where they part.

    RUN is a run's id or an exported file. No device and no model is used. Exits with 1 on a divergence.
    """
    import asyncio

    from skillstream.ops.debug.printing import rerun_text
    from skillstream.ops.debug.recording import read_recording, recording_of, write_recording
    from skillstream.ops.debug.rerun import RERUN_STAGES, Variation, rerun

    if other := {each.partition("=")[0] for each in stages} - {*RERUN_STAGES}:
        raise UsageError(f"debug reruns replay and compile, not {min(other)}. Try `skillstream backtest`.")
    variation = Variation(_with_stages(stages), version, _weights(settings))
    if not run.isalnum() or Path(run).is_file():
        recording = read_recording(Path(run))
    else:
        with open_client() as client:
            context = client.wait(client.twin.context)
            recording = client.wait(lambda: recording_of(context.log, context.blobs, run))
    if export:
        write_recording(recording, export)
        said = f"Wrote {export}. It holds all the text of the run's screens: look before you share it."
        show({"run": recording.run, "file": str(export)}, lambda: said)
        return
    report = asyncio.run(rerun(recording, variation))
    show(report, lambda: rerun_text(report))
    sys.exit(int(report.divergence is not None))


@click.command()
@click.option("--stage", required=True, metavar=_STAGE, help="The stage to try. NAME alone tries the one in use.")
@click.option("--last", type=click.IntRange(min=1), default=1_000, show_default=True, help="How many runs to go back.")
@click.option("--model", is_flag=True, help="Let a match stage call Claude, which costs money.")
@shared
def backtest(stage: str, last: int, model: bool) -> None:
    """Run a stage over history, and list the decisions that would change.

    It sees the library as it stood at each moment, and changes nothing. Exits with 1 if a decision would change.
    """
    from skillstream.ops.debug.backtest import backtest
    from skillstream.ops.debug.printing import backtest_text

    config, name = _with_stages([stage]), stage.partition("=")[0]
    with open_client() as client:
        context = client.wait(client.twin.context)
        report = client.wait(lambda: backtest(context, config, name, last=last, model=model))
    show(report, lambda: backtest_text(report))
    sys.exit(int(bool(report.changes)))


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--open/--no-open", "opens", default=True, help="Open it in your browser, if this is a terminal.")
@shared
def view(port: int, opens: bool) -> None:
    """Browse runs, skills and reports in a local web page."""
    from skillstream.ops.viewer.server import Viewer

    with open_client() as client, Viewer(client, port) as viewer, suppress(KeyboardInterrupt):
        show(
            {"address": viewer.address},
            lambda: f"{viewer.address}\nWhoever has this address can read all runs. Ctrl-C stops it.",
        )
        if opens and sys.stdout.isatty():
            click.launch(viewer.address)
        viewer.serve_forever()


def _with_stages(given: Sequence[str]) -> "Config":
    import dataclasses

    from msgspec.structs import replace

    config = configuration()
    stages = config.settings.stages | {name: path for name, _, path in (each.partition("=") for each in given) if path}
    return dataclasses.replace(config, settings=replace(config.settings, stages=stages))


def _weights(given: Sequence[str]) -> dict[str, float]:
    from skillstream.schemas.locator import Weights

    weights, known = {}, [f"locator.{name}" for name in Weights.__struct_fields__]
    for each in given:
        name, _, number = each.partition("=")
        if name not in known:
            raise UsageError(f'"{name}" is not a setting that replay decides by. These are: {", ".join(known)}.')
        if not number.replace(".", "", 1).isdecimal():
            raise UsageError(f'{name} takes a number that is not negative, as in {name}=0.5, not "{number}".')
        weights[name.removeprefix("locator.")] = float(number)
    return weights
