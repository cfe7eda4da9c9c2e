"""Whether survival's intervals hold, and its effects for a person beside grf's."""

import csv
import io
import math
import random
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from harness import Bench, Row, Skip
from repeated import ROWS, repeat
from survival_worlds import COHORTS, HORIZON, Cohort, named, person

STUDIES = 200
PEOPLE = 100_000  # behind each true average
FITS, FIT_ROWS, NEW_ROWS = 2, 2000, 1000
ROLES = {"treatment": "t", "event": "status", "horizon": f"{HORIZON:g}"}


def coverage(bench: Bench, cohort: Cohort) -> Row:
    draw = random.Random(-1)
    people = [person(draw) for _ in range(PEOPLE)]
    truth = mean(map(cohort.effect, people))
    risk = mean(cohort.survival(x, 0, HORIZON) - cohort.survival(x, 1, HORIZON) for x in people)
    roles = {**ROLES, "guess": "off"}
    studies = list(repeat(bench, STUDIES, partial(cohort.rows, ROWS), roles, {"overlap": "off"}))
    effects, risks, plain = (
        [study["survival", quantity, "1"] for study in studies]
        for quantity in ("effect", "risk_difference", "difference_in_means")
    )
    note = (
        f"effect {truth:.0f}, bias {mean(each.value for each in effects) - truth:.1f}, "
        f"width {mean(each.high - each.low for each in effects):.0f}; "
        f"the risk difference's miss {mean(not each.holds(risk) for each in risks):.1%}"
    )
    ours, other = (100 * mean(not each.holds(truth) for each in some) for some in (effects, plain))
    task = f"intervals that miss, {cohort.name}"
    return Row(task, ours, other, "%", "Kaplan-Meier", "at most 8%", note)


def write(path: Path, rows: Iterable[dict[str, float]]) -> Path:
    lines = list(rows)
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, lines[0])
        table.writeheader()
        table.writerows(lines)
    return path


def error(effects: Iterable[float], truths: list[float]) -> float:
    return math.sqrt(mean((a - b) ** 2 for a, b in zip(effects, truths, strict=True)))


def compare(bench: Bench, cohort: Cohort, seed: int) -> tuple[float, ...]:
    """Our error and grf's on new rows, both CPU times, and how many of our intervals hold."""
    draw = random.Random(1000 + seed)
    path = write(bench.work / "cohort.csv", cohort.rows(FIT_ROWS, draw))
    people = [person(draw) for _ in range(NEW_ROWS)]
    new, truths = write(bench.work / "new.csv", map(named, people)), [*map(cohort.effect, people)]
    dataset = {"use": "csv", "with": {"path": path, "outcome": "y", "test_fraction": 0, **ROLES}}
    fitted, results = bench.pipeline({"dataset": dataset, "models": {"auto": {"use": "auto"}}})
    advised = bench.run(bench.elsewise, "predict", results, new)
    lines = list(csv.DictReader(io.StringIO(advised.out)))
    peer = bench.run(
        bench.rscript, bench.root / "bench/peers/causal_survival_forest.R", path, new, HORIZON
    )
    seconds, *effects = map(float, peer.out.split())
    held = mean(
        float(line["effect_low"]) <= truth <= float(line["effect_high"])
        for line, truth in zip(lines, truths, strict=True)
    )
    ours = error((float(line["effect"]) for line in lines), truths)
    return ours, error(effects, truths), fitted.cpu_seconds + advised.cpu_seconds, seconds, held


def personal(bench: Bench, cohort: Cohort) -> Iterator[Row]:
    fits = [compare(bench, cohort, seed) for seed in range(FITS)]
    ours, other, seconds, other_seconds, held = map(mean, zip(*fits, strict=True))
    note = f"{held:.0%} of the intervals hold"
    yield Row(f"error for a person, {cohort.name}", ours, other, "days", "grf", "at least 1x", note)
    yield Row(f"CPU, {cohort.name}", seconds, other_seconds, "s", "grf", "at least 5x")


def measure(bench: Bench) -> Iterator[Row]:
    for cohort in COHORTS:
        yield coverage(bench, cohort)
    if bench.run(bench.rscript, "-e", "cat(requireNamespace('grf', quietly = TRUE))").out != "TRUE":
        raise Skip(f"{bench.rscript} lacks grf; install it or set ELSEWISE_RSCRIPT")
    for cohort in COHORTS:
        yield from personal(bench, cohort)
