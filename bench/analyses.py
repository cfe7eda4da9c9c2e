"""Analysing a table, and reading the tables that result."""

import csv
import gzip
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Bench


@dataclass(frozen=True)
class Interval:
    estimate: float
    error: float
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    @property
    def width(self) -> float:
        return self.high - self.low


def read_table(path: Path) -> list[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path: Path, lines: list[dict[str, Any]]) -> Path:
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(lines[0]))
        table.writeheader()
        table.writerows(lines)
    return path


def analyse(bench: Bench, options: dict[str, Any], **rest: object) -> Path:
    return bench.pipeline({"dataset": {"use": "csv", "with": options}, **rest})[1]
