"""`event` makes the outcome a censored time."""

import elsewise
import numpy as np
import pandas as pd
import pytest


def cohort(lives: tuple[float, float], last_days: tuple[float, float]) -> pd.DataFrame:
    random = np.random.default_rng(2)
    t = random.integers(0, 2, 2000)
    life = random.exponential(np.array(lives)[t])
    end = random.uniform(200, np.array(last_days)[t])
    age = random.integers(40, 80, len(t))
    return pd.DataFrame(
        {"age": age, "t": t, "y": np.ceil(np.minimum(life, end)), "status": life <= end}
    )


def test_a_censored_trial_gives_days_and_advice() -> None:
    rows = cohort((1000, 2000), (3000, 3000))
    fit = elsewise.fit(rows, "t", "y", event="status", horizon=2000, model="linear", threads=1)
    effect = fit.estimates.query("quantity == 'effect' and estimator == 'survival'").iloc[0]
    assert effect["low"] < 400 < effect["high"] < effect["low"] + 150
    advice = fit.predict(pd.DataFrame({"age": [60]})).iloc[0]
    assert advice["effect"] == pytest.approx(400, abs=80)
    assert str(advice["recommendation"]) == "1"


def test_joining_late_is_no_harm() -> None:
    rows = cohort((1500, 1500), (3000, 1200))
    fit = elsewise.fit(rows, "t", "y", event="status", model="linear", threads=1)
    effect = fit.estimates.query("quantity == 'effect' and estimator == 'survival'").iloc[0]
    assert effect["estimate"] == pytest.approx(0, abs=3 * (effect["high"] - effect["low"]) / 4)
    assert effect["high"] - effect["low"] < 70
