"""AIPW intervals: coverage in simulated confounded studies, and width on real ones."""

import csv
import math
import random
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import Bench, Row, Skip, run_records

STUDIES, ROWS, SEEDS = 200, 1000, 20
EFFECT = 1.0  # the population's average, in every world

# From six standard normal covariates: the log odds of treatment, the outcome under control, and an
# effect of mean zero to add to EFFECT.
World = Callable[[list[float]], tuple[float, float, float]]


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


def write_study(path: Path, world: World, seed: int) -> None:
    draw = random.Random(seed)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["t", "y", *(f"x{j}" for j in range(6))])
        for _ in range(ROWS):
            x = [draw.gauss(0, 1) for _ in range(6)]
            odds, base, extra = world(x)
            treated = draw.random() < 1 / (1 + math.exp(-odds))
            table.writerow([int(treated), base + treated * (EFFECT + extra) + draw.gauss(0, 1), *x])


def aipw_effects(results: Path) -> list[dict[str, Any]]:
    effects = (effect for run in run_records(results) for effect in run["effects"])
    return [effect for effect in effects if effect["estimator"] == "aipw"]


def holds(interval: dict[str, Any], value: float) -> bool:
    return bool(interval["low"] <= value <= interval["high"])


def simulate(bench: Bench, world: World) -> Row:
    path, effects = bench.work / "study.csv", []
    for seed in range(STUDIES):
        write_study(path, world, seed)
        dataset = {"use": "csv", "with": {"path": path, "treatment": "t", "outcome": "y"}}
        models = {"constant": {"use": "constant", "sampler": "point"}}
        effects += aipw_effects(bench.pipeline({"dataset": dataset, "models": models})[1])
    plain = [effect["difference_in_means"] for effect in effects]
    missed, plain_missed = (
        100 * statistics.mean(not holds(each, EFFECT) for each in group)
        for group in (effects, plain)
    )
    bias = statistics.mean(effect["estimate"] for effect in effects) - EFFECT
    error = statistics.mean(effect["standard_error"] for effect in effects)
    task, note = f"intervals that miss, {world.__name__}", f"bias {bias:.3f}, s.e. {error:.3f}"
    return Row(task, missed, plain_missed, "%", "difference in means", "1% to 9%", note)


def replicate(bench: Bench, name: str, file: Path, references: list[float], seeds: int) -> Row:
    results = bench.work / name
    changes = [f"dataset.with.path={file}", f"replicates={seeds}", "policies=null"]
    changes += ["models.auto=null", "models.linear=null", "models.constant.sampler=point"]
    flags = [word for change in changes for word in ("--set", change)]
    bench.run(
        bench.elsewise, "run", bench.root / f"pipelines/{name}.yaml", "--out", results, *flags
    )
    effects = aipw_effects(results)
    held = sum(map(holds, effects, references * seeds))
    plain = [effect["difference_in_means"] for effect in effects]
    ratios = [
        (ours["high"] - ours["low"]) / (other["high"] - other["low"])
        for ours, other in zip(effects, plain, strict=True)
    ]
    note = f"{held} of {len(effects)} hold the reference"
    return Row(f"widest interval, {name}", max(ratios), 1, "x", "difference in means", "1.3", note)


def measure(bench: Bench) -> Iterator[Row]:
    for world in (linear, curved, interacting):
        yield simulate(bench, world)
    if not bench.data:
        raise Skip("set ELSEWISE_DATA for the real studies")
    real = bench.data / "real"
    yield replicate(bench, "nsw", real / "nsw_mixtape.csv", [1794], SEEDS)
    yield replicate(bench, "nhefs", real / "NHEFS.csv", [3.44], SEEDS)
    yield replicate(bench, "hillstrom", next(real.glob("*Hillstrom*.csv")), [0.0766, 0.0452], 3)
