"""Whether the intervals of `did` and `synthetic_control` hold, on unlike simulated panels."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from statistics import mean, median
from typing import Any

from harness import Bench, Row
from repeated import World, chance, repeat

STUDIES = 200
EFFECT = 1.0
Rows = Iterator[dict[str, float]]


def correlated(draw: random.Random, periods: int, memory: float) -> list[float]:
    """An autoregression with a variance of 1."""
    series = [draw.gauss(0, 1)]
    while len(series) < periods:
        series.append(memory * series[-1] + draw.gauss(0, math.sqrt(1 - memory**2)))
    return series


def unit_rows(unit: int, first: int, untreated: list[float], effect: float = EFFECT) -> Rows:
    """`first` is the first treated period, or 0 for none."""
    for period, y in enumerate(untreated):
        t = int(0 < first <= period)
        yield {"unit": unit, "period": period, "t": t, "y": y + t * effect}


def staggered(draw: random.Random) -> Rows:
    """Each unit has an effect of its own, and errors that last."""
    for unit in range(50):
        first, level = draw.choice([0, 0, 4, 7, 10]), draw.gauss(0, 2)
        series = [level + 0.5 * t + e for t, e in enumerate(correlated(draw, 14, 0.8))]
        yield from unit_rows(unit, first, series, draw.gauss(EFFECT, 0.5))


def few_treated(firsts: list[int], spread: float, draw: random.Random) -> Rows:
    """The treated are `spread` times as noisy as the 40 others."""
    for unit, first in enumerate(firsts + [0] * 40):
        errors = correlated(draw, 12, 0.7)
        yield from unit_rows(unit, first, [(spread if first else 1) * e for e in errors])


def confounded(draw: random.Random) -> Rows:
    """Covariates drive adoption and the trend. Units have weights, and a tenth of rows are lost."""
    for unit in range(300):
        x, z, weight = draw.gauss(0, 1), int(draw.random() < 0.3), draw.lognormvariate(0, 0.5)
        first = draw.choice([2, 3, 4]) if draw.random() < chance(x - z) else 0
        series = [t * (0.4 * x + 0.3 * z) + draw.expovariate(1) for t in range(6)]
        for row in unit_rows(unit, first, series):
            if draw.random() < 0.9:
                yield {**row, "x": x, "z": z, "w": weight, "first": first}


def surveyed(draw: random.Random) -> Rows:
    """Each period has other people, in 20 places of unequal size with shocks of their own."""
    for place in range(20):
        first, size = [0, 0, 2, 4][place % 4], draw.randint(3, 15)
        shocks = correlated(draw, 6, 0.6)
        for _ in range(size):
            yield from unit_rows(place, first, [e / 2 + draw.gauss(0, 1) for e in shocks])


def factors(
    firsts: list[int], error: Callable[[random.Random], float], draw: random.Random
) -> Rows:
    """Each unit has its own mix of a trend and a cycle, so trends are not parallel."""
    cycle = correlated(draw, 24, 0.9)
    for unit, first in enumerate(firsts + [0] * 30):
        level, slope, swing, size = draw.gauss(0, 2), draw.gauss(0, 0.2), draw.random(), error(draw)
        errors = correlated(draw, 24, 0.6)
        series = [level + slope * t + 2 * swing * cycle[t] + size * errors[t] for t in range(24)]
        yield from unit_rows(unit, first, series)


def walks(draw: random.Random) -> Rows:
    """Random walks with skewed steps, and only 15 donors."""
    for unit, first in enumerate([15] + [0] * 15):
        steps = [draw.expovariate(1) for _ in range(20)]
        yield from unit_rows(unit, first, [sum(steps[: t + 1]) for t in range(20)])


def simulate(bench: Bench, design: str, name: str, world: World, **options: Any) -> Row:
    roles = {"design": design, "treatment": "t", "unit": "unit", "period": "period", **options}
    studies = list(repeat(bench, STUDIES, world, {k: v for k, v in roles.items() if v}, {}))
    effects = [
        study.get((design, "withheld_effect", "1")) or study[design, "effect", "1"]
        for study in studies
    ]
    note = (
        f"bias {mean(each.value for each in effects) - EFFECT:+.3f}, "
        f"median width {median(each.high - each.low for each in effects):.2f}, "
        f"{sum((design, 'withheld_effect', '1') in study for study in studies)} withheld"
    )
    tests = [each[key].value for each in studies if (key := (design, "pretrend_p", "1")) in each]
    if tests:
        note += f", {mean(p < 0.05 for p in tests):.1%} reject earlier trends"
    missed = 100 * mean(not each.holds(EFFECT) for each in effects)
    return Row(f"{design} misses, {name}", missed, None, "%", target="at most 8%", note=note)


def measure(bench: Bench) -> Iterator[Row]:
    did = partial(simulate, bench, "did")
    yield did("staggered, correlated errors", staggered)
    yield did("five treated, twice as noisy", partial(few_treated, [6] * 5, 2))
    yield did("five cohorts of one unit", partial(few_treated, [4, 5, 6, 8, 10], 1))
    yield did("one treated", partial(few_treated, [6], 1))
    yield did("covariates, weights and gaps", confounded, weights="w", cohort="first")
    yield did("cross-sections in 20 clusters", surveyed, unit=None, cluster="unit")

    twin = partial(simulate, bench, "synthetic_control")
    even, uneven = (lambda _: 0.5), (lambda draw: draw.lognormvariate(-0.7, 0.5))
    yield twin("one treated, factors", partial(factors, [18], even))
    yield twin(
        "five staggered, unequal noise", partial(factors, [14, 14, 14, 19, 19], uneven), placebos=50
    )
    yield twin("random walks", walks)
    yield twin("classic, factors", partial(factors, [18], even), method="classic")
