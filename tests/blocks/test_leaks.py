"""Each secure block passes the leak test against its largest coalitions, and fails it with a fault planted."""

from functools import partial

import pytest

from ppsom import engine
from ppsom.blocks import equality, limbs, polynomial, transfer
from ppsom.blocks.exact import COUNTS, Range
from ppsom.blocks.intersection import intersection_size
from ppsom.blocks.matching import match_ids
from ppsom.blocks.scalar_product import secure_product
from ppsom.blocks.scalar_product.paillier import paillier_product
from ppsom.blocks.sums import secure_sum
from ppsom.blocks.union import secure_union
from ppsom.crypto.hashes import Hash
from ppsom.crypto.paillier import PublicKey
from ppsom.engine.additive.dealer import DealerSource
from ppsom.engine.ot import pads
from tests.blocks.support import named
from tests.planting import assert_hides, assert_leaks, zero_draws, zeroed

slow = partial(pytest.param, marks=pytest.mark.slow)


def worlds(*inputs):
    return tuple(map(named, inputs))


def test_sum():
    block = partial(secure_sum, within=COUNTS)
    both = worlds([[1], [2], [10**15], [7]], [[1], [2], [-3], [10**15 + 10]])
    assert_hides(block, both, ["p1", "p2"])
    assert_leaks(zero_draws(block, "p3", methods=("key",)), both, ["p1", "p2"])


def test_equality_hides_who_differs(monkeypatch):
    both = worlds([b"a", b"b", b"a"], [b"a", b"b", b"c"])
    assert_hides(equality.all_equal, both, ["p1", "p2"])
    monkeypatch.setattr(equality.group, "times_all", lambda points, scalar: points)
    assert_leaks(equality.all_equal, both, ["p1", "p2"])


UNIONS = worlds([list("abc"), list("cd"), list("z")], [list("abc"), list("cd"), list("abcdz")])


@pytest.mark.parametrize("preprocessing", ["dealer", slow("ot")])
def test_union_hides_holders_and_sizes(preprocessing):
    assert_hides(secure_union, UNIONS, ["p1", "p2"], runs=6, preprocessing=preprocessing)


@pytest.mark.slow
def test_union_with_no_dealer_hides_holders_within_and_across_groups(monkeypatch):
    within = worlds([["a"], ["b"], [], ["c"]], [["b"], ["a", "b"], [], ["c"]])
    across = worlds([["a"], ["b"], [], ["c"]], [["a"], ["a", "b", "c"], [], []])
    assert_hides(secure_union, within, ["p3", "p4"], runs=6)
    assert_hides(secure_union, across, ["p1", "p3"], runs=6)
    monkeypatch.setattr(pads, "bit_pads", zeroed(pads.bit_pads))
    assert_leaks(secure_union, across, ["p1", "p3"], runs=6)


def test_union_leaks_without_its_masks(monkeypatch):
    monkeypatch.setattr(DealerSource, "and_triples", zeroed(DealerSource.and_triples))
    assert_leaks(secure_union, UNIONS, ["p1", "p2"], runs=6, preprocessing="dealer")


# The third set overlaps the first in one world and the second in the other; only "k" is in all three.
OVERLAPS = worlds([list("kabc"), list("kdef"), list("kabc")], [list("kabc"), list("kdef"), list("kdef")])
LEADER_HIDDEN = worlds(*([world["p3"], world["p1"], world["p2"]] for world in OVERLAPS))


@pytest.mark.parametrize(
    ("block", "both", "coalition", "preprocessing"),
    [
        (match_ids, OVERLAPS, ["p1", "p2"], "dealer"),
        slow(match_ids, OVERLAPS, ["p1", "p2"], "ot"),
        slow(match_ids, LEADER_HIDDEN, ["p2", "p3"], "ot"),
        slow(intersection_size, OVERLAPS, ["p1", "p2"], "ot"),
        slow(intersection_size, LEADER_HIDDEN, ["p2", "p3"], "ot"),
        slow(intersection_size, worlds([list("ab"), list("ac")], [list("cd"), list("ac")]), ["p2"], "dealer"),
    ],
)
def test_intersections_hide_the_smaller_overlaps(block, both, coalition, preprocessing):
    assert_hides(block, both, coalition, runs=6, preprocessing=preprocessing)


