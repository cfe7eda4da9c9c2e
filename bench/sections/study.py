"""Large studies: two jobs against one, the overhead of a run, and recognising finished work."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness import Bench, Row


def trivial_study(runs: int) -> dict[str, Any]:
    """Runs with next to no work in them, which keep their models and predictions."""
    return {
        "replicates": runs,
        "dataset": {"use": "recsim", "with": {"rows": 20}},
        "models": {"constant": {"use": "constant", "sampler": "point"}},
    }


def seconds_with_jobs(bench: Bench, jobs: int) -> float:
    study = {
        "replicates": 12,
        "dataset": {"use": "recsim", "with": {"rows": 2000}},
        "models": {"vcp": {"use": "vcp", "with": {"epochs": 100, "validation": 0}}},
    }
    return bench.pipeline(study, "--jobs", jobs, cores=2)[0].seconds


def seconds_to_recognise(bench: Bench, results: Path, runs: int) -> float:
    pipeline = results.parent / "pipeline.yaml"
    again = ("run", pipeline, "--out", results, "--set", f"replicates={runs}")
    return bench.run(bench.elsewise, *again).seconds


def measure(bench: Bench) -> Iterator[Row]:
    two, one = bench.medians(*(partial(seconds_with_jobs, bench, jobs) for jobs in (2, 1)))
    yield Row("12 runs, two jobs", two, one, "s", "one job", "1.8x")

    finished, results = bench.pipeline(trivial_study(10_000), "--jobs", 1)
    yield Row("overhead of a run", finished.seconds / 10, None, "ms", target="under 30")

    large, small = bench.medians(
        *(partial(seconds_to_recognise, bench, results, runs) for runs in (10_000, 1_000))
    )
    note = f"{large / small:.1f} times the time for 1,000"
    yield Row("recognise 10,000 finished runs", large, None, "s", target="a few", note=note)
