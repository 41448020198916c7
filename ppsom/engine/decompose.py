"""From additive shares to XOR shares of chosen bits: the step under every comparison and truncation.

With a dealer, the parties open the value less a mask whose digits they share, and add the two.
Without one, they add up their own shares in a binary circuit.

Learns: nothing. The opened difference is uniform.
"""

import numpy as np

from ppsom.crypto.bits import to_planes, unpack
from ppsom.engine import circuits, digits
from ppsom.engine.dealer import DealerSource
from ppsom.engine.gates import Array
from ppsom.engine.state import Context
from ppsom.engine.work import in_chunks, run_kernel


async def bit_range(context: Context, share: Array, low: int, high: int) -> Array:
    """Shares of bits `low` to `high - 1` of each value, as booleans along a new first axis."""

    async def step(words: Array) -> Array:
        if isinstance(context.source, DealerSource):
            below, public, mask = await _unmask(context, context.source, words, low, high)
            propagate = mask ^ public if context.first else mask
            planes = await circuits.sum_bits(context, below, mask[:-1] & public[:-1], propagate)
        else:
            a, b = await _two_addends(context, words, high)
            planes = await circuits.add(context, a, b, low)
        return unpack(planes, len(words)).view(bool)

    return (await in_chunks(step, share.ravel())).reshape(high - low, *share.shape)


async def all_ones(context: Context, share: Array, bits: int) -> Array:
    """Shares of whether the low `bits` of each value are all set: a sum is, just when every position propagates."""

    async def step(words: Array) -> Array:
        if isinstance(context.source, DealerSource):
            propagate = (await _unmask(context, context.source, words, bits, bits))[0][1]
        else:
            propagate = np.bitwise_xor(*await _two_addends(context, words, bits))
        return unpack((await circuits.fold(context, propagate[None]))[0, 0], len(words)).view(bool)

    return (await in_chunks(step, share.ravel())).reshape(share.shape)


async def _unmask(
    context: Context, source: DealerSource, words: Array, low: int, high: int
) -> tuple[Array, Array, Array]:
    """Write the values as public + mask. Return the spans below `low`, and both terms' planes from there up."""
    mask, tables, top = await source.take(source.masks, len(words), low, high)
    wire = (words - mask).astype(np.min_scalar_type((1 << high) - 1), copy=False)
    public = (await context.open("engine/mask", wire, np.add)).astype(np.uint64, copy=False)
    below = await run_kernel(context.me, 4 * tables.nbytes, digits.carries, tables, public, low)
    return below, to_planes((public >> np.uint64(low)).astype(top.dtype), high - low), to_planes(top, high - low)


async def _two_addends(context: Context, words: Array, bits: int) -> Array:
    me = context.me
    own = await run_kernel(me, bits * len(words), to_planes, words, bits)
    addends = np.zeros((len(me.parties), *own.shape), np.uint8)
    addends[me.index] = own
    return await circuits.carry_save(context, addends)
