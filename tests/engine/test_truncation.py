"""The additive scheme's ways to truncate large arrays: by the chain of look-ups, and with both sums in one word."""

from functools import partial

import numpy as np
import pytest

import ppsom
from ppsom import engine
from ppsom.engine.additive.costs import Costs
from ppsom.engine.additive.scheme import Additive
from tests.engine import ideal
from tests.engine.harness import check, costs, run
from tests.planting import assert_hides, assert_leaks
from tests.support import names

WAYS = [
    ("chains", 2, "ot"),
    ("chains", 3, "ot"),
    ("packs_sums", 2, "ot"),
    ("packs_sums", 3, "ot"),
    ("packs_sums", 5, "ot"),
    ("packs_sums", 3, "dealer"),
]


@pytest.mark.parametrize(("way", "parties", "source"), WAYS)
def test_each_way_is_exact_and_costs_its_price(way, parties, source, monkeypatch):
    monkeypatch.setattr(Costs, way, lambda *_: True)
    x = np.concatenate([[0, -1, 2**62 - 1, -(2**62)], np.random.default_rng(0).integers(-(2**62), 2**62, 200)])
    shifts = 1, 2, 3, 20, 54, 55, 57, 58, 60, 62
    cases = [(partial(engine.truncate, shift=s), lambda x, s=s: x >> s, [np.append(x, x >> s << s)]) for s in shifts]
    check(cases, parties, source)
    transcript = run([(partial(engine.truncate, shift=20), [x])], parties, source, opened=False).transcript
    sent = sum(message.payload.nbytes for message in transcript if message.phase == "main")
    assert sent == costs(parties, source).truncate(len(x), 20).bytes


@pytest.mark.parametrize("victim", ["p2", *(pytest.param(name, marks=pytest.mark.slow) for name in ("p1", "p3"))])
def test_the_chain_hides_a_share_until_a_mask_is_removed(victim, monkeypatch):
    """Unlike a comparison, it hands on the two carries apart. They add up to 1 in one world, and to 2 in the other."""
    monkeypatch.setattr(Costs, "chains", lambda *_: True)
    members = [name for name in names(3) if name != victim]

    async def protocol(me, mine, removed=()):
        scheme, randomness = await ideal.install(me, Additive, members, removed=removed)
        await scheme.truncate(engine.summand(me, np.full(48, mine)), 3)
        return randomness.masks

    worlds = [dict.fromkeys(members, 5) | {victim: value} for value in (0, 7)]
    assert_hides(protocol, worlds, members)
    masks = ppsom.simulate(protocol, worlds[0]).outputs[victim]
    for kind in ("choices", "part 0"):  # of the transfers, and of the bits that turn carries into numbers
        removed = [mask for mask in masks if mask.endswith(kind)]
        assert_leaks(partial(protocol, removed=removed), worlds, members)
