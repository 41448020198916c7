import json
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import tomli_w

import ppsom
from benchmarks.loopback import endpoints, side_by_side
from ppsom.cli.main import main
from ppsom.scenario import check as checking
from ppsom.scenario.check import rehearsal
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from tests.support import SCENARIOS


def products(rows, absent=None):
    """A scalar product of two columns, whose rows are matched by id and stand in opposite orders."""
    ids = np.arange(rows)
    tables = {"a": {"id": ids, "x": ids % 7}, "b": {"id": ids[::-1], "y": ids % 5}}
    parties = [{"name": name, "id": "id", "data": "absent.csv" if name == absent else tables[name]} for name in "ab"]
    return {"task": "scalar-product", "party": parties}


def sent_by(scenario):
    return prepare(load_scenario(scenario)).simulate().cost.bytes


@pytest.mark.parametrize("name", ["sum", "association-rules", "em", "k-anonymity"])
def test_it_foretells_a_run_and_neither_writes_nor_connects(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as offline:
        offline.setattr(socket.socket, "connect", lambda *args: pytest.fail("it connected"))
        offline.setattr(rehearsal, "ENOUGH_SECONDS", 1000)
        found = ppsom.check(SCENARIOS / f"{name}.toml")
    assert not list(tmp_path.iterdir())
    run = ppsom.run(SCENARIOS / f"{name}.toml")
    assert found.discloses == run.summary["discloses"] and found.obstacle is None
    assert found.estimate.basis == "measured" and found.estimate.bytes == pytest.approx(run.cost.bytes, rel=0.01)


def test_a_long_job_is_rehearsed_on_a_sample_of_the_same_ids(monkeypatch):
    monkeypatch.setattr(checking, "_MOST_REHEARSED_BYTES", 0)
    monkeypatch.setattr(checking, "_SAMPLE_ROWS", 100)
    estimate = ppsom.check(products(5000)).estimate
    assert estimate.basis == "extrapolated" and estimate.seconds > 0
    assert estimate.bytes == pytest.approx(sent_by(products(5000)), rel=0.2)


def test_one_party_needs_only_its_own_file_and_says_what_it_assumed():
    alike = ppsom.check(products(300, absent="b"), "a")
    assert alike.assumed == ["b has 300 rows and 1 column of values like yours."]
    assert alike.estimate.bytes == pytest.approx(sent_by(products(300)), rel=0.05)
    assert {reading.party for reading in alike.columns} == {"a"}
    larger = ppsom.check(products(300, absent="b"), "a", sizes={"b": (3000, None)})
    real = products(300)
    real["party"][1] = products(3000)["party"][1]
    assert larger.estimate.bytes == pytest.approx(sent_by(real), rel=0.05)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "If everybody follows the protocol, then any parties"),
        ({"preprocessing": "dealer"}, "the dealer colludes with nobody"),
        ({"protocol": "paper"}, "None. Protocol 'paper' is not for real data"),
        ({"tape_seed": 1}, "None. This run is not private"),
    ],
)
def test_the_promise_is_the_scenarios(keys, words):
    assert words in ppsom.check({**products(8), **keys}).promise


def test_own_code_has_no_promise_and_must_be_allowed(capsys):
    assert main(["check", str(SCENARIOS / "own-protocol.toml")]) == 2
    assert "--allow-code" in capsys.readouterr().err
    assert ppsom.check(SCENARIOS / "own-protocol.toml", allow_code=True).promise.startswith("None from ppsom")


