"""Boolean operations and selection. Learns: nothing."""

import math
from collections.abc import Awaitable, Callable

import numpy as np
from numpy.typing import ArrayLike

from ppsom.crypto.bits import pack, unpack
from ppsom.engine import circuits, wide
from ppsom.engine.arrays import AnyShared, AnyXor, Bits, Shared, SharedArray, Words, XorShared
from ppsom.engine.gates import Array, and_bits, and_packed, multiply_bits
from ppsom.engine.state import Context


async def logical_and(x: AnyXor, y: AnyXor | ArrayLike) -> AnyXor:
    """`x & y`."""
    if not isinstance(y, SharedArray):
        return x & y
    left, right = x.share, x.lift(y).share
    if isinstance(x, Bits):
        return x.like(await _fan_out(and_bits, x.context, *sorted([left, right], key=np.size)))
    left, right = np.broadcast_arrays(left, right)
    product = await and_packed(x.context, left.ravel().view(np.uint8), right.ravel().view(np.uint8)[None])
    return x.like(product.view(np.uint64).reshape(left.shape))


async def logical_or(x: AnyXor, y: AnyXor | ArrayLike) -> AnyXor:
    """`x | y`."""
    return x ^ y ^ await logical_and(x, y)


async def all_of(x: Bits, axis: int | None = -1) -> Bits:
    """Whether every bit along the axis is set."""
    rest = x.ravel() if axis is None else x if axis == 0 else x.moveaxis(axis, 0)
    if not len(rest):
        return x.lift(np.ones(rest.shape[1:], bool))
    count = rest.size // len(rest)
    if wide.suits(x.context, count):
        return x.like((await wide.all_rows(x.context, rest.share.view(np.uint8))).astype(bool))
    rows = rest.share.reshape(len(rest), count)
    while half := len(rows) // 2:
        joined = (await and_bits(x.context, rows[:half], rows[None, half : 2 * half]))[0]
        rows = np.concatenate([joined, rows[2 * half :]])
    return x.like(rows.reshape(rest.shape[1:]).copy())


async def any_of(x: Bits, axis: int | None = -1) -> Bits:
    """Whether some bit along the axis is set."""
    return ~await all_of(~x, axis)


async def first(x: Bits, axis: int = -1) -> Bits:
    """`x` with only the first set bit along the axis kept."""
    clear = (~x).moveaxis(axis, 0)
    count = math.prod(clear.shape[1:])
    planes = await circuits.scan(x.context, pack(clear.share.reshape(1, len(clear), count)))
    seen = ~x.like(unpack(planes, count).view(bool).reshape(clear.shape))
    seen[1:] = seen[1:] ^ seen[:-1]
    return seen.moveaxis(0, axis)


async def where(condition: Bits, x: AnyShared | ArrayLike, y: AnyShared | ArrayLike) -> AnyShared:
    """`x` where the condition holds, else `y`. Either may be public; if both are, the result is `Shared`."""
    context = condition.context
    model = x if isinstance(x, SharedArray) else y if isinstance(y, SharedArray) else None
    if model is None:
        gap = np.subtract(Shared.encode(x), Shared.encode(y))
        bit = (await multiply_bits(context, condition.share, np.empty((0, *condition.shape), np.uint64)))[0, ...]
        return Shared(context, bit) * gap + y  # type: ignore[return-value, operator]
    base = model.lift(y).share  # type: ignore[arg-type]
    gap = np.asarray(model.remove(model.lift(x).share, base))  # type: ignore[arg-type]
    if isinstance(model, Words):
        bits = await _fan_out(and_bits, context, condition.share[..., None], model.like(gap).bits().share)
        change = Bits(context, bits).words().share
    else:
        change = await _fan_out(and_bits if isinstance(model, XorShared) else _scale, context, condition.share, gap)
    return model.like(model.combine(base, change))  # type: ignore[return-value]


async def _scale(context: Context, bits: Array, words: Array) -> Array:
    return (await multiply_bits(context, bits, words))[1:]


async def _fan_out(
    gate: Callable[[Context, Array, Array], Awaitable[Array]], context: Context, bits: Array, values: Array
) -> Array:
    """Broadcast, and hand `gate` the axes along which the bits repeat as one axis in front."""
    shape = np.broadcast_shapes(bits.shape, values.shape)
    if 0 in shape:
        return np.zeros(shape, values.dtype)
    own = (1,) * (len(shape) - bits.ndim) + bits.shape
    order = sorted(range(len(shape)), key=lambda axis: own[axis] == shape[axis])
    spread = np.broadcast_to(values, shape).transpose(order)
    result = await gate(context, bits.ravel(), spread.reshape(-1, bits.size))
    return result.reshape(spread.shape).transpose([order.index(axis) for axis in range(len(shape))])
