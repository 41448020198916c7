"""Every small task keeps the promise of `tolerate` and `servers`, with the results that it has without them."""

import numpy as np
import pytest

import ppsom
from benchmarks.loopback import endpoints, side_by_side
from ppsom.blocks import limbs, to_miner
from ppsom.crypto.generator import Generator
from ppsom.engine.servers import Connected
from ppsom.runs.public import MINER
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.task import same
from tests.planting import assert_hides, assert_leaks
from tests.support import SCENARIOS, names


def parties(key, *values, **common):
    return [{"name": name, key: value, **common} for name, value in zip(names(len(values)), values)]


def rows(seed, count=8):
    a, b = np.random.default_rng(seed).choice(list("xyz"), (2, count)).tolist()
    return {"a": a, "b": b, "c": ["yes" if pair < ("y", "y") else "no" for pair in zip(a, b)]}


def keyed(ids, values):
    return {"id": [f"k{number}" for number in ids], "x": values}


SITES = {"open": ["levels"], "params": {"label": "c"}, "party": parties("data", *map(rows, range(4)))}
BASKETS = [{"items": baskets} for baskets in (["a;b", "a;b;c"], ["a;c", "b"], ["a;b;c"], ["d;a;b"])]
RULES = {"a": ["x", None], "b": [None, "y"], "class": ["one", "two"]}
TASKS = {
    "sum": {"party": parties("input", [1, -2.5], [3, 10**30], [0, 0], [7, 0.1])},
    "union": {"party": parties("input", ["a", "Bread"], ["bread", "c"], [], ["d"])},
    "intersection-size": {"params": {"max_items": 5}, "party": parties("input", [1, 2, 3], [2, 3], [3, 2, 9], [2, 3])},
    "scalar-product": {"party": parties("input", [-1.5, 10**39, 3], [2, -(10**39), 1e-30])},
    "scalar-product by id": {"party": parties("data", keyed([1, 2, 3], [4, 5, 6]), keyed([3, 1], [7, -8]), id="id")},
    "oblivious-transfer": {"party": parties("input", ["é" * 200, ""], 0)},
    "polynomial": {"party": parties("input", [7, -3, 0, 2**70], -12345678901)},
    "id3": SITES,
    "association-rules": {
        "open": ["levels", "support"],
        "params": {"support": 0.3},
        "party": parties("data", *BASKETS),
    },
    "naive-bayes": SITES,
    "naive-bayes of customers": SITES | {"params": {"label": "c", "test": rows(9)}, "party": parties("data", rows(0))},
    "frequency": {"party": parties("data", {"bit": [1, 0, 1, 1, 0]})},
    "k-anonymity": {"params": {"k": 2}, "party": parties("data", rows(0))},
    "classify": {
        "party": [{"name": "p1", "data": rows(0), "forbidden": {"a": ["z"]}}, {"name": "p2", "data": RULES}],
    },
}
HELPERS = {"tolerate": 1, "servers": ["h1", "h2", "h3"]}
SETTINGS = {
    "tolerate": lambda first: {"tolerate": 1},
    "helpers": lambda first: HELPERS,
    "mixed": lambda first: {"tolerate": 1, "servers": ["h1", "h2", first]},
    "dealer": lambda first: {"servers": ["h1", first], "preprocessing": "dealer"},
    "ot": lambda first: {"servers": ["h1", "h2"]},
}


def scenario(case, **keys):
    return {"task": case.split()[0], **TASKS[case], **keys}


def job_of(case, **keys):
    return prepare(load_scenario(scenario(case, **keys)))


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("case", TASKS)
def test_results_are_the_same_and_other_parties_talk_to_servers_only(case, setting):
    plain = job_of(case, protocol="plain")
    keys = SETTINGS[setting](plain.public.parties[-1])
    if (case, setting) == ("k-anonymity", "tolerate"):
        with pytest.raises(ppsom.InputError, match="tolerate = 1 needs 2, and there is 1"):
            job_of(case, **keys)
        return
    job = job_of(case, **keys)
    run, expected = job.simulate(), plain.simulate().outputs
    assert run.outputs.keys() == expected.keys()
    assert all(same(run.outputs[name], expected[name]) for name in expected)
    assert all({m.sender, m.receiver} & set(run.public.servers) for m in run.transcript)
    assert not run.public.helper_servers or any("no data learns" in s or "servers," in s for s in job.discloses())


