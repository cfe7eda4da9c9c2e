"""AIPW: its intervals' coverage in simulated studies, and its answers on real ones and ACIC 2016."""

import math
import random
import shutil
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path

from analyses import Interval, analyse, read_table, write_table
from effect_worlds import DESIGN_WORLDS, HARD_OUTCOMES, LATER_WORLDS, SHAMS, World
from harness import Bench, Row, Skip

STUDIES, SEEDS, ACIC_SETTINGS = 200, 20, 77


def intervals(results: Path, quantity: str = "effect") -> list[Interval]:
    return [
        Interval(*(float(line[key]) for key in ("estimate", "standard_error", "low", "high")))
        for line in read_table(results / "estimates.csv")
        if line["quantity"] == quantity and line["estimate"]
    ]


def missed(found: Iterable[Interval], value: float) -> float:
    return 100 * statistics.mean(not each.holds(value) for each in found)


def simulate(bench: Bench, world: World, target: str, seeds: Iterable[int]) -> Row:
    effects, withheld, plain = [], [], []
    for seed in seeds:
        lines = list(world.lines(random.Random(f"{world.name} {seed}")))
        names = ["t", "y", *(f"x{j}" for j in range(len(lines[0]) - 2))]
        table = [dict(zip(names, line, strict=True)) for line in lines]
        options = {"path": write_table(bench.work / "study.csv", table), **world.dataset}
        results = analyse(bench, {"treatment": "t", "outcome": "y", **options})
        effects += intervals(results)
        withheld += intervals(results, "withheld_effect")
        plain += intervals(results, "difference_in_means")
        shutil.rmtree(results)
    effects += withheld
    bias = statistics.mean(each.estimate for each in effects) - world.effect
    spread = statistics.stdev(each.estimate for each in effects)
    error = statistics.mean(each.error for each in effects)
    note = f"bias {bias:.3f}, s.d. {spread:.3f}, s.e. {error:.3f}"
    note += f"; {len(withheld)} were withheld, and count as they stand" * bool(withheld)
    ours, other = missed(effects, world.effect), missed(plain, world.effect)
    return Row(f"misses, {world.name}", ours, other, "%", "difference in means", target, note)


def replicate(bench: Bench, name: str, file: Path, references: list[float], seeds: int) -> Row:
    results = bench.work / name
    changes = [f"dataset.with.path={file}", f"replicates={seeds}", "policies=null", "models=null"]
    flags = [word for change in changes for word in ("--set", change)]
    bench.run(
        bench.elsewise, "run", bench.root / f"pipelines/{name}.yaml", "--out", results, *flags
    )
    effects, plain = intervals(results), intervals(results, "difference_in_means")
    held = sum(map(Interval.holds, effects, references * seeds))
    widest = max(ours.width / other.width for ours, other in zip(effects, plain, strict=True))
    note = f"{held} of {len(effects)} hold the reference"
    return Row(f"widest interval, {name}", widest, 1, "x", "difference in means", "1.05", note)


def summary(found: list[Interval], reference: float) -> str:
    estimates = [each.estimate for each in found]
    held = sum(each.holds(reference) for each in found)
    return f"{min(estimates):.4g} to {max(estimates):.4g}; {held} of {len(found)} hold {reference}"


def against_cps(bench: Bench, real: Path) -> Row:
    treated = [line for line in read_table(real / "nsw_mixtape.csv") if line["treat"] == "1"]
    path = write_table(bench.work / "cps.csv", treated + read_table(real / "cps_mixtape.csv"))
    options = {"path": path, "treatment": "treat", "outcome": "re78"}
    options["exclude"] = ["rownames", "data_id"]
    found = intervals(analyse(bench, options, aipw={"target": "treated"}, replicates=5))
    widest = max(each.width for each in found)
    return Row(
        "widest interval, NSW against CPS", widest, None, "$", "", "3600", summary(found, 1794)
    )


