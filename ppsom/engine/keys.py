"""Ordering XOR-shared keys of several words, for sorting and merging networks. Learns: nothing.

A key runs along the last axis. It is unsigned, and its first word is the most significant. Only
its leading `bits` bits are compared, by default all; the rest ride along.
"""

import math

import numpy as np

from ppsom.crypto.bits import from_planes, to_planes, unpack
from ppsom.engine import circuits
from ppsom.engine.arrays import Bits, Words, check_range
from ppsom.engine.gates import Array, and_packed
from ppsom.engine.state import Context
from ppsom.engine.work import in_chunks


async def less_keys(a: Words, b: Words, bits: int | None = None) -> Bits:
    """`a < b`, key by key."""
    left, right, shape = _columns(a, b)

    async def step(left: Array, right: Array) -> Array:
        return unpack(await _less(a.context, _planes(left), _planes(right), bits), left.shape[1]).view(bool)

    return Bits(a.context, (await in_chunks(step, left, right)).reshape(shape[:-1]))


async def compare_swap(a: Words, b: Words, bits: int | None = None) -> tuple[Words, Words]:
    """The smaller and the larger of each pair of keys. Equal keys stay in place."""
    left, right, shape = _columns(a, b)

    async def step(left: Array, right: Array) -> Array:
        first, second = _planes(left), _planes(right)
        change = await and_packed(a.context, await _less(a.context, second, first, bits), first ^ second)
        return np.stack([from_planes(word, left.shape[1]) for word in np.split(change, len(left))[::-1]])

    change = a.like((await in_chunks(step, left, right)).T.reshape(shape))
    return a ^ change, b ^ change


def _columns(a: Words, b: Words) -> tuple[Array, Array, tuple[int, ...]]:
    """Both operands as (words, keys), and their common shape."""
    left, right = np.broadcast_arrays(a.share, a.lift(b).share)
    flat = (math.prod(left.shape[:-1]), left.shape[-1])
    return left.reshape(flat).T, right.reshape(flat).T, left.shape


def _planes(words: Array) -> Array:
    return np.concatenate([to_planes(word) for word in words[::-1]])


async def _less(context: Context, a: Array, b: Array, bits: int | None) -> Array:
    """a < b just when ~a + b carries out."""
    bits = len(a) if bits is None else check_range("bits", bits, 1, len(a))
    room = np.zeros_like(a[:1])
    inverted = ~a[-bits:] if context.first else a[-bits:]
    return (await circuits.add(context, np.concatenate([inverted, room]), np.concatenate([b[-bits:], room]), bits))[0]
