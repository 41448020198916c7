import json
import shutil
import subprocess
import sys

import pytest

import ppsom
from ppsom import engine
from ppsom.cli.main import main
from ppsom.leakage.attack import Guess, attack, outsiders
from ppsom.leakage.coalitions import worth_trying
from ppsom.runs import Public
from tests.support import names

INPUTS = {"p1": 5.5, "p2": 8.25, "p3": -2.0}


def scenario(**keys):
    parties = [{"name": name, "input": value} for name, value in INPUTS.items()]
    return {"task": "sum-to-product", "protocol": "paper", "party": parties, **keys}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return ppsom.run(scenario(), tmp_path_factory.mktemp("audit") / "run")


@pytest.mark.parametrize(("parties", "expected"), [(1, 0), (2, 2), (5, 30), (6, 6 + 15 + 6), (10_000, 4)])
def test_default_coalitions(parties, expected):
    chosen, notes = worth_trying(Public(parties=names(parties)))
    assert len(set(chosen)) == len(chosen) == expected
    assert bool(notes) == (parties > 5)


def test_helpers_collude_but_the_box_does_not():
    chosen, _ = worth_trying(Public(parties=names(2), helpers=("dealer", "box")))
    assert chosen == [("p1",), ("p2",), ("dealer",), ("p1", "dealer"), ("p2", "dealer")]


def test_a_party_is_left_to_attack_where_all_of_them_together_are_tolerated():
    chosen, _ = worth_trying(Public(parties=names(2), helpers=("cloud",), asked_servers=("p1", "p2", "cloud")))
    assert chosen == [("p1",), ("p2",), ("cloud",), ("p1", "cloud"), ("p2", "cloud")]


def test_exactly_the_coalitions_with_the_first_party_read_the_summands(run):
    found = ppsom.audit(run.path)
    assert {(f.coalition, f.victim) for f in found.leaks} == {
        (("p1",), "p2"),
        (("p1",), "p3"),
        (("p1", "p2"), "p3"),
        (("p1", "p3"), "p2"),
    }
    assert found.smallest() == {"p2": [("p1",)], "p3": [("p1",)]}


def test_an_attack_with_nothing_to_work_on_is_not_called_tried(tmp_path):
    found = ppsom.audit(ppsom.run(scenario(params={"dot": "ideal"}), tmp_path / "run"))
    assert not found.findings and not found.attacks
    assert found.coverage == {"messages": "not examined", "result": "not examined"}
    assert all(sentence.startswith("NOT EXAMINED") for sentence in found.verdict)


def test_plain_shows_every_input_to_the_first_party(tmp_path):
    found = ppsom.audit(ppsom.run(scenario(task="sum", protocol="plain"), tmp_path / "run"), ["p1", "p2"])
    assert [(f.coalition, f.victim, f.recovered) for f in found.leaks] == [(("p1",), "p2", 1), (("p1",), "p3", 1)]


def test_an_attack_is_handed_its_coalitions_view_and_no_more(run):
    seen = {}

    def keep(source):
        return attack(source, source)(lambda view: seen.update({source: view}) or ())

    ppsom.audit(run, [["p2"]], [keep("protocol"), keep("output")])
    view = seen["protocol"]
    assert set(view.inputs) == set(view.tapes) == set(view.outputs) == {"p2"}
    assert view.messages and all("p2" in (m.sender, m.receiver) for m in view.messages)
    assert not seen["output"].messages and not seen["output"].tapes


def test_attacks_import_neither_scoring_nor_truths_nor_the_reader():
    code = "import sys, ppsom.som.attacks; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "ppsom.som.attacks.winners" in loaded
    assert not {"ppsom.leakage.scoring", "ppsom.som.truth", "ppsom.runs.reader"} & set(loaded)


def test_a_simulation_can_be_audited_with_ones_own_attack():
    async def tell_bob(me, value):
        return await (me.receive("alice", "it") if me.name == "bob" else me.send("bob", "it", value))

    def read(view):
        return [Guess(victim, view.messages[0].payload) for victim in outsiders(view)]

    found = ppsom.audit(ppsom.simulate(tell_bob, {"alice": 41, "bob": 7}), attacks=[read])
    assert [(f.victim, f.leak) for f in found.findings] == [("bob", False), ("alice", True)]


@pytest.mark.parametrize("broken", [lambda view: [1], lambda view: 1 / 0, lambda view: [Guess("p1", [1, 2])]])
def test_a_broken_attack_is_an_error_and_not_a_clean_verdict(run, broken):
    with pytest.raises(ppsom.RunError, match="attack <lambda> failed for p2"):
        ppsom.audit(run, ["p2"], [broken])


