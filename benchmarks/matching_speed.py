"""Times the matcher with many skills for one app.

python -m benchmarks.matching_speed [--skills N]
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from benchmarks.matching import APP, MOMENT, skill_of
from skillstream.schemas.settings import MatchSettings
from skillstream.storage.encoders import load_encoder
from skillstream.storage.matcher import Matcher

_VERBS = (
    "add archive approve assign block cancel close copy delete export flag import lock merge open pay print publish"
)
_KINDS = "draft weekly shared private urgent foreign signed unpaid pinned expired local annual test main spare"
_KINDS += " legal public manual daily final mobile retail"
_THINGS = "group user invoice order ticket page report contact event note task folder photo album project product"
_THINGS += " coupon refund shipment contract lead quote budget course survey badge"
REQUESTS = 500
LONG = 10_000


def milliseconds(work: Callable[[str], object], requests: Sequence[str]) -> list[float]:
    """Processor time of all threads, so that other work on the machine does not count."""
    times = []
    for request in requests:
        began = time.process_time()
        work(request)
        times.append((time.process_time() - began) * 1000)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--skills", type=int, default=10_000)
    tasks = list(product(_VERBS.split(), _KINDS.split(), _THINGS.split()))[: parser.parse_args().skills]
    asked = random.Random(0).choices(tasks, k=REQUESTS)
    slots = {"name": "Ann", "day": "2030-12-31"}
    wording = "{} the {} {} called Ann on 2030-12-31"
    skills = [skill_of("-".join(task), [{"text": wording.format(*task), "slots": slots}]) for task in tasks]
    load_encoder("", download=True, seconds=None)

    with tempfile.TemporaryDirectory() as home:
        for start in ("with no index file", "with an index file"):
            matcher = Matcher(Path(home), MatchSettings())
            filing = milliseconds(lambda _, matcher=matcher: matcher.use(skills), [""])[0]
            search = milliseconds(lambda text, matcher=matcher: matcher.match(text, APP, MOMENT, "download"), ["x"])[0]
            print(f"{len(skills):,} skills, {start}: filed in {filing:,.0f} ms, first search {search:,.0f} ms")

        def report(name: str, requests: Sequence[str], *, full: bool | None) -> None:
            found = []
            times = milliseconds(lambda text: found.append(matcher.match(text, APP, MOMENT, "download")), requests)
            assert full is None or all((each.verdict == "full") == full for each in found), name
            high = statistics.quantiles(times, n=20, method="inclusive")[-1]
            print(f"{name}: median {statistics.median(times):.2f} ms, 95% {high:.2f} ms, most {max(times):.2f} ms")

        report("by phrasing", ["{} the {} {} called Bo on 2031-01-02".format(*task) for task in asked], full=True)
        report("reworded", ["could you {} {} {} named Bo 2031-01-02".format(*task) for task in asked], full=True)
        report("by meaning", ["Bo's {2} is {1}, so {0} it".format(*task) for task in asked], full=False)
        fillers = ("a", "a ", "on ", " ", '"', "1", "called Ann on ", "a, ", "张", f"{_VERBS} {_KINDS} {_THINGS} ")
        start = "{} the {} {} called ".format(*tasks[0])
        long = [start + (each * LONG)[:LONG] + " on 2031-01-02" for each in fillers]
        report(f"{LONG:,} characters", [*long, f'{start}"{"word " * (LONG // 5)}" on 2031-01-02'], full=None)


if __name__ == "__main__":
    main()
