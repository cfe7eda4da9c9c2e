import html
from pathlib import Path
from typing import Any

import elsewise
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import quick_fit


def test_it_finds_the_effects(people: pd.DataFrame) -> None:
    fit = quick_fit(people)
    average = fit.estimates.query("quantity == 'effect'").iloc[0]
    assert average["low"] < 2 < average["high"]
    predicted = fit.predict(pd.DataFrame({"age": [20, 60], "area": "city"}, index=["ann", "bo"]))
    assert predicted["effect"].to_dict() == pytest.approx({"ann": 1, "bo": 3}, abs=0.6)
    assert list(predicted["row"]) == [1, 2]


def test_every_type_gives_what_its_file_gives(people: pd.DataFrame, tmp_path: Path) -> None:
    random = np.random.default_rng(2)
    steps = random.integers(0, 9, (4, len(people)))
    people = people.assign(
        area=pd.Categorical(people["area"], ["hills", "unused", "city", "coast"]),
        joined=pd.Timestamp("2020-01-01") + pd.to_timedelta(steps[0], "D"),
        seen=pd.Timestamp("2021-03-01 08:00") + pd.to_timedelta(steps[1], "h"),
        member=pd.array(steps[2] < 4, dtype="boolean"),
        children=pd.array(steps[3], dtype="Int64"),
        owner=random.random(len(people)) < 0.5,
        job=pd.array(random.choice(["é", "b, c"], len(people)), dtype="string"),
    )
    for name in people.columns.difference(["course", "wage", "owner"]):
        people[name] = people[name].mask(random.random(len(people)) < 0.03)
    people.to_csv(path := tmp_path / "people.csv", index=False)
    before = people.copy()
    from_frame, from_file = quick_fit(people, complete=[]), quick_fit(path, complete=[])
    assert_frame_equal(from_frame.estimates, from_file.estimates, check_exact=True)
    assert_frame_equal(from_frame.predict(people), from_file.predict(path), check_exact=True)
    assert_frame_equal(people, before)


@pytest.mark.filterwarnings("ignore::elsewise.ElsewiseWarning")
def test_a_category_of_numbers_is_a_category(people: pd.DataFrame) -> None:
    fit = quick_fit(people.assign(area=pd.Categorical(pd.factorize(people["area"])[0])))
    predicted = fit.predict({"age": [30, 30], "area": [1, 1.5]})
    assert list(predicted["recommendation"]) == ["taken", "withheld"]


def test_arrays_and_values_serve_as_columns(people: pd.DataFrame) -> None:
    people = people.drop(columns="area")
    expected = quick_fit(people).predict(people)
    ages = np.column_stack([people["age"]] * 2)[:, :1]
    fit = elsewise.fit(ages, people["course"].to_numpy(), people["wage"], model="linear")
    assert_frame_equal(fit.predict(ages), expected)
    fit = elsewise.fit(people, people["course"], people["wage"], model="linear")
    assert_frame_equal(fit.predict(people[["age"]]), expected)
    assert_frame_equal(fit.predict({"age": people["age"][0]}), expected[:1])


def test_rows_whose_indexes_differ_are_not_paired(people: pd.DataFrame) -> None:
    for wages in people["wage"][:300].sort_values(), people["wage"][100:]:
        with pytest.raises(elsewise.InputError, match="index of 'outcome'"):
            elsewise.fit(people[["age", "course"]][:300], "course", wages)

    # An array has no index to disagree with, as when only X was scaled after a shuffle.
    shuffled = people.sample(frac=1, random_state=1)
    ages, estimator = shuffled[["age"]].to_numpy(), elsewise.EffectEstimator("linear")
    estimator.fit(shuffled["wage"], shuffled["course"], ages)
    assert estimator.ate(ages) == pytest.approx(2, abs=0.3)
    with pytest.raises(elsewise.InputError, match="index"):
        estimator.fit(people["wage"], shuffled["course"], ages)


def test_any_text_reaches_the_library_as_it_is(people: pd.DataFrame) -> None:
    name = 'a "b": [c], \\ é\U0001f600\u2028\x7fz'
    people[name] = people.pop("course").map({"none": "zéro", "taken": "yes"})
    fit = elsewise.fit(people, name, "wage", control="yes", model="linear")
    assert fit.estimates["treatment"][0] == "zéro"


