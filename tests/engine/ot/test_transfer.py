"""Base OT, the transfers built on extension, and Gilboa's products."""

import numpy as np
import pytest

from ppsom.crypto import group
from ppsom.engine.ot import base, products, transfer
from ppsom.errors import Error
from ppsom.runtime import simulate


def pair(sender, receiver, names=("alice", "bob")):
    async def protocol(me, role):
        return await (sender, receiver)[role](me, me.peers[0])

    run = simulate(protocol, dict(zip(names, (0, 1))), tape_seed=1)
    return run, run.outputs[names[0]], run.outputs[names[1]]


def sizes(run, tag):
    return [message.payload.nbytes for message in run.transcript if message.tag == tag]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("count", [0, 1, 40])
def test_base_ot_gives_the_chosen_key_only(rng, count):
    choices = rng.integers(2, size=count)
    run, pairs, keys = pair(
        lambda me, peer: base.send_keys(me, peer, count), lambda me, peer: base.receive_keys(me, peer, choices)
    )
    assert np.array_equal(keys, pairs[np.arange(count), choices])
    assert len({key.tobytes() for key in pairs.reshape(-1, 16)}) == 2 * count
    assert (sum(message.payload.nbytes for message in run.transcript), run.cost.rounds) == (33 * (count + 1), 2)
    replies = list(run.transcript)[1].payload
    assert len({row.tobytes() for row in replies}) == count  # equal choices do not show


@pytest.mark.parametrize(
    "reply", [lambda offer: offer, np.zeros_like, lambda offer: offer[:0]], ids=["echo", "identity", "none"]
)
def test_base_ot_refuses_a_bad_reply(reply):
    async def receiver(me, peer):
        await me.send(peer, "ot/base/reply", reply(await me.receive(peer, "ot/base/offer")))

    with pytest.raises(Error, match="bob sent alice"):
        pair(lambda me, peer: base.send_keys(me, peer, 1), receiver)


@pytest.mark.parametrize("choices", [[2], [-1], [0.5], [[0]], ["1"]])
def test_choices_must_be_bits(choices):
    with pytest.raises(Error, match="zeros and ones"):
        base.checked_choices(choices)


@pytest.mark.parametrize("names", [("alice", "bob"), ("zoe", "bob")])
def test_random_ot(names):
    _, pads, (choices, chosen) = pair(
        lambda me, peer: transfer.send_random(me, peer, 999, 3),
        lambda me, peer: transfer.receive_random(me, peer, 999, 3),
        names,
    )
    assert np.array_equal(chosen, pads[choices, np.arange(999)])
    assert 400 < choices.sum() < 600
    assert len(np.unique(pads)) == len(np.unique(pads[0] ^ pads[1])) * 2 == 2 * 999 * 3


@pytest.mark.parametrize(("count", "words"), [(0, 1), (1, 1), (77, 5)])
def test_correlated_ot(rng, count, words):
    offsets, choices = rng.integers(2**64, size=(count, words), dtype=np.uint64), rng.integers(2, size=count)
    run, zero, picked = pair(
        lambda me, peer: transfer.send_correlated(me, peer, offsets),
        lambda me, peer: transfer.receive_correlated(me, peer, choices, words),
    )
    assert np.array_equal(picked, np.where(choices[:, None], zero + offsets, zero))
    assert (sizes(run, "ot/flips"), sizes(run, "ot/correlated")) == ([-(-count // 8)], [offsets.nbytes])


@pytest.mark.parametrize(("count", "length"), [(0, 4), (3, 0), (1, 100_001), (50, 13)])
def test_chosen_messages_arrive_and_the_others_stay_masked(rng, count, length):
    pairs, choices = rng.integers(256, size=(count, 2, length), dtype=np.uint8), rng.integers(2, size=count)
    run, _, got = pair(
        lambda me, peer: transfer.send_chosen(me, peer, pairs),
        lambda me, peer: transfer.receive_chosen(me, peer, choices, length),
    )
    rows = np.arange(count)
    assert np.array_equal(got, pairs[rows, choices])
    (masked,) = [message.payload for message in run.transcript if message.tag == "ot/messages"]
    assert masked.shape == pairs.shape
    other_with_my_pad = masked[rows, 1 - choices] ^ masked[rows, choices] ^ got
    assert (other_with_my_pad == pairs[rows, 1 - choices]).sum() <= got.size / 50


@pytest.mark.parametrize("count", [0, 1, 25, 2 * products.CHUNK + 3])
def test_products_modulo_two_to_the_64(rng, count):
    x, y = rng.integers(2**64, size=(2, count), dtype=np.uint64)
    if count >= 25:
        edges = np.array([0, 1, 2**63, 2**64 - 1], np.uint64)
        x[:16], y[:16] = edges.repeat(4), np.tile(edges, 4)
    run, mine, theirs = pair(
        lambda me, peer: products.multiply(me, peer, x), lambda me, peer: products.multiply(me, peer, y)
    )
    assert np.array_equal(mine + theirs, x * y)
    assert len(np.unique(mine)) == count
    assert sum(sizes(run, "ot/flips") + sizes(run, "ot/product")) == 272 * (count + count % 2)


@pytest.mark.parametrize("modulus", [2, 257, 2**61 - 1, 2**64, group.ORDER, 2**521 - 1])
def test_products_modulo_any_modulus(modulus):
    x, y = [0, 1, -1, modulus - 1, 3**400, 5], [7, 1, 2**300, modulus - 1, 5**300, modulus]
    _, mine, theirs = pair(
        lambda me, peer: products.multiply_mod(me, peer, x, modulus),
        lambda me, peer: products.multiply_mod(me, peer, y, modulus),
    )
    assert [(a + b) % modulus for a, b in zip(mine, theirs, strict=True)] == [a * b % modulus for a, b in zip(x, y)]
    assert all(0 <= share < modulus for share in mine + theirs)
