#!/usr/bin/env python3
"""Draw the results of pipelines/negative-sampling-1d.yaml.

usage: scripts/plot_overlap.py RESULTS > figure.svg
"""

import csv
import json
import sys
from html import escape
from pathlib import Path
from statistics import mean

TEST_ROWS, EDGE = 200, 5  # of the dataset `overlap`
REGIONS = [
    (-5, -3, "nobody", "#d5dbe3"),
    (-3, -1, "controls", "#e9edf2"),
    (-1, 1, "both arms", "#ffffff"),
    (1, 3, "treated", "#e9edf2"),
    (3, 5, "nobody", "#d5dbe3"),
]
WIDTH, HEIGHT, MARGIN = 640, 180, 40
PLACES = [EDGE * (2 * (row + 0.5) / TEST_ROWS - 1) for row in range(TEST_ROWS)]


def curve(runs: list[Path], column: str) -> list[float]:
    """A column of the test rows, averaged over replicates."""
    tables = [
        list(csv.DictReader((run / "predictions.csv").read_text().splitlines()))[-TEST_ROWS:]
        for run in runs
    ]
    return [mean(float(table[row][column]) for table in tables) for row in range(TEST_ROWS)]


def across(x: float) -> float:
    return round(MARGIN + WIDTH * (x + EDGE) / (2 * EDGE), 1)


def down(effect: float) -> float:
    return round(MARGIN + HEIGHT * (1.05 - effect) / 2.1, 1)


def points(effects: list[float]) -> list[str]:
    return [f"{across(x)},{down(effect)}" for x, effect in zip(PLACES, effects, strict=True)]


def label(x: float, y: float, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="middle">{escape(words)}</text>'


def panel(variant: str, runs: list[Path]) -> list[str]:
    effect, low, high = (curve(runs, name) for name in ("effect", "effect_low", "effect_high"))
    parts = [label(across(0), MARGIN - 10, f"Estimated effect against x, {variant}")]
    for left, right, name, shade in REGIONS:
        width = mean(high[row] - low[row] for row, x in enumerate(PLACES) if left < x < right)
        parts.append(
            f'<rect x="{across(left)}" y="{MARGIN}" width="{across(right) - across(left)}" '
            f'height="{HEIGHT}" fill="{shade}" stroke="#999"/>'
        )
        parts.append(label(across((left + right) / 2), MARGIN + HEIGHT + 16, name))
        parts.append(label(across((left + right) / 2), MARGIN + HEIGHT + 32, f"width {width:.2f}"))
    parts += [label(MARGIN - 14, down(tick) + 4, str(tick)) for tick in (-1, 0, 1)]
    band = " ".join(points(low) + points(high)[::-1])
    parts.append(f'<polygon points="{band}" fill="#0072b2" opacity="0.3"/>')
    parts.append(f'<polyline points="{" ".join(points(effect))}" fill="none" stroke="#0072b2"/>')
    return parts


def main(results: Path) -> None:
    variants: dict[str, list[Path]] = {}
    for record in sorted(results.glob("runs/*/*/run.json")):
        variants.setdefault(json.loads(record.read_text())["variant"], []).append(record.parent)
    if not variants:
        sys.exit(f"{results} holds no runs; run pipelines/negative-sampling-1d.yaml into it")
    step = HEIGHT + 2 * MARGIN
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH + 2 * MARGIN}" '
        f'height="{step * len(variants)}" font-family="sans-serif" font-size="13">'
    )
    print('<rect width="100%" height="100%" fill="white"/>')
    for index, variant in enumerate(sorted(variants, reverse=True)):
        print(f'<g transform="translate(0 {index * step})">')
        print(*panel(variant, variants[variant]), "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
