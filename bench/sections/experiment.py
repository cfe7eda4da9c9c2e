"""Whether an experiment's intervals hold, at one look and at twenty, and how far they narrow.

The many small tests run in this process, through the Python package on the build that is there.
"""

import importlib
import shutil
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from harness import Bench, Row

TESTS, METRICS, LOOKS, USERS_A_LOOK = 1000, 50, 20, 200
STUDIES, USERS = 300, 2000


def package(bench: Bench) -> Any:
    staged = shutil.copytree(bench.root / "bindings/python/elsewise", bench.work / "py/elsewise")
    (staged / "engine").symlink_to(bench.build.resolve())
    sys.path.insert(0, str(staged.parent))
    return importlib.import_module("elsewise")


def lines(elsewise: Any, table: pd.DataFrame, **options: Any) -> dict[tuple[str, str], Any]:
    """Each estimate, by its quantity and group."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit = elsewise.fit(table, "t", "y", experiment=True, guess=False, threads=1, **options)
    return {(line.quantity, line.group): line for line in fit.estimates.itertuples()}


def earlier(draw: np.random.Generator, users: int) -> pd.DataFrame:
    """An earlier value correlates 0.7 with the outcome, and two other covariates not at all."""
    before, a, b, noise = draw.normal(size=(4, users))
    y = 10 + 0.7 * before + 0.51**0.5 * noise
    return pd.DataFrame({"before": before, "a": a, "b": b, "t": draw.integers(0, 2, users), "y": y})


def null_metrics(draw: np.random.Generator, users: int) -> pd.DataFrame:
    """In turn: an amount that follows the earlier value, a conversion of 5%, and its revenue."""
    table = earlier(draw, users).drop(columns="y")
    shape = (users, METRICS)
    amounts = 10 + 0.7 * table[["before"]].to_numpy() + 0.51**0.5 * draw.normal(size=shape)
    bought = draw.binomial(1, 0.05, shape)
    kinds = [amounts, bought, bought * draw.lognormal(3, 1, shape)]
    metrics = {f"m{k}" if k else "y": kinds[k % len(kinds)][:, k] for k in range(METRICS)}
    return pd.concat([table, pd.DataFrame(metrics)], axis=1)


def false_alarms(elsewise: Any) -> Row:
    """Each metric is a test, with noise of its own. Many share a run, which is far quicker."""
    sequential = ordinary = 0
    for seed in range(TESTS // METRICS):
        table = null_metrics(np.random.default_rng(seed), LOOKS * USERS_A_LOOK)
        options = {"metrics": [f"m{k}" for k in range(1, METRICS)], "planned": len(table) // 4}
        looks = [
            lines(elsewise, table[: look * USERS_A_LOOK], sequential=True, **options)
            for look in range(1, LOOKS + 1)
        ]
        for test in (key for key in looks[-1] if key[0] == "effect"):
            effects = [look[test] for look in looks]
            sequential += any(each.low > 0 or each.high < 0 for each in effects)
            ordinary += any(abs(each.estimate) > 1.96 * each.standard_error for each in effects)
    task = f"experiment, false alarms in {TESTS:,} tests of {LOOKS} looks"
    share = 100 / TESTS
    return Row(task, share * sequential, share * ordinary, "%", "1.96 SE", "at most 5%")


def narrowing(elsewise: Any) -> Iterator[Row]:
    found = [lines(elsewise, earlier(np.random.default_rng(k), USERS)) for k in range(STUDIES)]
    answered = [each for each in found if ("withheld_effect", "all") not in each]
    pairs = [(each["effect", "all"], each["difference_in_means", "all"]) for each in answered]
    widths = np.array([(a.high - a.low) / (b.high - b.low) for a, b in pairs])
    note = f"the mean; {np.mean(widths == 1):.1%} are not narrowed"
    task = "experiment, width with an earlier value that correlates 0.7"
    yield Row(task, float(np.mean(widths)), None, "times", target="at most 0.75", note=note)
    missed = 100 * float(np.mean([not a.low <= 0 <= a.high for a, _ in pairs]))
    note = f"{STUDIES - len(pairs)} of {STUDIES} fail the test of the split"
    yield Row("experiment, narrowed intervals that miss", missed, None, "%", "", "at most 8%", note)


def ratios(elsewise: Any) -> Row:
    """Keen users visit more and spend more on each visit. The treatment adds a tenth to that."""
    missed = 0
    for seed in range(STUDIES):
        draw = np.random.default_rng(seed)
        keen, arms = draw.normal(size=USERS), draw.binomial(1, 0.2, USERS)
        user = np.repeat(np.arange(USERS), 1 + draw.poisson(2 * np.exp(keen / 2)))
        y = draw.gamma(2, np.exp(keen[user] / 3) * (1 + arms[user] / 10))
        before = keen + draw.normal(size=USERS) / 2
        table = pd.DataFrame({"user": user, "before": before[user], "t": arms[user], "y": y})
        options = {"unit": "user", "metrics": ["y/visits"], "split": [0.8, 0.2]}
        lift = lines(elsewise, table.assign(visits=1), **options)["lift", "metric=y/visits"]
        missed += not lift.low <= 10 <= lift.high
    task = "experiment, intervals of a ratio's lift that miss"
    return Row(task, 100 * missed / STUDIES, None, "%", target="at most 8%")


def measure(bench: Bench) -> Iterator[Row]:
    elsewise = package(bench)
    yield from narrowing(elsewise)
    yield ratios(elsewise)
    yield false_alarms(elsewise)
