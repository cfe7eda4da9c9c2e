"""Training the shipped fohl and tarnet on one core, against PyTorch and JAX."""

import sys
from collections.abc import Iterator
from functools import partial

from harness import Bench, Row
from workloads import against_peers, pipeline

HEAD = 200 * 100 + 100 * 100 + 100 * 2
TRUNK = 2 * 200 * 200
FOHL_FIRST = (34 + 13 + 20) * 50
FOHL_INNER = 4 * 50 * 50 + 50 * (20 + 20 + 20 + 1) + (10 + 10) * 50


def flops(rows: int, first_layers: int, other_layers: int) -> int:
    """From multiply-adds a row. A layer takes three products, or two if its input is data."""
    return 2 * rows * (2 * first_layers + 3 * other_layers)


# Name, epochs to time, target, and the operations of an epoch's matrix products.
WORKLOADS = [
    ("fohl", 80, "2.5x", flops(10000, FOHL_FIRST, FOHL_INNER)),
    ("tarnet", 200, "2.5x", flops(500, 25 * 200, TRUNK + HEAD)),
    ("conv", 6, "1.5x", flops(2000, 196 * 9 * 32, 49 * 288 * 64 + 3136 * 200 + TRUNK + HEAD)),
]


def milliseconds_an_epoch(bench: Bench, name: str, epochs: int) -> float:
    """The CPU time that further epochs add to `elsewise run`."""
    short, long = (
        bench.pipeline(pipeline(bench, name, count, "point"))[0].cpu_seconds
        for count in (1, 1 + epochs)
    )
    return 1e3 * (long - short) / epochs


def measure(bench: Bench) -> Iterator[Row]:
    script = bench.root / "bench/peers/matrix_peak.py"
    peak = max(float(bench.run(sys.executable, script).out) for _ in range(bench.repeats))
    for name, epochs, target, operations in WORKLOADS:
        fit = partial(milliseconds_an_epoch, bench, name, epochs)
        ours, [(best, faster), (other, slower)] = against_peers(bench, fit, "train", name)
        own_share, peer_share = (1e-6 * operations / time / peak for time in (ours, best))
        note = (
            f"{own_share:.0%} of the {peak:.0f} GFLOP/s peak ({faster} {peer_share:.0%}); "
            f"{slower} {other:.0f} ms"
        )
        yield Row(f"Train {name}, an epoch", ours, best, "ms", faster, target, note)
