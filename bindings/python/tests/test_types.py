"""A typed column gives what its file gives, or is refused by name."""

import datetime as dt
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import elsewise
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import quick_fit
from tables import ZONE, Table, assert_same_as_file, random_table

pytestmark = pytest.mark.filterwarnings("ignore::elsewise.ElsewiseWarning")


def as_objects(table: Table) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in table.items()})


def as_pandas(table: Table) -> pd.DataFrame:
    frame = as_objects(table).astype(
        {"height": "Float32", "children": "UInt8", "member": "boolean", "area": "string"}
        | {"ward": "category", "family": "Int64", "course": bool, "wage": float}
    )
    return frame.assign(
        price=pd.arrays.SparseArray(frame["price"].astype(float)),
        joined=pd.to_datetime(frame["joined"]).dt.to_period("D"),
        wave=pd.to_datetime(frame["wave"]),
        seen=pd.to_datetime(frame["seen"]),
        zoned=pd.to_datetime(frame["zoned"], utc=True).dt.tz_convert(ZONE),
        stay=pd.to_timedelta(frame["stay"]),
    )


def as_categories(table: Table) -> pd.DataFrame:
    names = ["member", "area", "wave", "shift", "family", "course"]
    return as_pandas(table).astype(dict.fromkeys(names, "category"))


def as_masked(table: Table) -> dict[str, Any]:
    """A real value lies under each mask."""
    kinds = {"joined": "M8[D]", "wave": "M8[D]", "seen": "M8[us]", "stay": "m8[h]"}
    columns = {}
    for name, cells in table.items():
        filler = next(cell for cell in cells if cell is not None)
        data = np.array([filler if cell is None else cell for cell in cells], kinds.get(name))
        columns[name] = np.ma.array(data, mask=[cell is None for cell in cells])
    return columns


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("make", [as_objects, dict, as_masked, as_pandas, as_categories])
def test_every_type_gives_what_its_file_gives(make: Any, seed: int, tmp_path: Path) -> None:
    table = random_table(seed)
    assert_same_as_file(make(table), table, tmp_path, make in (as_pandas, as_categories))


@pytest.mark.parametrize("number", [Decimal, Fraction])
def test_numbers_ignore_the_commas_of_text(people: pd.DataFrame, number: type) -> None:
    people["size"] = np.resize(["1,5", "2,25", "3,5"], len(people))
    people["wage"] = people["wage"].clip(1, None)
    exact = people.assign(wage=[number(f"{wage:.3f}") for wage in people["wage"]])
    assert_frame_equal(quick_fit(exact).estimates, quick_fit(people).estimates)
    exact.loc[0, "wage"], people.loc[0, "wage"] = "NA", None
    assert_frame_equal(quick_fit(exact).estimates, quick_fit(people).estimates)


@pytest.mark.parametrize("levels", [[1.125, 2.375], ["1.125", "2.375"]])
def test_levels_ignore_them_too(people: pd.DataFrame, levels: list[Any]) -> None:
    people["size"] = np.resize(["1,5", "2,25", "3,5"], len(people))
    people["course"] = pd.Categorical.from_codes(1 * (people["course"] == "taken"), levels)
    assert quick_fit(people).estimates["treatment"][0] == "2.375"


@pytest.mark.parametrize("kind", [int, str])
def test_twelve_numbered_levels_are_arms(people: pd.DataFrame, kind: type) -> None:
    arms = np.arange(len(people)) % 12
    people = people.assign(course=pd.Categorical(arms.astype(kind)), wage=10 * (arms == 7))
    effects = quick_fit(people, model=None).estimates.query("quantity == 'effect'")
    expected = {str(arm): 10 * (arm == 7) for arm in range(1, 12)}
    assert dict(zip(effects["treatment"], effects["estimate"])) == pytest.approx(expected, abs=0.1)


