"""The SOM and k-means under `adversary = "active"`: the passive results, and a stop to every false input or message."""

from fractions import Fraction

import numpy as np
import pytest
import trio

import ppsom
from benchmarks.active_jobs import HELPED, job, jobs, write_start
from benchmarks.loopback import endpoints, side_by_side
from ppsom.blocks import checked_moments
from ppsom.engine.checked.scheme import Checked
from ppsom.prototypes.keeping import kept_weights
from ppsom.scenario import deploying
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.task import same
from tests.support import SCENARIOS, names

NAMES = list(jobs(""))
PASSIVE = {"adversary": "passive"}


@pytest.fixture
def scenarios(tmp_path):
    return jobs(write_start(tmp_path))


def simulated(scenario, **options):
    return prepare(load_scenario(scenario)).simulate(**options)


def lying(monkeypatch, liar, shape, change, skipped=0):
    """The liar changes its input of this shape before it shares it, and is honest otherwise."""
    seen = []

    async def hand_in(self, x, honest=Checked.hand_in):
        if self.name == liar and x.owed == {liar} and x.shape == shape:
            seen.append(x)
            if len(seen) == skipped + 1:
                change(x.parts[2].view(np.int64))
        return await honest(self, x)

    monkeypatch.setattr(Checked, "hand_in", hand_in)


def add(place, amount):
    def change(values):
        values[place] += amount

    return change


@pytest.mark.parametrize("name", NAMES)
def test_honest_results_are_the_passive_ones(name, scenarios):
    active, passive = simulated(scenarios[name]), simulated(scenarios[name] | PASSIVE)
    assert same(active.outputs, passive.outputs)
    assert np.array_equal(*(kept_weights(run.public, run.outputs) for run in (active, passive)))
    assert {m.phase for m in active.transcript if m.tag in ("engine/input", "engine/input-seed")} <= {
        "setup",
        "matching",
    }


def deployed(scenario, folder, **options):
    helpers = [name for name in scenario.get("servers", ()) if name.startswith("h")]
    places = endpoints([*names(3), *helpers], folder)
    placed = scenario | {
        "party": [party | place for party, place in zip(scenario["party"], places)],
        "helper": places[3:],
    }
    return trio.run(lambda: side_by_side(folder, {place["name"]: placed for place in places}, **options))


@pytest.mark.parametrize("name", ["som-vertical", "k-means-horizontal"])
def test_so_they_are_over_tls(name, scenarios, tmp_path):
    runs, passive = deployed(scenarios[name], tmp_path), simulated(scenarios[name] | PASSIVE)
    assert all(same(runs[party].outputs[party], passive.outputs[party]) for party in names(3))


@pytest.mark.parametrize("how", ["flipped", "malformed"])
def test_a_cheat_over_tls_stops_every_honest_actor(how, scenarios, tmp_path):
    def cheat(me, message):
        if message.outgoing and message.tag == "engine/crossing" and message.phase == "train":
            message.data = b"?" if how == "malformed" else message.data[:-9] + b"ninebytes"

    runs = deployed(scenarios["k-means-horizontal"] | {"cheat": [{"party": "h1", "code": cheat}]}, tmp_path)
    for name in ("p1", "p2", "p3", "h2"):
        assert isinstance(runs[name], ppsom.Cheating)
        assert "Cheating" in ppsom.load(tmp_path / f"run-{name}").summary["error"]


@pytest.mark.parametrize("lie", [{"rows": "four"}, {"lacks": 5}, {"lacks": ["epochs"]}, {"rows": -3}])
def test_so_do_false_or_malformed_sizes(lie, scenarios, tmp_path, monkeypatch):
    def announced(scenario, name, sizes, honest=deploying._announceable):
        return honest(scenario, name, sizes) | (lie if name == "p2" else {})

    monkeypatch.setattr(deploying, "_announceable", announced)
    monkeypatch.setattr(deploying, "foreseen_disclosures", lambda *_: [])
    runs = deployed(scenarios["som-horizontal"], tmp_path)
    assert isinstance(runs["p1"], ppsom.Cheating) and isinstance(runs["p3"], ppsom.Cheating)


def test_the_theft_works_under_passive_and_is_stopped_under_active(tmp_path):
    run = ppsom.run(SCENARIOS / "som-theft.toml", tmp_path / "passive")
    (stolen,) = (found for found in ppsom.audit(run, ["phenols"]).findings if found.attack == "stolen-column")
    assert stolen.victim == "winery" and stolen.recovered > 0.99
    assert len(set(run.outputs["winery"].tables["cells"]["unit"])) > 30
    with pytest.raises(ppsom.Cheating):
        ppsom.run(SCENARIOS / "som-theft.toml", tmp_path / "active", {"adversary": "active"})
    stopped = ppsom.load(tmp_path / "active")
    assert "Cheating" in stopped.summary["error"] and not any(m.tag.startswith("som/") for m in stopped.transcript)


@pytest.mark.parametrize(
    ("name", "shape", "change", "skipped", "reason"),
    [
        ("som-horizontal-online", (4, 3), add((0, 0), 1 << 26), 0, "a value of the table"),
        ("som-horizontal-online", (4, 3), add((0, 0), 1), 1, "not that of params.init"),
        ("k-means-vertical", (4, 1), add((0, 0), -(1 << 26)), 0, "a start weight of p2"),
        ("k-means-horizontal-unscaled", (2, 3), add((1, 2), 5), 0, "start from its mean"),
        ("som-vertical-unscaled", (4, 1), add((3, 0), -5), 0, "start from its mean"),
    ],
)
def test_an_input_that_no_table_gives_is_caught(name, shape, change, skipped, reason, scenarios, monkeypatch):
    lying(monkeypatch, "p2", shape, change, skipped)
    with pytest.raises(ppsom.Cheating, match=reason):
        simulated(scenarios[name])


