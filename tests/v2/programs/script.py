"""A user's script. It runs in tests/v2, and saves into the folder that it is given."""

import pickle
import sys
import tempfile
import warnings
from pathlib import Path

import elsewise
import pandas as pd

warnings.simplefilter("ignore", elsewise.ElsewiseWarning)
out = Path(sys.argv[1])
people, new = pd.read_csv("people.csv"), pd.read_csv("rows.csv")

fit = elsewise.fit(
    people,
    treatment="arm",
    outcome="score",
    covariates=["age", "region"],
    cluster="clinic",
    model={"use": "linear", "with": {"penalty": 1}},
    estimators={"on_treated": {"use": "aipw", "with": {"target": "treated"}}},
    policies=["epistemic"],
    seed=1,
    level=0.9,
    threads=1,
    pipeline={"aipw": {"outcome": "linear", "propensity": "linear"}, "propensity": "linear"},
)
effect = fit.estimates.query("estimator == 'aipw' and quantity == 'effect'").iloc[0]
assert 1.5 < effect["low"] < effect["estimate"] < effect["high"] < 2.5
assert fit.notes and isinstance(fit.warnings, list)
assert "drug" in fit.summary() and "<html" in fit.report()

advice = fit.predict(new, policy="epistemic", reject_rate=0.01, cost={"drug": 2})
assert list(advice["recommendation"]) == ["placebo", "drug", "withheld", "withheld"]
fit.predict(new).to_csv(out / "pickle.csv", index=False)
(out / "fit.pickle").write_bytes(pickle.dumps(fit))

with tempfile.TemporaryDirectory() as folder:
    fit.save(f"{folder}/model")
    assert elsewise.load(f"{folder}/model").predict(new).equals(fit.predict(new))
    elsewise.run("doses.yaml", out=f"{folder}/doses", set={"level": 0.9}, jobs=1, force=True)
    assert "slope" in set(elsewise.load(f"{folder}/doses").estimates["quantity"])

estimator = elsewise.EffectEstimator(model="linear").set_params(level=0.9)
estimator.fit(people["score"], people["arm"], X=people[["age"]], sample_weight=people["weight"])
low, high = estimator.effect_interval(new[["age"]])
assert low[0] < estimator.effect(new[["age"]])[0] < high[0] < low[1]
assert estimator.get_params()["level"] == 0.9

try:
    elsewise.fit(people, treatment="absent", outcome="score")
except elsewise.InputError:
    pass
else:
    sys.exit("a column that is not there was accepted")
