"""BART against dbarts on one core: the time of fit and prediction together, and the error."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from harness import Bench, Row, Skip

# One chain's error varies by a tenth with its seed, so each figure is a mean over replicates.
DATA_SETS = {"IHDP": ("ihdp", range(1, 21)), "ACIC": ("acic2016", range(1, 78, 8))}


class Figures(NamedTuple):
    seconds: float
    within: float
    out: float


def pipeline(folder: Path, replicate: int) -> dict[str, Any]:
    return {
        "dataset": {"use": folder.name, "with": {"path": folder}},
        "replicates": [replicate],
        "models": {"bart": {"use": "bart"}},
    }


def both(bench: Bench, folder: Path, replicate: int) -> tuple[Figures, Figures]:
    """Ours is the CPU time of a whole run. The peer's leaves out starting R and reading data."""
    bare = {"aipw": False, "keep": {"models": False, "predictions": False}}
    finished, results = bench.pipeline(pipeline(folder, replicate) | bare)
    with (results / "metrics.csv").open(newline="") as file:
        lines = [line for line in csv.DictReader(file) if line["metric"] == "sqrt_pehe"]
    errors = {line["split"]: float(line["value"]) for line in lines}
    exported = results.parent / "exported"
    bench.run(bench.elsewise, "export", results.parent / "pipeline.yaml", "--out", exported)
    script = bench.root / "bench/peers/bart_speed.R"
    peer = bench.run(bench.rscript, script, exported / "train.csv", exported / "test.csv")
    return Figures(finished.cpu_seconds, **errors), Figures(*map(float, peer.out.split()))


def compare(bench: Bench, title: str, folder: Path, replicates: Sequence[int]) -> Iterator[Row]:
    runs = [both(bench, folder, replicate) for replicate in replicates]
    ours, theirs = (Figures(*map(fmean, zip(*side))) for side in zip(*runs))
    note = f"mean of {len(runs)} replicates"
    task = f"bart, {title}"
    yield Row(f"{task}, fit and predict", ours.seconds, theirs.seconds, "s", "dbarts", "10x", note)
    whole = fmean(bench.pipeline(pipeline(folder, each))[0].cpu_seconds for each in replicates)
    note = "dbarts only fits and predicts"
    yield Row(f"{task}, with AIPW and saving", whole, theirs.seconds, "s", "dbarts", "", note)
    ratios = [own.out / peer.out for own, peer in runs]
    note = (
        f"{ours.out / theirs.out:.2f} times its error ({min(ratios):.2f} to {max(ratios):.2f} by "
        f"replicate); {ours.within / theirs.within:.2f} within sample"
    )
    yield Row(f"{task}, sqrt_pehe out", ours.out, theirs.out, "", "dbarts", "0.952x", note)


def measure(bench: Bench) -> Iterator[Row]:
    if not bench.data:
        raise Skip("set ELSEWISE_DATA to the folder that holds ihdp/ and acic2016/")
    if not bench.run(bench.rscript, "-e", "cat(system.file(package = 'dbarts'))").out:
        raise Skip(f"{bench.rscript} lacks dbarts; install it or set ELSEWISE_RSCRIPT")
    for title, (name, replicates) in DATA_SETS.items():
        yield from compare(bench, title, bench.data / name, replicates)
