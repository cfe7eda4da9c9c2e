"""A simulated study with two arms, whose true effects are known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Random: TypeAlias = np.random.Generator

NEW_ROWS = 1000


@dataclass(frozen=True)
class People:
    x: Array
    propensity: Array
    control: Array  # the expected outcome in each arm
    treated: Array
    outcome: Callable[[Array], Array]  # draws outcomes about their expected values


@dataclass(frozen=True)
class World:
    rows: int
    people: Callable[[Random, int], People]

    @property
    def name(self) -> str:
        return self.people.__name__


def logistic(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-log_odds))


def correlated(random: Random, rows: int, columns: int, correlation: float) -> Array:
    lags = np.abs(np.subtract.outer(np.arange(columns), np.arange(columns)))
    return random.normal(size=(rows, columns)) @ np.linalg.cholesky(correlation**lags).T


def normal(random: Random, deviation: float | Array) -> Callable[[Array], Array]:
    return lambda mean: mean + deviation * random.normal(size=len(mean))


def bernoulli(random: Random) -> Callable[[Array], Array]:
    return lambda chance: (random.random(len(chance)) < chance).astype(float)


def lognormal(random: Random, spread: float, rows: int) -> Array:
    """Factors whose mean is 1."""
    return random.lognormal(-(spread**2) / 2, spread, rows)
