"""Measures Elsewise beside its peers, and prints one Markdown table.

The peers' interpreters are python3 and Rscript on PATH, or else ELSEWISE_PYTHON and
ELSEWISE_RSCRIPT. Sections that need the public data sets look in ELSEWISE_DATA.
"""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Bench, Failure, Row, Skip

LEADING = ["training", "prediction"]
HEADINGS = ["Task", "Elsewise", "Against", "Its figure", "Ratio", "Target", "Note"]


def section_names() -> list[str]:
    names = sorted(path.stem for path in (ROOT / "bench/sections").glob("[a-z]*.py"))
    return [name for name in LEADING if name in names] + [n for n in names if n not in LEADING]


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:#.3g} {unit}"


def cells(row: Row) -> list[str]:
    ratio = f"{row.other / row.ours:.2f}x" if row.other is not None and row.ours > 0 else ""
    ours, other = figure(row.ours, row.unit), figure(row.other, row.unit)
    return [row.task, ours, row.against, other, ratio, row.target, row.note]


def markdown(rows: list[Row]) -> str:
    lines = [HEADINGS, *map(cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def hardware() -> str:
    description = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", description, re.MULTILINE)
    vectors = ", AVX-512" if " avx512f" in description else ", AVX2" * (" avx2" in description)
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else platform.machine()}{vectors}, {cores} cores"


def parse_arguments() -> argparse.Namespace:
    names = section_names()
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"by default all of: {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=3, help="measurements behind each median")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in names:
            parser.error(f"there is no section '{name}'; choose from {', '.join(names)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not (arguments.build / "elsewise").is_file():
        parser.error(f"{arguments.build} holds no elsewise; run scripts/setup first")
    arguments.sections = arguments.sections or names
    return arguments


def main() -> int:
    arguments = parse_arguments()
    rows: list[Row] = []
    omissions = []
    failed = False
    for name in arguments.sections:
        print(f"measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="elsewise-bench-") as work:
            try:
                section = importlib.import_module(f"sections.{name}")
                rows += section.measure(
                    Bench(arguments.build.resolve(), Path(work), arguments.repeats)
                )
            except (Skip, ModuleNotFoundError) as reason:
                omissions.append(f"Skipped {name}: {reason}")
            except Failure as reason:
                omissions.append(f"Failed in {name}: {reason}")
                failed = True
    print(markdown(rows))
    print(f"\n{hardware()}. Medians of {arguments.repeats}.", *omissions, sep="\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
