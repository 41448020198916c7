"""Conversions between additive and XOR shares. Learns: nothing."""

import numpy as np

from ppsom.engine.arrays import Bits, Shared, Words, check_range
from ppsom.engine.decompose import bit_range
from ppsom.engine.gates import multiply_bits


async def to_shared(x: Bits | Words) -> Shared:
    """The same values as additive shares."""
    if isinstance(x, Words):
        return await from_bits(x.bits())
    converted = await multiply_bits(x.context, x.share, np.empty((0, *x.shape), np.uint64))
    return Shared(x.context, converted[0, ...])


async def from_bits(bits: Bits) -> Shared:
    """The numbers whose bits, lowest first, run along the last axis."""
    return await to_shared(bits) @ (np.uint64(1) << np.arange(bits.shape[-1], dtype=np.uint64))


async def to_bits(x: Shared, bits: int = 64) -> Bits:
    """The lowest `bits` bits of each value along a new last axis, lowest first."""
    return Bits(x.context, await bit_range(x.context, x.share, 0, check_range("bits", bits, 1, 64))).moveaxis(0, -1)


async def to_words(x: Shared, bits: int = 64) -> Words:
    """The values modulo 2**bits, as XOR shares."""
    return (await to_bits(x, bits)).words()