def test_no_party_has_a_say_in_a_seeded_start(scenarios):
    sizes = [m.payload.size for m in simulated(job("som", "vertical", ["cells"])).transcript if m.tag == "engine/input"]
    assert sizes == [12, 12, 12]


def pooled_with(claim, indicator=False):
    async def protocol(me, sums):
        sums = [Fraction(number) for number in sums]
        return list(map(str, await checked_moments.checked_sums(me, sums, dict.fromkeys(me.parties, 4), mask, "sums")))

    mask, inputs = np.array([indicator]), {"p1": ["3", "2", "2"], "p2": claim, "p3": ["4", "3", "3"]}
    return ppsom.simulate(protocol, inputs, tolerate=1, adversary="active").outputs["p1"]


@pytest.mark.parametrize("claim", [[0, 0, 0], [1, -3, 9], [2, "-1/10", "1/200"], [4, -(2**102), 2**202]])
def test_moments_that_some_values_have_are_added_exactly(claim):
    assert pooled_with(claim) == [str(Fraction(own) + rest) for own, rest in zip(claim, (7, 5, 5))]


@pytest.mark.parametrize(
    ("claim", "indicator", "reason"),
    [
        ([-1, 0, 0], False, "a count of values"),
        ([5, 0, 0], False, "a count of values"),
        ([2, 0, -1], False, "no values have"),
        ([2, 4, f"{2**503 - 1}/{2**500}"], False, "no values have"),
        ([1, 1, 2], False, "no values have"),
        ([0, 1, 1], False, "no values have"),
        ([2, 3, 3], True, "more often"),
        ([2, -1, -1], True, "a count of a text value"),
    ],
)
def test_moments_that_no_values_have_are_caught(claim, indicator, reason):
    with pytest.raises(ppsom.Cheating, match=reason):
        pooled_with(claim, indicator)


def test_no_values_add_no_squares_and_a_limb_cannot_wrap(monkeypatch):
    assert pooled_with([0, 0, -5]) == ["7", "5", "5"]
    lying(monkeypatch, "p2", (1, 65), add((0, 30), -(1 << 63)))
    with pytest.raises(ppsom.Cheating, match="a sum is beyond"):
        pooled_with([2, 0, 0])


@pytest.mark.parametrize("tag", ["k-means/columns", "k-means/indicators"])
def test_helpers_must_be_told_the_same_by_all(tag, scenarios):
    def cheat(me, message):
        if message.outgoing and message.tag == tag:
            message.payload = message.payload ^ True

    with pytest.raises(ppsom.Cheating, match="different things"):
        simulated(scenarios["k-means-horizontal"], cheats={"p1": cheat})


@pytest.mark.parametrize("part", [None, "share", "memory"])
def test_a_kept_map_is_used_under_other_servers_unless_a_share_is_false(part, tmp_path):
    trained = job("som", "vertical", ["segments"], clusters=2)
    kept = ppsom.run(trained, tmp_path / "kept")
    using = job("som", "vertical", ["segments"], servers=HELPED, model=str(kept.path), epochs=0, clusters=2)
    ready = prepare(load_scenario(using | {"party": using["party"][::-1]}))
    if part is None:
        assert same(ready.simulate().outputs["p1"].tables["segments"], kept.outputs["p1"].tables["segments"])
        return
    model = ready.inputs["p3"].model
    (model.share if part == "share" else model.memory.share).flat[0] ^= np.uint64(1 << 63)
    with pytest.raises(ppsom.Cheating, match=r"a share of params\.model"):
        ready.simulate()


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"tolerate": 2}, "needs tolerate = 1 and three servers"),
        ({"servers": ["p1", "p2"]}, "needs tolerate = 1 and three servers"),
        ({"preprocessing": "dealer"}, "trusts no dealer"),
        ({"protocol": "paper"}, "'paper' of task 'som' .* cannot honour adversary"),
        ({"privacy": {"epsilon": 1.0}}, r"\[privacy\] .* cannot honour adversary"),
        ({"adversary": "covert"}, "adversary"),
    ],
)
def test_what_cannot_be_checked_is_refused(keys, reason):
    with pytest.raises(ppsom.InputError, match=reason):
        simulated(job("som", "vertical", ["codebook"]) | keys)


def test_a_map_that_was_kept_unchecked_is_refused(tmp_path):
    kept = ppsom.run(job("som", "vertical", ["cells"]) | PASSIVE, tmp_path / "kept")
    with pytest.raises(ppsom.InputError, match="was not kept under"):
        simulated(job("som", "vertical", ["cells"], model=str(kept.path)))


@pytest.mark.parametrize(("name", "party"), [("som-vertical-unscaled", "h1"), ("k-means-horizontal-unscaled", "p2")])
def test_tampering_is_never_wrong(name, party, scenarios):
    found = ppsom.tamper(scenarios[name], party, 20)
    assert not found.wrong and found.stopped_by.keys() == {"Cheating"}