def test_levels_that_look_like_amounts_are_labels(people: pd.DataFrame) -> None:
    expected = quick_fit(people).estimates
    for names in [1, 2, 3], ["1", "2", "3+"], ["1 mg", "2 mg", "3 mg"]:
        area = pd.Categorical(people["area"]).rename_categories(names)
        assert_frame_equal(quick_fit(people.assign(area=area)).estimates, expected)


def test_single_precision_keeps_its_decimals(people: pd.DataFrame) -> None:
    people["course"] = np.where(people["course"] == "taken", 0.1, 0.3)
    people.loc[:9, "wage"] = -9.9
    single = people.astype({"course": np.float32, "wage": "Float32"})
    fits = [quick_fit(each, control=0.3, missing=-9.9) for each in (single, people)]
    assert_frame_equal(fits[0].estimates, fits[1].estimates, check_exact=True)


def test_long_ids_stay_apart(people: pd.DataFrame) -> None:
    ids = np.arange(len(people)) // 2
    expected = quick_fit(people, cluster=1000 + ids).estimates
    for long in (
        2**62 + ids,
        ids.astype(np.uint64) + np.uint64(2**63),
        [10**30 + int(each) for each in ids],
        [Decimal(10**20 + int(each)) for each in ids],
        [uuid.UUID(int=2**127 + int(each)) for each in ids],
    ):
        assert_frame_equal(quick_fit(people, cluster=long).estimates, expected)


def with_ages_as(people: pd.DataFrame, unit: str, start: Any = dt.timedelta(0)) -> pd.DataFrame:
    return people.assign(age=start + pd.to_timedelta((100 * people["age"]).round(), unit))


def test_a_zone_keeps_its_clock_all_year(people: pd.DataFrame, tmp_path: Path) -> None:
    zoned = with_ages_as(people, "h", pd.Timestamp("2021-06-01", tz="Europe/Berlin"))
    naive = zoned.assign(age=zoned["age"].dt.tz_localize(None))
    zoned.to_csv(path := tmp_path / "offsets.csv", index=False)
    expected = quick_fit(naive).predict(naive)
    for rows in zoned, naive, path:
        assert_frame_equal(quick_fit(zoned).predict(rows), expected, check_exact=True)


@pytest.mark.parametrize("hours", [100, 4])
def test_offsets_in_a_file_keep_their_clock(people: pd.DataFrame, tmp_path: Path, hours) -> None:
    """Four hours are a category."""
    people["age"] = (people["age"] * hours // 60) / 100
    zoned = with_ages_as(people, "h", pd.Timestamp("2021-06-01", tz="Europe/Berlin"))
    zoned.to_csv(path := tmp_path / "offsets.csv", index=False)
    fit = quick_fit(path)
    naive = zoned["age"].dt.tz_localize(None)
    for clock in zoned["age"], naive, naive.dt.tz_localize(ZONE):
        rows = zoned.assign(age=clock)
        assert_frame_equal(fit.predict(rows), fit.predict(path), check_exact=True)


def test_a_level_at_midnight_is_known_alone(people: pd.DataFrame) -> None:
    people["area"] = pd.Timestamp("2021-06-01") + pd.to_timedelta(people.index % 3, "h")
    fit = quick_fit(people)
    assert_frame_equal(fit.predict(people[:1]), fit.predict(people)[:1])


def test_a_date_may_be_listed_as_missing(people: pd.DataFrame) -> None:
    people = with_ages_as(people, "h", pd.Timestamp("2021-06-01"))
    coded, empty = people.copy(), people.copy()
    coded.loc[:9, "age"], empty.loc[:9, "age"] = pd.Timestamp("1900-01-01"), pd.NaT
    assert_frame_equal(quick_fit(coded, missing="1900-01-01").estimates, quick_fit(empty).estimates)


def test_a_duration_takes_the_models_unit(people: pd.DataFrame) -> None:
    minutes = (100 * people["age"]).round().astype(int)
    for spell in "{} min".format, lambda count: f"{count // 60}:{count % 60:02}":
        spelt = people.assign(age=minutes.map(spell))
        fit = quick_fit(spelt)
        assert_frame_equal(fit.predict(with_ages_as(people, "min")), fit.predict(spelt))
    with pytest.raises(elsewise.InputError, match="'age' holds numbers in day.* numbers in kg"):
        quick_fit(people.assign(age=minutes.map("{} kg".format))).predict(with_ages_as(people, "D"))


def test_dates_do_not_stand_in_for_numbers(people: pd.DataFrame) -> None:
    with pytest.raises(elsewise.InputError, match="'age' holds dates, but it held numbers"):
        quick_fit(people).predict(with_ages_as(people, "h", pd.Timestamp("1970-01-01")))


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (1j, "the type 'complex'"),
        (object(), "the type 'object'"),
        (pd.DateOffset(months=1), "the type 'DateOffset'"),
        ({"a": 1}, "a dict"),
        ("a\0b", "a null character"),
        (10**400, "a number that no float can hold"),
    ],
    ids=lambda each: each if isinstance(each, str) and " " in each else "",
)
def test_an_unknown_type_matters_only_if_used(people: pd.DataFrame, cell: Any, message) -> None:
    fit = quick_fit(people)
    column = pd.Series([cell] * len(people), dtype=object)
    odd = people.assign(clinic=column)  # a name that is looked at as a cluster's, even if excluded
    assert_frame_equal(quick_fit(odd, exclude="clinic").estimates, fit.estimates)
    assert_frame_equal(fit.predict(odd), fit.predict(people))
    with pytest.raises(elsewise.InputError, match=f"'clinic' holds {message}"):
        quick_fit(odd)
    with pytest.raises(elsewise.InputError, match=f"'area' holds {message}"):
        fit.predict(people.assign(area=column))


