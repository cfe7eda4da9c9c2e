"""Simulated studies whose average effect is known."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

Line = list[float | str]  # the treatment, the outcome and then the other columns

# From standard normal causes: the log odds of treatment, the outcome under control, and an effect
# of mean zero to add to 1.
Surface = Callable[[list[float]], tuple[float, float, float]]


@dataclass(frozen=True)
class World:
    name: str
    lines: Callable[[random.Random], Iterator[Line]]
    effect: float
    dataset: dict[str, str] = field(default_factory=dict)  # other columns are x0, x1, ...


def expit(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def normals(draw: random.Random, count: int) -> list[float]:
    return [draw.gauss(0, 1) for _ in range(count)]


def confounded(
    surface: Surface,
    rows: int = 1000,
    causes: int = 6,
    seen: Callable[[list[float]], list[float]] = list,
) -> World:
    def lines(draw: random.Random) -> Iterator[Line]:
        for _ in range(rows):
            x = normals(draw, causes)
            odds, base, extra = surface(x)
            treated = int(draw.random() < expit(odds))
            yield [treated, base + treated * (1 + extra) + draw.gauss(0, 1), *seen(x)]

    return World(surface.__name__, lines, 1)


def linear(x: list[float]) -> tuple[float, float, float]:
    return 0.6 * x[0] - 0.5 * x[1] + 0.3 * x[2], 1.5 * x[0] - x[1] + x[2] + x[3], 0.5 * x[0]


def curved(x: list[float]) -> tuple[float, float, float]:
    bowl, wave, income = x[0] ** 2 - 1, math.sin(2 * x[1]), math.exp(0.7 * x[2])
    odds = 0.8 * math.tanh(bowl) + 0.6 * wave + 0.5 * math.log(income) - 0.3
    return odds, bowl + 1.5 * wave + income + x[3], 0.5 * x[0] + 0.5 * wave


def interacting(x: list[float]) -> tuple[float, float, float]:
    corner, saddle = float(x[0] > 0 and x[1] > 0), x[2] * x[3]
    odds = 1.2 * corner + 0.6 * math.tanh(saddle) + 0.3 * x[4] - 0.5
    return odds, 2 * corner + 0.7 * saddle + x[4], corner - 0.25


def steps(x: list[float]) -> tuple[float, float, float]:
    count = (x[0] > 0.5) + (x[1] > -0.3) - (abs(x[2]) > 1)
    return count - 0.6, 1.5 * count, 0


def rules(x: list[float]) -> tuple[float, float, float]:
    met = (x[0] > 0.3 and x[1] < 0.5) or (x[2] > 0.8 and x[3] > -0.5)
    return 2 * met - 1, 2.5 * met + 0.5 * x[4], 0


def oblique(x: list[float]) -> tuple[float, float, float]:
    height = math.sin(1.5 * (x[0] + x[1] - x[2]) / 1.7) + 0.6 * abs(x[3] - x[4]) - 0.7
    return 0.9 * height, 1.5 * height, 0


def transformed(x: list[float]) -> tuple[float, float, float]:
    """After Kang and Schafer (2007), with a tenth of their signal. The causes are not seen."""
    return -x[0] + 0.5 * x[1] - 0.25 * x[2] - 0.1 * x[3], 2.74 * x[0] + 1.37 * sum(x[1:]), 0


def disguise(x: list[float]) -> list[float]:
    return [
        math.exp(x[0] / 2),
        x[1] / (1 + math.exp(x[0])) + 10,
        (x[0] * x[2] / 25 + 0.6) ** 3,
        (x[1] + x[3] + 20) ** 2,
    ]


def sham(clusters: int) -> World:
    """Half the clusters are treated, to no effect. Their sizes are log-normal."""

    def lines(draw: random.Random) -> Iterator[Line]:
        for cluster in range(clusters):
            luck, wealth = normals(draw, 2)
            for _ in range(2 + int(800 / clusters * draw.lognormvariate(0, 0.8))):
                age, noise = normals(draw, 2)
                outcome = 0.5 * luck + 0.3 * wealth + 0.5 * age + noise
                yield [cluster % 2, outcome, f"c{cluster}", wealth, age]

    return World(f"sham, {clusters} clusters", lines, 0, {"cluster": "x0"})


def few_events(draw: random.Random) -> Iterator[Line]:
    for row in range(2000):
        yield [int(row % 40 == 0), int(draw.random() < 0.02), *normals(draw, 3)]


def revenue(draw: random.Random) -> Iterator[Line]:
    for _ in range(5000):
        spent = draw.lognormvariate(4, 1) if draw.random() < 0.03 else 0
        yield [int(draw.random() < 0.04), spent, *normals(draw, 3)]


def dropout(draw: random.Random) -> Iterator[Line]:
    for _ in range(3000):
        x, treated = normals(draw, 3), draw.randrange(2)
        outcome = x[1] + treated * (1 + x[1]) + draw.gauss(0, 1)
        lost = draw.random() < expit(1.5 * x[1] + treated - 1.2)
        yield [treated, "" if lost else outcome, *x]


# The helper models were chosen with these in view.
DESIGN_WORLDS = [
    *map(confounded, (linear, curved, interacting, steps, rules, oblique)),
    confounded(transformed, causes=4, seen=disguise),
]
SHAMS = [sham(clusters) for clusters in (20, 40, 200)]
HARD_OUTCOMES = [
    World("few events", few_events, 0),
    World("revenue", revenue, 0),
    World("dropout", dropout, 1),
]


def triage(x: list[float]) -> tuple[float, float, float]:
    grade = (2 if x[1] > 0.6 else 1) if x[0] > 0 else (1 if x[2] < -0.8 else 0)
    return 0.7 * grade - 0.6 + 0.2 * x[3], 1.2 * grade + 0.6 * x[3] - 0.4 * x[4], 0.4 * x[5]


def many_weak(x: list[float]) -> tuple[float, float, float]:
    return 0.15 * sum(x[:15]), 0.25 * sum(x[5:]) + 0.3 * abs(x[0]), 0.3 * x[1]


def small(x: list[float]) -> tuple[float, float, float]:
    return 0.7 * x[0] - 0.4 * x[1], max(x[0], 0) + 0.5 * x[0] * x[1] - 0.6 * x[1], 0.5 * x[2]


def logged(x: list[float]) -> tuple[float, float, float]:
    """Each cause is seen through a skewed or flattened function, and two only as a ratio's parts."""
    return 0.6 * (x[0] - x[1]) + 0.4 * x[2], 2 * math.tanh(x[0] - x[1]) + x[2], 0


