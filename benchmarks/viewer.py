"""How long one run takes to open: `python -m benchmarks.viewer HOME`, on any home whose runs have screens."""

import argparse
import random
import statistics
import threading
import time
from collections.abc import Callable

from playwright.sync_api import sync_playwright

from skillstream import Client
from skillstream.devices.web.browser import find_browser
from skillstream.events.types import ActionStarted
from skillstream.ops.viewer.server import Viewer

_OPEN = """async (run) => {
  const began = performance.now();
  document.querySelector(".screen")?.remove();
  location.hash = `run?id=${run}`;
  while (!document.querySelector(".screen")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def sample(client: Client, count: int) -> tuple[int, list[str]]:
    """The length of the log, and runs from all over it."""

    async def read() -> tuple[int, list[str]]:
        log, chance = (await client.twin.context()).log, random.Random(0)
        end = next(log.read(last=1))[0]
        found = (next(log.read(types=(ActionStarted,), after=chance.randrange(end)), None) for _ in range(count))
        return end, list(dict.fromkeys(each[1].run for each in found if each))

    return client.wait(read)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--runs", type=int, default=30)
    given = parser.parse_args()
    with (
        Client(given.home) as client,
        Viewer(client) as viewer,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_browser(False)) as browser,
    ):
        threading.Thread(target=viewer.serve_forever, daemon=True).start()
        size, runs = sample(client, given.runs)
        page = browser.new_page()
        page.goto(viewer.address)
        page.wait_for_selector("tbody")

        def rerun(run: str) -> float:
            began = time.perf_counter()
            assert page.request.get(f"{viewer.address}debug?id={run}").ok
            return (time.perf_counter() - began) * 1000

        def report(title: str, measure: Callable[[str], float]) -> None:
            times = list(map(measure, runs))
            print(f"{title}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")

        print(f"{size:,} events, {len(runs)} runs")
        report("From the click to the drawn screen", lambda run: page.evaluate(_OPEN, run))
        report("Rerun", rerun)
        viewer.shutdown()


if __name__ == "__main__":
    main()
