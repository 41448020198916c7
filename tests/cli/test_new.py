"""`ppsom new` on files as users have them: its draft runs, or it says why there is none."""

import contextlib

import pandas as pd
import pytest
import tomli

import ppsom
from ppsom.cli.main import main
from tests.support import DATA

PENGUINS = pd.read_csv(DATA / "penguins.csv").dropna()[::4]
WINE = pd.read_csv(DATA / "wine.csv")[::3]


@pytest.fixture
def new(tmp_path, capsys):
    """The draft's keys and its run, or else the message."""

    def drafted(*tables, options=""):
        paths = [tmp_path / f"{name}.csv" for name in "abc"[: len(tables)]]
        for path, table in zip(paths, tables):
            path.write_text(table if isinstance(table, str) else table.to_csv(index=False), encoding="utf-8")
        status = main(["new", *map(str, paths), *options.split()])
        text, complaint = capsys.readouterr()
        if status:
            assert (status, text) == (2, "")
            return complaint
        keys = tomli.loads(text)
        return keys, ppsom.run(keys, tmp_path / "run", {"protocol": "plain"})

    return drafted


def trained_on(run):
    return [name for result in run.results.values() for name in result["columns"]]


def serial(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


@pytest.mark.parametrize(
    ("tables", "ids", "rows"),
    [
        (("id,x\n101.0,1\n102.0,5\n103.0,9\n", "id,y\n103,9\n102,5\n101,1\n"), ["id", "id"], 3),
        (("id,x\n098,1\n099,2\n100,3\n101,4\n", "id,y\n98,1\n99,2\n100,3\n101,4\n"), ["id", "id"], 4),
        (
            ("site,no,x\nA,1,1\nA,2,5\nB,1,9\nB,2,3\n", "site,no,y\nB,2,3\nB,1,9\nA,2,5\nA,1,1\n"),
            [["site", "no"]] * 2,
            4,
        ),
        (
            (
                pd.DataFrame({"patient": serial("P", range(9)), "x": [0.5, 1.5, 7] * 3}),
                pd.DataFrame({"y": [0.5, 1.5, 7] * 2, "member": serial("p", range(7, 1, -1))}),
            ),
            ["patient", "member"],
            6,
        ),
        (
            (
                pd.DataFrame({"Kunden-Nr": [f"{13 * number:08}" for number in range(20)], "x": 0.5}),
                pd.DataFrame({"y": 0.5, "policy": [13.0 * number for number in range(24, 4, -1)]}),
            ),
            ["Kunden-Nr", "policy"],
            15,
        ),
        (("index,id,x\n0,7,1\n1,8,5\n2,9,9\n", "index,id,y\n0,9,9\n1,8,5\n2,7,1\n"), ["id", "id"], 3),
    ],
    ids=["floats", "zeros", "two columns", "named apart", "named and spelled apart", "beside row numbers"],
)
def test_files_are_joined_by_their_ids_and_never_trained_on_them(new, tables, ids, rows):
    keys, run = new(*tables)
    assert (keys["partition"], [party["id"] for party in keys["party"]]) == ("vertical", ids)
    assert [used for used, _ in run.summary["matched"].values()] == [rows, rows]
    assert trained_on(run) == ["x", "y"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            ("id,x\n1,1\n1,2\n2,5\n2,6\n", "id,y\n4,2\n3,9\n2,5\n1,1\n"),
            "a.csv, line 3, column 'id': the id '1' repeats",
        ),
        (
            (
                pd.DataFrame({"patient": serial("P", range(20)), "age": 70}),
                pd.DataFrame({"member": serial("P", [*range(19, 0, -1), 11]), "bill": 5}),
            ),
            "column 'member': the id 'P11' repeats",
        ),
        (("id,x\n4.40981E+17,1\n5,2\n", "id,y\n440981000000000123,1\n5,2\n"), "'4.40981E+17' has been rounded"),
        (("x,u\n1.5,1\n2.5,1\n", "y,v\n1.5,2\n2.5,2\n"), "--by-position"),
        (("index,x\n0,1.5\n1,2.5\n", "index,y\n0,1.5\n1,2.5\n"), "--by-position"),
        (
            (WINE.iloc[:, :2].assign(id=range(60)), pd.DataFrame({"y": 0.5, "age": [18, 40, 25, 33, 51]})),
            "--by-position",
        ),
        (
            (
                WINE.iloc[:, :3].to_csv(header=False, index=False),
                WINE.iloc[::-1, [0, 4, 5]].to_csv(header=False, index=False),
            ),
            "no header",
        ),
        (("id,x\n1,1\n2,2\n", "id,y\n3,1\n4,2\n"), "neither a vertical nor a horizontal"),
        ((WINE.iloc[:30, :4], WINE.iloc[30:, :4], WINE.iloc[:, [0, 5, 6]]), "neither a vertical nor a horizontal"),
        ((WINE.iloc[:40], WINE.iloc[20:]), "would count twice"),
        ((pd.DataFrame({"x": range(12, 0, -1), "y": 0.5, "z": ["100 b", "101 b"] * 6}),), "'100 b' is not a plain"),
        (("x,y\n1.5,1\n2.5,unknown\n3.5,3\n",), "list it in `missing`"),
        (("x,gene\n1.5,Aa\n2.5,aa\n3.5,aa\n",), 'spelling = "exact"'),
    ],
)
def test_where_no_draft_would_be_right_it_says_why(new, tables, message):
    assert message in new(*tables)


