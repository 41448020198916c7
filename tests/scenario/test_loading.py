from decimal import Decimal

import numpy as np
import pytest

import ppsom
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario, parse_value
from tests.support import DATA


async def idle(me, value):
    return value


def inputs(**keys):
    return prepare(load_scenario({"task": idle, **keys})).inputs


TWO = [{"name": "a", "input": 1}, {"name": "b", "input": 2}]
IRIS = {"data": DATA / "iris.csv", "id": "id"}
SOM = {"task": "som", "partition": "vertical", "protocol": "plain", "open": ["cells"], "split": {**IRIS, "parties": 2}}


@pytest.mark.parametrize(
    ("scenario", "overrides", "words"),
    [
        (SOM, {"protocl": "paper"}, "unknown key protocl; did you mean 'protocol'"),
        (SOM, {"params.epoch": 2}, "unknown key params.epoch; did you mean 'epochs'"),
        (SOM, {"split.colums": ["a"]}, "unknown key split.colums; did you mean 'columns'"),
        (SOM, {"task": "smo"}, "unknown task 'smo'"),
        (SOM, {"task": None}, "task is missing"),
        (SOM, {"protocol": "papr"}, "did you mean 'paper'"),
        (SOM, {"partition": "verticle"}, "did you mean 'vertical'"),
        (SOM, {"partition": None}, "partition is missing"),
        (SOM, {"open": ["cell"]}, "did you mean 'cells'"),
        (SOM, {"seed": "one"}, "seed cannot be 'one'. Expected `int`"),
        (SOM, {"params.epochs": -1}, "params.epochs cannot be -1"),
        (SOM, {"params.label": "kind"}, "no party's table has such a column"),
        (SOM, {"split.parties": 6}, "only 5 columns"),
        (SOM, {"split.parties": 10**9}, "too many parties"),
        (SOM, {"split.parties": 1}, "at least 2 parties"),
        (SOM, {"split.data": "absent.csv"}, "absent.csv cannot be read"),
        (SOM, {"split.rows": [0, 151]}, "within \\[0, 150\\]"),
        (SOM, {"party": TWO}, "not both"),
        (SOM, {"fault": [{"kind": "crash", "party": "p3"}]}, "fault names 'p3'"),
        (SOM, {"seed.x": 1}, "seed cannot be"),
        ({"task": idle, "party": TWO}, {"party.b.name": "A"}, "two parties are named 'A'"),
        ({"task": idle, "party": TWO}, {"party.1.name": "../up"}, "cannot name a party"),
        ({"task": idle, "party": TWO}, {"party.a.name": "dealer"}, "reserved"),
        ({"task": idle, "party": TWO}, {"party.c.input": 1}, "there is no entry 'c'"),
        ({"task": idle, "party": TWO}, {"party.a.data": "x.csv"}, "both `data` and `input`"),
        ({"task": "nowhere:f", "party": TWO}, {}, "cannot import 'nowhere'"),
    ],
)
def test_bad_settings_are_named_and_leave_no_folder(tmp_path, scenario, overrides, words):
    with pytest.raises(ppsom.InputError, match=words):
        ppsom.run(scenario, tmp_path / "run", overrides)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5", 5),
        ("[3, 4]", [3, 4]),
        ("paper", "paper"),
        ('"5"', "5"),
        ("0.1", 0.1),
        ("1." + "1" * 30, Decimal("1." + "1" * 30)),
    ],
)
def test_values_are_toml_and_a_bare_word_is_a_string(text, value):
    assert repr(parse_value(text)) == repr(value)


def test_a_split_deals_blocks_as_array_split_does():
    table = np.arange(35.0).reshape(7, 5)
    for axis, partition in enumerate(("horizontal", "vertical")):
        dealt = inputs(partition=partition, split={"data": table, "parties": 3}).values()
        for columns, block in zip(dealt, np.array_split(table, 3, axis), strict=True):
            assert np.array_equal(np.column_stack(list(columns.values())), block)


def test_a_party_holds_only_its_chosen_rows_and_columns():
    held = inputs(party=[{"name": "a", **IRIS, "columns": ["Petal_Width"], "rows": [1, 3]}])["a"]
    assert {name: list(values) for name, values in held.items()} == {"id": ["2", "3"], "petal_width": [0.2, 0.2]}


def test_paths_are_relative_to_the_file_and_a_byte_order_mark_is_harmless(tmp_path):
    (tmp_path / "t.csv").write_text("x\n4\n")
    (tmp_path / "own.py").write_text("async def go(me, value):\n    return value['x'].sum()\n")
    (tmp_path / "s.toml").write_text('task = "own:go"\r\n[[party]]\r\nname = "a"\r\ndata = "t.csv"', "utf-8-sig")
    run = ppsom.run(tmp_path / "s.toml", tmp_path / "run")
    assert run.results == {"a": 4}
    assert "not a private computation" in run.summary["warnings"][0]
