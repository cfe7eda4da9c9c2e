"""The promises of docs/formats.md, against the samples in tests/v2."""

import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

SAMPLES = Path(__file__).parents[3] / "tests/v2"


def test_a_script_still_works(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "programs/script.py", tmp_path], cwd=SAMPLES, check=True)


def test_a_pickle_predicts_what_it_did() -> None:
    fit = pickle.loads((SAMPLES / "stored/fit.pickle").read_bytes())
    got, expected = fit.predict(SAMPLES / "rows.csv"), pd.read_csv(SAMPLES / "stored/pickle.csv")
    for name in "mu", "effect", "effect_low", "effect_high":
        assert list(got[name]) == pytest.approx(list(expected[name]), rel=1e-3)
    assert list(got["recommendation"]) == list(expected["recommendation"])
    assert "on_treated" in set(fit.estimates["estimator"])
    assert "drug" in fit.summary()
