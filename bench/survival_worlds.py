"""Simulated cohorts with Weibull lives, whose restricted means are known."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from repeated import chance

HORIZON = 1000.0
COVARIATES = 6
STEPS = 20

Person = list[float]  # standard normal, but for the last, which is uniform from 0 to 1


@dataclass(frozen=True)
class Cohort:
    name: str
    propensity: Callable[[Person], float]
    life: Callable[[Person, int], tuple[float, float]]  # the Weibull's scale and shape
    end: Callable[[Person, int, random.Random], float]  # of follow-up

    def survival(self, x: Person, t: int, time: float) -> float:
        scale, shape = self.life(x, t)
        return math.exp(-((time / scale) ** shape))

    def effect(self, x: Person) -> float:
        """On the restricted mean, by the midpoint rule in the root of the time."""
        roots = [(k + 0.5) / STEPS for k in range(STEPS)]
        gaps = (
            root * (self.survival(x, 1, HORIZON * root**2) - self.survival(x, 0, HORIZON * root**2))
            for root in roots
        )
        return 2 * HORIZON * sum(gaps) / STEPS

    def rows(self, count: int, draw: random.Random) -> Iterator[dict[str, float]]:
        for _ in range(count):
            x = person(draw)
            t = int(draw.random() < self.propensity(x))
            life, end = draw.weibullvariate(*self.life(x, t)), self.end(x, t, draw)
            yield {"t": t, "y": round(min(life, end), 2), "status": int(life <= end), **named(x)}


def person(draw: random.Random) -> Person:
    return [
        round(v, 3) for v in (*(draw.gauss(0, 1) for _ in range(COVARIATES - 1)), draw.random())
    ]


def named(x: Person) -> dict[str, float]:
    return {f"x{j}": value for j, value in enumerate(x)}


COHORTS = [
    Cohort(
        "proportional hazards",
        lambda x: chance(0.6 * x[0] - 0.4 * x[1]),
        lambda x, t: (900 * math.exp(-0.6 * x[0] + 0.3 * x[1] + t * (0.3 + 0.4 * x[2])), 1.0),
        lambda x, t, draw: draw.uniform(100, 2500),
    ),
    Cohort(
        "informative censoring",
        lambda x: chance(0.5 * x[0]),
        lambda x, t: (1000 * math.exp(-0.8 * x[0] - 0.4 * abs(x[1]) + 0.7 * t * (x[2] > 0)), 1.3),
        lambda x, t, draw: draw.expovariate(math.exp(t * (0.5 + 0.7 * x[0]) + 0.4 * x[1]) / 2500),
    ),
    Cohort(
        "hazards that cross",
        lambda x: chance(0.8 * math.sin(1.5 * x[0])),
        lambda x, t: (
            800
            * math.exp(-0.6 * math.sin(1.5 * x[0]) + 0.3 * x[1] * x[2] + t * (0.4 + 0.5 * x[1])),
            0.6 if t else 1.8,
        ),
        lambda x, t, draw: draw.weibullvariate(1800 * math.exp(-0.3 * x[0]), 1.5),
    ),
    Cohort(
        "entry date decides censoring",
        lambda x: chance(2 * x[-1] - 1.5 + 0.4 * x[0]),
        lambda x, t: (2000 * math.exp(-0.7 * x[0] + 0.4 * x[-1] + 0.2 * t), 1.0),
        lambda x, t, draw: 1700 - 1400 * x[-1],
    ),
]