def test_json_has_the_documented_fields(run, capsys):
    assert main(["audit", str(run.path), "--coalition", "p3,p1", "--json"]) == 0
    (finding,) = json.loads(capsys.readouterr().out)["findings"]
    expected = {"attack": "dot-plane", "coalition": ["p1", "p3"], "victim": "p2", "source": "protocol", "leak": True}
    assert expected.items() <= finding.items()
    assert finding["metric"] == "rows" and finding["recovered"] == 1 and finding["baseline"] < 0.01
    assert finding["examples"][0]["recovered"] == pytest.approx(8.25)


def test_the_command_loads_an_attack_from_a_file_and_ends_with_the_verdict(run, tmp_path, monkeypatch, capsys):
    (tmp_path / "mine.py").write_text(
        "from ppsom.leakage.attack import Guess\ndef zero(view):\n    yield Guess('p3', 0.0)\n"
    )
    monkeypatch.chdir(tmp_path)
    assert main(["audit", str(run.path), "--coalition", "p1", "--attack", "mine:zero"]) == 0
    out = capsys.readouterr().out
    assert any("zero" in line and "not found" in line for line in out.splitlines())
    assert "8.25" in out and "against p2: p1" in out
    assert "LEAK from the messages: p1 recovers 100% of p2's" in out.split("Verdict")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--coalition", "p1,p9"], "'p9' cannot be in a coalition"),
        (["--coalition", "p1,p2,p3"], "nobody to attack"),
        (["--attack", "nowhere:guess"], "cannot import 'nowhere'"),
        (["--attack", "math:pi"], "not a function"),
    ],
)
def test_bad_arguments_exit_2(run, capsys, arguments, cause):
    assert main(["audit", str(run.path), *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_a_run_of_headers_is_refused(tmp_path):
    with pytest.raises(ppsom.InputError, match='record = "full"'):
        ppsom.audit(ppsom.run(scenario(record="headers"), tmp_path / "run"))


@pytest.mark.parametrize(("gone", "named"), [("private", "private/p1/input"), ("private/p2", "private/p2/input")])
def test_a_folder_without_its_secrets_is_refused(run, tmp_path, gone, named):
    shutil.rmtree(shutil.copytree(run.path, tmp_path / "run") / gone)
    with pytest.raises(ppsom.InputError, match=f"lacks {named}"):
        ppsom.audit(tmp_path / "run")


def test_the_dealer_with_a_party_is_not_called_safe(tmp_path):
    parties = [{"name": name, "input": [name]} for name in INPUTS]
    dealt = ppsom.run({"task": "union", "preprocessing": "dealer", "party": parties}, tmp_path / "run")
    verdict = " ".join(ppsom.audit(dealt, ["dealer,p1"]).verdict)
    assert "does not guard against: p1 + dealer recover" in verdict
    assert "No leak found in the messages" not in verdict
    assert not ppsom.audit(dealt, ["dealer", "p1,p2"]).unprotected


def test_a_coalition_beyond_the_promise_is_named_even_if_no_attack_shows_what_it_gets():
    async def count(me, value):
        return int((await engine.publish(engine.summand(me, [value])))[0])

    found = ppsom.audit(ppsom.simulate(count, {"p1": 1, "p2": 2, "p3": 3}, tolerate=1), ["p1", "p1,p2"])
    assert found.unprotected == (("p1", "p2"),) and "NOT PROTECTED from p1 + p2" in " ".join(found.verdict)


@pytest.mark.parametrize("bits", [[1, 0, 1], [1, 1, 1]])
def test_all_of_too_few_values_is_undecided(tmp_path, capsys, bits):
    keys = {"task": "frequency", "protocol": "paper", "params": {"reuse_keys": True}}
    ppsom.run(keys | {"party": [{"name": "owner", "data": {"bit": bits}}]}, tmp_path / "run")
    assert main(["audit", str(tmp_path / "run"), "--coalition", "miner"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "UNDECIDED for the messages" in printed
    assert "too few to rule out chance" in printed
    assert "too few to tell" in printed


def test_an_outlier_recovered_among_rows_that_anybody_could_guess_is_not_cleared():
    async def show(me, rows):
        await (me.send("b", "rows", rows) if me.name == "a" else me.receive("a", "rows"))

    def read(view):
        for message in view.messages:
            yield Guess("a", message.payload)

    found = ppsom.audit(ppsom.simulate(show, {"a": [1.0] * 49 + [9e6], "b": None}), [["b"]], [read])
    assert found.findings[0].too_few and found.coverage["messages"] == "not examined"
