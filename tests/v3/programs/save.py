"""A user's script. It runs in tests/v3, and saves a fit over an earlier one."""

import sys

import elsewise

for covariates in ["lab"], ["age"]:
    fit = elsewise.fit(
        "people.csv",
        "drug",
        "score",
        covariates=covariates,
        model="linear",
        pipeline={"aipw": {"outcome": "linear", "propensity": "linear"}, "propensity": "linear"},
    )
    fit.save(sys.argv[1])
