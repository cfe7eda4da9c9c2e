"""Compares a model's individual effects with grf's and dbarts's, on simulated worlds.

The rows of a sample share their errors, so our coverage is measured on more samples than the peers
are run on. Needs numpy and pandas, and R with grf and dbarts (Rscript on PATH, or ELSEWISE_RSCRIPT).
"""

import argparse
import hashlib
import io
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, Bench
from worlds import applied, design, entangled, held_out, later
from worlds.world import NEW_ROWS, Array, World

GROUPS = {
    "design": design.WORLDS,
    "later": later.WORLDS,
    "applied": applied.WORLDS,
    "entangled": entangled.WORLDS,
    "held_out": held_out.WORLDS,
}
PEERS = ["grf", "dbarts"]
LEVEL = 0.9  # as in peers/effects.R
WITHHELD = 0.3
FAIR_COVERAGE = 0.85, 0.97


@dataclass(frozen=True)
class Sample:
    folder: Path  # holds train.csv and new.csv
    effects: Array  # of the new rows


def draw_sample(world: World, seed: int, cache: Path) -> Sample:
    random = np.random.default_rng(seed)
    people = world.people(random, world.rows + NEW_ROWS)
    treated = random.random(len(people.x)) < people.propensity
    outcomes = people.outcome(np.where(treated, people.treated, people.control))
    table = pd.DataFrame(people.x).add_prefix("x")
    train = table.assign(t=treated.astype(int), y=outcomes)[: world.rows]
    text = train.to_csv(index=False, float_format="%.6g")

    folder = cache / f"{world.name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "train.csv").write_text(text)
        table[world.rows :].to_csv(folder / "new.csv", index=False, float_format="%.6g")
    return Sample(folder, (people.treated - people.control)[world.rows :])


def peer_effects(bench: Bench, peer: str, sample: Sample) -> pd.DataFrame:
    files = [sample.folder / name for name in ("train.csv", "new.csv", f"{peer}.csv")]
    if not files[-1].exists():
        bench.run(bench.rscript, ROOT / "bench/peers/effects.R", peer, *files)
    return pd.read_csv(files[-1])


def score(name: str, table: pd.DataFrame, truth: Array) -> dict[str, float]:
    inside = (table["effect_low"] <= truth) & (truth <= table["effect_high"])
    return {name: ((table["effect"] - truth) ** 2).mean(), f"{name} covers": inside.mean()}


def loss_kept(table: pd.DataFrame, truth: Array) -> float:
    """What the advice that was not withheld loses, against the best arm for each row."""
    wrong = (table["effect"] > 0) != (truth > 0)
    return np.abs(truth)[wrong & (table["recommendation"] != "withheld")].sum()


def measure(bench: Bench, model: object, sample: Sample, peers: list[str]) -> dict[str, float]:
    options = {"path": sample.folder / "train.csv", "treatment": "t", "outcome": "y"}
    policies = ["decision", "random"]
    finished, results = bench.pipeline(
        {
            "dataset": {"use": "csv", "with": options | {"test_fraction": 0}},
            "models": {"model": model},
            "policies": {name: {"use": name} for name in policies},
            "level": LEVEL,
            "aipw": "off",
        }
    )
    figures = {"seconds": finished.cpu_seconds}
    for policy in policies:
        flags = ["--policy", policy, "--reject-rate", WITHHELD]
        printed = bench.run(bench.elsewise, "predict", results, sample.folder / "new.csv", *flags)
        table = pd.read_csv(io.StringIO(printed.out))
        figures[policy] = loss_kept(table, sample.effects)
    figures |= score("ours", table, sample.effects)
    for peer in peers:
        figures |= score(peer, peer_effects(bench, peer, sample), sample.effects)
    return figures


def summarise(samples: pd.DataFrame) -> pd.DataFrame:
    """A line for each world. Errors are root mean squares over the seeds that the peers have."""
    means = samples.groupby("world", sort=False).mean()
    compared = samples.dropna(subset=PEERS).groupby("world", sort=False).mean()
    table = np.sqrt(compared[["ours", *PEERS]])
    table["ratio"] = table["ours"] / table[PEERS].min(axis=1)
    table = table.join(means.filter(like="covers"))
    return table.assign(loss_left=means["decision"] / means["random"], seconds=means["seconds"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=[*GROUPS], help=f"of: {', '.join(GROUPS)}")
    parser.add_argument("--model", type=json.loads, default={"use": "auto"}, help="as JSON")
    parser.add_argument("--seeds", type=int, default=2, help="samples for comparing errors")
    parser.add_argument("--coverage-seeds", type=int, default=6, help="samples for our coverage")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--cache", type=Path, default=ROOT / "build/worlds", help="for the peers")
    arguments = parser.parse_args()
    if not set(arguments.groups) <= set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    return arguments


def measure_group(arguments: argparse.Namespace, worlds: list[World]) -> pd.DataFrame:
    samples = []
    for world in worlds:
        for seed in range(1, max(arguments.seeds, arguments.coverage_seeds) + 1):
            with tempfile.TemporaryDirectory(prefix="elsewise-bench-") as work:
                bench = Bench(arguments.build.resolve(), Path(work), repeats=1)
                sample = draw_sample(world, seed, arguments.cache)
                peers = PEERS if seed <= arguments.seeds else []
                figures = measure(bench, arguments.model, sample, peers)
            samples.append({"world": world.name} | figures)
    return summarise(pd.DataFrame(samples))


def verdict(table: pd.DataFrame) -> str:
    ratio, covers = table["ratio"], table["ours covers"]
    low, high = FAIR_COVERAGE
    return (
        f"the ratio's geometric mean is {np.exp(np.log(ratio).mean()):.3f} and its worst"
        f" {ratio.max():.2f}; our intervals cover {covers.mean():.1%}, under {low:.0%} in"
        f" {(covers < low).sum()} of {len(table)} worlds, and over {high:.0%} in"
        f" {(covers > high).sum()}"
    )


def main() -> None:
    arguments = parse_arguments()
    tables = []
    for group in arguments.groups:
        tables.append(measure_group(arguments, GROUPS[group]))
        print(tables[-1].to_string(float_format="{:.3g}".format))
        print(f"{group}: {verdict(tables[-1])}\n", flush=True)
    print(f"all: {verdict(pd.concat(tables))}")


if __name__ == "__main__":
    main()
