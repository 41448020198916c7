"""`tolerate` and `servers`: who computes, who hears from whom, and what each tolerated coalition sees."""

import itertools
import operator
from functools import partialmethod

import numpy as np
import pytest

import ppsom
from ppsom import engine
from ppsom.blocks.equality import all_equal
from ppsom.crypto.generator import Generator
from ppsom.engine.additive.dealt import WithDealer
from ppsom.engine.additive.scheme import Additive
from ppsom.engine.outsider import Outsider
from ppsom.engine.product import Layout, PrivateMatrix, Workload
from ppsom.engine.replicated.dealing import Dealing
from ppsom.engine.servers import Connected, Server
from ppsom.errors import InputError
from tests.engine.harness import CHECKED, KEYS, ON_SERVERS, costs, deal, shared
from tests.engine.test_privacy import OPERATIONS
from tests.planting import assert_hides, assert_leaks
from tests.support import names

THREE = names(3)


class Zeros(Generator):
    def _take(self, count):
        return np.zeros(count, np.uint8)


async def cheapest(me, prices):
    return await engine.reveal(await engine.argmin(engine.summand(me, prices)), to=me.parties[-1])


@pytest.mark.parametrize(
    ("parties", "keys", "servers", "tolerate", "scheme"),
    [
        (4, {}, names(4), 3, Additive),
        (2, {"tolerate": 1}, names(2), 1, Additive),
        (5, {"tolerate": 1}, THREE, 1, Dealing),
        (5, {"tolerate": 2}, THREE, 2, Additive),
        (5, {"tolerate": 3}, names(4), 3, Additive),
        (3, {"servers": ["p3", "h", "p1"]}, ["p3", "h", "p1"], 2, Additive),
        (2, {"servers": ["p1", "p2", "h"], "tolerate": 1}, ["p1", "p2", "h"], 1, Dealing),
        (4, {"servers": names(4), "tolerate": 1}, names(4), 1, Additive),
        (3, {"tolerate": 1, "preprocessing": "dealer"}, THREE, 1, WithDealer),
    ],
)
def test_the_keys_choose_the_servers_and_their_scheme(parties, keys, servers, tolerate, scheme):
    async def protocol(me, _):
        assert type(engine.scheme_of(me)) is (scheme if me.name in servers else Outsider)

    public = ppsom.simulate(protocol, dict.fromkeys(names(parties)), **keys).public
    assert (list(public.servers), public.tolerate) == (list(servers), tolerate)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tolerate": 0}, "at least 1"),
        ({"tolerate": 3}, "tolerate = 3 needs 4, and there are 3"),
        ({"tolerate": 2, "servers": ["p1", "p2"]}, "more servers than may collude"),
        ({"servers": ["p1"]}, "there is 1"),
        ({"servers": []}, "there are 0"),
        ({"servers": ["p1", "p2", "p1"]}, "'p1' twice"),
        ({"servers": ["p1", "dealer"]}, "reserved"),
        ({"servers": "p1"}, "servers"),
        ({"tolerate": 1.5}, "tolerate"),
    ],
)
def test_a_promise_that_cannot_be_kept_is_refused(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        ppsom.simulate(cheapest, dict.fromkeys(THREE, (1, 2)), **keys)
    with pytest.raises(InputError, match=message):
        ppsom.run(
            {"task": cheapest, "party": [{"name": name, "input": [1]} for name in THREE], **keys}, tmp_path / "run"
        )


def test_a_protocol_that_does_not_compute_on_servers_refuses_the_keys_by_name(tmp_path):
    scenario = {"task": "sum", "protocol": "paper", "party": [{"name": name, "input": 1} for name in THREE]}
    with pytest.raises(InputError, match=r"'paper' of task 'sum' .* cannot honour tolerate"):
        ppsom.run(scenario | {"tolerate": 1}, tmp_path / "run")


@pytest.mark.parametrize("source", ["replicated", "replicated-helpers", "ot-two-servers", "checked-helpers"])
def test_other_parties_talk_to_servers_only_at_a_cost_that_ignores_their_number(source):
    def traffic(parties):
        run = ppsom.simulate(cheapest, dict.fromkeys(names(parties), (5, 3, 4)), **KEYS[source])
        assert run.outputs == dict.fromkeys(names(parties)) | {f"p{parties}": 1}
        assert all({m.sender, m.receiver} & set(run.public.servers) for m in run.transcript)
        return [(m.sender, m.receiver, m.size) for m in run.transcript if "p4" in (m.sender, m.receiver)]

    assert traffic(5) == traffic(12) != []


@pytest.mark.parametrize(("parties", "source"), [(3, "dealer"), *ON_SERVERS, *CHECKED])
@pytest.mark.parametrize("vertical", [True, False])
def test_private_blocks_make_one_matrix(parties, source, vertical):
    rng, sizes = np.random.default_rng(0), [2, 0, 1, 3, 1][:parties]
    layout = Layout.vertical(4, sizes) if vertical else Layout.horizontal(sizes, 4)
    x, right, weights = (
        rng.integers(-(2**63), 2**63, shape)
        for shape in [(layout.rows, layout.columns), (layout.columns, 2), (layout.rows, 3)]
    )

    async def protocol(me, own):
        matrix = await PrivateMatrix.of(me, layout, own and own["block"], Workload(2))
        scores = await matrix.times(engine.constant(me, right), slice(1, None))
        sums = await matrix.transposed_times(engine.private(me, "p1", weights, weights.shape))
        return (await engine.publish(scores)).tolist(), (await engine.publish(sums)).tolist()

    inputs = {name: {"block": x[b.rows.slice, b.columns.slice]} for name, b in zip(names(parties), layout.blocks)}
    outputs = ppsom.simulate(protocol, inputs, **KEYS[source]).outputs
    assert list(outputs.values()) == [((x[1:] @ right).tolist(), (x.T @ weights).tolist())] * parties


def test_the_replicated_product_sends_what_its_formula_says():
    layout, work = Layout.vertical(10, [2, 1, 1]), Workload(3, chunk=4)

    async def protocol(me, _):
        matrix = await PrivateMatrix.of(me, layout, np.ones(layout.blocks[me.index].shape, int), work)
        sums = matrix.sums()
        for start in range(0, 10, 4):
            scores = await matrix.times(engine.summand(me, np.ones((4, 3), int)), slice(start, start + 4))
            with me.during("winners"):
                winners = await engine.to_shared(await engine.negative(scores))
            await sums.add(winners, slice(start, start + 4))
        await sums.total()

    transcript = ppsom.simulate(protocol, dict.fromkeys(THREE), tolerate=1).transcript
    assert sum(m.payload.nbytes for m in transcript if m.phase == "main") == costs(3, "replicated").product(
        layout, work
    )


@pytest.mark.parametrize("source", ["ot", "replicated", "replicated-helpers", "ot-two-servers", "checked-helpers"])
def test_an_assignment_reaches_an_array_and_all_its_views(source):
    async def protocol(me, _):
        y = await engine.hand_in(engine.private(me, "p4", 7, ()))
        x = engine.constant(me, np.arange(6).reshape(2, 3))
        column, apart = x.T[1], x.copy()
        x[0][1] = y
        x.map(lambda part: part[::-1])[0, 1] = y + y
        return [(await engine.publish(await engine.multiply(z, z))).tolist() for z in (x, column, apart)]

    outputs = ppsom.simulate(protocol, dict.fromkeys(names(4)), **KEYS[source]).outputs
    assert outputs["p4"] == [[[0, 49, 4], [9, 196, 25]], [49, 196], [[0, 1, 4], [9, 16, 25]]]


@pytest.mark.parametrize("source", ["replicated", "ot-two-servers", "checked"])
@pytest.mark.parametrize("through_a_view", [True, False])
def test_an_input_that_cannot_reach_a_view_or_its_array_is_refused(source, through_a_view):
    async def protocol(me, _):
        x = engine.constant(me, [[0, 1]])
        written, read = (x[0], x) if through_a_view else (x, x[0])
        written[..., 1] = engine.private(me, "p4", 7, ())
        assert (await engine.publish(written)).ravel().tolist() == [0, 7]
        await engine.publish(read)

    with pytest.raises(InputError, match="shares memory with one that was assigned a private input"):
        ppsom.simulate(protocol, dict.fromkeys(names(4)), **KEYS[source])


def test_an_array_that_needs_no_handing_in_stays_one_array_at_every_party():
    async def protocol(me, _):
        x = engine.constant(me, [0, 1])
        (await engine.hand_in(x))[0] = engine.private(me, "p4", 7, ())
        return (await engine.publish(x)).tolist()

    assert ppsom.simulate(protocol, dict.fromkeys(names(4)), tolerate=1).outputs["p4"] == [7, 1]


@pytest.mark.parametrize("kind", [engine.Shared, engine.Bits])
@pytest.mark.parametrize("source", ["ot", "ot-two-servers"])
def test_the_order_of_an_input_in_memory_does_not_matter(kind, source):
    async def protocol(me, _):
        x = engine.private(me, "p1", np.ones((2, 2), int).T, (2, 2), kind)
        x.ravel()[1] = 0
        return (await engine.publish(x)).tolist()

    assert ppsom.simulate(protocol, dict.fromkeys(names(2)), **KEYS[source]).outputs["p2"] == [[1, 0], [1, 1]]


@pytest.mark.parametrize("join", [operator.add, lambda x, y: engine.concatenate([x, y[:1]])[:2]])
def test_a_reshape_is_a_view_at_an_owner_that_is_no_server_just_when_it_is_at_the_servers(join):
    async def protocol(me, _):
        x = join(engine.private(me, "p4", [[1, 2], [3, 4]], (2, 2)).T, engine.constant(me, np.zeros((2, 2), int)))
        x.ravel()[1] = 9
        return (await engine.publish(x)).tolist()

    assert ppsom.simulate(protocol, dict.fromkeys(names(4)), tolerate=1).outputs["p4"] == [[1, 9], [2, 4]]


@pytest.mark.parametrize(
    ("first", "second"),
    list(itertools.permutations(["ot", "replicated-helpers", "ot-two-servers", "checked-helpers"], 2)),
)
def test_what_is_stored_under_one_setting_is_restored_under_another(first, second):
    async def keep(me, mine):
        return await engine.store(engine.summand(me, mine))

    async def use(me, stored):
        return await engine.reveal(engine.restore(me, stored, (2,)))

    stored = ppsom.simulate(keep, dict.fromkeys(names(4), (1, -2)), **KEYS[first]).outputs
    assert len(np.unique(list(stored.values()))) == 8
    assert [list(found) for found in ppsom.simulate(use, stored, **KEYS[second]).outputs.values()] == [[4, -8]] * 4


@pytest.mark.parametrize("scheme", [Additive, WithDealer, Dealing])
def test_the_gates_on_a_ring_of_five_bits(scheme):
    x, y = np.arange(-8, 8), np.arange(16) * 7 % 16 - 8

    async def protocol(me, mine):
        engine.install(me, scheme(me, width=5))
        a, b = (engine.summand(me, values) for values in mine)
        less = await engine.less(a, b)
        found = [await engine.multiply(a, b), await engine.where(less, a, b), await engine.truncate(a, 2)]
        return [(await engine.publish(value)).tolist() for value in [*found, await engine.equal(a, b)]]

    rng = np.random.default_rng(0)
    inputs = dict(zip(THREE, zip(*([share for _, share in deal(value, 3, rng)] for value in (x, y)))))
    run = ppsom.simulate(protocol, inputs, preprocessing="dealer" if scheme is WithDealer else "ot")
    assert run.outputs["p1"] == [v.tolist() for v in ((x * y + 16) % 32 - 16, np.minimum(x, y), x >> 2, x == y)]
    assert all(m.payload.max() < 32 for m in run.transcript.select(tag="engine/multiply"))


def without_common_masks(monkeypatch, spy):
    """The stream that the two other servers have in common is all zeros."""
    pair_streams = Server.pair_streams

    async def faulty(self):
        streams = await pair_streams(self)
        self.streams = {peer: own if spy in (peer, self.name) else Zeros(bytes(32)) for peer, own in streams.items()}
        return self.streams

    monkeypatch.setattr(Server, "pair_streams", faulty)


SAMPLE = {("multiply", "p1"), ("logical_and", "p1"), ("less", "p2"), ("where", "p3"), ("truncate", "p3")}
FIRST_HEARS_NOTHING = {"to_shared", "where", "less", "absolute", "truncate", "divide"}


@pytest.mark.parametrize(
    ("name", "spy"),
    [
        pytest.param(*case, marks=() if case in SAMPLE else pytest.mark.slow)
        for case in itertools.product(OPERATIONS, THREE)
    ],
)
def test_one_of_three_servers_learns_nothing_until_the_others_lose_their_masks(name, spy, monkeypatch):
    operation, kinds = OPERATIONS[name]

    async def protocol(me, operands):
        await operation(*shared(me, operands))

    def world(fill):
        words = np.arange(1, 9, dtype=np.uint64) ** 2 * fill
        values = {"b": words > 0, "i": words, "u": words}
        return {
            party: [(kind, values[kind] * (party != spy and not at)) for at, kind in enumerate(kinds)]
            for party in THREE
        }

    setting = protocol, (world(0), world(0x5DEECE66D5DEECE7)), [spy]
    assert_hides(*setting, tolerate=1)
    if spy == "p1" and name in FIRST_HEARS_NOTHING:
        assert not list(ppsom.simulate(protocol, world(0), tolerate=1).transcript.select(receiver=spy))
        return
    without_common_masks(monkeypatch, spy)
    assert_leaks(*setting, tolerate=1)


@pytest.mark.parametrize(
    ("source", "spies"),
    [
        *(("replicated", [spy]) for spy in THREE),
        ("dealer-two-of-three", ["p1", "p3"]),
        ("dealer-two-of-three", ["p2", "p3"]),
    ],
)
def test_tolerated_servers_with_the_other_parties_learn_nothing_of_one_that_is_no_server(source, spies, monkeypatch):
    keys, layout = KEYS.get(source, {"tolerate": 2, "preprocessing": "dealer"}), Layout.horizontal([1] * 5, 2)

    async def protocol(me, own):
        matrix = await PrivateMatrix.of(me, layout, own, Workload(1))
        scores = await matrix.times(engine.summand(me, own).T)
        me.observe("stored", await engine.store(scores))
        await engine.reveal(scores, to="p5")

    worlds = [dict.fromkeys(names(4), ((1, 2),)) | {"p5": (secret,)} for secret in [(0, 0), (2**40 + 1, -7)]]
    assert_hides(protocol, worlds, [*spies, "p4"], **keys)

    async def no_secret(*args, method):
        await method(*args)
        return Zeros(bytes(32))

    for name in ("send_seed", "receive_seed"):
        monkeypatch.setattr(Connected, name, partialmethod(no_secret, method=getattr(Connected, name)))
    servers = sorted(THREE, key=spies.__contains__)  # the last one is sent what the seeds leave of an input
    assert_leaks(protocol, worlds, [*spies, "p4"], servers=servers, **keys)


def test_two_of_three_servers_are_beyond_the_promise():
    async def protocol(me, mine):
        x = await engine.scheme_of(me).replicate(engine.summand(me, mine))
        return [int(part[0]) for part in x.parts]

    held = ppsom.simulate(protocol, {"p1": [0], "p2": [0], "p3": [41]}, tolerate=1).outputs
    assert (sum(held["p1"]) + held["p2"][1]) % 2**64 == 41


def test_a_lone_party_agrees_with_itself_beside_a_helper():
    async def protocol(me, _):
        return await all_equal(me, me.name.encode())

    assert ppsom.simulate(protocol, {"p1": None}, servers=["p1", "h"]).outputs == {"p1": True}
