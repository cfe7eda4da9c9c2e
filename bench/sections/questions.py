"""The checks: whether they remove the confounding that they see, and are silent where none is."""

import math
import shutil
import statistics
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any

from analyses import Interval, analyse, read_table, write_table
from clean_studies import clean_study
from harness import Bench, Row
from hidden_structure import MAIN, UNSEEN, VARIANTS, Person, Structure

STUDIES, STUDIES_OF_A_VARIANT = 200, 50


def residuals(target: list[float], terms: list[list[float]]) -> list[float]:
    """What least squares leaves of the target, by Gram and Schmidt."""
    if not terms:
        return target
    first, size = terms[0], sum(x * x for x in terms[0])

    def less_first(values: list[float]) -> list[float]:
        slope = sum(x * y for x, y in zip(first, values, strict=True)) / size
        return [y - slope * x for x, y in zip(first, values, strict=True)]

    return residuals(less_first(target), [less_first(term) for term in terms[1:]])


def informed_width(people: list[Person]) -> float:
    """Of the interval for arm 1, by least squares on the true terms within the true groups."""
    arms = range(1, 1 + max(person.cells["t"] for person in people))
    groups = defaultdict(list)
    for person in people:
        if person.terms is not None:
            flags = [person.cells["t"] == arm for arm in arms]
            groups[person.group].append([person.cells["y"], *flags, *person.terms])
    columns: list[list[float]] = [[] for _ in next(iter(groups.values()))[0]]
    for rows in groups.values():
        for column, values in zip(columns, zip(*rows, strict=True), strict=True):
            mean = sum(values) / len(values)
            column += [value - mean for value in values]
    y, t, *others = columns
    noise = sum(x * x for x in residuals(y, [t, *others]))
    spare = len(y) - len(groups) - len(others) - 1
    return 2 * 1.96 * math.sqrt(noise / spare / sum(x * x for x in residuals(t, others)))


def answer(
    bench: Bench, rows: list[dict[str, Any]], options: dict[str, Any]
) -> tuple[Interval | None, set[str]]:
    """The effect of arm 1 unless it is withheld, and the checks whose questions are decisive."""
    path = write_table(bench.work / "study.csv", rows)
    results = analyse(bench, {"path": path, "treatment": "t", "outcome": "y", **options})
    [line] = (
        line
        for line in read_table(results / "estimates.csv")
        if (line["quantity"], line["treatment"], line["group"]) == ("effect", "1", "all")
    )
    questions = read_table(results / "questions.csv")
    shutil.rmtree(results.parent)
    figures = (float(line[key]) for key in ("estimate", "standard_error", "low", "high"))
    decisive = {each["check"] for each in questions if each["decisive"] == "true"}
    return Interval(*figures) if line["estimate"] else None, decisive


def simulate(bench: Bench, world: Structure, seeds: range) -> Row:
    found, widths = [], []
    for seed in seeds:
        people = list(world.people(Random(f"{world.name} {seed}")))
        widths.append(informed_width(people))
        if effect := answer(bench, [person.cells for person in people], world.options)[0]:
            found.append(effect)
    if not found:
        return Row(f"misses, {world.name}", 100, None, "%", "", "8%", "all withheld")
    bias = statistics.mean(each.estimate for each in found) - world.effect
    error = statistics.mean(each.error for each in found)
    ratio = statistics.mean(each.width for each in found) / statistics.mean(widths)
    missed = 100 - 100 * sum(each.holds(world.effect) for each in found) / len(seeds)
    note = f"bias {bias / error:.2f} s.e., {ratio:.2f} times as wide, {len(seeds) - len(found)} withheld"
    return Row(f"misses, {world.name}", missed, None, "%", "", "8%", note)


def false_alarms(bench: Bench, seeds: range) -> Row:
    answers = [answer(bench, clean_study(Random(f"clean {seed}")), {}) for seed in seeds]
    alarms = [" and ".join(sorted(checks)) for _, checks in answers if checks]
    withheld = sum(effect is None for effect, _ in answers)
    note = f"{withheld} withheld in all; by {', '.join(alarms) or 'no check'}"
    share = 100 * len(alarms) / len(seeds)
    return Row("clean studies with a decisive question", share, None, "%", "", "2%", note)


def measure(bench: Bench) -> Iterator[Row]:
    for world in MAIN:
        yield simulate(bench, world, range(STUDIES))
    yield false_alarms(bench, range(STUDIES))
    for world in UNSEEN + VARIANTS:
        yield simulate(bench, world, range(STUDIES_OF_A_VARIANT))