def test_the_command_shows_columns_and_what_to_look_at(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("id,level\n1,3.5\n2,-200\n3,4.5\n4,\n5,2\n6,-200\n")
    parties = [{"name": name, "data": f"{name}.csv", "id": "id"} for name in "ab"]
    keys = {"task": "som", "partition": "horizontal", "protocol": "plain", "open": ["scale"], "party": parties}
    (file := tmp_path / "job.toml").write_text(tomli_w.dumps(keys))
    assert main(["check", str(file), "--as", "a", "--size", "b=20", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert list(found["columns"][1].values()) == ["a", "level", "data", "number", 6, 1, 4, -200, 4.5]
    assert any("missing = [-200]" in warning for warning in found["warnings"])
    assert main(["check", str(file), "--as", "a"]) == 0
    assert "Assumed: b has 6 rows" in capsys.readouterr().out
    for options in ([], ["--as", "c"], ["--as", "a", "--size", "b"], ["--as", "a", "--size", "b=0"], ["--size", "b=9"]):
        assert main(["check", str(file), *options]) == 2


def test_what_would_stop_the_run_is_an_obstacle():
    async def fails(me, value):
        raise ppsom.InputError("no rows in common")

    assert "no rows in common" in ppsom.check({"task": fails, "party": [{"name": "a", "input": 1}]}).obstacle


async def test_a_party_is_shown_the_same_before_it_connects(tmp_path):
    scenario, shown = products(8, absent="b"), []
    scenario["party"] = [party | place for party, place in zip(scenario["party"], endpoints("ab", tmp_path))]
    alone = await side_by_side(tmp_path, {"a": scenario}, timeout=0.1, show=lambda *said: shown.append(said))
    found = ppsom.check(scenario, "a")
    assert "no link to b" in str(alone["a"]) and shown == [(found.promise, found.discloses)] and found.discloses


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("sum", {}),
        ("sum", {"protocol": "paper", "params.rings": 2}),
        ("sum-to-product", {}),
        ("sum-to-product", {"params.dot": "ideal"}),
        ("scalar-product", {"tolerate": 1, "servers": ["h1", "h2", "h3"]}),
        ("scalar-product", {"protocol": "paper"}),
        pytest.param("scalar-product", {"protocol": "paillier"}, marks=pytest.mark.slow),
        ("em", {}),
        ("em", {"protocol": "paper"}),
        ("frequency", {"party.0.rows": [0, 30]}),
        ("frequency", {"party.0.rows": [0, 30], "protocol": "paper", "params.reuse_keys": True}),
        ("intersection-size", {"protocol": "paper", "params.max_items": 100}),
        pytest.param("intersection-size", {"params.max_items": 30_000}, marks=pytest.mark.slow),
    ],
)
def test_a_protocols_formula_is_within_a_fifth_of_its_traffic(name, overrides):
    job = prepare(load_scenario(SCENARIOS / f"{name}.toml", overrides))
    assert job.protocol.traffic(job.public) == pytest.approx(job.simulate().cost.bytes, rel=0.2)


def one_side_of_a_map(**params):
    parties = [{"name": "a", "data": {"x": [1, 5, 9], "kind": list("ppq")}}, {"name": "b", "data": "absent.csv"}]
    job = {"task": "som", "partition": "vertical", "preprocessing": "dealer", "open": ["cells"]}
    return job | {"params": {"shape": [1, 2], "epochs": 1, **params}, "party": parties}


def test_one_party_is_told_that_it_lacks_the_label():
    assert "a has no column 'knid'" in " ".join(ppsom.check(one_side_of_a_map(label="knid"), "a").warnings)
    assert "has no column" not in " ".join(ppsom.check(one_side_of_a_map(label="kind"), "a").warnings)


def test_one_party_is_told_that_its_memory_would_not_do(monkeypatch):
    assert ppsom.check(one_side_of_a_map(), "a").obstacle is None
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    assert "of memory" in ppsom.check(one_side_of_a_map(), "a").obstacle


def test_the_time_leaves_out_compiling_even_if_the_protocol_is_first_to_import_numba(tmp_path):
    (tmp_path / "own.py").write_text(
        "async def compiles(me, value):\n    import numba\n    return numba.njit(lambda x: x + 1)(value)\n"
    )
    script = (
        "import ppsom; from ppsom.scenario.check.rehearsal import _Meter\n"
        "_Meter.leave_out = lambda self, seconds: print('left out')\n"
        "parties = [{'name': name, 'input': 1} for name in 'ab']\n"
        "ppsom.check({'task': 'own:compiles', 'party': parties}, allow_code=True)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "left out" in done.stdout
