"""Commands for a first look, and for finding what is missing."""

import sys

import click

from skillstream.ops.cli.options import configuration, headed_option, option, shared, show


@click.command()
@shared
def doctor() -> None:
    """Check the browser, home, targets, key and broker."""
    from skillstream.ops.doctor import examine, findings_text

    findings = examine(option("home"), option("config"), option("broker"))
    show(findings, lambda: findings_text(findings))
    sys.exit(any(finding.status == "fault" for finding in findings))


@click.command()
@headed_option
@shared
def demo(headed: bool) -> None:
    """Learn and replay a task on a bundled app. Needs no key. With --broker, the stages are separate processes."""
    from skillstream.ops.demo.tour import summary, tour

    stops = tour(option("home"), configuration().settings.kafka, headed=headed, quiet=bool(option("json")))
    show(stops, lambda: summary(stops))
    sys.exit(not all(stop.as_expected for stop in stops))
