"""Studies in which groups, dates or missing values hide a confounder.

The treatment is `t` and the outcome is `y`. Each person also carries what a regression that knows
the structure would adjust for.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from random import Random
from typing import Any

from repeated import chance

YEAR_2024, SECONDS_A_YEAR = 1704067200, 365 * 86400


@dataclass(frozen=True)
class Person:
    cells: dict[str, Any]
    terms: list[float] | None = field(default_factory=list)  # None if a confounder is missing
    group: int = 0


@dataclass(frozen=True)
class Structure:
    name: str
    people: Callable[[Random], Iterator[Person]]
    effect: float  # of arm 1
    options: dict[str, Any] = field(default_factory=dict)


def arm(draw: Random, pull: float, arms: int) -> int:
    return draw.randrange(1, arms) if draw.random() < chance(pull) else 0


def result(draw: Random, risk: float, effect: float, binary: bool) -> float:
    """In a binary outcome, the effect is a tenth as large."""
    if binary:
        return int(draw.random() < 0.15 + 0.6 * chance(risk) + effect / 10)
    return round(risk + effect + draw.gauss(0, 1), 3)


def hospitals(draw: Random, numbered: bool = False) -> Iterator[Person]:
    """Half of them treat 92% and have worse cases. The others treat 8%."""
    risks = [3 * (k % 2) + draw.gauss(0, 0.3) for k in range(20)]
    for _ in range(3000):
        k = draw.randrange(20)
        t = int(draw.random() < (0.92 if k % 2 else 0.08))
        cells = {"hospital": 100 + k if numbered else f"H{k:02}", "age": draw.randrange(30, 90)}
        yield Person({**cells, "t": t, "y": result(draw, risks[k], -t, False)}, group=k)


def siblings(
    draw: Random,
    size: int = 2,
    strength: float = 1.5,
    numbered: bool = False,
    arms: int = 2,
    binary: bool = False,
) -> Iterator[Person]:
    for k in range(1400 // size):
        home = draw.gauss(0, 1)
        for _ in range(size):
            t = arm(draw, home, arms)
            cells = {"family": 5000 + k if numbered else f"f{k}", "age": draw.randrange(6, 18)}
            yield Person({**cells, "t": t, "y": result(draw, strength * home, t, binary)}, group=k)


def night_shift(draw: Random, numbered: bool = False) -> Iterator[Person]:
    for _ in range(2000):
        second = YEAR_2024 + 60 * draw.randrange(SECONDS_A_YEAR // 60)
        when = datetime.fromtimestamp(second, UTC)
        odd = (when.hour < 7 or when.hour > 21) + (when.weekday() > 4)
        t = arm(draw, 1.5 * odd - 1, 2)
        cells = {"admitted": second if numbered else f"{when:%F %T}", "age": draw.randrange(20, 90)}
        yield Person({**cells, "t": t, "y": result(draw, 2 * odd, t, False)}, [odd])


def missing_lab(
    draw: Random,
    lost: Callable[[int, float], float] = lambda t, y: 0.3,
    labs: int = 1,
    arms: int = 2,
    binary: bool = False,
) -> Iterator[Person]:
    """`lost` gives each value's chance of being missing, from the treatment and the outcome."""
    for _ in range(2000):
        values = [round(draw.gauss(0, 1), 3) for _ in range(labs)]
        health = sum(values) / math.sqrt(labs)
        t = arm(draw, health, arms)
        y = result(draw, 1.5 * health, t, binary)
        seen = {f"lab{j}": "" if draw.random() < lost(t, y) else x for j, x in enumerate(values)}
        cells = {"age": draw.randrange(18, 70), "visits": draw.randrange(9), **seen, "t": t, "y": y}
        yield Person(cells, None if "" in seen.values() else values)


