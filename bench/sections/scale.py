"""From 100,000 rows to 1,000,000: time, and peak memory with 100 draws."""

from collections.abc import Iterator
from typing import Any

from generated import table_dataset
from harness import Bench, Row

MODELS: dict[str, dict[str, Any]] = {
    "tarnet": {"epochs": 2},
    "fohl": {"epochs": 2},
    "bart": {},
}


def measure(bench: Bench) -> Iterator[Row]:
    for name, options in MODELS.items():
        # Only tarnet's run has the default AIPW, so that the others' times are their own.
        study = {"models": {name: {"use": name, "with": options}}, "aipw": name == "tarnet"}
        small, large = (
            bench.pipeline({**study, "dataset": table_dataset(bench.work, rows)}, cores=2)[0]
            for rows in (100_000, 1_000_000)
        )
        note = f"{large.seconds / small.seconds:.1f} times the time for 100,000"
        yield Row(f"{name}, a million rows", large.seconds, None, "s", "", "12 times", note)
        target = "under 500" if name == "tarnet" else ""
        yield Row(f"{name}, a million rows, peak memory", large.peak_mb, None, "MB", "", target)
