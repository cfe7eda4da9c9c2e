"""The time and memory that `run` needs for an experiment of ten million rows and five metrics."""

import random
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Row

ROWS = 10_000_000


def user(draw: random.Random) -> str:
    keen = draw.gauss(0, 1)
    sessions = 1 + int(draw.expovariate(0.3) * 1.3**keen)
    bought = draw.random() < 0.1 * 1.5**keen
    revenue = bought * draw.lognormvariate(3, 0.5)
    clicks = draw.randrange(2 * sessions)
    return f"{20 * 2**keen:.2f},{revenue:.2f},{bought:d},{sessions},{clicks}"


def write(path: Path) -> None:
    draw = random.Random(1)
    with path.open("w") as file:
        file.write("user_id,t,spent_before,revenue,bought,sessions,clicks\n")
        file.writelines(f"{k},{draw.getrandbits(1)},{user(draw)}\n" for k in range(ROWS))


def measure(bench: Bench) -> Iterator[Row]:
    path = bench.work / "experiment.csv"
    write(path)
    options = {
        "path": path,
        "treatment": "t",
        "outcome": "revenue",
        "experiment": "on",
        "metrics": ["bought", "sessions", "clicks", "clicks/sessions"],
    }
    for name, unit in (("", {}), (", with `unit`", {"unit": "user_id"})):
        finished = bench.pipeline({"dataset": {"use": "csv", "with": {**options, **unit}}})[0]
        task = f"experiment, 10,000,000 rows and five metrics{name}"
        yield Row(f"{task}, CPU time", finished.cpu_seconds, None, "s", target="under 30")
        yield Row(f"{task}, peak memory", finished.peak_mb, None, "MB", target="under 1,000")