def crossed(draw: Random) -> Iterator[Person]:
    """Customers and shows each bear on the treatment and, apart from that, on the outcome."""
    pulls, lucks = ([draw.gauss(0, 1) for _ in range(80)] for _ in range(2))
    for i in range(40):
        for j in range(40, 80):
            x, t = round(draw.gauss(0, 1), 3), int(pulls[i] + pulls[j] + draw.gauss(0, 1) > 0)
            y = result(draw, x + lucks[i] + lucks[j], t, False)
            cells = {"customer": f"c{i}", "show": f"s{j}", "x": x, "t": t, "y": y}
            yield Person(cells, [x, lucks[j]], i)


def clinics(draw: Random) -> Iterator[Person]:
    """They differ widely in size, and have codes in no order."""
    for code in draw.sample(range(1000, 9999), 90):
        need = draw.gauss(0, 1)
        for _ in range(1 + int(draw.expovariate(1 / 20))):
            x = round(need / 2 + draw.gauss(0, 1), 2)
            t = arm(draw, 0.8 * need + x / 2, 2)
            y = result(draw, need + x, t, False)
            yield Person({"code": code, "x": x, "t": t, "y": y}, [x], code)


def seasons(draw: Random) -> Iterator[Person]:
    """Winters and Mondays confound, over four years."""
    for _ in range(1500):
        day = datetime.fromtimestamp(YEAR_2024 + draw.randrange(4 * SECONDS_A_YEAR), UTC)
        busy = (day.month in (12, 1, 2)) + (day.weekday() == 0)
        t = arm(draw, 1.2 * busy - 0.6, 2)
        cells = {"day": f"{day:%d/%m/%Y}", "basket": draw.randrange(1, 30), "t": t}
        yield Person({**cells, "y": result(draw, 1.5 * busy, t, False)}, [busy])


def missing_stage(draw: Random) -> Iterator[Person]:
    """A category that the old lack more often, and an effect that grows with age."""
    for _ in range(2500):
        stage, age = draw.randrange(4), draw.randrange(40, 81)
        t = arm(draw, 0.7 * stage - 1, 2)
        known = draw.random() > chance((age - 68) / 10)
        cells = {"stage": ["I", "II", "III", "IV"][stage] if known else "", "age": age, "t": t}
        y = result(draw, stage, t * (1 + (age - 60) / 30), False)
        yield Person({**cells, "y": y}, [stage, age - 60, t * (age - 60)] if known else None)


MAIN = [
    Structure("hospitals", hospitals, -1),
    Structure("siblings", siblings, 1),
    Structure("night shift", night_shift, 1),
    Structure("missing lab", missing_lab, 1),
]
VARIANTS = [
    Structure("hospitals, numbered", partial(hospitals, numbered=True), -1),
    Structure("hospitals, as the cluster", hospitals, -1, {"cluster": "hospital"}),
    Structure("siblings, numbered", partial(siblings, numbered=True), 1),
    Structure("siblings, five", partial(siblings, size=5), 1),
    Structure("siblings, five in three arms", partial(siblings, size=5, arms=3), 1),
    Structure("siblings, weakly confounded", partial(siblings, strength=0.15), 1),
    Structure("siblings, binary", partial(siblings, binary=True), 0.1),
    Structure("night shift, in seconds", partial(night_shift, numbered=True), 1),
    Structure("missing lab, by arm", partial(missing_lab, lost=lambda t, y: 0.5 - 0.35 * t), 1),
    Structure(
        "missing lab, by outcome", partial(missing_lab, lost=lambda t, y: chance(y / 2 - 1)), 1
    ),
    Structure("missing lab, three labs", partial(missing_lab, lost=lambda t, y: 0.15, labs=3), 1),
    Structure("missing lab, three arms", partial(missing_lab, arms=3), 1),
    Structure("missing lab, binary", partial(missing_lab, binary=True), 0.1),
    Structure("crossed clusters", crossed, 1, {"crossed_clusters": ["customer", "show"]}),
]
# The checks were not tried on these while they were being changed.
UNSEEN = [
    Structure("clinics", clinics, 1),
    Structure("seasons", seasons, 1),
    Structure("missing stage", missing_stage, 1),
]
