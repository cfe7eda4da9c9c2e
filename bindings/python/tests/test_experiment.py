import elsewise
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def visits() -> pd.DataFrame:
    """The treatment adds two visits without revenue to each user's three."""
    random = np.random.default_rng(1)
    arms = random.integers(0, 2, 600)
    frame = pd.DataFrame({"user": np.repeat(np.arange(600), 3 + 2 * arms), "visits": 1})
    real = frame.groupby("user").cumcount() < 3
    return frame.assign(t=arms[frame.user], y=real * random.gamma(4, 2.5, len(frame)))


def test_rows_are_summed_to_the_unit(visits: pd.DataFrame) -> None:
    fit = elsewise.fit(
        visits, "t", "y", experiment=True, unit="user", metrics=["y/visits"], split=[0.5, 0.5]
    )
    lines = fit.estimates.set_index(["quantity", "group"]).sort_index()
    totals = visits.groupby(["t", "user"]).y.sum().groupby("t").mean()
    per_visit = visits.groupby("t").y.mean()
    assert lines.estimate["effect", "all"].item() == pytest.approx(totals[1] - totals[0])
    assert lines.estimate["lift", "metric=y/visits"].item() == pytest.approx(
        100 * (per_visit[1] / per_visit[0] - 1)
    )


def test_a_split_that_is_off_leaves_no_answer(visits: pd.DataFrame) -> None:
    with pytest.warns(UserWarning, match="The split is off"):
        fit = elsewise.fit(visits, "t", "y", experiment=True, unit="user", split={0: 0.7, 1: 0.3})
    assert fit.estimates.query("quantity in ('effect', 'lift')").estimate.isna().all()