@pytest.mark.slow
@pytest.mark.parametrize("block", [match_ids, intersection_size])
def test_intersections_leak_without_the_words_of_the_bins(block):
    assert_leaks(zero_draws(block, "p3", ("ring",)), OVERLAPS, ["p1", "p2"], runs=6, preprocessing="dealer")


PRODUCTS = {
    "p1": worlds([[1, 1], [900, -400]], [[1, 1], [-7, 507]]),
    "p2": worlds([[900, -400], [1, 1]], [[-7, 507], [1, 1]]),
}


@pytest.mark.parametrize(
    ("party", "preprocessing"), [("p1", "ot"), slow("p2", "ot"), ("p1", "dealer"), ("p2", "dealer")]
)
def test_scalar_product(party, preprocessing):
    block = partial(secure_product, within=Range(1000))
    assert_hides(block, PRODUCTS[party], [party], runs=6, preprocessing=preprocessing)


def test_scalar_product_leaks_without_its_pads(monkeypatch):
    monkeypatch.setattr(Hash, "words", zeroed(Hash.words))
    assert_leaks(partial(secure_product, within=Range(1000)), PRODUCTS["p1"], ["p1"], runs=6)


def test_a_product_in_limbs_leaks_unless_they_are_carried(monkeypatch):
    block, both = partial(secure_product, within=Range(2**20)), worlds([[1, 1], [65535, 1]], [[1, 1], [65536, 0]])
    assert_hides(block, both, ["p1"], runs=6)
    carried = limbs.carried

    async def opened_first(sums, width):
        await engine.reveal(sums)
        return await carried(sums, width)

    monkeypatch.setattr(limbs, "carried", opened_first)
    assert_leaks(block, both, ["p1"], runs=6)


def test_paillier_product(monkeypatch):
    block = partial(paillier_product, within=Range(1000), key_bits=256)
    for party, both in PRODUCTS.items():
        assert_hides(block, both, [party])
    monkeypatch.setattr(PublicKey, "nonces", lambda self, count, tape: [1] * count)
    assert_leaks(block, PRODUCTS["p2"], ["p2"])


async def transferred(me, value):
    return await (transfer.choose(me, "p1", value) if me.index else transfer.offer(me, "p2", value))


async def evaluated(me, value):
    if me.index:
        return await polynomial.evaluate_polynomials(me, "p1", [value], 2, 2**61 - 1)
    return await polynomial.offer_polynomials(me, "p2", [value], 2**61 - 1)


STRINGS = worlds([(b"chosen", b"x"), 0], [(b"chosen", b"a longer secret"), 0])
POLYNOMIALS = worlds([[5, 1000, 0], 10], [[5, 0, 100], 10])


@pytest.mark.parametrize(
    ("block", "both", "party"),
    [
        (transferred, STRINGS, "p2"),
        slow(transferred, worlds([(b"a", b"b"), 0], [(b"a", b"b"), 1]), "p1"),
        slow(evaluated, POLYNOMIALS, "p2"),
        slow(evaluated, worlds([[5, 1, 2], 10], [[5, 1, 2], 2**60 + 12345]), "p1"),
    ],
)
def test_transfers(block, both, party):
    assert_hides(block, both, [party], runs=6)


@pytest.mark.parametrize(("block", "both"), [(transferred, STRINGS), slow(evaluated, POLYNOMIALS)])
def test_transfers_leak_without_their_pads(monkeypatch, block, both):
    monkeypatch.setattr(Hash, "words", zeroed(Hash.words))
    assert_leaks(block, both, ["p2"], runs=6)