@pytest.mark.parametrize("protocol", ["plain", "paper"])
@pytest.mark.parametrize("case", TASKS)
def test_the_other_protocols_refuse_the_keys(case, protocol):
    with pytest.raises(ppsom.InputError, match="cannot honour tolerate and servers"):
        job_of(case, protocol=protocol, **HELPERS)


@pytest.mark.parametrize("name", ["scalar-product", "id3", "association-rules", "naive-bayes-customers", "classify"])
def test_a_shipped_scenario_runs_on_helpers_and_is_audited(name, tmp_path):
    run = ppsom.run(SCENARIOS / f"{name}.toml", tmp_path / "run", HELPERS)
    assert run.summary["matches_plain"]
    assert not [f for f in ppsom.audit(run).findings if f.tolerated and f.source == "protocol" and f.leaks]


async def test_a_deployment_on_helpers(tmp_path):
    places = endpoints(["p1", "p2", *HELPERS["servers"]], tmp_path)
    deployed = scenario("polynomial", **HELPERS, helper=places[2:])
    deployed["party"] = [party | place for party, place in zip(deployed["party"], places)]
    runs = await side_by_side(tmp_path, dict.fromkeys((place["name"] for place in places), deployed))
    assert runs["p2"].outputs["p2"].result == job_of("polynomial").simulate().outputs["p2"].result


class Zeros(Generator):
    def _take(self, count):
        return np.zeros(count, np.uint8)


def leak_test(check, case, changed, coalition):
    """`changed` is another first party, which changes no output of the coalition."""
    first, *others = TASKS[case]["party"]
    worlds = scenario(case, **HELPERS), scenario(case, **HELPERS, party=[first | changed, *others])
    check(None, worlds, coalition, runs=8)


@pytest.mark.parametrize(
    ("case", "changed", "coalition"),
    [
        ("oblivious-transfer", {"input": ["é" * 200, "other"]}, ["h3", "p2"]),
        ("scalar-product by id", {"data": keyed([1, 2, 3], [11, 5, 14])}, ["h3", "p2"]),
        ("frequency", {"data": {"bit": [0, 1, 1, 1, 0]}}, ["h3", MINER, "c3"]),
    ],
)
def test_a_server_with_other_parties_learns_nothing_unless_the_masks_are_gone(case, changed, coalition, monkeypatch):
    leak_test(assert_hides, case, changed, coalition)
    monkeypatch.setattr(Connected, "mask", lambda self, stream, x: type(x)(self, [np.zeros(x.shape, x.dtype)]))
    monkeypatch.setattr(to_miner, "Generator", Zeros)
    leak_test(assert_leaks, case, changed, coalition)


def test_the_quotient_of_a_polynomial_is_hidden_by_its_random_multiple(monkeypatch):
    point, product = TASKS["polynomial"]["party"][1]["input"], limbs.hidden_product
    changed = {"input": [7 + 1000 * point, -1003, 0, 2**70]}
    leak_test(assert_hides, "polynomial", changed, ["h1", "p2"])

    def unmasked(me, own, *sizes):
        return product(me, [*own[:-1], 0] if me.name == "p1" else own, *sizes)

    monkeypatch.setattr(limbs, "hidden_product", unmasked)
    leak_test(assert_leaks, "polynomial", changed, ["h1", "p2"])


@pytest.mark.parametrize("largest", [1, 2**15 - 1, 2**15, 2**16, 2**63, 10**400])
@pytest.mark.parametrize("sign", [1, -1])
def test_limbs_open_the_bits_of_the_product_and_nothing_else(largest, sign):
    async def bits(me, values):
        own = values if me.name in me.parties else []
        return await ppsom.engine.reveal(await limbs.hidden_product(me, own, 3, largest))

    opened = ppsom.simulate(bits, {"p1": [largest, largest, 1], "p2": [sign * largest] * 3}, **HELPERS).outputs["p1"]
    assert limbs.number(opened) == sign * largest * (2 * largest + 1)
    assert opened.dtype == bool