def skew(x: list[float]) -> list[float]:
    return [math.exp(x[0]), math.exp(x[1]), x[2] ** 3, expit(2 * x[3])]


def clinic(draw: random.Random) -> Iterator[Line]:
    """A binary outcome, whose chance the treatment lowers by 0.05."""
    for _ in range(1200):
        age, smoker, marker = draw.randint(30, 89), int(draw.random() < 0.3), draw.expovariate(1)
        frailty = (age - 60) / 15 + smoker * (age > 55) + 0.5 * math.log1p(marker)
        treated = int(draw.random() < expit(0.7 * frailty - 0.8))
        chance = 0.06 + 0.6 * expit(frailty - 1.5) - 0.05 * treated
        yield [treated, int(draw.random() < chance), age, smoker, marker]


def regions(draw: random.Random) -> Iterator[Line]:
    """A category confounds, and the noise is skewed and grows with the mean."""
    for _ in range(1000):
        region, income = draw.randrange(12), draw.lognormvariate(0, 0.6)
        treated = int(draw.random() < expit(0.8 * math.sin(region) + 0.7 * math.log(income)))
        usual = (2 + math.sin(region)) * math.sqrt(income)
        yield [treated, usual * draw.gammavariate(3, 1 / 3) + treated, f"r{region}", income]


def survey(draw: random.Random) -> Iterator[Line]:
    """Those who gain most are sampled most, for a reason that only their weights record."""
    for _ in range(1000):
        x, keen = normals(draw, 3), draw.random() < 0.5
        treated = int(draw.random() < expit(0.7 * x[0] - 0.3 * x[1] ** 2))
        outcome = x[0] + 0.5 * x[1] ** 2 + treated * (2.5 if keen else 0.5) + draw.gauss(0, 1)
        yield [treated, outcome, 1 if keen else 3, *x]


# These were written afterwards. Only the first has since been looked at in a choice.
LATER_WORLDS = [
    confounded(triage),
    confounded(many_weak, rows=600, causes=20),
    confounded(small, rows=200, causes=4),
    confounded(logged, causes=4, seen=skew),
    World("clinic", clinic, -0.05),
    World("regions", regions, 1),
    World("survey", survey, 1, {"weights": "x0"}),
]
