"""The memory that `init` and `run` need for two million rows."""

from collections.abc import Iterator

from harness import Bench, Row
from sections.shapes import analyse, written


def measure(bench: Bench) -> Iterator[Row]:
    finished = analyse(bench, written(bench, "millions", 2_000_000))
    task, note = "init and run, 2,000,000 x 20, peak memory", f"in {finished.seconds:.0f} s"
    yield Row(task, finished.peak_mb, None, "MB", "", "under 1,000", note)
