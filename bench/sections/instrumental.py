"""Whether an instrument's interval holds the effect on compliers, however few they are."""

import math
import random
from collections.abc import Iterator
from functools import partial
from statistics import mean, median

from harness import Bench, Row
from repeated import ROWS, World, chance, covariates, repeat

EFFECT = 1.0


def nudge(draw: random.Random, x: dict[str, float]) -> int:
    return int(draw.random() < chance(0.6 * x["x0"] + 0.5 * math.sin(2 * x["x1"])))


def background(draw: random.Random, x: dict[str, float], hidden: float) -> float:
    return x["x0"] + math.sin(2 * x["x1"]) + 1.5 * hidden + draw.gauss(0, 0.7)


def arms(compliers: float, draw: random.Random) -> Iterator[dict[str, float]]:
    """The others take the treatment if the hidden trait is high, and gain three times as much."""
    for _ in range(ROWS):
        x, hidden, complies = covariates(draw), draw.gauss(0, 1), draw.random() < compliers
        z = nudge(draw, x)
        t = z if complies else int(hidden + 0.5 * x["x2"] > 0)
        effect = EFFECT + 0.5 * x["x3"] if complies else 3 * EFFECT
        yield {"z": z, "t": t, "y": background(draw, x, hidden) + t * effect, **x}


def doses(draw: random.Random) -> Iterator[dict[str, float]]:
    for _ in range(ROWS):
        x, hidden = covariates(draw), draw.gauss(0, 1)
        z = nudge(draw, x)
        t = 0.5 * z + x["x0"] + hidden + draw.expovariate(2)
        yield {"z": z, "t": t, "y": background(draw, x, hidden) + t * EFFECT, **x}


def simulate(bench: Bench, name: str, count: int, world: World, role: str) -> Row:
    others = {"aipw": "off", "overlap": "off", "dose_response": "off"}
    studies = list(repeat(bench, count, world, {role: "t", "instrument": "z"}, others))
    arm = "1" if role == "treatment" else ""
    effects = [study["instrumental", "effect", arm] for study in studies]
    strength = median(study["instrumental", "first_stage_f", arm].value for study in studies)
    note = f"median F {strength:.1f}; {mean(not each.bounded for each in effects):.1%} unbounded"
    missed = 100 * mean(not each.holds(EFFECT) for each in effects)
    return Row(f"intervals that miss, {name}", missed, None, "%", target="at most 8%", note=note)


def measure(bench: Bench) -> Iterator[Row]:
    for name, compliers, count in (("strong", 0.5, 200), ("weak", 0.08, 200), ("useless", 0.0, 50)):
        yield simulate(bench, f"{name} instrument", count, partial(arms, compliers), "treatment")
    yield simulate(bench, "instrument for a dose", 50, doses, "dose")
