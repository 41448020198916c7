"""Boolean operations, selection, and conversions between additive and XOR shares. Learns: nothing."""

import math
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine import circuits
from ppsom.engine.arrays import AnyXor, Bits, Shared, Words
from ppsom.engine.hidden import AnyShared, SharedArray
from ppsom.engine.sharing import hand_in
from ppsom.errors import check_range


async def logical_and(x: AnyXor, y: AnyXor | ArrayLike) -> AnyXor:
    """`x & y`."""
    if not isinstance(y, SharedArray):
        return x & y
    left: Any = await hand_in(x)
    right: Any = await hand_in(x.lift(y))
    if isinstance(x, Bits):
        smaller, larger = (right, left) if right.size < left.size else (left, right)
        return await fan_out(x.scheme.and_bits, smaller, larger)  # type: ignore[return-value]
    shape = np.broadcast_shapes(x.shape, y.shape)
    left, right = (words.broadcast_to(shape).ravel().packed() for words in (left, right))
    return (await x.scheme.and_octets(left, right[None])).words().reshape(shape)  # type: ignore[return-value]


async def logical_or(x: AnyXor, y: AnyXor | ArrayLike) -> AnyXor:
    """`x | y`."""
    return x ^ y ^ await logical_and(x, y)


async def all_of(x: Bits, axis: int | None = -1) -> Bits:
    """Whether every bit along the axis is set."""
    rows = x.ravel() if axis is None else x.moveaxis(axis, 0)
    shape = rows.shape[1:]
    if not len(rows):
        return x.lift(np.ones(shape, bool))
    return (await x.scheme.all_rows(await hand_in(rows.reshape(len(rows), math.prod(shape))))).reshape(shape)


async def any_of(x: Bits, axis: int | None = -1) -> Bits:
    """Whether some bit along the axis is set."""
    return ~await all_of(~x, axis)


async def first(x: Bits, axis: int = -1) -> Bits:
    """`x` with only the first set bit along the axis kept."""
    unset = await hand_in((~x).moveaxis(axis, 0))
    count = math.prod(unset.shape[1:])
    seen = ~(await circuits.scan(unset.reshape(1, len(unset), count).packed())).unpacked(count).reshape(unset.shape)
    seen[1:] = seen[1:] ^ seen[:-1]
    return seen.moveaxis(0, axis)


async def where(condition: Bits, x: AnyShared | ArrayLike, y: AnyShared | ArrayLike) -> AnyShared:
    """`x` where the condition holds, else `y`. Either may be public; if both are, the result is `Shared`."""
    scheme, condition = condition.scheme, await hand_in(condition)
    model: Any = x if isinstance(x, SharedArray) else y if isinstance(y, SharedArray) else None
    if model is None:
        return await to_shared(condition) * np.subtract(Shared.encode(x), Shared.encode(y)) + y  # type: ignore[return-value, operator]
    chosen, base = await hand_in(model.lift(x)), await hand_in(model.lift(y))
    if isinstance(model, Shared):
        return base + await fan_out(_times_bits, condition, chosen - base)
    if isinstance(model, Words):
        return base ^ (await fan_out(scheme.and_bits, condition[..., None], (chosen ^ base).bits())).words()
    return base ^ await fan_out(scheme.and_bits, condition, chosen ^ base)


async def to_shared(x: Bits | Words) -> Shared:
    """The same values as additive shares."""
    return await from_bits(x.bits()) if isinstance(x, Words) else await x.scheme.to_shared(await hand_in(x))


async def from_bits(bits: Bits) -> Shared:
    """The numbers whose bits, lowest first, run along the last axis."""
    return await to_shared(bits) @ (np.uint64(1) << np.arange(bits.shape[-1], dtype=np.uint64))


async def to_bits(x: Shared, bits: int = 64) -> Bits:
    """The lowest `bits` bits of each value along a new last axis, lowest first."""
    return (await x.scheme.bit_range(await hand_in(x), 0, check_range("bits", bits, 1, x.scheme.width))).moveaxis(0, -1)


async def to_words(x: Shared, bits: int = 64) -> Words:
    """The values modulo 2**bits, as XOR shares."""
    return (await to_bits(x, bits)).words()


async def _times_bits(bits: Bits, words: Shared) -> Shared:
    return (await bits.scheme.select(bits, words))[1:]


async def fan_out(
    gate: Callable[[Any, AnyShared], Awaitable[AnyShared]], x: SharedArray, values: AnyShared
) -> AnyShared:
    """Broadcast, and hand `gate` the axes along which `x` repeats as one axis in front."""
    shape = np.broadcast_shapes(x.shape, values.shape)
    if 0 in shape:
        return values.broadcast_to(shape).copy()
    own = (1,) * (len(shape) - x.ndim) + x.shape
    order = sorted(range(len(shape)), key=lambda axis: own[axis] == shape[axis])
    spread = values.broadcast_to(shape).transpose(order)
    result = await gate(x.ravel(), spread.reshape(-1, x.size))
    return result.reshape(spread.shape).transpose([order.index(axis) for axis in range(len(shape))])
