"""Whether the bounds hold the truth, where a confounder of known strength is hidden."""

import math
import random
from collections.abc import Iterator
from statistics import mean

from harness import Bench, Row
from repeated import ROWS, chance, covariates, repeat

STUDIES = 200
EFFECT, PUSH, LIFT = 1.0, 0.6, 0.5  # the hidden u, of -1 or 1, adds the last two to t's odds and y


def propensity(x: dict[str, float], u: int) -> float:
    return chance(0.4 * x["x0"] + 0.3 * math.sin(2 * x["x1"]) + PUSH * u)


def world(draw: random.Random) -> Iterator[dict[str, float]]:
    for _ in range(ROWS):
        x, u = covariates(draw), draw.choice((-1, 1))
        t = int(draw.random() < propensity(x, u))
        base = x["x0"] + math.sin(2 * x["x1"]) + 0.5 * x["x2"] ** 2
        yield {"t": t, "y": base + t * (EFFECT + 0.5 * x["x0"]) + LIFT * u + draw.gauss(0, 1), **x}


def true_shares() -> dict[str, float]:
    """From their definitions, by averaging over many draws of the covariates."""
    draw = random.Random(0)
    doubt = short = long = 0.0
    count = 50_000
    for _ in range(count):
        x = covariates(draw)
        treated = [propensity(x, u) for u in (-1, 1)]
        for low, high in (treated, [1 - each for each in treated]):
            doubt += 2 * low * high / (low + high) / count  # the arm's chance, times u's variance
            short += 2 / (low + high)
            long += (1 / low + 1 / high) / 2
    explained = LIFT**2 * doubt
    return {"outcome_share": explained / (explained + 1), "treatment_share": 1 - short / long}


def measure(bench: Bench) -> Iterator[Row]:
    shares = true_shares()
    estimators = {"hidden": {"use": "sensitivity", "with": shares}}
    studies = list(repeat(bench, STUDIES, world, {"treatment": "t"}, estimators))
    lower, upper = (
        [study["hidden", side, "1"] for study in studies] for side in ("lower_bound", "upper_bound")
    )
    missed = mean(not a.low <= EFFECT <= b.high for a, b in zip(lower, upper, strict=True))
    plain = mean(not study["aipw", "effect", "1"].holds(EFFECT) for study in studies)
    note = (
        f"shares {shares['outcome_share']:.3f} and {shares['treatment_share']:.3f}; mean bounds "
        f"{mean(a.value for a in lower):.3f} to {mean(b.value for b in upper):.3f}"
    )
    yield Row("bounds that miss", 100 * missed, 100 * plain, "%", "aipw", "at most 7%", note)
