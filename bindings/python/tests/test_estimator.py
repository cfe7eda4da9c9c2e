import pickle

import numpy as np
import pandas as pd
import pytest
from elsewise import EffectEstimator, InputError, NotFittedError
from support import quick_fit


def test_it_gives_the_fits_numbers(people: pd.DataFrame) -> None:
    X = people[["age", "area"]]
    estimator = EffectEstimator("linear").fit(people["wage"], people["course"], X=X)
    expected = quick_fit(people).predict(people)
    again = pickle.loads(pickle.dumps(estimator))
    for rows in X, X.to_numpy(), people[::-1][::-1]:
        assert list(again.effect(rows)) == list(expected["effect"])
    low, high = estimator.effect_interval(X, alpha=0.05)
    assert (list(low), list(high)) == (list(expected["effect_low"]), list(expected["effect_high"]))
    with pytest.raises(InputError, match=r"level=0\.9$"):
        estimator.effect_interval(X, alpha=0.1)


def test_with_three_arms_one_is_named(people: pd.DataFrame) -> None:
    arms = np.arange(len(people)) % 3
    X = people[["age"]].to_numpy()
    estimator = EffectEstimator("linear").fit(people["wage"] + 10 * arms, list(arms), X)
    assert estimator.ate(X, T1=2) == pytest.approx(20, abs=1)
    with pytest.raises(InputError, match="1, 2"):
        estimator.effect(X)
    with pytest.raises(InputError, match="2 columns"):
        estimator.effect(np.ones((1, 2)), T1=1)


def test_scikit_learn_clones_it() -> None:
    clone = pytest.importorskip("sklearn.base").clone
    estimator = clone(EffectEstimator("bart", seed=3)).set_params(level=0.9)
    assert repr(estimator) == "EffectEstimator(model='bart', seed=3, level=0.9)"
    with pytest.raises(NotFittedError):
        estimator.effect([[1]])
