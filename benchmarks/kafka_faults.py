"""Runs tasks on a real broker while workers are killed, frozen, resumed and added, and the broker is killed.

The app's own journal and the broker's own records judge it. Exits with 1 on any violation.
"""

import argparse
import asyncio
import json
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from skillstream import Client, Result
from skillstream.events.types import RunFinished, TaskSubmitted
from skillstream.ops.kafka.spawning import WorkerProcess
from tests.kafka.broker import Broker, serve_broker
from tests.kafka.pad import Notes, note, teach
from tests.kafka.rig import DEVICES, GROUPS, Rig, eventually

FAULTS = ("kill a device worker", "freeze a device worker", "kill match", "freeze match", "add a worker", "kill Kafka")
SILENCE = 3
AT_ONCE = 8
"""Tasks under way, which is more than there are devices at first."""


class Saboteur:
    def __init__(self, broker: Broker, rig: Rig, notes: Notes, chance: random.Random) -> None:
        self._broker, self._rig, self._notes, self._chance = broker, rig, notes, chance
        self._workers = {DEVICES: [self._start(DEVICES), self._start(DEVICES)], GROUPS: [self._start(GROUPS)]}
        self.thaws: list[threading.Timer] = []

    def strike(self, fault: str) -> None:
        stages = GROUPS if "match" in fault else DEVICES
        workers = self._workers[stages]
        if fault == "kill Kafka":
            self._broker.kill()
            self._broker.start()
        elif fault.startswith("freeze"):
            process = self._chance.choice(workers).process
            process.send_signal(signal.SIGSTOP)
            seconds = self._chance.uniform(SILENCE, 3 * SILENCE)
            self.thaws.append(threading.Timer(seconds, process.send_signal, [signal.SIGCONT]))
            self.thaws[-1].start()
        else:
            if fault.startswith("kill"):
                workers.pop(self._chance.randrange(len(workers))).process.kill()
            workers.append(self._start(stages))
            workers[-1].wait_until_ready()

    def _start(self, stages: str) -> WorkerProcess:
        return self._rig.worker(stages, targets={"pad": self._notes.entry(devices=2)})


def fault_run(broker: Broker, folder: Path, tasks: int, rounds: int, seed: int) -> dict[str, object]:
    """Every fault strikes once a round, at even shares of the tasks. At least `tasks` are run."""
    chance, notes = random.Random(seed), Notes(folder, pause=0.05)
    faults = [fault for _ in range(rounds) for fault in chance.sample(FAULTS, len(FAULTS))]
    results: dict[str, Result | None] = {}
    with Rig(broker.address, folder, silence=SILENCE) as rig:
        saboteur, client = Saboteur(broker, rig, notes, chance), rig.client()
        rig.ready()
        teach(client, notes.target())

        async def ask(sabotage: asyncio.Task[None]) -> None:
            while len(results) < tasks or not sabotage.done():
                results[text := f"Number {len(results)}"] = None
                key = text if len(results) % 3 == 0 else None
                results[text] = await client.twin.run(note(text), on="pad", key=key)

        async def sabotage() -> None:
            for number, fault in enumerate(faults, 1):
                while len(results) < tasks * number / (len(faults) + 1):
                    await asyncio.sleep(0.02)
                await asyncio.to_thread(saboteur.strike, fault)

        async def main() -> None:
            striking = asyncio.create_task(sabotage())
            await asyncio.gather(striking, *(ask(striking) for _ in range(AT_ONCE)))

        client.wait(main)
        for thaw in saboteur.thaws:
            thaw.join()
        eventually(lambda: all(run.result for run in client.runs(len(results) + 1)))
        for worker in rig.workers:
            worker.process.terminate()
        exits = Counter(worker.process.wait() for worker in rig.workers)
        return {
            "tasks": len(results),
            "faults": Counter(faults),
            "outcomes": Counter(f"{each.outcome} ({each.code})" for each in results.values() if each),
            "violations": _violations(notes, results, client, rig.client())
            + [f"a worker exited with {code}" for code in exits if code not in (0, -signal.SIGKILL)],
        }


def _violations(notes: Notes, results: dict[str, Result | None], client: Client, newcomer: Client) -> list[str]:
    journal, saved, events = notes.journal(), Counter(notes.saved()), newcomer.events()
    found = [f"done twice: {each}" for each, n in Counter((e["run"], e["what"]) for e in journal).items() if n > 1]
    found += [f"saved twice: {text}" for text, count in saved.items() if count > 1]
    found += [f"two runs on one device: {entry}" for entry in notes.overlaps()]
    outcomes = [event for event in events if isinstance(event, RunFinished)]
    submitted = Counter(event.run for event in events if isinstance(event, TaskSubmitted))
    if Counter(event.run for event in outcomes) != submitted:
        found.append("some task has no outcome, or several")
    logged = {event.run: event.result for event in outcomes}
    for text, result in results.items():
        assert result
        if result.outcome != "unknown" and result.ok != (text in saved):
            found.append(f"{text} is {result.outcome}, and was saved {saved[text]} times")
        if result.code != "storage_error" and result != logged.get(result.run_id):
            found.append(f"the client and the log differ on {text}")
    if client.library() != newcomer.library():
        found.append("a library that was rebuilt differs from one that followed along")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kafka_faults", description=__doc__)
    parser.add_argument("--tasks", type=int, default=500, help="at least this many (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=2, help="how often each fault strikes (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="decides the order of faults, and their victims")
    options = parser.parse_args()
    began = time.monotonic()
    with serve_broker() as broker, tempfile.TemporaryDirectory() as folder:
        report = fault_run(broker, Path(folder), options.tasks, options.rounds, options.seed)
    print(json.dumps(report | {"seconds": round(time.monotonic() - began)}, indent=2))
    sys.exit(bool(report["violations"]))


if __name__ == "__main__":
    main()
