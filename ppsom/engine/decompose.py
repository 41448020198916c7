"""From additive shares to XOR shares of chosen bits: the step under every comparison and truncation.

With a dealer, the parties open the value less a mask whose digits they share, and add the two.
Without one, they add up their own shares in a binary circuit or, if they are two, by a chain of look-ups.

Learns: nothing. The opened difference is uniform.
"""

import numpy as np

from ppsom.crypto.bits import pack, to_planes, unpack
from ppsom.engine import carry_chain, circuits, digits, wide
from ppsom.engine.dealer import DealerSource
from ppsom.engine.gates import Array
from ppsom.engine.state import Context
from ppsom.engine.work import in_chunks, run_kernel

_GENERATES_PROPAGATES = np.array([2, 1], np.uint8)[:, None, None]


async def bit_range(context: Context, share: Array, low: int, high: int) -> Array:
    """Shares of bits `low` to `high - 1` of each value, as booleans along a new first axis."""

    async def step(words: Array) -> Array:
        if not isinstance(context.source, DealerSource):
            if carry_chain.suits(len(context.me.parties), len(words), high - low):
                return (await carry_chain.sum_bit(context.me, words, low))[None]
            a, b = await _two_addends(context, words, high)
            return unpack(await circuits.add(context, a, b, low), len(words))
        below, public, mask = await _unmask(context, context.source, words, low, high)
        propagate = mask ^ public if context.first else mask
        if high - low == 1:
            return ((propagate ^ below >> 1) & 1)[None]
        planes = to_planes(mask & public, high - low)[:-1], to_planes(propagate, high - low)
        return unpack(await circuits.sum_bits(context, pack(below > 1)[None], *planes), len(words))

    return (await in_chunks(step, share.ravel())).view(bool).reshape(high - low, *share.shape)


async def all_ones(context: Context, share: Array, bits: int) -> Array:
    """Shares of whether the low `bits` of each value are all set: a sum is, just when every position propagates."""

    async def step(words: Array) -> Array:
        if isinstance(context.source, DealerSource):
            return (await _unmask(context, context.source, words, bits, bits))[0] & 1
        propagate = np.bitwise_xor(*await _two_addends(context, words, bits))
        return unpack((await circuits.fold(context, propagate[None]))[0, 0], len(words))

    return (await in_chunks(step, share.ravel())).view(bool).reshape(share.shape)


async def _unmask(
    context: Context, source: DealerSource, words: Array, low: int, high: int
) -> tuple[Array, Array, Array]:
    """Write the values as public + mask. Return the span of their sum below `low`, and both terms from there up."""
    mask, tables, top = await source.take(source.masks, len(words), low, high)
    context.observe(words)
    wire = (words - mask).astype(np.min_scalar_type((1 << high) - 1), copy=False)
    public = (await context.open("engine/mask", wire, np.add)).astype(np.uint64, copy=False)
    spans = await run_kernel(context.me, 2 * tables.nbytes, digits.spans, tables, public, low)
    if not low:
        below = np.zeros(len(words), np.uint8)
    elif wide.suits(context, len(words)):
        below = await wide.fold_spans(context, spans)
    else:
        generates, propagates = unpack(await circuits.fold(context, pack(spans & _GENERATES_PROPAGATES)), len(words))
        below = 2 * generates[0] + propagates[0]
    return below, (public >> low).astype(top.dtype), top


async def _two_addends(context: Context, words: Array, bits: int) -> Array:
    from ppsom.engine.pairwise import first_addends  # with all of oblivious transfer, which a dealer's run never needs

    own = await run_kernel(context.me, bits * len(words), to_planes, words, bits)
    return await circuits.carry_save(context, await first_addends(context.me, own))