def test_a_column_that_a_run_would_refuse_is_not_drafted(new):
    keys, _ = new("rank,country,score\n1,A,9.8\n=2,B,9.5\n=2,C,9.5\n4,D,9.1\n5,E,8.0\n")
    assert keys["split"]["columns"] == ["score"]


@pytest.mark.parametrize(
    "ids",
    [
        {"id": [1, 1, *range(2, 30)]},
        {"n": [f"{number}.0" for number in range(101, 131)]},
        {"patient": [4711 + 37 * (number // 2) for number in range(30)]},
        {"site": [1] * 15 + [2] * 15, "no": [*range(15)] * 2},
        {"ring": [(number * 7919) % 10**5 + 10**6 for number in range(30)]},
    ],
    ids=lambda ids: "-".join(ids),
)
def test_one_table_is_not_trained_on_its_ids(new, ids):
    _, run = new(pd.DataFrame(ids | {"x": WINE.iloc[:30, 1].to_numpy(), "y": WINE.iloc[:30, 2].to_numpy()}))
    assert trained_on(run) == ["x", "y"]


def test_a_few_numbers_and_a_word_are_categories(new):
    _, run = new(pd.DataFrame({"persons": ["2", "4", "more"] * 5, "x": 0.5}))
    assert trained_on(run) == ["persons=2", "persons=4", "persons=more", "x"]


def test_sites_that_each_count_their_rows_and_add_a_column_are_horizontal(new):
    first, second = (part.assign(id=range(len(part))) for part in (WINE.iloc[:30], WINE.iloc[30:]))
    assert new(first.assign(u=0.5), second.assign(v=0.5))[0]["partition"] == "horizontal"


def test_a_column_that_both_joined_files_have_is_trained_on_once(new):
    both = ["id", "year", "body_mass_g", "flipper_length_mm"]
    _, run = new(PENGUINS[[*both, "bill_length_mm"]], PENGUINS[[*both, "bill_depth_mm"]][::-1])
    assert trained_on(run) == [*both[1:], "bill_length_mm", "bill_depth_mm"]


def test_rows_pair_by_position_only_when_asked(new):
    keys, run = new("id,x\n1,1.5\n2,2.5\n", "y\n1.5\n2.5\n", options="--by-position")
    assert (trained_on(run), run.summary["matched"]) == (["x", "y"], None)
    assert not any("id" in party for party in keys["party"])


def test_table_keys_are_options_and_each_file_takes_its_own_columns(new):
    options = "--id a,b --missing unknown,gone --rename Gewicht=weight --text doors --decimal . --spelling exact"
    keys, run = new("a,Gewicht\n1,unknown\n2,3\n3,4\n", "b,doors\n3,2\n2,4\n1,4\n", options=f"{options} --header true")
    assert [party["id"] for party in keys["party"]] == ["a", "b"]
    assert trained_on(run) == ["weight", "doors=2", "doors=4"]
    assert run.public.spelling == "exact"


@pytest.mark.parametrize("option", ["--id idd", "--text idd", "--columns idd", "--label idd", "--rename idd=n"])
def test_an_option_that_names_no_column_is_refused(new, option):
    assert "did you mean 'id'" in new("id,x,y\n1,2,3\n2,3,4\n", options=option)


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize(("saved_as", "written"), [("job.toml", "data/wine.csv"), ("data/job.toml", "wine.csv")])
def test_a_draft_moves_with_its_folder(absolute, saved_as, written, tmp_path, monkeypatch):
    (data := tmp_path / "old" / "data").mkdir(parents=True)
    WINE.to_csv(data / "wine.csv", index=False)
    monkeypatch.chdir(data.parent)
    with open(saved_as, "w") as file, contextlib.redirect_stdout(file):
        assert not main(["new", str(data / "wine.csv") if absolute else "data/wine.csv"])
    monkeypatch.chdir(tmp_path)
    scenario = data.parent.rename("new") / saved_as
    assert tomli.loads(scenario.read_text())["split"]["data"] == written
    assert "alcohol" in trained_on(ppsom.run(scenario, "run", {"protocol": "plain"}))


def test_a_table_outside_the_drafts_folder_keeps_its_absolute_path(tmp_path):
    with open(tmp_path / "job.toml", "w") as file, contextlib.redirect_stdout(file):
        assert not main(["new", str(DATA / "iris.csv")])
    assert tomli.loads((tmp_path / "job.toml").read_text())["split"]["data"] == (DATA / "iris.csv").as_posix()
