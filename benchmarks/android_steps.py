"""What a replayed step costs on the simulated phone: calls to the phone, and our own processor time."""

import argparse
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from random import Random
from statistics import median

from skillstream import Client
from skillstream.events.types import DeviceStarted, RunFinished
from tests.phone.apps import new_phone
from tests.phone.server import ACTIONS, serve_phones
from tests.phone.tasks import TASKS

_TASK = TASKS["note"]


def replay(rounds: int) -> tuple[int, list[float], list[float]]:
    """In a process of its own, so that the phone's time is not counted. Gives steps, and seconds in steps and runs."""
    clock, stepping, whole, names = {}, [], [], Random(0)
    with (
        tempfile.TemporaryDirectory() as home,
        Client(home, on_event=lambda event: clock.update({type(event): time.process_time()})) as client,
    ):
        values = {"name": "Ann Lee", "note": "Met at the fair"}
        with client.teach(_TASK.wordings[0].format_map(values), on=_TASK.target(), slots=values) as lesson:
            _TASK.steps(lesson, values)
        for number in range(rounds):
            values = {"name": names.choice(["Bo Chen", "Cara Diaz", "Fay Wong"]), "note": f"Visit {number}"}
            began = time.process_time()
            result = client.run(_TASK.wordings[0].format_map(values), on=_TASK.target(), mode="replay")
            assert result.ok, result.reason
            whole.append(time.process_time() - began)
            stepping.append(clock[RunFinished] - clock[DeviceStarted])
    return len(lesson.skill.steps), stepping, whole


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.android_steps", description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    phone = new_phone()
    phone.faults.append(lambda *_: phone.on_launch.append(phone.calls.clear))
    with serve_phones({"simulated": phone}), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        steps, stepping, whole = pool.submit(replay, parser.parse_args().rounds).result()
    calls = Counter("action" if method in ACTIONS else method for method, _ in phone.calls)
    print(f"Simulated phone, {steps} steps. Calls in the last run: {dict(calls)}")
    print(
        f"Median processor time: {median(stepping) / steps * 1000:.1f} ms a step, {median(whole) * 1000:.1f} ms a run"
    )
