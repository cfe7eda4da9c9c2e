"""Rules, bounds for a person and the policy `fragile`, in simulated studies with known answers."""

import csv
import io
import math
import random
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Bench, Row

STUDIES, ROWS, POPULATION, CLUSTER_ROWS, GAMMA = 100, 2000, 20000, 25, 2.0

Person = dict[str, Any]


@dataclass(frozen=True)
class World:
    name: str
    effect: Callable[[Person], float]
    rule_helps: bool = True
    budget: float = 1
    sampled: bool = False  # in clusters, with weights


def planted(person: Person) -> float:
    return 1.0 if person["age"] > 40 and person["region"] != "west" else -1.0


WORLDS = [
    World("planted rule", planted),
    World("planted rule, clusters and weights", planted, sampled=True),
    World("smooth effect, budget", lambda p: 0.5 + 0.5 * p["x"] + 0.3 * p["z"], budget=0.3),
    World("no effect", lambda _: 0.0, rule_helps=False),
    World("one effect for all", lambda _: 0.5, rule_helps=False),
]


def draw_person(draw: random.Random) -> Person:
    return {
        "age": draw.randint(18, 80),
        "region": draw.choice(["north", "south", "west"]),
        "x": round(draw.gauss(0, 1), 4),
        "z": round(draw.gauss(0, 1), 4),
    }


def write_rows(path: Path, rows: list[Person]) -> None:
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def read_rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def draw_study(world: World, seed: int) -> list[Person]:
    """With `sampled`, half of the old are left out and the rest count double, and each cluster adds
    its own part to the effect."""
    draw, shared = random.Random(seed), 0.0
    rows: list[Person] = []
    while len(rows) < ROWS:
        person = draw_person(draw)
        weight = 2 if world.sampled and person["age"] > 55 else 1
        if draw.random() > 1 / weight:
            continue
        if world.sampled and len(rows) % CLUSTER_ROWS == 0:
            shared = draw.gauss(0, 0.5)
        treated = draw.random() < 1 / (1 + math.exp(-0.6 * person["x"] - person["age"] / 40 + 1.2))
        base = person["x"] + math.sin(person["age"] / 10) + draw.gauss(0, 1)
        person |= {"t": int(treated), "y": base + treated * (world.effect(person) + shared)}
        rows.append(
            person | ({"w": weight, "c": len(rows) // CLUSTER_ROWS} if world.sampled else {})
        )
    return rows


def meeting(condition: str, people: list[Person]) -> list[Person]:
    """Those who meet a condition of rules.csv."""
    for clause in [] if condition == "all" else condition.split(" and "):
        column, *relation, value = clause.split()
        if relation[0] == "is":
            people = [p for p in people if (p[column] == value) == (relation == ["is"])]
        else:
            cut, above = float(value), relation == [">"]
            people = [p for p in people if (p[column] > cut) == above]
    return people


def try_rule(bench: Bench, world: World) -> Iterator[Row]:
    draw, path = random.Random(-1), bench.work / "study.csv"
    people = [draw_person(draw) for _ in range(POPULATION)]
    for person in people:
        person["effect"] = world.effect(person)
    gains = sorted((max(person["effect"], 0) for person in people), reverse=True)
    best = sum(gains[: int(world.budget * POPULATION)]) / POPULATION
    roles = {"weights": "w", "cluster": "c"} if world.sampled else {}
    pipeline = {
        "dataset": {
            "use": "csv",
            "with": {"path": path, "treatment": "t", "outcome": "y", **roles},
        },
        "estimators": {"rule": {"use": "rule", "with": {"budget": world.budget}}},
    }
    missed, claimed, reached = 0, 0, 0.0
    for seed in range(STUDIES):
        write_rows(path, draw_study(world, seed + STUDIES))
        results = bench.pipeline(pipeline)[1]
        leaves = read_rows((results / "rules.csv").read_text())
        treated = (
            meeting(leaf["condition"], people) for leaf in leaves if leaf["treatment"] == "1"
        )
        truth = sum(person["effect"] for group in treated for person in group) / POPULATION
        estimates = read_rows((results / "estimates.csv").read_text())
        gain = next(line for line in estimates if line["quantity"] == "gain")
        missed += not float(gain["low"]) <= truth <= float(gain["high"])
        claimed += leaves[0]["confirmed"] == "yes"
        reached += truth / STUDIES
    note = f"true gain {reached:.3f}, of {best:.3f} possible"
    yield Row(
        f"intervals that miss, {world.name}", 100 * missed / STUDIES, None, "%", "", "8%", note
    )
    wrong = STUDIES - claimed if world.rule_helps else claimed
    yield Row(f"wrong verdicts, {world.name}", 100 * wrong / STUDIES, None, "%")


def draw_confounded(draw: random.Random, binary: bool) -> tuple[Person, float]:
    """A hidden flag moves the odds of treatment GAMMA-fold either way, and raises the outcome."""
    x, z = draw.uniform(-2, 2), draw.gauss(0, 1)
    chance = 1 / (1 + math.exp(-0.7 * z))
    high, low = (1 / (1 + (1 / chance - 1) * factor) for factor in (1 / GAMMA, GAMMA))
    hidden = draw.random() < (chance - low) / (high - low)
    treated = draw.random() < (high if hidden else low)
    effect = 0.1 * x if binary else 0.8 * x
    if binary:
        y = float(draw.random() < 0.3 + 0.4 * hidden + treated * effect)
    else:
        y = z + 2 * hidden + treated * effect + draw.gauss(0, 1)
    return {"x": x, "z": z, "t": int(treated), "y": y}, effect


def try_bounds(bench: Bench, binary: bool) -> Iterator[Row]:
    draw, path = random.Random(7), bench.work / "confounded.csv"
    write_rows(path, [draw_confounded(draw, binary)[0] for _ in range(5 * ROWS)])
    policies = ["fragile", "epistemic", "random"]
    results = bench.pipeline(
        {
            "dataset": {"use": "csv", "with": {"path": path, "treatment": "t", "outcome": "y"}},
            "models": {"linear": "linear"},
            "policies": {name: name for name in policies},
        }
    )[1]
    people, effects = zip(*(draw_confounded(draw, binary) for _ in range(ROWS)), strict=True)
    write_rows(path, list(people))

    def share(is_bad: Callable[[dict[str, str], float], bool], *flags: object) -> float:
        lines = read_rows(bench.run(bench.elsewise, "predict", results, path, *flags).out)
        return 100 * statistics.mean(map(is_bad, lines, effects))

    def misses(column: str) -> Callable[[dict[str, str], float], bool]:
        return lambda line, effect: (
            not float(line[f"{column}_low"]) <= effect <= float(line[f"{column}_high"])
        )

    def is_wrong(line: dict[str, str], effect: float) -> bool:
        return line["recommendation"] == ("0" if effect > 0 else "1")

    kind = "binary" if binary else "continuous"
    bounds, plain = share(misses("bound"), "--gamma", GAMMA), share(misses("effect"))
    yield Row(f"bounds that miss, {kind}", bounds, plain, "%", "the plain interval")
    wrong = [share(is_wrong, "--policy", name, "--reject-rate", 0.3) for name in policies]
    for name, left in zip(policies[1:], wrong[1:], strict=True):
        yield Row(f"wrong advice that fragile leaves, {kind}", wrong[0], left, "%", name)


def measure(bench: Bench) -> Iterator[Row]:
    for binary in (False, True):
        yield from try_bounds(bench, binary)
    for world in WORLDS:
        yield from try_rule(bench, world)