def nhanes(bench: Bench, real: Path) -> Row:
    adults = [line for line in read_table(real / "NHANESraw.csv.gz") if int(line["Age"]) >= 20]
    options = {
        "path": write_table(bench.work / "nhanes.csv", adults),
        "treatment": "PhysActive",
        "outcome": "BMI",
        "covariates": ["Age", "Gender", "Race1"],
        "weights": "WTMEC2YR",
        "cluster": ["SDMVSTRA", "SDMVPSU"],
    }
    found = intervals(analyse(bench, options, replicates=3))
    error = statistics.mean(each.error for each in found)
    return Row("standard error, NHANES", error, 0.201, "", "R's survey", "", summary(found, -1.548))


def acic(bench: Bench, folder: Path, settings: Iterable[int], inference: str) -> Iterator[Row]:
    """The effect on the treated, in units of the outcome's standard deviation."""
    errors, widths, held, seconds, floors = [], [], [], [], []
    aipw = {"target": "treated", "inference": inference}
    for setting in settings:
        lines = read_table(min((folder / "data_cf_all" / str(setting)).glob("*.csv")))
        spread = statistics.stdev(float(line[f"y{line['z']}"]) for line in lines)
        gains = [float(line["mu1"]) - float(line["mu0"]) for line in lines if line["z"] == "1"]
        truth = statistics.mean(gains)
        floors.append(2 * 1.96 * statistics.stdev(gains) / math.sqrt(len(gains)) / spread)
        dataset = {"use": "acic2016", "with": {"path": folder, "test_fraction": 0}}
        run, results = bench.pipeline({"dataset": dataset, "replicates": [setting], "aipw": aipw})
        [effect] = intervals(results)
        errors.append((effect.estimate - truth) / spread)
        widths.append(effect.width / spread)
        held.append(effect.holds(truth))
        seconds.append(run.cpu_seconds)
    rmse = math.sqrt(statistics.mean(error**2 for error in errors))
    name = f"ACIC, {inference}"
    floor = f"the true effects alone give {statistics.mean(floors):.3f}" * (inference != "sample")
    yield Row(f"RMSE, {name}", rmse, None, "sd", "", "0.015", f"bias {statistics.mean(errors):.4f}")
    yield Row(f"misses, {name}", 100 - 100 * statistics.mean(held), None, "%", "", "7%")
    yield Row(f"interval length, {name}", statistics.mean(widths), None, "sd", "", "0.06", floor)
    yield Row(f"CPU time, {name}", statistics.mean(seconds), None, "s")


def against_grf(bench: Bench, folder: Path) -> Row:
    dataset = {"use": "acic2016", "with": {"path": folder}}
    run, results = bench.pipeline({"dataset": dataset})
    exported = bench.work / "exported"
    bench.run(bench.elsewise, "export", results.parent / "pipeline.yaml", "--out", exported)
    peer = bench.run(bench.rscript, bench.root / "bench/peers/causal_forest_speed.R", exported)
    return Row("aipw, ACIC setting 1", run.cpu_seconds, float(peer.out), "s", "grf", "3x")


def measure(bench: Bench) -> Iterator[Row]:
    confounded, awkward = DESIGN_WORLDS + LATER_WORLDS, SHAMS + HARD_OUTCOMES
    for worlds, target in ((confounded, "10%"), (awkward, "8%")):
        for world in worlds:
            yield simulate(bench, world, target, range(STUDIES))
    if not bench.data:
        raise Skip("set ELSEWISE_DATA for the real studies")
    real = bench.data / "real"
    yield replicate(bench, "nsw", real / "nsw_mixtape.csv", [1794], SEEDS)
    yield replicate(bench, "nhefs", real / "NHEFS.csv", [3.44], SEEDS)
    yield replicate(bench, "hillstrom", next(real.glob("*Hillstrom*.csv")), [0.0766, 0.0452], 3)
    yield against_cps(bench, real)
    yield nhanes(bench, real)
    for inference in ("population", "sample"):
        yield from acic(bench, bench.data / "acic2016", range(1, ACIC_SETTINGS + 1), inference)
    yield against_grf(bench, bench.data / "acic2016")
