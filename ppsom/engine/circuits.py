"""Carry circuits on bit planes: XOR shares with one row per bit position, lowest first, and eight values to a byte.

A span of positions is described by two planes: whether it generates a carry, and whether it
propagates one. An array of spans is (2, positions, bytes), or (1, positions, bytes) with the
second plane only, in which case joining spans is a plain AND.

Learns: nothing. Every message is that of an AND gate.
"""

import numpy as np

from ppsom.engine.gates import Array, and_packed
from ppsom.engine.state import Context

RIPPLE_ROUNDS = 100
"""Ripple carry halves the ANDs. It pays once the values take as long as this many rounds."""


def ripples(count: int, round_cost: int) -> bool:
    """Whether `count` values are so many that a carry should take the most rounds and the least work."""
    return count >= RIPPLE_ROUNDS * round_cost


async def fold(context: Context, spans: Array) -> Array:
    """Join all the spans into one, in log2(positions) rounds."""
    while (count := spans.shape[1]) > 1:
        joined = await _join(context, spans[:, 1::2], spans[:, : count - 1 : 2])
        spans = np.concatenate([joined, spans[:, -1:]], axis=1) if count % 2 else joined
    return spans


async def scan(context: Context, spans: Array) -> Array:
    """Join each span with all those below it (Sklansky's network), in log2(positions) rounds."""
    spans, positions = spans.copy(), np.arange(spans.shape[1])
    for level in range(max(len(positions) - 1, 0).bit_length()):
        upper = positions[positions >> level & 1 == 1]
        spans[:, upper] = await _join(context, spans[:, upper], spans[:, (upper >> level << level) - 1])
    return spans


async def _join(context: Context, upper: Array, lower: Array) -> Array:
    joined = await and_packed(context, upper[-1], lower)
    if len(joined) == 2:
        joined[0] ^= upper[0]
    return joined


async def sum_bits(context: Context, carry: Array, generate: Array, propagate: Array) -> Array:
    """The planes of a sum, from the one plane of carries into them and their own spans. `generate` omits the last."""
    if len(propagate) > 1:
        spans = np.stack([np.concatenate([carry, generate]), np.concatenate([np.zeros_like(carry), propagate[:-1]])])
        carry = (await scan(context, spans))[0]
    return propagate ^ carry


async def add(context: Context, a: Array, b: Array, low: int) -> Array:
    """The planes of `a + b` from `low` up, with the carry out of the last one dropped."""
    if len(a) == 1 or ripples(8 * a.shape[1], context.source.round_cost):
        carries = np.zeros_like(a)
        for position in range(len(a) - 1):
            carries[position + 1] = await _majority(context, a[position], b[position], carries[position])
        return a[low:] ^ b[low:] ^ carries[low:]
    generate, propagate = (await and_packed(context, a[:-1], b[None, :-1]))[0], a ^ b
    below = np.stack([generate[:low], propagate[:low]])
    carry = (await fold(context, below))[0] if low else np.zeros_like(a[:1])
    return await sum_bits(context, carry, generate[low:], propagate[low:])


async def carry_save(context: Context, addends: Array) -> Array:
    """Reduce (addends, positions, bytes) to two addends with the same sum, three to two in each round."""
    while third := len(addends) // 3:
        a, b, c = addends[:third], addends[third : 2 * third], addends[2 * third : 3 * third]
        carries = np.zeros_like(a)
        carries[:, 1:] = await _majority(context, a[:, :-1], b[:, :-1], c[:, :-1])
        addends = np.concatenate([a ^ b ^ c, carries, addends[3 * third :]])
    return addends


async def _majority(context: Context, a: Array, b: Array, c: Array) -> Array:
    return (await and_packed(context, a ^ c, (b ^ c)[None]))[0] ^ c
