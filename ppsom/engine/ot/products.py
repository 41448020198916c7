"""Shares of the product of two parties' private numbers (Gilboa, 1999).

For bit j of a, its holder picks from (w, w + 2**j * b) by OT, with w fresh. The picks add up to
a * b plus the sum of all w, which the holder of b negates.

Learns: each party gets a uniform share, and nothing else.
Cost, beyond the link's: 2 rounds a chunk. Modulo 2**64, a product takes 64 OTs and 272 bytes.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.bits import from_words, to_planes, unpack
from ppsom.engine.ot import transfer
from ppsom.engine.ot.pads import word_pads
from ppsom.engine.ot.turns import turn
from ppsom.errors import InputError
from ppsom.runtime import Party

Words = NDArray[np.uint64]

CHUNK = 1 << 11
"""The most products that a party chooses for at once."""

_SHIFTS = np.arange(64, dtype=np.uint64)[:, None]
_STATISTICAL_WORDS = 2  # a pad this much longer than a modulus is uniform modulo it, to within 2**-128


async def multiply(me: Party, peer: str, values: Words) -> Words:
    """Return this party's additive share of its `values` times the peer's, modulo 2**64. Both call it."""
    shares = np.empty(len(values), np.uint64)
    async with turn(me, [peer]):
        for start in range(0, len(values), 2 * CHUNK):
            part = slice(start, start + 2 * CHUNK)
            shares[part] = await pair_products(me, [peer], values[part])
    return shares


async def pair_products(me: Party, peers: Sequence[str], values: Words) -> Words:
    """Return the sum of this party's shares of its `values` times each peer's.

    A link runs both ways, so in each pair either party is the chooser for half of the products.
    """
    halves = np.zeros((2, -(-len(values) // 2)), np.uint64)
    halves.reshape(-1)[: len(values)] = values
    choosing = {peer: int(me.name > peer) for peer in peers}
    factors = {peer: (halves[half], halves[None, 1 - half]) for peer, half in choosing.items()}
    total = np.zeros_like(halves)
    for peer, (mine, theirs) in (await cross_products(me, factors)).items():
        total[choosing[peer]] += mine[0]
        total[1 - choosing[peer]] += theirs[0]
    return total.reshape(-1)[: len(values)]


async def cross_products(me: Party, factors: Mapping[str, tuple[Words, Words]]) -> dict[str, tuple[Words, Words]]:
    """Given (a, b) for each peer, return shares of (my a * its b, its a * my b) modulo 2**64.

    Each a has shape (count,) and each b (fan, count). The OTs on the bits of a serve all rows of b.
    """
    fan, count = next(iter(factors.values()))[1].shape
    choices = {peer: unpack(to_planes(a), count) for peer, (a, _) in factors.items()}
    async with turn(me, list(factors)):
        pads, sent, shares = await word_pads(me, list(factors), 64 * count, fan), {}, {}
        for peer in factors:
            await transfer.choose(me, peer, pads[peer], choices[peer].ravel())
        for peer, (_, b) in factors.items():
            zero, one = (side.reshape(fan, 64, count) for side in await transfer.aligned_pads(me, peer, pads[peer]))
            sent[peer], packed = _offer(zero, one, b)
            await me.send(peer, "ot/product", packed)
        for peer in factors:
            packed = await me.receive_array(peer, "ot/product", np.uint64, (fan, 33, count))
            chosen = pads[peer].chosen.reshape(fan, 64, count)
            shares[peer] = _pick(chosen, choices[peer], packed), sent[peer]
    return shares


def _offer(zero: Words, one: Words, b: Words) -> tuple[Words, Words]:
    """The sender's share, and its corrections. That of bit j needs 64 - j bits, so j and 64 - j share a word."""
    corrections = zero - one
    corrections += b[:, None]
    corrections <<= _SHIFTS
    corrections[:, 1:32] |= corrections[:, :32:-1] >> _SHIFTS[:32:-1]
    return -(zero << _SHIFTS).sum(axis=1), corrections[:, :33]


def _pick(chosen: Words, choices: NDArray[np.uint8], packed: Words) -> Words:
    picks = np.concatenate([packed >> _SHIFTS[:33], packed[:, 31:0:-1]], axis=1)
    picks *= choices
    picks += chosen
    picks <<= _SHIFTS
    return picks.sum(axis=1)


async def multiply_mod(me: Party, peer: str, values: Sequence[int], modulus: int) -> list[int]:
    """Like `multiply`, modulo any `modulus`. A product takes an OT and a residue for each bit of the modulus."""
    if modulus < 2:
        raise InputError(f"the modulus must be at least 2, not {modulus}")
    bits = (modulus - 1).bit_length()
    side = _offer_residues if me.name < peer else _pick_residues
    step = max(CHUNK // (1 + bits // 64) ** 2, 1)
    shares: list[int] = []
    async with turn(me, [peer]):
        for start in range(0, len(values), step):
            reduced = [int(value) % modulus for value in values[start : start + step]]
            shares += [share % modulus for share in await side(me, peer, reduced, modulus, bits)]
    return shares


async def _offer_residues(me: Party, peer: str, values: list[int], modulus: int, bits: int) -> list[int]:
    pads = await transfer.pads_to(me, peer, len(values) * bits, -(-bits // 64) + _STATISTICAL_WORDS)
    zeros, ones = await transfer.aligned_pads(me, peer, pads)
    offsets, width = [value << bit for value in values for bit in range(bits)], -(-bits // 8)
    terms = zip(from_words(zeros.T), offsets, from_words(ones.T))
    data = b"".join([((w + offset - one) % modulus).to_bytes(width, "little") for w, offset, one in terms])
    await me.send(peer, "ot/residues", np.frombuffer(data, np.uint8).reshape(-1, width))
    return [-total for total in _totals(zeros, bits)]


async def _pick_residues(me: Party, peer: str, values: list[int], modulus: int, bits: int) -> list[int]:
    width = -(-bits // 8)
    data = b"".join([value.to_bytes(width, "little") for value in values])
    choices = unpack(np.frombuffer(data, np.uint8).reshape(-1, width), bits).ravel()
    pads = await transfer.pads_from(me, peer, len(choices), -(-bits // 64) + _STATISTICAL_WORDS)
    await transfer.choose(me, peer, pads, choices)
    corrections = await me.receive_array(peer, "ot/residues", np.uint8, (len(choices), width))
    fixes = np.pad(corrections, ((0, 0), (0, -width % 8))).view(np.uint64).T * choices
    return [pad + fix for pad, fix in zip(_totals(pads.chosen, bits), _totals(fixes, bits))]


def _totals(columns: Words, count: int) -> list[int]:
    """The sum of every `count` columns, each read as one integer. Half words are added, so that none overflows."""
    runs = columns.reshape(len(columns), -1, count)
    lows, highs = (from_words(half.sum(axis=2).T) for half in (runs & 0xFFFFFFFF, runs >> 32))
    return [low + (high << 32) for low, high in zip(lows, highs)]
