"""FOHL against the Bayes floor on worlds like a customer file, and what its self-check says there.

Worlds of one draw share their coefficients and noise, and so each here has a draw of its own.
"""

import csv
import itertools
from collections.abc import Iterator
from statistics import fmean, stdev
from typing import NamedTuple

from harness import Bench, Row

FIRST_DRAW, DRAWS_OF_A_KIND = 101, 3
FAMILIES = {
    "familiar": (("skewed", "segments", "heavy"), ("constant", "capped", "diluted")),
    "unforeseen": (("dormant", "curved"), ("rival", "tiring")),
}
PRIORS = ("auto", "normal")
FAR_OFF = 4  # times the floor


class Fit(NamedTuple):
    returns: str
    error: float
    floor: float
    coverage: float
    warned: bool


def fit(bench: Bench, world: int, shape: str, returns: str, prior: str) -> Fit:
    options = {"world": world, "shape": shape, "returns": returns, "test_rows": 500}
    results = bench.pipeline(
        {
            "dataset": {"use": "customers", "with": options},
            "models": {"fohl": {"use": "fohl", "with": {"prior": prior}}},
            "level": 0.9,
            "keep": {"models": False, "predictions": False},
        }
    )[1]
    with (results / "metrics.csv").open(newline="") as file:
        lines = [line for line in csv.DictReader(file) if line["split"] == "within"]
    found = {line["metric"]: float(line["value"]) for line in lines}
    page = (results / "report.html").read_text()
    warned = "Do not trust the effects" in page or "Be wary of the effects" in page
    return Fit(returns, found["sqrt_pehe"], found["sqrt_pehe_floor"], found["coverage"], warned)


def summarise(name: str, fits: list[Fit]) -> Row:
    ratios = [each.error / each.floor for each in fits]
    coverages = [each.coverage for each in fits]
    far_off = [each for each in fits if each.error > FAR_OFF * each.floor]
    note = (
        f"± {stdev(ratios) / len(fits) ** 0.5:.2f}, worst {max(ratios):.2f}; "
        f"floor {fmean(each.floor for each in fits):.2f}; "
        f"cover {fmean(coverages):.0%}, least {min(coverages):.0%}; "
        f"warned of {sum(each.warned for each in fits)} of {len(fits)}, and of "
        f"{sum(each.warned for each in far_off)} of {len(far_off)} above {FAR_OFF}"
    )
    return Row(f"fohl's effects, {name}", fmean(ratios), None, "floors", target="1.35", note=note)


def measure(bench: Bench) -> Iterator[Row]:
    draws = itertools.count(FIRST_DRAW)
    for family, (shapes, kinds_of_returns) in FAMILIES.items():
        kinds = list(itertools.product(shapes, kinds_of_returns)) * DRAWS_OF_A_KIND
        worlds = [(next(draws), *kind) for kind in kinds]
        for prior in PRIORS:
            fits = [fit(bench, *world, prior) for world in worlds]
            yield summarise(f"{family}, prior {prior}", fits)
            for returns in kinds_of_returns:
                some = [each for each in fits if each.returns == returns]
                yield summarise(f"{family}, prior {prior}, {returns}", some)
