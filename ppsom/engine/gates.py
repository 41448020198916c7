"""The three kinds of product, on bare shares (Beaver's method). Each takes one opening.

Learns: nothing. Every opened value is masked by a correlation that is used once.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.bits import pack, unpack
from ppsom.engine.state import Context
from ppsom.engine.work import CHUNK, in_chunks

Array = NDArray[Any]


async def and_packed(context: Context, x: Array, y: Array) -> Array:
    """`x & y` for XOR shares of bytes. `y` has one more axis, in front, and `x` is masked once for all of it."""
    source = context.source
    a, b, c = await source.take(source.and_triples, x.size, len(y))
    flat = y.reshape(b.shape)
    context.observe(x, flat)
    masked = np.empty((len(y) + 1, x.size), np.uint8)
    np.bitwise_xor(x.ravel(), a, out=masked[0])
    np.bitwise_xor(flat, b, out=masked[1:])
    opened = await context.open("engine/and", masked, np.bitwise_xor)
    result = opened[0] & flat
    result ^= opened[1:] & a
    result ^= c
    return result.reshape(y.shape)


async def and_bits(context: Context, x: Array, y: Array) -> Array:
    """`and_packed` for booleans."""
    packed = await and_packed(context, pack(x.ravel()), pack(y.reshape(len(y), x.size)))
    return unpack(packed, x.size).view(bool).reshape(y.shape)


async def multiply_words(context: Context, x: Array, y: Array) -> Array:
    """`x * y` for additive shares of one shape."""

    async def step(x: Array, y: Array) -> Array:
        a, b, c = await context.source.take(context.source.triples, len(x))
        context.observe(x, y)
        opened = await context.open("engine/multiply", np.stack([x - a, y - b]), np.add)
        return opened[0] * y + opened[1] * a + c

    return (await in_chunks(step, x.ravel(), y.ravel())).reshape(x.shape)


async def multiply_bits(context: Context, bits: Array, words: Array) -> Array:
    """Additive shares of XOR-shared `bits`, followed on the first axis by those of `bits * words`.

    `words` has one more axis than `bits`, in front; it may be empty.
    """
    fan = len(words)

    async def step(bits: Array, words: Array) -> Array:
        s_bit, s, r, sr = await context.source.take(context.source.bit_triples, len(bits), fan)
        packed = pack(bits)
        context.observe(packed, words)
        masked = np.concatenate([(words - r).view(np.uint8).ravel(), packed ^ pack(s_bit)])
        opened = await context.open("engine/select", masked, partial(_add_then_xor, words.nbytes))
        flipped = unpack(opened[words.nbytes :], len(bits)).astype(np.uint64)
        result = np.empty((fan + 1, len(bits)), np.uint64)
        result[0] = s
        np.multiply(opened[: words.nbytes].view(np.uint64).reshape(words.shape), s, out=result[1:])
        result[1:] += sr
        # That is s * (1, words). Where the bit is not s, it is 1 - s.
        result *= 1 - 2 * flipped
        result[1:] += flipped * words
        if context.first:
            result[0] += flipped
        return result

    flat = np.ascontiguousarray(words).reshape(fan, bits.size)
    result = await in_chunks(step, bits.ravel(), flat, size=max(2 * CHUNK // (fan + 1), 1))
    return result.reshape(fan + 1, *bits.shape)


def _add_then_xor(split: int, left: Array, right: Array) -> Array:
    """Combine two messages whose first `split` bytes are additive words and whose rest is XOR-shared."""
    total = np.empty_like(left)
    np.add(left[:split].view(np.uint64), right[:split].view(np.uint64), out=total[:split].view(np.uint64))
    np.bitwise_xor(left[split:], right[split:], out=total[split:])
    return total
