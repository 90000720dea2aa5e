"""A client that saw none of a run can debug, backtest and view it from the broker."""

import json
import threading
from urllib.request import urlopen

from skillstream.ops.viewer.server import Viewer
from tests.kafka.pad import note, teach


def test_history_is_as_useful_on_kafka(crew, notes, command):
    client = crew.client()
    teach(client, notes.target())
    run = client.run(note("Milk"), on=notes.target()).run_id

    status, report = command(crew, "debug", run)
    assert (status, report["agreed"]) == (0, 7)
    status, report = command(crew, "backtest", "--stage", "match", "--last", "2")
    assert (status, report["same"]) == (0, 1)

    with Viewer(crew.client()) as viewer:
        threading.Thread(target=viewer.serve_forever, daemon=True).start()
        try:
            events = json.load(urlopen(f"{viewer.address}run?id={run}"))["events"]
            digest = next(event["screen"] for event in events if "screen" in event)
            assert json.load(urlopen(f"{viewer.address}screen?id={digest}"))["title"] == "Pad"
        finally:
            viewer.shutdown()