def test_options_pass_through(people: pd.DataFrame) -> None:
    model = {"use": "linear", "with": {"penalty": np.float32(2)}}
    fit = quick_fit(people, better="lower", model=model, estimators={"again": "aipw"})
    assert "again" in set(fit.estimates["estimator"])
    predicted = fit.predict(people, policy="epistemic", reject_rate=0.2)
    assert set(predicted["recommendation"]) == {"none", "withheld"}
    assert not quick_fit(people, seed=2).estimates.equals(quick_fit(people).estimates)


def test_bounds_costs_and_budgets_pass_through(people: pd.DataFrame) -> None:
    fit = quick_fit(people, estimators=[{"use": "rule", "with": {"cost": 2}}])
    assert "rule" in set(fit.estimates["estimator"])
    assert (fit.predict(people, gamma=2).eval("bound_low < effect < bound_high")).all()
    costly = fit.predict(people, cost={"taken": 2})
    assert list(costly["recommendation"] == "taken") == list(costly["effect"] > 2)
    assert_frame_equal(costly, fit.predict(people, cost=2))
    assert (fit.predict(people, budget=0.25)["recommendation"] == "taken").sum() == 100


def test_a_bundle_takes_a_frame_of_treatments(people: pd.DataFrame) -> None:
    people = people.assign(a=people.pop("course") == "taken", b=people.pop("area") == "city")
    fit = elsewise.fit(people, ["a", "b"], "wage", model="linear")
    assert set(fit.predict(people, treatments={"a": [1], "b": [1]})["treatment"]) == {"a+b"}


def test_a_model_needs_no_draws_and_a_fit_no_model(people: pd.DataFrame) -> None:
    assert quick_fit(people, model="boosting").predict(people)["effect_low"].isna().all()
    assert_frame_equal(quick_fit(people, model=None).estimates, quick_fit(people).estimates)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contrl": "none"}, "^[^:]*contrl"),
        ({"model": "lineal"}, "linear"),
        ({"weights": np.ones(3)}, "400 rows"),
        ({"threads": -1}, "threads"),
    ],
)
def test_a_bad_option_is_named(people: pd.DataFrame, options: dict[str, Any], message: str) -> None:
    with pytest.raises(elsewise.InputError, match=message):
        quick_fit(people, **options)


def test_bad_data_is_named(people: pd.DataFrame) -> None:
    for data, message in [
        (people[:0], "no rows"),
        (people.assign(area=[[1]] * len(people)), "'area' holds"),
        (people.assign(area="a\0b"), "null character"),
        (None, "data frame"),
    ]:
        with pytest.raises(ValueError, match=message):
            quick_fit(data)


def test_a_warning_points_at_the_caller(people: pd.DataFrame) -> None:
    people.loc[:4, "wage"] = None
    with pytest.warns(elsewise.ElsewiseWarning, match="5") as caught:
        fit = elsewise.fit(people, "course", "wage", model="linear")
    assert caught[0].filename == __file__
    assert fit.warnings == [str(each.message) for each in caught]


def test_it_shows_its_answer_and_its_report(people: pd.DataFrame, tmp_path: Path) -> None:
    fit = quick_fit(people)
    assert "raises wage by" in repr(fit) and "the control is 'none'" in repr(fit)
    page = fit.report(tmp_path / "page.html")
    assert "<svg" in page and (tmp_path / "page.html").read_text(encoding="utf-8") == page
    assert html.escape(page) in fit._repr_html_()


def test_a_design_from_outside_takes_its_column_as_an_argument() -> None:
    root = Path(__file__).parents[3]
    pupils = pd.read_csv(root / "examples/design/pupils.csv")
    design = root / "build/tests/analysis/gains.so"
    named = elsewise.fit(pupils, "tutored", "spring", design=design, before="autumn")
    assert "tutored = 1 raises spring by 5.19" in repr(named)
    autumn = pupils.pop("autumn").to_numpy()
    given = elsewise.fit(pupils, "tutored", "spring", design=design, before=autumn)
    pd.testing.assert_frame_equal(given.estimates, named.estimates)
