"""Archiving, reports, opening a run and a warm run, on a long log.

python -m benchmarks.analytics --events 1000000 [--keep FOLDER] [--only archive,report,open,warm]
"""

import argparse
import json
import os
import random
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.analytics_log import fill, pad
from skillstream import Client
from skillstream.events.codec import encode
from skillstream.events.segments import Segments
from skillstream.events.types import Event, SkillAccepted
from skillstream.ops.engine import Engine
from skillstream.storage.reports import SECTIONS
from tests.kafka.pad import note
from tests.kafka.test_contract import inside

Figures = dict[str, Any]


def timed(work: Callable[[], object], times: int = 1) -> Figures:
    """Medians, in milliseconds."""
    walls, processors = [], []
    for _ in range(times):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        processors.append(time.process_time() - processor)
    return {"wall_ms": round(1000 * median(walls), 1), "cpu_ms": round(1000 * median(processors), 1)}


def archiving(home: Path, rounds: int) -> Figures:
    Segments(home / "log.db").clear()
    with Client(home, broker="") as client:
        added = []
        took = timed(lambda: added.append(client.archive().added))
    size = sum(path.stat().st_size for path in (home / "archive").rglob("*.parquet"))
    return took | {
        "events": added[0],
        "events_a_second": round(1000 * added[0] / took["wall_ms"]),
        "events_a_cpu_second": round(1000 * added[0] / took["cpu_ms"]),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000,
        "archive_bytes_an_event": round(size / added[0]),
        "log_bytes_an_event": round((home / "log.db").stat().st_size / added[0]),
    }


def reporting(home: Path, rounds: int) -> Figures:
    """Each section as a call of its own, which includes opening the views."""
    with Client(home, broker="") as client:
        client.archive()
        queries = {"(no query)": "SELECT 1"} | {name: section.sql for name, section in SECTIONS.items()}
        figures = {name: timed(lambda sql=sql: client.sql(sql), min(rounds, 3)) for name, sql in queries.items()}
        return figures | {"(whole report)": timed(client.report)}


def opening(home: Path, rounds: int) -> Figures:
    """A new client, and all the events of a run from anywhere in the log."""
    with Client(home, broker="") as client:
        runs = [row["run_id"] for row in client.sql("SELECT run_id FROM runs ORDER BY hash(run_id) LIMIT ?", [rounds])]

    def open_one() -> None:
        with Client(home, broker="") as client:
            assert client.events(runs.pop())

    return timed(open_one, len(runs))


def warm(home: Path, rounds: int) -> Figures:
    """Turn by turn with a log that has only the same skills. The device takes no time, so nothing hides the log."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        target, homes = pad(folder), {"empty": folder / "home", "long": home}
        clients = {name: stack.enter_context(Client(each, broker="")) for name, each in homes.items()}
        skills = inside(clients["long"], _accepted)
        inside(clients["empty"], lambda engine: engine.log.append(skills))

        def run(client: Client) -> str:
            result = client.run(note(f"{random.getrandbits(40):x}"), on=target)
            assert result.ok and result.route == "replay", result.reason
            return result.run_id

        def with_new_client(home: Path) -> None:
            with Client(home, broker="") as client:
                run(client)

        def used() -> int:
            inside(clients["empty"], _purge)
            return (homes["empty"] / "log.db").stat().st_size

        sample, before = clients["long"].events(run(clients["long"])), used()
        ways = {name: lambda client=client: run(client) for name, client in clients.items()}
        ways |= {f"{name}, new client": lambda each=each: with_new_client(each) for name, each in homes.items()}
        turns = [{name: timed(ways[name]) for name in random.sample(list(ways), len(ways))} for _ in range(rounds)]
        figures: Figures = {
            name: {unit: round(median(turn[name][unit] for turn in turns), 1) for unit in ("wall_ms", "cpu_ms")}
            for name in ways
        }
        added = {"events": len(sample), "bytes_of_events": sum(len(encode(event)) for event in sample)}
        return figures | {"a run adds": added | {"bytes_on_disk": (used() - before) // (2 * rounds)}}


async def _accepted(engine: Engine) -> list[Event]:
    return [event for _, event in engine.log.read(types=(SkillAccepted,))]


async def _purge(engine: Engine) -> None:
    engine.database.purge()


PARTS = {"archive": archiving, "report": reporting, "open": opening, "warm": warm}


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a new process, whose memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=1_000_000, help="each million takes 0.5 GB of disk")
    parser.add_argument("--keep", type=Path, help="a folder in which the log is kept, and found the next time")
    parser.add_argument("--only", default=",".join(PARTS))
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)) / str(options.events)
        if not (folder / "whole").exists():
            apart(fill, folder / "home", options.events)
            (folder / "whole").touch()
        for name in options.only.split(","):
            figures = apart(PARTS[name], folder / "home", options.rounds)
            print(json.dumps({"part": name, "load": round(os.getloadavg()[0], 1)} | figures), flush=True)


if __name__ == "__main__":
    main()
