"""`elsewise predict` with 100 draws on one core, against PyTorch and JAX."""

from collections.abc import Iterator
from functools import partial

from harness import Bench, Row
from workloads import FLAGS, against_peers, covariates, pipeline, write_table


def milliseconds_a_thousand(bench: Bench, rows: int, *arguments: object) -> float:
    """Of the whole command, so loading, intervals and writing count against us."""
    return 1e6 * bench.run(bench.elsewise, "predict", *arguments).cpu_seconds / rows


def measure(bench: Bench) -> Iterator[Row]:
    for name, rows in ("fohl", 20000), ("tarnet", 4000):
        _, results = bench.pipeline(pipeline(bench, name, 3, "monte_carlo"))
        arguments: list[object] = [
            results,
            write_table(bench.work / "new.csv", rows, covariates(name), []),
        ]
        if name == "fohl":
            arguments += ["--treatments", write_table(bench.work / "bundles.csv", rows, [], FLAGS)]
        predict = partial(milliseconds_a_thousand, bench, rows, *arguments)
        ours, [(best, faster), (other, slower)] = against_peers(bench, predict, "predict", name)
        task = f"Predict {name}, 100 draws of 1,000 rows"
        yield Row(task, ours, best, "ms", faster, "2.2x", f"{slower} {other:.0f} ms")
