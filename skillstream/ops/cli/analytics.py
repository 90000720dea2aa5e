"""Commands that query the log, and those that look after it."""

import sys
from pathlib import Path

import click

from skillstream.errors import UsageError
from skillstream.ops.cli.options import open_client, option, shared, show

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--output", "-o", type=_FILE, help="Write the rows to a .csv, .json or .parquet file.")
@shared
def sql(query: str, as_csv: bool, output: Path | None) -> None:
    """Query the log with DuckDB. `sql "SHOW TABLES"` lists the views.

    They are events, runs, steps, matches, failures, llm_calls and skills. A QUERY of - is read from standard input.
    """
    from skillstream.ops import exporting
    from skillstream.ops.answers import check_output
    from skillstream.ops.printing import printable

    if as_csv and (output or option("json")):
        raise UsageError("--csv goes with neither --json nor --output, whose file's name gives the format.")
    if output:
        check_output(output, exporting.SUFFIXES)
    with open_client() as client:
        found = client.arrow(sys.stdin.read() if query == "-" else query)
    if output:
        exporting.write_rows(found, output)
        show({"file": str(output), "rows": len(found)}, lambda: f"Wrote {len(found):,} rows to {output}.")
    elif as_csv:
        text = exporting.csv_of(found)
        click.echo(printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text.encode(), nl=False)
    else:
        show(exporting.rows_of(found) if option("json") else None, lambda: exporting.text_of(found))


@click.command()
@click.option("--html", "--output", "-o", "page", type=_FILE, help="Write it as one HTML file, with plots.")
@shared
def report(page: Path | None) -> None:
    """Show what was learned, spent and saved, and where skills fail."""
    from skillstream.ops.answers import check_output, write_whole
    from skillstream.ops.report import as_html, as_text

    if page:
        check_output(page, (".html", ".htm"))
    with open_client() as client:
        found = client.report()
    if page:
        write_whole(page, as_html(found).encode())
    show(found, lambda: f"Wrote {page}." if page else as_text(found))


@click.command()
@shared
def archive() -> None:
    """Bring the Parquet archive level with the log."""
    with open_client() as client:
        done = client.archive()
    show(done, lambda: f"Added {done.added:,} events to {done.folder}.")


@click.command()
@click.argument("run_id", metavar="RUN")
@shared
def erase(run_id: str) -> None:
    """Erase the text, screens and downloads of a run and its trial, for good. Skills stay."""
    with open_client() as client:
        runs = client.erase(run_id)
    show({"erased": runs}, lambda: f"Erased run {' and its trial '.join(runs)}.")


@click.command()
@click.option("--older-than", "days", required=True, type=click.FloatRange(min=0), metavar="DAYS")
@shared
def prune(days: float) -> None:
    """Delete the screens and screenshots that no run has seen for some days."""
    with open_client() as client:
        count = client.prune(days=days)
    show({"blobs": count}, lambda: f"Deleted {count:,} screens and screenshots.")


@click.command()
@shared
def rebuild() -> None:
    """Make the skill library, the index and the archive again from the log."""
    with open_client() as client:
        events, skills = client.rebuild().added, len(client.skills())
    show({"skills": skills, "events": events}, lambda: f"Rebuilt {skills:,} skills, and archived {events:,} events.")
