"""A short form of the fault run, and of each benchmark. Their times are not judged here."""

import pytest

from benchmarks.kafka import MEASURES, arguments
from benchmarks.kafka_faults import FAULTS, fault_run


@pytest.mark.parametrize(("measure", "rows"), [("latency", 2), ("throughput", 1), ("startup", 1)])
def test_a_benchmark_does_its_work(broker, tmp_path, measure, rows):
    options = arguments().parse_args([measure, "--rounds=1", "--devices=10", "--seconds=0.5", "--skills=600"])
    # Each raises unless its tasks were done, or its skills found.
    assert len(list(MEASURES[measure](broker, tmp_path, options))) == rows


def test_no_fault_repeats_an_action_shares_a_device_or_loses_an_outcome(broker, tmp_path):
    report = fault_run(broker, tmp_path, tasks=60, rounds=1, seed=1)
    assert report["violations"] == []
    assert report["faults"].keys() == set(FAULTS)
    assert report["outcomes"]["completed (done)"] > report["tasks"] / 2
