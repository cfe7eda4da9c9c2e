"""`init` and `run`, as an analyst types them, on files of several shapes. All have two cores."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from generated import write_table
from harness import Bench, Finished, Row, Skip

ROWS = 20_000


def analyse(bench: Bench, path: Path, *roles: str, cores: int = 2) -> Finished:
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        pipeline = Path(folder) / "pipeline.yaml"
        roles = roles or ("--treatment=t", "--outcome=y")
        init = bench.run(bench.elsewise, "init", path, *roles, cores=cores)
        pipeline.write_text(init.out)
        run = bench.run(bench.elsewise, "run", pipeline, "--out", Path(folder) / "out", cores=cores)
    return Finished(
        run.out,
        init.seconds + run.seconds,
        init.cpu_seconds + run.cpu_seconds,
        max(init.peak_mb, run.peak_mb),
    )


def written(bench: Bench, name: str, rows: int = ROWS, **shape: int) -> Path:
    path = bench.work / f"{name}.csv"
    write_table(path, rows, **shape)
    return path


def measure(bench: Bench) -> Iterator[Row]:
    if not bench.run(bench.rscript, "-e", "cat(system.file(package = 'grf'))").out:
        raise Skip(f"{bench.rscript} lacks grf; install it or set ELSEWISE_RSCRIPT")
    plain = written(bench, "plain")
    (seconds,) = bench.medians(lambda: analyse(bench, plain).seconds)
    peer = bench.run(
        bench.rscript, bench.root / "bench/peers/causal_forest_file.R", plain, 2, cores=2
    )
    yield Row("init and run, 20,000 x 20", seconds, float(peer.out.split()[0]), "s", "grf", "20x")

    for task, path, target in [
        ("and a column of 900 levels", written(bench, "levels", levels=900), "2 times"),
        ("with 50 arms", written(bench, "arms", arms=50), "5 times"),
        ("200,000 x 20", written(bench, "long", 10 * ROWS), "11 times"),
        ("2,000 x 2,000", written(bench, "wide", 2000, columns=2000), ""),
    ]:
        other = analyse(bench, path).seconds
        note = f"{other / seconds:.1f} times the time for 20,000 x 20"
        yield Row(f"init and run, {task}", other, None, "s", "", target, note)
