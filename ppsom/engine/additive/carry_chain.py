"""One bit of the sum of two or three parties' words, three positions a step, by look-ups in tables of 16 bits.

A step is a look-up in a shared table (Dessouky et al., 2017). The table has the next carry for each digit and carry
share that the last party may hold, and whoever offers it keeps a random bit as its share. The last party picks its
entry by four oblivious transfers (Naor and Pinkas, 1999), where three ANDs between two parties would take six.

Of two parties, the first makes the table alone. Of three, the first two make shares of it in six transfers, and the
last picks from both shares: 14 transfers a step, where an adder would take 27. The values are divided among all the
orders of the parties, so that each link is used alike in both directions.

Learns: nothing, even if all but one collude. An index is masked by random choices, a correction by a pad that its
receiver lacks, the entry that is picked by the sender's share, and every other entry by a bit of such a pad.
"""

import math
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ppsom.crypto.bits import pack, unpack
from ppsom.engine.additive.source import Source
from ppsom.engine.circuits import ripples
from ppsom.engine.work import Array
from ppsom.runtime import Party

DIGIT_BITS, INDEX_BITS = 3, 4
"""An index is a digit, with a share of the carry above it."""

INDEX, ROTATE, SWAP, TABLE = (f"engine/carry/{name}" for name in ("index", "rotate", "swap", "table"))

_PLACES = np.arange(INDEX_BITS, dtype=np.uint16)[:, None, None]
_UNDER_ONE = np.array([0xAAAA, 0xCCCC, 0xF0F0, 0xFF00], np.uint16)[:, None, None]  # what each OT's second pad hides

_RULER = np.uint16(0xFF00)
"""Rotated down by u, its bit t is the bit of u + t just above a digit."""


class _Transfers(NamedTuple):
    """Transfers both ways, in arrays of (transfers, peers, values).

    The peer's `chosen` is `zero` ^ its `choices` * `gap`. So sending x ^ `gap` shares the product of x and its choice.
    """

    zero: Array
    gap: Array
    choices: Array
    chosen: Array

    def part(self, start: int, stop: int) -> "_Transfers":
        return _Transfers(*[array[start:stop] for array in self])


def suits(parties: int, count: int, round_cost: int) -> bool:
    """Whether the chain is worth its rounds for `count` values with no dealer."""
    return parties in (2, 3) and count > 0 and ripples(count * (parties - 1), round_cost)


