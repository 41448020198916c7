from pathlib import Path

import pandas as pd
import pytest
import tomli

import ppsom
from ppsom.errors import InputError
from ppsom.scenario.draft import draft
from ppsom.som.manifest import TASK

DATA = Path(__file__).parents[2] / "scenarios" / "data"
PENGUINS = DATA / "penguins.csv"


@pytest.fixture
def saved(tmp_path):
    def save(**frames):
        for name, frame in frames.items():
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
        return [tmp_path / f"{name}.csv" for name in frames]

    return save


def run(text, tmp_path):
    """Run a draft that was saved away from its tables."""
    (tmp_path / "elsewhere").mkdir()
    (path := tmp_path / "elsewhere" / "job.toml").write_text(text, encoding="utf-8")
    return ppsom.run(path, out=tmp_path / "run", overrides={"protocol": "plain"})


@pytest.mark.parametrize(
    ("name", "label"),
    [("iris", "species"), ("wine", "cultivar"), ("digits", "digit"), ("breast_cancer", "diagnosis")],
)
def test_bundled_tables_get_their_id_and_label(name, label):
    keys = tomli.loads(draft([DATA / f"{name}.csv"], 3, None))
    assert keys["params"] == {"clusters": 4, "label": label}
    assert keys["split"] == {"parties": 3, "data": str(DATA / f"{name}.csv"), "id": "id"}
    assert "protocol" not in keys


@pytest.mark.parametrize(("partition", "extra"), [("vertical", set()), ("horizontal", {"levels"})])
def test_penguins_run_with_no_edit(partition, extra, tmp_path, monkeypatch):
    monkeypatch.chdir(DATA)
    text = draft([Path("penguins.csv")], None, partition, tmp_path / "elsewhere")
    monkeypatch.chdir(tmp_path)
    opened = tomli.loads(text)["open"]
    assert set(opened) == {"segments", "profiles", "cells", "umatrix"} | extra
    assert all(f'"{item}",  # {TASK.opens[item]}' in text for item in opened)
    run(text, tmp_path)
    cells = pd.concat(map(pd.read_csv, tmp_path.glob("run/parties/*/cells.csv")))
    assert cells["id"].nunique() == 344


def test_files_with_other_columns_are_joined_on_the_one_they_share(saved, tmp_path):
    frame = pd.read_csv(PENGUINS).rename(columns={"id": "bird"})
    frame['"note" #1'] = [f"seen {n} times" for n in frame["bird"]]
    paths = saved(dealer=frame.iloc[:, [1, 2, 0, 9]], lab=frame.iloc[::-1, [0, 4, 8]].rename(columns=str.upper))
    text = draft(paths, None, None)
    keys = tomli.loads(text)
    assert keys["partition"] == "vertical"
    assert [(party["name"], party["id"]) for party in keys["party"]] == [("dealer-2", "bird"), ("lab", "BIRD")]
    assert keys["party"][0]["columns"] == ["island", "bill_length_mm"]
    assert """# Left out: '"note" #1' is text with 344 different values""" in text
    assert run(text, tmp_path).public.params["label"] == "SPECIES"


def test_a_flawed_id_is_refused_and_not_passed_over(saved, tmp_path):
    frame = pd.read_csv(DATA / "iris.csv")
    paths = saved(a=frame.iloc[:, :3], b=frame.iloc[:, [0, 3]].replace({"id": {2: 1}}))
    with pytest.raises(InputError, match="line 3.*repeats"):
        run(draft(paths, None, None), tmp_path)


def test_files_with_the_same_columns_are_horizontal(saved, tmp_path):
    frame = pd.read_csv(DATA / "iris.csv")
    text = draft(saved(a=frame[:70].assign(extra=1), b=frame[70:].rename(columns=str.title)), None, None)
    keys = tomli.loads(text)
    assert (keys["partition"], "levels" in keys["open"]) == ("horizontal", False)
    assert "# Left out: 'extra'" in text
    run(text, tmp_path)


@pytest.mark.parametrize(("first", "header"), [("5.1,3,2", False), ("town,2019,2020", True)])
def test_a_first_line_of_numbers_gets_a_stated_guess(first, header, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"{first}\n1.5,2,3\n4.5,5,6\n")
    assert f"header = {str(header).lower()}  # a guess" in draft([path], None, None)


@pytest.mark.parametrize(
    ("files", "parties", "partition", "message"),
    [
        (1, 1, None, "at least 2"),
        (1, 10**9, None, "too many parties"),
        (2, 3, None, "2 tables make 2 parties"),
        (1, 8, "vertical", "only 7 columns"),
    ],
)
def test_an_impossible_request_is_refused(files, parties, partition, message):
    with pytest.raises(InputError, match=message):
        draft([PENGUINS] * files, parties, partition)


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("1,2\n3,4\n5,6\n", False),
        ("1,2,3\n4,6,5\n9,8,7\n", False),
        ("0,1\n1,0\n1,1\n", False),
        ("2019,2020\n3,4\n5,6\n", True),
        ("0,1,2\n7,4,9\n5,6,1\n", True),
        ("1,2\n3.5,4.1\n5.2,6.7\n", True),
    ],
)
def test_numbers_that_count_up_are_names_only_if_they_stand_out(content, header, tmp_path):
    (path := tmp_path / "t.csv").write_text(content)
    assert tomli.loads(draft([path], None, None))["split"]["header"] is header
