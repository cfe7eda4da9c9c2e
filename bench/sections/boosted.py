"""The default analysis beside AIPW and a DR-learner on LightGBM, the fastest peer, in CPU time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Row, Skip
from sections.shapes import analyse, written

SIZES = [2_000, 20_000, 200_000]


def peer_seconds(bench: Bench, path: Path, *words: str) -> float:
    script = bench.root / "bench/peers/boosted_aipw.py"
    return float(bench.run(bench.python, script, path, *words).out.split()[0])


def average_seconds(bench: Bench, path: Path) -> float:
    dataset = {"use": "csv", "with": {"path": path, "treatment": "t", "outcome": "y"}}
    return bench.pipeline({"dataset": dataset})[0].cpu_seconds


def whole_seconds(bench: Bench, path: Path) -> float:
    return analyse(bench, path, cores=1).cpu_seconds


def predict_seconds(bench: Bench) -> float:
    roles = {"path": written(bench, "study"), "treatment": "t", "outcome": "y"}
    study = {"dataset": {"use": "csv", "with": roles}, "aipw": "off", "models": {"auto": "auto"}}
    _, results = bench.pipeline(study, cores=2)
    rows = written(bench, "million", 1_000_000)
    return bench.run(bench.elsewise, "predict", results, rows).cpu_seconds


def two_cores(bench: Bench, path: Path, rows: int) -> Row:
    two, one = bench.medians(
        lambda: analyse(bench, path).seconds, lambda: analyse(bench, path, cores=1).seconds
    )
    return Row(f"init and run on two cores, {rows:,} x 20", two, one, "s", "one core", "1.7x")


def nhefs(bench: Bench, path: Path, task: str, *flags: str) -> Row:
    roles = ["--treatment=qsmk", "--outcome=wt82_71", *flags]
    (seconds,) = bench.medians(lambda: analyse(bench, path, *roles, cores=1).cpu_seconds)
    return Row(f"init and run, NHEFS {task}", seconds, None, "s", "", "under 4", "CPU")


def measure(bench: Bench) -> Iterator[Row]:
    bench.require_modules("lightgbm", "sklearn", "pandas")
    for rows in SIZES:
        path = written(bench, f"rows{rows}", rows)
        whole, learner, average, aipw = bench.medians(
            partial(whole_seconds, bench, path),
            partial(peer_seconds, bench, path, "effects"),
            partial(average_seconds, bench, path),
            partial(peer_seconds, bench, path),
        )
        yield Row(f"init and run, {rows:,} x 20", whole, learner, "s", "DR-learner", "1x", "CPU")
        yield Row(f"The average effect, {rows:,} x 20", average, aipw, "s", "AIPW", "4x", "CPU")
        yield two_cores(bench, path, rows)
    yield Row("predict, a million rows", predict_seconds(bench), None, "s", "", "under 8", "CPU")
    if not bench.data:
        raise Skip("set ELSEWISE_DATA for NHEFS")
    path = bench.data / "real/NHEFS.csv"
    yield nhefs(bench, path, "with two open questions")
    yield nhefs(bench, path, "with those answered", "--exclude=wt82", "--exclude=smkintensity82_71")
