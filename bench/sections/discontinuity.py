"""Whether the interval at a cutoff holds the effect, and how long 100,000 rows take."""

import random
from collections.abc import Iterator
from functools import partial
from statistics import mean, median

from analyses import read_table, write_table
from harness import Bench, Failure, Row
from repeated import Estimate, World, chance

STUDIES = 400
Rows = Iterator[dict[str, float]]

# Models 1 and 2 of Calonico, Cattaneo and Titiunik (2014): quintics below the cutoff, and above.
ELECTIONS = (0.48, 1.27, 7.18, 20.21, 21.54, 7.33), (0.52, 0.84, -3.00, 7.99, -9.01, 3.56)
HEAD_START = (3.71, 2.30, 3.28, 1.45, 0.23, 0.03), (0.26, 18.49, -54.81, 74.30, -45.02, 9.83)


def quintics(sides: tuple[tuple[float, ...], ...], draw: random.Random) -> Rows:
    for _ in range(1000):
        score = 2 * draw.betavariate(2, 4) - 1
        curve = sum(c * score**power for power, c in enumerate(sides[score >= 0]))
        yield {"score": score, "y": curve + draw.gauss(0, 0.1295)}


def fuzzy(pull: float, count: int, draw: random.Random) -> Rows:
    """A hidden drive raises take-up and the outcome, which is curved and far from 0."""
    for _ in range(count):
        score, drive = draw.uniform(-1, 1), draw.gauss(0, 1)
        t = int(pull * ((score < 0) - 0.5) + drive + draw.gauss(0, 0.5) > 0)
        curve = 100 + 10 * chance(8 * (score - 0.25)) + 3 * score * abs(score)
        yield {"score": score, "t": t, "y": curve + 2 * t + drive + draw.gauss(0, 0.5)}


def whole_scores(draw: random.Random) -> Rows:
    for _ in range(3000):
        score = draw.randint(-10, 9)
        risk = 0.6 * chance(score / 4) + 0.15 * (score >= 0)
        yield {"score": score, "y": int(draw.random() < risk)}


def schools(draw: random.Random) -> Rows:
    """The score is the school's, and an earlier test explains much of the rest."""
    for school in range(120):
        score, luck = draw.gauss(0, 1), draw.gauss(0, 0.5)
        for _ in range(draw.randint(3, 20)):
            earlier = draw.gauss(0, 1)
            y = score - 0.3 * score**2 + (score >= 0) + luck + earlier + draw.gauss(0, 0.5)
            yield {"score": score, "school": school, "earlier": earlier, "y": y}


def study_all(bench: Bench, world: World, roles: dict[str, str]) -> list[dict[str, Estimate]]:
    """One run sweeps over the files, since each study takes less time than starting the program."""
    paths = [
        write_table(bench.work / f"{seed}.csv", list(world(random.Random(seed))))
        for seed in range(STUDIES)
    ]
    options = {"outcome": "y", "running": "score", "cutoff": 0, **roles}
    dataset = {"use": "csv", "with": options, "sweep": {"path": paths}}
    studies: dict[str, dict[str, Estimate]] = {}
    for line in read_table(bench.pipeline({"dataset": dataset})[1] / "estimates.csv"):
        if line["group"] == "all":
            cells = (float(line[key] or "nan") for key in ("estimate", "low", "high"))
            studies.setdefault(line["variant"], {})[line["quantity"]] = Estimate(*cells)
    if len(studies) != STUDIES:
        raise Failure(f"only {len(studies)} of {STUDIES} studies gave estimates")
    return list(studies.values())


def simulate(bench: Bench, name: str, world: World, truth: float, **roles: str) -> Row:
    studies = study_all(bench, world, roles)
    effects = [study.get("withheld_effect", study["effect"]) for study in studies]
    note = (
        f"median width {median(each.high - each.low for each in effects):.3g}; "
        f"{mean(not each.bounded for each in effects):.1%} unbounded; "
        f"sorting suspected in {mean(s['density_p'].value < 0.01 for s in studies):.1%}"
    )
    missed = 100 * mean(not each.holds(truth) for each in effects)
    return Row(f"intervals that miss, {name}", missed, None, "%", target="at most 8%", note=note)


def time_large_study(bench: Bench) -> Row:
    draw = random.Random(1)
    rows = [{**row, "age": draw.randint(20, 60)} for row in fuzzy(1.7, 100_000, draw)]
    path = write_table(bench.work / "large.csv", rows)
    options = {"path": path, "treatment": "t", "outcome": "y", "running": "score", "cutoff": 0}
    study = {"dataset": {"use": "csv", "with": options}}
    (seconds,) = bench.medians(lambda: bench.pipeline(study)[0].cpu_seconds)
    return Row("a fuzzy discontinuity, 100,000 rows", seconds, None, "s", target="under 0.3 s")


def measure(bench: Bench) -> Iterator[Row]:
    yield time_large_study(bench)
    yield simulate(bench, "sharp and curved", partial(quintics, ELECTIONS), 0.04)
    yield simulate(bench, "sharp and steeply curved", partial(quintics, HEAD_START), -3.45)
    yield simulate(bench, "fuzzy and curved", partial(fuzzy, 1.7, 3000), 2, treatment="t")
    yield simulate(bench, "a weak jump in take-up", partial(fuzzy, 0.6, 1500), 2, treatment="t")
    yield simulate(bench, "20 scores and a binary outcome", whole_scores, 0.15)
    yield simulate(bench, "120 clusters", schools, 1, cluster="school", covariates="earlier")
