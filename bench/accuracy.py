"""Compares a model's individual effects with grf's and dbarts's, on simulated worlds.

Needs numpy and pandas, and R with grf and dbarts (Rscript on PATH, or ELSEWISE_RSCRIPT).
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
from worlds import design, held_out, later
from worlds.world import NEW_ROWS, Array, World

GROUPS = {"design": design.WORLDS, "later": later.WORLDS, "held_out": held_out.WORLDS}
PEERS = ["grf", "dbarts"]
WITHHELD = 0.3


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


def peer_effects(bench: Bench, sample: Sample) -> pd.DataFrame:
    files = [sample.folder / name for name in ("train.csv", "new.csv", "peers.csv")]
    if not files[-1].exists():
        bench.run(bench.rscript, ROOT / "bench/peers/effects.R", *files)
    return pd.read_csv(files[-1])


def score(name: str, table: pd.DataFrame, column: str, truth: Array) -> dict[str, float]:
    inside = (table[f"{column}_low"] <= truth) & (truth <= table[f"{column}_high"])
    return {name: ((table[column] - truth) ** 2).mean(), f"{name} covers": inside.mean()}


def loss_kept(table: pd.DataFrame, truth: Array) -> float:
    """What the advice that was not withheld loses, against the best arm for each row."""
    wrong = (table["effect"] > 0) != (truth > 0)
    return np.abs(truth)[wrong & (table["recommendation"] != "withheld")].sum()


def measure(bench: Bench, model: object, sample: Sample) -> dict[str, float]:
    options = {"path": sample.folder / "train.csv", "treatment": "t", "outcome": "y"}
    policies = ["decision", "random"]
    finished, results = bench.pipeline(
        {
            "dataset": {"use": "csv", "with": options | {"test_fraction": 0}},
            "models": {"model": model},
            "policies": {name: {"use": name} for name in policies},
            "aipw": "off",
        }
    )
    figures = {"seconds": finished.cpu_seconds}
    for policy in policies:
        flags = ["--policy", policy, "--reject-rate", WITHHELD]
        printed = bench.run(bench.elsewise, "predict", results, sample.folder / "new.csv", *flags)
        table = pd.read_csv(io.StringIO(printed.out))
        figures[policy] = loss_kept(table, sample.effects)
    figures |= score("ours", table, "effect", sample.effects)
    for peer in PEERS:
        figures |= score(peer, peer_effects(bench, sample), peer, sample.effects)
    return figures


def summarise(samples: pd.DataFrame) -> pd.DataFrame:
    """A line for each world. Errors are root mean squares over its seeds."""
    means = samples.groupby("world", sort=False).mean()
    table = np.sqrt(means[["ours", *PEERS]])
    table["ratio"] = table["ours"] / table[PEERS].min(axis=1)
    table = table.join(means.filter(like="covers"))
    return table.assign(loss_left=means["decision"] / means["random"], seconds=means["seconds"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=[*GROUPS], help=f"of: {', '.join(GROUPS)}")
    parser.add_argument("--model", type=json.loads, default={"use": "auto"}, help="as JSON")
    parser.add_argument("--seeds", type=int, default=3, help="samples of each world")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--cache", type=Path, default=ROOT / "build/worlds", help="for the peers")
    arguments = parser.parse_args()
    if not set(arguments.groups) <= set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    for group in arguments.groups:
        with tempfile.TemporaryDirectory(prefix="elsewise-bench-") as work:
            bench = Bench(arguments.build.resolve(), Path(work), repeats=1)
            table = summarise(
                pd.DataFrame(
                    {"world": world.name}
                    | measure(bench, arguments.model, draw_sample(world, seed, arguments.cache))
                    for world in GROUPS[group]
                    for seed in range(1, arguments.seeds + 1)
                )
            )
        print(table.to_string(float_format="{:.3g}".format))
        print(
            f"{group}: the ratio's geometric mean is {np.exp(np.log(table['ratio']).mean()):.2f},"
            f" and our intervals cover {table['ours covers'].mean():.1%}\n"
        )


if __name__ == "__main__":
    main()
