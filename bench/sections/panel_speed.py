"""`did` on a million rows beside R's did, and the placebos of `synthetic_control`."""

import csv
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Bench, Finished, Row, Skip

UNITS, YEARS = 100_000, range(2001, 2011)


def write_panel(path: Path) -> Path:
    draw = random.Random(1)
    with path.open("w") as file:
        file.write("unit,year,first,x,y\n")
        for unit in range(1, UNITS + 1):
            first, x = draw.choice([0, 0, 2003, 2005, 2007, 2009]), draw.gauss(0, 1)
            for year in YEARS:
                y = x * (year - 2000) / 10 + (0 < first <= year) + draw.gauss(0, 1)
                file.write(f"{unit},{year},{first},{x:.3f},{y:.3f}\n")
    return path


def analyse(bench: Bench, **options: Any) -> tuple[Finished, float]:
    finished, results = bench.pipeline({"dataset": {"use": "csv", "with": options}})
    with (results / "estimates.csv").open(newline="") as file:
        return finished, float(next(csv.DictReader(file))["estimate"])


def million_rows(bench: Bench) -> Iterator[Row]:
    path = write_panel(bench.work / "panel.csv")
    roles = {"path": path, "outcome": "y", "unit": "unit", "period": "year", "cohort": "first"}
    for name, exclude, formula in (("no covariate", ["x"], "~1"), ("a covariate", [], "~x")):
        ours, effect = analyse(bench, exclude=exclude, **roles)
        peer = bench.run(bench.rscript, bench.root / "bench/peers/did_speed.R", path, formula)
        seconds, theirs = map(float, peer.out.split()) if peer.out else (None, None)
        note = f"effects {effect:.6f} and {theirs:.6f}" if theirs else "R lacks the package did"
        task = f"did, 1,000,000 rows, {name}"
        yield Row(task, ours.cpu_seconds, seconds, "CPU s", "R's did", "5 times as fast", note)
        yield Row(f"{task}, peak memory", ours.peak_mb, None, "MB", target="under 300")


def placebos(bench: Bench, data: Path) -> Iterator[Row]:
    """One treated state has only 38 placebos, so a second is marked as treated to get 200."""
    path, two = data / "designs/california_prop99.csv", bench.work / "two_states.csv"
    lines = [line.split(";") for line in path.read_text().splitlines()]
    for line in lines:
        line[3] = "1" if line[0] == "Ohio" and int(line[1]) >= 1989 else line[3]
    two.write_text("".join(",".join(line) + "\n" for line in lines))
    roles = {"outcome": "PacksPerCapita", "treatment": "treated", "unit": "State", "period": "Year"}
    for name, file in (("all 38 placebos", path), ("200 placebos of two states", two)):
        seconds = analyse(bench, path=file, design="synthetic_control", **roles)[0].cpu_seconds
        yield Row(
            f"synthetic_control, California, {name}", seconds, None, "CPU s", target="under 2"
        )


def measure(bench: Bench) -> Iterator[Row]:
    yield from million_rows(bench)
    if not bench.data:
        raise Skip("the placebos need ELSEWISE_DATA")
    yield from placebos(bench, bench.data)
