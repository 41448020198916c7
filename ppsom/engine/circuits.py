"""Carry circuits on bit planes: one row per bit position, lowest first, and eight values to a byte.

A span of positions is described by two planes: whether it generates a carry, and whether it
propagates one. An array of spans is (2, positions, bytes), or (1, positions, bytes) with the
second plane only, in which case joining spans is a plain AND.

Learns: nothing. Every message is that of an AND gate.
"""

import numpy as np

from ppsom.engine.arrays import Octets
from ppsom.engine.hidden import concatenate, stack

RIPPLE_ROUNDS = 100
"""Ripple carry halves the ANDs. It pays once the values take as long as this many rounds."""


def ripples(count: int, round_cost: int) -> bool:
    """Whether `count` values are so many that a carry should take the most rounds and the least work."""
    return count >= RIPPLE_ROUNDS * round_cost


async def fold(spans: Octets) -> Octets:
    """Join all the spans into one, in log2(positions) rounds."""
    while (count := spans.shape[1]) > 1:
        joined = await _join(spans[:, 1::2], spans[:, : count - 1 : 2])
        spans = concatenate([joined, spans[:, -1:]], axis=1) if count % 2 else joined
    return spans


async def scan(spans: Octets) -> Octets:
    """Join each span with all those below it (Sklansky's network), in log2(positions) rounds."""
    spans, positions = spans.copy(), np.arange(spans.shape[1])
    for level in range(max(len(positions) - 1, 0).bit_length()):
        upper = positions[(positions >> level) & 1 == 1]
        spans[:, upper] = await _join(spans[:, upper], spans[:, ((upper >> level) << level) - 1])
    return spans


async def _join(upper: Octets, lower: Octets) -> Octets:
    joined = await upper.scheme.and_octets(upper[-1], lower)
    if len(joined) == 2:
        joined[0] ^= upper[0]
    return joined


async def sum_bits(carry: Octets, generate: Octets, propagate: Octets) -> Octets:
    """The planes of a sum, from the one plane of carries into them and their own spans. `generate` omits the last."""
    if len(propagate) > 1:
        carry = (await scan(stack([concatenate([carry, generate]), concatenate([carry & 0, propagate[:-1]])])))[0]
    return propagate ^ carry


async def add(a: Octets, b: Octets, low: int) -> Octets:
    """The planes of `a + b` from `low` up, with the carry out of the last one dropped."""
    if len(a) == 1 or ripples(8 * a.shape[1], a.scheme.costs.round_cost):
        carries = a & 0
        for position in range(len(a) - 1):
            carries[position + 1] = await _majority(a[position], b[position], carries[position])
        return a[low:] ^ b[low:] ^ carries[low:]
    generate, propagate = (await a.scheme.and_octets(a[:-1], b[None, :-1]))[0], a ^ b
    carry = (await fold(stack([generate[:low], propagate[:low]])))[0] if low else a[:1] & 0
    return await sum_bits(carry, generate[low:], propagate[low:])


async def carry_save(addends: Octets) -> Octets:
    """Reduce (addends, positions, bytes) to two addends with the same sum, three to two in each round."""
    while third := len(addends) // 3:
        a, b, c = addends[:third], addends[third : 2 * third], addends[2 * third : 3 * third]
        carries = a & 0
        carries[:, 1:] = await _majority(a[:, :-1], b[:, :-1], c[:, :-1])
        addends = concatenate([a ^ b ^ c, carries, addends[3 * third :]])
    return addends


async def _majority(a: Octets, b: Octets, c: Octets) -> Octets:
    return (await a.scheme.and_octets(a ^ c, (b ^ c)[None]))[0] ^ c
