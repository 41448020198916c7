"""Beyond the threshold the inputs are rebuilt from the transcript; at it, the same code gets nothing."""

import attrs
import numpy as np
import pandas
import pytest

import ppsom
from ppsom import engine
from ppsom.engine.replicated.costs import ReplicatedCosts
from ppsom.leakage import unmasking
from ppsom.leakage.auditor import examine
from ppsom.prototypes.attacks import unmask_rows
from ppsom.transcript import encode
from tests.support import DATA, SCENARIOS

TABLE = pandas.read_csv(DATA / "wine.csv").iloc[::6, 1:9]
SETTINGS = {
    "two of three servers": ({"tolerate": 1}, 4, ["p1", "p3"]),
    "two helpers of three": ({"tolerate": 1, "servers": ["a", "b", "c"]}, 2, ["b", "c"]),
    "two of three checked servers": ({"tolerate": 1, "adversary": "active"}, 4, ["p1", "p3"]),
    "all servers": ({"servers": ["a", "b"]}, 2, ["a", "b"]),
    "the dealer and a party": ({"preprocessing": "dealer"}, 3, ["p2", "dealer"]),
    "the dealer and a server": ({"preprocessing": "dealer", "servers": ["p1", "p2"]}, 3, ["p1", "dealer"]),
}
PARAMS = {"som": {"shape": [2, 2], "epochs": 1}, "k-means": {"clusters": 2, "iterations": 1, "min_rows": 5}}


def with_random_seeds(view):
    """The control: the same messages, but for the seeds and one server's components."""
    random = np.random.default_rng(0)

    def changed(message):
        lost = message.tag == "engine/replicate" and message.sender == view.public.servers[0]
        if not (lost or message.tag.endswith(("seed", "pair-key"))):
            return message
        words = message.payload
        return attrs.evolve(message, data=encode(np.frombuffer(random.bytes(words.nbytes), words.dtype)))

    return attrs.evolve(view, messages=tuple(map(changed, view.messages)))


@pytest.mark.parametrize(
    ("task", "partition", "opened"),
    [
        ("som", "vertical", ["umatrix"]),
        ("k-means", "horizontal", ["scale", "segments"]),
        ("k-means", "horizontal", ["segments"]),
    ],
    ids=["vertical", "open scale", "hidden scale"],
)
@pytest.mark.parametrize("setting", SETTINGS)
def test_a_coalition_beyond_the_promise_rebuilds_every_row(tmp_path, setting, task, partition, opened):
    keys, parties, members = SETTINGS[setting]
    scenario = {"task": task, "partition": partition, "open": opened, "params": PARAMS[task], **keys}
    run = ppsom.run(scenario | {"split": {"data": TABLE, "parties": parties}}, tmp_path / "run")
    found = ppsom.audit(run)
    read = [finding for finding in found.findings if finding.source == "protocol"]
    assert not any(finding.tolerated for finding in read) and found.coverage["messages"] == "leak"
    rows = [finding for finding in read if finding.attack == "unmask-rows"]
    rebuilt = {f.victim: f.recovered for f in rows if f.leak and set(f.coalition) == set(members)}
    assert rebuilt == {party: 1 for party in run.public.parties if party not in members}
    assert "NOT PROTECTED" not in " ".join(found.verdict) and "does not guard against" in " ".join(found.verdict)
    control = examine(unmask_rows, with_random_seeds(run.view(members)), run.view(run.public.actors), run.task)
    assert not any(finding.recovered for finding in control)


def test_a_table_that_is_replicated_in_pieces_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setattr(ReplicatedCosts, "chunk", 100)
    scenario = {"task": "som", "partition": "vertical", "open": ["umatrix"], "params": PARAMS["som"], "tolerate": 1}
    run = ppsom.run(scenario | {"split": {"data": TABLE, "parties": 3}}, tmp_path / "run")
    (finding,) = (found for found in ppsom.audit(run, "p1,p2").findings if found.source == "protocol")
    assert (finding.attack, finding.recovered) == ("unmask-rows", 1)


def test_the_servers_rebuild_a_party_that_is_too_small_to_take_part(tmp_path):
    parties = [{"name": "large", "data": TABLE[3:]}, {"name": "small", "data": TABLE[:3]}]
    scenario = {"task": "k-means", "partition": "horizontal", "open": ["segments"], "params": PARAMS["k-means"]}
    run = ppsom.run(scenario | {"party": parties, "tolerate": 1, "servers": ["a", "b", "c"]}, tmp_path / "run")
    found = [finding for finding in ppsom.audit(run, [["b", "c"]]).leaks if finding.attack == "unmask-rows"]
    assert {finding.victim: finding.recovered for finding in found} == {"large": 1, "small": 1}


async def largest(me, values):
    best = engine.concatenate([engine.private(me, owner, values, (3,)) for owner in me.parties])
    return (await engine.publish(await engine.one_hot_min(-best[None]))).tolist()


@pytest.mark.parametrize(
    ("keys", "members"),
    [({"servers": ["a", "b"]}, "a,b"), ({"tolerate": 1}, "p1,p2"), ({"preprocessing": "dealer"}, "p1,dealer")],
)
def test_a_researchers_coroutine_is_unmasked_too(tmp_path, keys, members):
    parties = [{"name": f"p{i}", "input": [1000 * i + 17, 5000 * i + 3, 77 * i]} for i in (1, 2, 3)]
    found = ppsom.audit(ppsom.run({"task": largest, "party": parties, **keys}, tmp_path / "run"), [members])
    (finding,) = [finding for finding in found.leaks if finding.victim == "p3"]
    assert finding.attack == "unmask-inputs" and finding.baseline < 0.01 and not found.unprotected
    assert {example.recovered for example in finding.examples} - {None} <= set(parties[2]["input"])


@pytest.mark.parametrize("name", ["union", "association-rules", "own-task"])
def test_other_tasks_fall_to_the_dealer_with_a_party(tmp_path, name):
    run = ppsom.run(SCENARIOS / f"{name}.toml", tmp_path / "run", {"protocol": "secure", "preprocessing": "dealer"})
    found = ppsom.audit(run, [[run.public.parties[0], "dealer"], ["dealer"]])
    assert [finding for finding in found.leaks if finding.attack == "unmask-inputs" and finding.recovered > 0.5]
    assert all(len(finding.coalition) == 2 for finding in found.findings if finding.source == "protocol")


def test_all_servers_read_a_summand_and_fewer_do_not(tmp_path):
    run = ppsom.run(SCENARIOS / "sum.toml", tmp_path / "run", {"protocol": "secure", "servers": ["a", "b"]})
    read = [finding for finding in ppsom.audit(run).findings if finding.source == "protocol"]
    assert {(f.coalition, f.victim, f.recovered) for f in read} == {
        (("a", "b"), name, 1) for name in run.public.parties
    }


def test_a_tolerated_coalition_has_nothing_to_unmask(tmp_path):
    parties = [{"name": f"p{i}", "input": [i, 2 * i, 3 * i]} for i in (1, 2, 3, 4)]
    view = ppsom.run({"task": largest, "party": parties, "tolerate": 1}, tmp_path / "run").view(["p3"])
    assert not list(unmasking.replicated(view)) and not list(unmasking.handed_in(view, "p4"))