def part_size(parties: int, count: int) -> int:
    """The values for each order of the parties."""
    return -(-count // math.factorial(parties))


async def sum_bit(source: Source, words: Array, position: int) -> Array:
    """XOR shares, 0 or 1, of the bit at `position` in the sum of this party's words and the peers'."""
    carried = np.bitwise_xor.reduce(await carry_bits(source, words, position))
    return carried ^ (words >> np.uint64(position)).astype(np.uint8) & 1


async def carry_bits(source: Source, words: Array, position: int) -> Array:
    """XOR shares of a row of bits for each party but one. They add up to the carry into `position`."""
    parties = len(source.me.parties)
    seats = _seats(parties, source.me.index)
    parts = np.zeros((seats.size, part_size(parties, len(words))), np.uint64)
    parts.reshape(-1)[: len(words)] = words << np.uint64(-position % DIGIT_BITS)
    seated, step = parts[seats], _step_of_two if parties == 2 else _step_of_three
    carries = np.zeros((parties - 1, *seated.shape), np.uint16)
    for shift in range(0, position, DIGIT_BITS):
        digits = (seated >> np.uint64(shift)).astype(np.uint16) & 7
        source.me.observe("engine/carry", digits)
        source.me.observe("engine/carry", carries)
        carries = await step(source, digits, *carries)
    found = np.empty((parties - 1, *parts.shape), np.uint8)
    found[:, seats] = carries
    return found.reshape(parties - 1, -1)[:, : len(words)]


@cache
def _seats(parties: int, index: int) -> Array:
    """The numbers of the orders, by this party's place in them and then by the peer that comes first in them."""
    orders = list(permutations(range(parties)))
    return np.array([[at for at, order in enumerate(orders) if order[place] == index] for place in range(parties)])


async def _step_of_two(source: Source, digits: Array, carry: Array) -> Array:
    """Shares of the next carry. Arrays are (this party's place, peers, values)."""
    index = digits[1] | carry[1] << DIGIT_BITS
    transfers = await _choose(source, _bits(index))
    ruler = _rotated(_RULER, digits[0])
    steps = _steps(ruler)
    kept, sealed = _sealed(source.me, _table(ruler ^ carry[0] * steps, steps), transfers)
    return np.stack([kept, _entry(source.me, await _exchange(source.me, TABLE, sealed), index, transfers)])[None]


async def _step_of_three(source: Source, digits: Array, inner: Array, outer: Array) -> Array:
    """The `inner` carry is that of the first two parties' sum, and the `outer` that of adding the third's word to it.

    The first two share a ruler that is rotated by their digits and the inner carry. Its bit 0 is the next inner carry,
    and its bit at the third's digit plus the outer carry is the XOR of both next carries.
    """
    me, index = source.me, digits[2] | outer[2] << DIGIT_BITS
    choices = inner[1:2], _bits(digits[1])[:DIGIT_BITS], outer[:2], _bits(index), _bits(index[::-1])
    transfers = await _choose(source, np.concatenate(choices))
    rulers = await _shared_rulers(me, digits[0], inner[0], transfers.part(0, 4))

    # A party is first where its peer is second, so their rows of transfers cross.
    (zero, gap, own, chosen), steps = transfers.part(4, 6), _steps(rulers)
    corrections = await _exchange(me, SWAP, (steps[::-1] ^ gap).astype(np.uint8))
    tables = _table(rulers ^ own * (steps ^ corrections) ^ chosen ^ zero[::-1], steps)

    # A table goes to the peer that did not help to make it.
    lookups = transfers.part(6, 10), transfers.part(10, 14)
    kept, sealed = zip(*[_sealed(me, table[::-1], lookup) for table, lookup in zip(tables, lookups)])
    offered = await _exchange(me, TABLE, np.stack(sealed))
    picked = _entry(me, offered[0], index, lookups[0]) ^ _entry(me, offered[1], index[::-1], lookups[1])[::-1]
    carries = np.zeros((2, *digits.shape), np.uint16)
    carries[0, :2] = rulers & 1
    carries[1, :2], carries[1, 2] = np.stack(kept)[:, ::-1] ^ carries[0, :2], picked
    return carries


async def _shared_rulers(me: Party, digit: Array, carry: Array, transfers: _Transfers) -> Array:
    """Shares, as the first party and as the second, of a ruler rotated by both their digits and their carry.

    The second party chooses by its share of the carry, and then by each bit of its digit whether to rotate further.
    """
    zero, gap, choices, chosen = transfers
    first = _rotated(_RULER, digit + carry)
    changes = [first ^ _rotated(_RULER, digit + 1 - carry)]
    first ^= zero[0]
    for place in range(DIGIT_BITS):
        changes.append(first ^ _rotated(first, 1 << place))
        first ^= zero[place + 1]
    corrections = await _exchange(me, ROTATE, np.stack(changes) ^ gap)
    products = chosen ^ choices * corrections
    second = products[0]
    for place in range(DIGIT_BITS):
        second = _rotated(second, choices[place + 1] << place) ^ products[place + 1]
    return np.stack([first, second])


async def _choose(source: Source, choices: Array) -> _Transfers:
    """Turn random transfers into ones with these choices, by telling each peer which pads to swap (Beaver, 1995)."""
    me, (rows, peers, count) = source.me, choices.shape
    pads = await source.short_pads(me.peers, rows * count)
    zero, one, masks, chosen = (np.stack(parts).reshape(peers, rows, count).swapaxes(0, 1) for parts in zip(*pads))
    gap = zero ^ one
    for part in (masks, gap, chosen):
        me.observe("engine/carry", part)
    flips = unpack(await _exchange(me, INDEX, pack(choices.astype(np.uint8) ^ masks)), count)
    return _Transfers(zero ^ gap * flips, gap, choices, chosen)


async def _exchange(me: Party, tag: str, parts: Array) -> Array:
    """Send each peer its part, along the last axis but one, and return what they send."""
    received = np.empty_like(parts)
    for at, peer in enumerate(me.peers):
        await me.send(peer, tag, parts[..., at, :])
    for at, peer in enumerate(me.peers):
        received[..., at, :] = await me.receive_array(peer, tag, parts.dtype, parts[..., at, :].shape)
    return received


def _sealed(me: Party, tables: Array, transfers: _Transfers) -> tuple[Array, Array]:
    """A random bit to keep, and the tables masked by it and by bit e of the four pads that entry e's index names."""
    kept = me.tape.bits(tables.shape).astype(np.uint16)
    return kept, tables ^ -kept ^ np.bitwise_xor.reduce(transfers.zero ^ transfers.gap & _UNDER_ONE)


def _entry(me: Party, sealed: Array, index: Array, transfers: _Transfers) -> Array:
    opened = sealed ^ np.bitwise_xor.reduce(transfers.chosen)
    me.observe("engine/carry", opened)
    return opened >> index & 1


def _table(row: Array, steps: Array) -> Array:
    """By digit, the next carry if the last party's share of the carry is 0; and above that, if it is 1."""
    return row & 0xFF | (row ^ steps) << 8


def _steps(ruler: Array) -> Array:
    """The places where a carry changes what a ruler reads."""
    return ruler ^ ruler >> 1


def _rotated(words: Array | np.uint16, places: Array | int) -> Array:
    return np.asarray(words >> places | words << 16 - places)


def _bits(index: Array) -> Array:
    return index >> _PLACES & 1
