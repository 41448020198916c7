"""Every scheme's gates against every coalition that it tolerates, on ideal randomness.

A gate on a tiny ring is proved private by going through every tape. A whole comparison is sampled, and each of its
masks is then taken out in turn. To add a scheme, add a line to SCHEMES.
"""

import itertools

import attrs
import numpy as np
import pytest

import ppsom
from ppsom import engine
from ppsom.engine import circuits
from ppsom.engine.additive import pairwise, wide
from ppsom.engine.additive.costs import Costs
from ppsom.engine.additive.dealt import WithDealer
from ppsom.engine.additive.scheme import Additive
from ppsom.engine.arrays import Bits, Shared
from ppsom.engine.hidden import stack
from ppsom.engine.replicated.dealing import Dealing
from tests.engine import ideal
from tests.planting import assert_hides
from tests.support import names

SLOW = pytest.mark.slow
QUICK_BITS, SLOW_BITS, MOST_BITS = 6, 9, 11


@attrs.frozen
class Gate:
    """`run(scheme, *operands)` on one value of each of `kinds`. One that `opens` gives the coalition the value."""

    kinds: tuple
    run: object
    width: int = 1
    opens: bool = False


GATES = {
    "hand_in": Gate((Shared,), lambda s, x: s.hand_in(x), width=2),
    "open": Gate((Shared,), lambda s, x: s.open(x, s.actors, "open"), opens=True),
    "open_to_one": Gate((Shared,), lambda s, x: s.open(x, s.actors[-1:], "open"), opens=True),
    "open_bits": Gate((Bits,), lambda s, x: s.open(x, s.actors, "open"), opens=True),
    "store": Gate((Shared,), lambda s, x: s.store(x)),
    "multiply": Gate((Shared, Shared), lambda s, x, y: s.multiply(x, y)),
    "multiply_modulo_4": Gate((Shared, Shared), lambda s, x, y: s.multiply(x, y), width=2),
    "square": Gate((Shared,), lambda s, x: s.square(x)),
    "scale": Gate((Shared, Shared), lambda s, x, y: s.scale(x, y[None])),
    "and": Gate((Bits, Bits), lambda s, x, y: s.and_bits(x, y[None])),
    "all_rows": Gate((Bits, Bits), lambda s, x, y: s.all_rows(stack([x, y]))),
    "to_shared": Gate((Bits,), lambda s, x: s.to_shared(x)),
    "select": Gate((Bits, Shared), lambda s, x, y: s.select(x, y[None])),
    "lowest_bit": Gate((Shared,), lambda s, x: s.bit_range(x, 0, 1)),
    "all_ones": Gate((Shared,), lambda s, x: s.all_ones(x, 1)),
    "negative": Gate((Shared,), lambda s, x: s.negative(x, 2), width=2),
    "truncate": Gate((Shared,), lambda s, x: s.truncate(x, 1), width=3),
    "pairwise": Gate((Bits,), lambda s, x: pairwise.products(s.source, s.me.peers, x.packed().share)),
}
COMMON = tuple(name for name in GATES if name not in ("hand_in", "pairwise"))
DEALT = ("and", "all_rows", "lowest_bit", "all_ones", "negative", "truncate")  # it inherits the rest
IN_AND_OUT = ("hand_in", "open", "open_to_one", "store")


@attrs.frozen
class Scheme:
    """`sampled` names the gates that have too many tapes for a proof. `packs` is as for `ideal.install`."""

    make: object
    parties: int
    sampled: str
    keys: dict = attrs.Factory(dict)
    gates: tuple = COMMON
    packs: object = lambda shape: False

    def coalitions(self, largest=False):
        everyone = names(self.parties)
        servers = self.keys.get("servers", everyone)
        tolerate = self.keys.get("tolerate", len(servers) - 1)
        groups = [set(group) for size in range(1, self.parties) for group in itertools.combinations(everyone, size)]
        groups = [group for group in groups if len(group.intersection(servers)) <= tolerate]
        return [sorted(group) for group in groups if not (largest and any(group < other for other in groups))]

    def worlds(self, members):
        """The victims are told which world they are in."""
        return [{name: name not in members and real for name in names(self.parties)} for real in (True, False)]

    def randomness(self, protocol, members):
        return ppsom.simulate(protocol, self.worlds(members)[0], **self.keys).outputs[members[0]]


def planes(shape):
    """On one value, the three servers draw at most two rows of numbers at once, and more only of bit planes."""
    return np.prod(shape) > 2


SCHEMES = {
    "ot-2": Scheme(Additive, 2, "truncate", gates=(*COMMON, "pairwise")),
    "ot-3": Scheme(Additive, 3, "multiply_modulo_4 negative truncate"),
    "ot-4": Scheme(Additive, 4, "", gates=("open", "to_shared")),
    "ot-outsider": Scheme(Additive, 3, "", {"servers": ["p1", "p2"]}, IN_AND_OUT),
    "dealer-2": Scheme(WithDealer, 2, "truncate", gates=DEALT),
    "dealer-3": Scheme(WithDealer, 3, "all_rows negative truncate", gates=DEALT),
    "replicated": Scheme(Dealing, 3, "multiply_modulo_4 truncate", {"tolerate": 1}, packs=planes),
    "replicated-outsider": Scheme(Dealing, 4, "", {"tolerate": 1, "servers": names(3)}, IN_AND_OUT),
}
CASES = [(scheme, gate) for scheme in SCHEMES for gate in SCHEMES[scheme].gates]


@pytest.fixture(autouse=True)
def triples_of_every_shape_for_one_value(monkeypatch):
    monkeypatch.setattr(Costs, "shapes_triples", lambda costs, count: not costs.dealer)