def test_the_estimator_heeds_masks(people: pd.DataFrame) -> None:
    hidden = np.arange(len(people))[:, None] % 40 == [0, 1, 2]
    values = np.column_stack([people["wage"], people["course"] == "taken", people["age"]])

    def effects(table: np.ndarray) -> list[float]:
        estimator = elsewise.EffectEstimator("linear").fit(table[:, 0], table[:, 1], table[:, 2:])
        return list(estimator.effect(table[:, 2:]))

    masked = np.ma.array(np.where(hidden, 7, values), mask=hidden)
    assert effects(masked) == effects(np.where(hidden, np.nan, values))


@pytest.mark.parametrize("wrap", [pd.array, pd.Index, tuple, pd.DataFrame, np.ma.array])
def test_any_array_serves_as_a_role(people: pd.DataFrame, wrap: Any) -> None:
    course, wage = (wrap(people[name].tolist()) for name in ("course", "wage"))
    covariates, expected = people[["age", "area"]], quick_fit(people)
    fit = elsewise.fit(covariates, course, wage, model="linear")
    assert_frame_equal(fit.estimates, expected.estimates)
    estimator = elsewise.EffectEstimator("linear").fit(wage, course, covariates)
    assert_frame_equal(estimator.fit_.estimates, expected.estimates)


def test_a_role_keeps_its_type_and_names_stay_names(people: pd.DataFrame) -> None:
    arms = pd.Categorical(np.arange(len(people)) % 12)
    estimator = elsewise.EffectEstimator("linear").fit(people["wage"], arms, people[["age"]])
    assert len(estimator.effect(people, T1=11)) == len(people)
    by_name = quick_fit(people.assign(before=people["age"] % 1), placebo="before")
    by_value = quick_fit(people, placebo=(people["age"] % 1).rename("before"))
    assert_frame_equal(by_value.estimates, by_name.estimates)
    people = people.assign(a=people.pop("course") == "taken", b=people.pop("area") == "city")
    for names in people.columns[-2:], pd.array(["a", "b"]):
        assert "b" in set(
            elsewise.fit(people, names, "wage", model="linear").predict(people).treatment
        )
