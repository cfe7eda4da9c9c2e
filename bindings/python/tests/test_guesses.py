"""`fit` protects its caller as `elsewise init` does."""

import io
import warnings
from pathlib import Path
from typing import Any

import elsewise
import numpy as np
import pandas as pd
import pytest
from support import command, quick_fit


def with_trap(people: pd.DataFrame, trap: str) -> pd.DataFrame:
    random = np.random.default_rng(3)
    groups = np.arange(len(people)) // 10
    if trap == "leak":
        return people.assign(id=groups * 10 + people.index % 10, low=people["wage"] < 10)
    if trap == "words":
        return people.assign(wage=np.where(people["wage"] < 10, "Dead", "Alive"))
    people["wage"] += random.normal(0, 3, 40)[groups]
    if trap == "labels":
        return people.assign(store=groups // 4)
    return people.assign(village=groups, course=np.where(groups % 2, "taken", "none"))


@pytest.mark.filterwarnings("ignore::elsewise.ElsewiseWarning")
@pytest.mark.parametrize(
    ("trap", "options"),
    [
        ("leak", {}),
        ("leak", {"covariates": ["low", "area", "age"]}),
        ("words", {}),
        ("labels", {}),
        ("clusters", {}),
    ],
)
def test_it_gives_what_init_and_run_give(
    people: pd.DataFrame, tmp_path: Path, trap: str, options: dict[str, Any]
) -> None:
    people = with_trap(people, trap)
    people.to_csv(rows := tmp_path / "people.csv", index=False)
    flags = [word for key, names in options.items() for word in (f"--{key}", ",".join(names))]
    drafted = command("init", rows, "--treatment", "course", "--outcome", "wage", *flags)
    (study := tmp_path / "study.yaml").write_text(drafted)
    out = elsewise.run(study, tmp_path / "out", set={"models.auto": None}, jobs=1)

    fit = quick_fit(people, **options)
    for column in "estimate", "low":
        assert fit.estimates[column][0] == pytest.approx(
            pd.read_csv(out / "estimates.csv")[column][0]
        )
    expected = pd.read_csv(io.StringIO(command("predict", out, rows, "--model", "linear")))
    assert list(fit.predict(people)["effect"]) == pytest.approx(list(expected["effect"]))
    assert list(fit.predict(people)["recommendation"]) == list(expected["recommendation"])


@pytest.mark.parametrize("trap", ["leak", "labels", "clusters"])
def test_without_guesses_the_answer_differs(people: pd.DataFrame, trap: str) -> None:
    people = with_trap(people, trap)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert not quick_fit(people).estimates.equals(quick_fit(people, guess=False).estimates)


def test_a_guess_is_told_once_and_can_be_settled(people: pd.DataFrame) -> None:
    people = with_trap(people, "leak")
    with pytest.warns(elsewise.ElsewiseWarning, match="'low'.*left out.*guess") as caught:
        guessed = quick_fit(people)
    assert len(caught) == 1
    assert any("'id'" in note for note in guessed.notes)
    assert quick_fit(people, exclude="low").estimates.equals(guessed.estimates)
