"""BART against dbarts on one core, fit and prediction together."""

from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Row, Skip

DATA_SETS = {"IHDP": "ihdp", "ACIC": "acic2016"}


def compare(bench: Bench, title: str, folder: Path) -> Row:
    """Ours is the CPU time of a whole run. The peer's leaves out starting R and reading data."""
    pipeline = {
        "dataset": {"use": folder.name, "with": {"path": folder}},
        "models": {"bart": {"use": "bart"}},
        "aipw": False,
        "keep": {"models": False, "predictions": False},
    }
    _, results = bench.pipeline(pipeline)
    exported = results.parent / "exported"
    bench.run(bench.elsewise, "export", results.parent / "pipeline.yaml", "--out", exported)
    peer = [bench.root / "bench/peers/bart_speed.R", exported / "train.csv", exported / "test.csv"]
    ours, theirs = bench.medians(
        lambda: bench.pipeline(pipeline)[0].cpu_seconds,
        lambda: float(bench.run(bench.rscript, *peer).out),
    )
    return Row(f"bart, {title}, fit and predict", ours, theirs, "s", "dbarts", "3x")


def measure(bench: Bench) -> Iterator[Row]:
    if not bench.data:
        raise Skip("set ELSEWISE_DATA to the folder that holds ihdp/ and acic2016/")
    if not bench.run(bench.rscript, "-e", "cat(system.file(package = 'dbarts'))").out:
        raise Skip(f"{bench.rscript} lacks dbarts; install it or set ELSEWISE_RSCRIPT")
    for title, name in DATA_SETS.items():
        yield compare(bench, title, bench.data / name)
