import pickle

import elsewise
import numpy as np
import pandas as pd
import pytest
from support import quick_fit


def study():
    random = np.random.default_rng(1)
    age, taken = random.uniform(20, 60, 1000), random.integers(0, 2, 1000)
    wage = taken * (age - 40) / 10 + random.normal(size=1000)
    return pd.DataFrame(
        {"age": age, "luck": random.normal(size=1000), "course": taken, "wage": wage}
    )


def test_the_parts_of_an_effect_add_up():
    rows = study()
    fit = pickle.loads(pickle.dumps(quick_fit(rows, test_fraction=0)))
    parts, effects = fit.explain(rows), fit.predict(rows)["effect"]
    assert list(parts) == ["age", "luck"]
    assert np.allclose(parts.sum(axis=1), effects - effects.mean(), atol=1e-5)
    assert parts["luck"].std() < 0.15 * parts["age"].std()


def test_a_rule_applies_without_a_model():
    fit = quick_fit(study(), model=None, estimators={"who": "rule"})
    advice = pickle.loads(pickle.dumps(fit)).predict(pd.DataFrame({"age": [21, 59]}), rule="who")
    assert list(advice["recommendation"].astype(str)) == ["0", "1"]


def test_refusals_speak_of_the_call():
    rows = study()
    fit = quick_fit(rows)
    with pytest.raises(elsewise.InputError, match='add `estimators={"who": "rule"}` to the call'):
        fit.predict(rows, rule="who")
    with pytest.raises(elsewise.InputError, match="name the column as `dose` and fit it again"):
        fit.predict(rows, doses=[1, 2])
