"""Workers as child processes, for the demo and for tests."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillstream.errors import SkillstreamError
from skillstream.ops.config import FILE

READY = "is ready"
_START = 90.0
_GLANCE = 0.05


class WorkerProcess:
    """`sections` are those of its configuration, by their full names: "kafka", "targets.shop"."""

    def __init__(
        self, folder: Path, stages: str, sections: Mapping[str, Mapping[str, Any]], env: Mapping[str, str] | None = None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        lines = (
            line
            for section, values in sections.items()
            for line in (f"[{section}]", *(f"{name} = {json.dumps(value)}" for name, value in values.items()))
        )
        (folder / FILE).write_text("\n".join(lines))
        self.home, self._log = folder / "home", folder / "worker.log"
        options = ["--stages", stages, "--config", str(folder / FILE), "--home", str(self.home)]
        command = [sys.executable, "-m", "skillstream", "worker", *options, "--broker", sections["kafka"]["broker"]]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **(env or {})})

    @property
    def output(self) -> str:
        return self._log.read_text()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START
        while READY not in self.output:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise SkillstreamError(f"A worker did not start. It said: {self.output.strip() or 'nothing'}")
            time.sleep(_GLANCE)

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait()
