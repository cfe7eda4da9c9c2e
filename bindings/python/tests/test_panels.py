"""The designs for panels, chosen by the arguments of `fit`."""

import os
from pathlib import Path

import elsewise
import numpy as np
import pandas as pd
import pytest


def states(firsts: list[int]) -> pd.DataFrame:
    """The effect is 2, and those who adopt start higher."""
    first, year = np.repeat(firsts, 12), np.tile(np.arange(2000, 2012), len(firsts))
    on = (first > 0) & (year >= first)
    noise = np.random.default_rng(1).normal(0, 0.1, len(year))
    return pd.DataFrame(
        {
            "state": np.repeat([f"S{k}" for k in range(len(firsts))], 12),
            "year": year,
            "first": first,
            "law": 1 * on,
            "y": 3 * (first > 0) + (year - 2000) / 2 + 2 * on + noise,
        }
    )


def effect_of(fit: elsewise.Fit, estimator: str) -> float:
    lines = fit.estimates.query("quantity == 'effect' and group == 'all'")
    assert list(lines["estimator"]) == [estimator]
    return float(lines["estimate"].iloc[0])


def test_the_number_of_treated_units_chooses_the_design() -> None:
    many, one = states([0, 2004, 2008] * 10), states([2008] + [0] * 19)
    for frame, design in ((many, "did"), (one, "synthetic_control")):
        fit = elsewise.fit(frame.drop(columns="first"), "law", "y", unit="state", period="year")
        assert effect_of(fit, design) == pytest.approx(2, abs=0.3)


def test_a_cohort_needs_no_treatment_and_periods_may_be_dates() -> None:
    frame = states([0, 2004, 2008] * 10).drop(columns="law")
    for name in ("year", "first"):
        frame[name] = pd.to_datetime(frame[name].astype(str), format="%Y", errors="coerce")
    fit = elsewise.fit(frame, outcome="y", unit="state", period="year", cohort="first")
    assert effect_of(fit, "did") == pytest.approx(2, abs=0.1)
    assert "cohort=2004-01-01" in set(fit.estimates["group"])


@pytest.mark.skipif("ELSEWISE_DATA" not in os.environ, reason="it needs ELSEWISE_DATA")
def test_the_bounds_are_those_published_for_medicaid() -> None:
    path = Path(os.environ["ELSEWISE_DATA"]) / "designs/ehec_data.dta"
    frame = pd.read_stata(path, convert_categoricals=False).query("year < 2016 and yexp2 != 2015")
    roles = {"outcome": "dins", "unit": "stfips", "period": "year", "cohort": "yexp2"}
    fit = elsewise.fit(frame.drop(columns="W"), smoothness=[0, 0.01, 0.02], **roles)
    found = fit.estimates.set_index(["group", "quantity"])["estimate"]
    assert found["since=0", "effect"] == pytest.approx(0.04645, abs=1e-5)
    # The published covariance has a regression's correction for few rows, 1% above ours.
    for bend, ends in ((0, (0.0259, 0.0607)), (0.01, (0.0132, 0.0787)), (0.02, (0.0029, 0.0907))):
        bounds = found[f"since=0 smoothness={bend}"]
        assert (bounds["lower_bound"], bounds["upper_bound"]) == pytest.approx(ends, abs=3e-4)
