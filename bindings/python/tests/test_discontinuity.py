"""`running` and `cutoff` choose regression discontinuity."""

import elsewise
import numpy as np
import pandas as pd
import pytest


def applicants() -> pd.DataFrame:
    """A low score raises take-up. The effect is 2, and a hidden drive confounds it."""
    random = np.random.default_rng(1)
    score, drive = random.uniform(0, 100, 4000), random.normal(size=4000)
    t = 1 * (1.7 * (score < 50) - 0.9 + drive + random.normal(0, 0.5, 4000) > 0)
    y = score / 10 + 2 * t + 1.5 * drive + random.normal(size=4000)
    return pd.DataFrame({"score": score.round(2), "t": t, "y": y})


def overall(fit: elsewise.Fit, quantity: str) -> pd.Series:
    return fit.estimates.query("group == 'all'").set_index("quantity").loc[quantity]


def test_a_fuzzy_cutoff_and_the_offer_alone() -> None:
    fit = elsewise.fit(applicants(), "t", "y", running="score", cutoff=50)
    effect = overall(fit, "effect")
    assert 0 < effect["low"] < 2 < effect["high"] < 4
    assert "the compliers" in str(fit)

    options = {"outcome": "y", "running": "score", "cutoff": 50.0, "treated_side": "below"}
    offer = elsewise.fit(applicants().drop(columns="t"), **options)
    jump = overall(fit, "reduced_form")["estimate"]
    assert overall(offer, "effect")["estimate"] == pytest.approx(-jump, abs=0.3)
