"""The default model against grf's causal forest on one core, and on 64,000 rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Bench, Row, Skip


def pipeline(dataset: str, **options: object) -> dict[str, Any]:
    return {
        "dataset": {"use": dataset, "with": options},
        "models": {"auto": {"use": "auto"}},
        "aipw": False,
    }


def against_grf(bench: Bench, data: Path) -> Row:
    """Ours is the CPU time of a whole run, which also predicts the training rows and saves."""
    acic = pipeline("acic2016", path=data / "acic2016")
    exported = bench.work / "auto-acic"

    def run_auto() -> float:
        finished, results = bench.pipeline(acic)
        if not exported.exists():
            bench.run(bench.elsewise, "export", results.parent / "pipeline.yaml", "--out", exported)
        return finished.cpu_seconds

    script = bench.root / "bench/peers/causal_forest_speed.R"
    auto, grf = bench.medians(
        run_auto, lambda: float(bench.run(bench.rscript, script, exported).out)
    )
    return Row("auto, ACIC setting 1, fit and predict", auto, grf, "s", "grf", "1x")


def hillstrom(bench: Bench, path: Path) -> Row:
    study = pipeline(
        "csv",
        path=path,
        treatment="segment",
        control="No E-Mail",
        outcome="visit",
        exclude=["conversion", "spend"],
        test_fraction=0,
    )
    finished, _ = bench.pipeline(study, "--jobs", 2, cores=2)
    note = f"{finished.cpu_seconds:.0f} s of CPU, {finished.peak_mb:.0f} MB"
    return Row("auto, Hillstrom, two cores", finished.seconds, None, "s", note=note)


def measure(bench: Bench) -> Iterator[Row]:
    emails = sorted(bench.data.glob("real/Kevin_Hillstrom*.csv")) if bench.data else []
    if not bench.data or not emails:
        raise Skip("set ELSEWISE_DATA to the folder that holds acic2016/ and real/")
    yield hillstrom(bench, emails[0])
    if not bench.run(bench.rscript, "-e", "cat(system.file(package = 'grf'))").out:
        raise Skip(f"{bench.rscript} lacks grf; install it or set ELSEWISE_RSCRIPT")
    yield against_grf(bench, bench.data)
