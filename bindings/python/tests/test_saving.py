import io
import pickle
from pathlib import Path

import elsewise
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import command, quick_fit


def test_a_fit_survives_a_pickle_and_a_folder(people: pd.DataFrame, tmp_path: Path) -> None:
    fit = quick_fit(people)
    fit.save(tmp_path)
    for again in pickle.loads(pickle.dumps(fit)), elsewise.load(tmp_path):
        assert_frame_equal(again.predict(people), fit.predict(people), check_exact=True)
        assert_frame_equal(again.estimates, fit.estimates)
        assert again.notes == fit.notes


def test_saving_again_replaces_only_the_earlier_save(people: pd.DataFrame, tmp_path: Path) -> None:
    quick_fit(people).save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    second = quick_fit(people, model="constant", seed=2)
    second.save(tmp_path)
    assert_frame_equal(elsewise.load(tmp_path).predict(people), second.predict(people))
    written = pd.read_csv(tmp_path / "estimates.csv")
    assert list(written["estimate"]) == pytest.approx(list(second.estimates["estimate"]))

    (tmp_path / "report.html").write_text("mine")
    with pytest.warns(elsewise.ElsewiseWarning, match="left alone"):
        quick_fit(people, model=None).save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == (tmp_path / "report.html").read_text() == "mine"
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.parametrize("name", ["notes.txt", "study.json"])
def test_another_folder_is_refused(people: pd.DataFrame, tmp_path: Path, name: str) -> None:
    (tmp_path / name).write_text("{}")
    with pytest.raises(elsewise.InputError, match="not empty"):
        quick_fit(people).save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


def test_a_study_loads_as_predict_loads_it(people: pd.DataFrame, tmp_path: Path) -> None:
    people["wage"] += (people["course"] == "taken") * people["age"] / 2
    people.to_csv(rows := tmp_path / "people.csv", index=False)
    (study := tmp_path / "study.yaml").write_text(
        "version: 1\ndataset: {use: csv, with: {treatment: course, outcome: wage}}\n"
        "models: {flat: constant, sloped: {use: linear, sweep: {penalty: [1000, 1]}}}"
    )
    out = elsewise.run(study, tmp_path / "out", set={"dataset.with.path": rows}, jobs=1)
    for model in None, "flat", "sloped":
        printed = command("predict", out, rows, *(["--model", model] if model else []))
        expected = list(pd.read_csv(io.StringIO(printed))["effect"])
        assert list(elsewise.load(out, model).predict(people)["effect"]) == pytest.approx(expected)
    assert "sloped (penalty=1)" in elsewise.load(out).notes[0]

    for _ in range(2):
        elsewise.load(out).save(tmp_path / "copy")
    with pytest.raises(elsewise.InputError, match="not empty"):
        elsewise.load(out).save(out)
    with pytest.raises(elsewise.InputError, match="flat, sloped"):
        elsewise.load(out, "none")
    with pytest.raises(elsewise.InputError, match="path"):
        elsewise.run(study, tmp_path / "never")
