"""What a single run gains from a second core, with unchanged results."""

from collections.abc import Iterator
from typing import Any

from generated import table_dataset
from harness import Bench, Failure, Row


def compare(bench: Bench, task: str, rows: int, model: dict[str, Any], aipw: Any = False) -> Row:
    study = {"dataset": table_dataset(bench.work, rows), "aipw": aipw, "models": {"model": model}}
    tables = set()

    def seconds(cores: int) -> float:
        finished, results = bench.pipeline(study, cores=cores)
        tables.add((results / "metrics.csv").read_bytes())
        return finished.seconds

    two, one = bench.medians(lambda: seconds(2), lambda: seconds(1), times=3)
    if len(tables) != 1:
        raise Failure(f"{task}: metrics.csv depends on the number of cores")
    return Row(f"one run, two cores: {task}", two, one, "s", "one core", "1.6x")


def measure(bench: Bench) -> Iterator[Row]:
    network = {"use": "tarnet", "with": {"epochs": 40, "validation": 0}}
    ensemble = {"use": "ensemble", "with": {"members": 4}}
    yield compare(bench, "folds", 5_000, {"use": "linear"}, aipw={"outcome": network})
    yield compare(bench, "chains", 5_000, {"use": "bart", "with": {"chains": 4}})
    yield compare(bench, "ensemble", 5_000, {**network, "sampler": ensemble})
    briefly = {"use": "tarnet", "with": {"epochs": 1, "validation": 0}}
    yield compare(bench, "many rows", 50_000, briefly)
