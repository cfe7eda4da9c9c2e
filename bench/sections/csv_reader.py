"""Loading a CSV file of a million rows, against pandas."""

from collections.abc import Iterator

from generated import table_dataset
from harness import Bench, Row

PANDAS = """
import sys, time, pandas
start = time.process_time()
pandas.read_csv(sys.argv[1])
print(time.process_time() - start)
"""


def measure(bench: Bench) -> Iterator[Row]:
    bench.require_modules("pandas")
    dataset = table_dataset(bench.work, 1_000_000)
    peaks: dict[str, float] = {}

    def ours() -> float:
        """A whole dry run, which also screens, splits and encodes what it has read."""
        study = {"dataset": dataset, "models": {"flat": {"use": "constant"}}}
        finished = bench.pipeline(study, "--dry-run")[0]
        peaks["ours"] = finished.peak_mb
        return finished.cpu_seconds

    def pandas() -> float:
        finished = bench.run(bench.python, "-c", PANDAS, dataset["with"]["path"])
        peaks["pandas"] = finished.peak_mb
        return float(finished.out)

    task = "Load a CSV of 1,000,000 x 22"
    our_seconds, their_seconds = bench.medians(ours, pandas)
    yield Row(task, our_seconds, their_seconds, "s", "pandas", "1x", "CPU time")
    yield Row(f"{task}, peak memory", peaks["ours"], peaks["pandas"], "MB", "pandas", "under 200")
