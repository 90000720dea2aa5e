import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.kafka.broker import serve_broker
from tests.kafka.pad import Notes
from tests.kafka.rig import GROUPS, Rig


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs them all, so there is one broker, and a test that restarts it disturbs no other."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("kafka"))


@pytest.fixture(scope="session")
def broker():
    with serve_broker() as broker:
        yield broker


@pytest.fixture
def rig(broker, tmp_path):
    """New topics, with no workers."""
    with Rig(broker.address, tmp_path) as rig:
        yield rig
        for worker in rig.workers:
            print(worker.output)


@pytest.fixture(scope="session")
def staffed(broker, tmp_path_factory):
    """Topics that tests share, with match, compile and recompile each in a process of its own."""
    with Rig(broker.address, tmp_path_factory.mktemp("staffed")) as rig:
        for stage in GROUPS.split(","):
            rig.worker(stage)
        rig.ready()
        yield rig


@pytest.fixture
def crew(staffed, tmp_path):
    """The shared topics, for workers and clients that end with the test."""
    with Rig(staffed.kafka["broker"], tmp_path, prefix=staffed.kafka["prefix"]) as rig:
        yield rig
        for worker in (*staffed.workers, *rig.workers):
            print(worker.output)


@pytest.fixture
def notes(tmp_path):
    return Notes(tmp_path)


@pytest.fixture
def command(tmp_path):
    """Runs the command line on a rig's topics, and gives its exit code and its JSON, or else its error."""

    def run(rig, *arguments):
        config = tmp_path / "command.toml"
        config.write_text("[kafka]\n" + "\n".join(f"{name} = {json.dumps(value)}" for name, value in rig.kafka.items()))
        options = ["--json", "--config", config, "--home", tmp_path / "home"]
        done = subprocess.run(
            [sys.executable, "-m", "skillstream", *options, *arguments], capture_output=True, text=True
        )
        return done.returncode, json.loads(done.stdout) if done.stdout else done.stderr

    return run