def gate_protocol(scheme, gate, members, varied=(), width=None, removed=(), probe=False):
    """The coalition is told every summand of the operands: those of `varied` parties are drawn, the others all ones.

    In the real world the victims use theirs. In the other they use zeros, or just keep their sum if it is opened. So
    the distance is zero only if, for each of those operands, the view can be made without the victims' summands.
    """
    width = width or gate.width

    async def protocol(me, real):
        party, randomness = await ideal.install(me, scheme.make, members, width, removed, scheme.packs)
        victims, operands = [name for name in me.parties if name not in members], []
        for number, kind in enumerate(gate.kinds):
            top = 1 if kind is Bits else (1 << width) - 1
            summands = {name: np.array([top], np.uint64) for name in me.parties}
            for name in varied:
                summands[name] = randomness.draw(f"{name}'s operand {number}", members, 1, np.uint64, top) & top
            me.observe("operands", list(summands.values()))
            own = summands[me.name]
            if me.name in victims and not real:
                own = sum(summands[name] for name in victims) & top if gate.opens and me.name == victims[0] else own * 0
            operands.append(party.input(kind, me.parties, own.astype(kind.dtype), (1,)))
        if gate is not GATES["hand_in"]:
            operands = [await party.hand_in(operand) for operand in operands]
        await gate.run(party, *operands)
        return randomness if probe else None

    return protocol


def random_bits(scheme, gate, members, varied=()):
    return scheme.randomness(gate_protocol(scheme, gate, members, varied, probe=True), members).bits


def distance(scheme, gate, members, budget, removed=()):
    """For all operands if that keeps within `budget` random bits; else for all of the victims', or for one choice."""
    everyone = names(scheme.parties)
    choices = everyone, [name for name in everyone if name not in members]
    varied = next((varied for varied in choices if random_bits(scheme, gate, members, varied) <= budget), ())
    protocol = gate_protocol(scheme, gate, members, varied, removed=removed)
    return ppsom.leak_test(protocol, scheme.worlds(members), members, exact=True, **scheme.keys).distance


@pytest.mark.parametrize("name", SCHEMES)
def test_only_the_listed_gates_are_too_large_to_prove(name):
    scheme = SCHEMES[name]
    large = [gate for gate in scheme.gates if random_bits(scheme, GATES[gate], ["p1"]) > MOST_BITS]
    assert large == scheme.sampled.split()


@pytest.mark.parametrize("name", SCHEMES)
def test_a_sample_of_the_proofs(name):
    scheme = SCHEMES[name]
    gate, members = GATES["and" if "and" in scheme.gates else scheme.gates[0]], scheme.coalitions(largest=True)[-1]
    assert distance(scheme, gate, members, QUICK_BITS) == 0


@SLOW
@pytest.mark.parametrize(("name", "gate"), CASES)
def test_a_gate_is_private(name, gate):
    scheme = SCHEMES[name]
    for members in scheme.coalitions():
        if gate in scheme.sampled.split():
            protocol = gate_protocol(scheme, GATES[gate], members, width=64)
            assert_hides(protocol, scheme.worlds(members), members, **scheme.keys)
        else:
            assert distance(scheme, GATES[gate], members, SLOW_BITS) == 0, members


@pytest.mark.parametrize("name", [name for name in SCHEMES if "and" in SCHEMES[name].gates])
def test_a_proof_fails_without_the_masks(name):
    scheme, gate = SCHEMES[name], GATES["and"]
    members = scheme.coalitions(largest=True)[0]
    masks = scheme.randomness(gate_protocol(scheme, gate, members, probe=True), members).masks
    assert distance(scheme, gate, members, 0, removed=masks) == 1


def comparison(scheme, members, removed=(), probe=False):
    """Signs of 10-bit values, and the values where they are negative.

    A gate must hide any shares. So as each begins, the victims' shares of its operands become all ones in one world and
    zeros in the other, and a mask that is lost deep in the circuit bares those.
    """

    async def protocol(me, real):
        party, randomness = await ideal.install(me, scheme.make, members, removed=removed)

        def overwrite(*operands):
            for operand in operands:
                operand[...] = np.iinfo(operand.dtype).max if real else 0

        if me.name not in members:
            party.observe = overwrite
        # No two parties' lowest digits always add up to 0 or 8, which would make the third's digit change no carry.
        summand = np.arange(16, dtype=np.uint64) * np.uint64(341 + 4 * me.index)
        await party.negative_part(engine.summand(me, (~summand if real else summand).view(np.int64)), 10)
        return randomness if probe else None

    return protocol


def comparisons():
    for name, size in itertools.product(SCHEMES, ("few", "many")):
        if "negative" in SCHEMES[name].gates:
            yield pytest.param(name, size, marks=() if (name, size) == ("dealer-2", "few") else SLOW)


@pytest.mark.parametrize(("name", "size"), list(comparisons()))
def test_a_comparison_passes_until_any_one_mask_is_taken_out(name, size, monkeypatch):
    if size == "many":  # the circuits that large arrays get
        monkeypatch.setattr(circuits, "RIPPLE_ROUNDS", 0)
        monkeypatch.setattr(wide, "WORTH_ROUNDS", 0)
    scheme = SCHEMES[name]

    def leaks(members, *removed):
        protocol = comparison(scheme, members, removed)
        return ppsom.leak_test(protocol, scheme.worlds(members), members, runs=64, seed=0, **scheme.keys).leaks

    hidden_from = {}
    for members in scheme.coalitions(largest=True):
        assert not leaks(members), members
        for mask in scheme.randomness(comparison(scheme, members, probe=True), members).masks:
            hidden_from.setdefault(mask, []).append(members)
    missed = [mask for mask, coalitions in hidden_from.items() if not any(leaks(c, mask) for c in coalitions)]
    assert len(hidden_from) >= 3 and not missed
