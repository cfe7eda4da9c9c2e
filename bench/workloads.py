"""Elsewise's side of the network workloads, with the shapes of peers/networks.py."""

import random
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import Bench

FLAGS = [f"t{k}" for k in range(20)]
PEERS = {"torch": "PyTorch", "jax": "JAX"}


def write_table(path: Path, rows: int, numbers: list[str], flags: list[str]) -> Path:
    generator = random.Random(rows)
    with path.open("w") as table:
        print(*numbers, *flags, sep=",", file=table)
        for _ in range(rows):
            values = [f"{generator.gauss(0, 1):.5f}" for _ in numbers]
            print(*values, *(generator.getrandbits(1) for _ in flags), sep=",", file=table)
    return path


def covariates(name: str) -> list[str]:
    return [f"x{j}" for j in range(13 if name == "fohl" else 25)]


def write_images(folder: Path) -> Path:
    """Noise in MNIST's format. cemnist takes 1,001 nines and 111 of each other digit: 2,000."""
    folder.mkdir(exist_ok=True)
    for part, labels in ("train", [9] * 1001 + [*range(9)] * 111), ("t10k", [*range(10)]):
        pixels = random.Random(0).randbytes(len(labels) * 28 * 28)
        header = struct.pack(">4i", 0x803, len(labels), 28, 28)
        (folder / f"{part}-images-idx3-ubyte").write_bytes(header + pixels)
        header = struct.pack(">2i", 0x801, len(labels))
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(header + bytes(labels))
    return folder


def dataset(bench: Bench, name: str) -> dict[str, Any]:
    if name == "conv":
        return {"use": "cemnist", "with": {"path": write_images(bench.work / "images")}}
    rows, flags = (10000, FLAGS) if name == "fohl" else (500, ["t"])
    path = write_table(bench.work / f"{name}.csv", rows, [*covariates(name), "y"], flags)
    treatment = flags if name == "fohl" else "t"
    options = {"path": path, "treatment": treatment, "outcome": "y", "test_fraction": 0}
    return {"use": "csv", "with": options}


def pipeline(bench: Bench, name: str, epochs: int, sampler: str) -> dict[str, Any]:
    options = {"preset": "paper", "validation": 0, "epochs": epochs, "batch_size": 100}
    if name == "fohl":
        options |= {"batch_size": 250, "latent": 10}
    use = "fohl" if name == "fohl" else "tarnet"
    model = {"use": use, "with": options, "sampler": {"use": sampler}}
    return {"dataset": dataset(bench, name), "models": {name: model}, "aipw": "off"}


def peer_figure(bench: Bench, *words: str) -> float:
    return float(bench.run(bench.python, bench.root / "bench/peers/networks.py", *words).out)


def against_peers(
    bench: Bench, ours: Callable[[], float], task: str, name: str
) -> tuple[float, list[tuple[float, str]]]:
    """Our median, and each peer's with its name, the faster first."""
    bench.require_modules(*PEERS)
    peers = [partial(peer_figure, bench, peer, task, name) for peer in PEERS]
    own, *others = bench.medians(ours, *peers)
    return own, sorted(zip(others, PEERS.values(), strict=True))
