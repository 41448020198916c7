"""The engine's operations on plain integers. Each one holds its caller to the range that the engine relies on."""

from collections.abc import Coroutine
from typing import Any, TypeVar

import numpy as np
from numpy import concatenate as concatenate
from numpy import stack as stack
from numpy.typing import NDArray

from ppsom.engine import Normalised
from ppsom.errors import RunError
from ppsom.som.grid import Ints

T = TypeVar("T")
Flags = NDArray[np.bool_]


def evaluate(work: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that uses only this module, and so never waits."""
    try:
        work.send(None)
    except StopIteration as done:
        return done.value
    raise RunError("a computation in the clear waited for a message")


async def multiply(x: Ints, y: Ints) -> Ints:
    _within(np.multiply(x, y, dtype=float), 63)
    return x * y


async def truncate(x: Ints, shift: int) -> Ints:
    return _within(x, 62) >> shift


async def normalise(x: Ints, bits: int) -> Normalised:
    leading = (_within(x, bits)[..., None] >> np.arange(bits) == 1).astype(np.int64)
    scale = leading[..., ::-1] @ (1 << np.arange(bits))
    return Normalised(x * scale, scale, leading)


async def less(x: Ints, y: Ints | int, bits: int) -> Flags:
    return _within(x - y, bits - 1) < 0


async def absolute(x: Ints, bits: int) -> Ints:
    return np.abs(_within(x, bits - 1))


async def where(condition: Flags, x: Ints | int, y: Ints | int) -> Ints:
    return np.where(condition, x, y)


async def first(x: Flags, axis: int) -> Flags:
    return x & (x.cumsum(axis) == 1)


async def logical_and(x: Flags, y: Flags) -> Flags:
    return x & y


async def to_shared(x: Flags) -> Ints:
    return x.astype(np.int64)


async def reveal_argmin(x: Ints, bits: int, tag: str = "") -> Ints:
    _within(np.ptp(x, axis=-1), bits - 1)
    return x.argmin(axis=-1)


async def one_hot_min(x: Ints, bits: int) -> Flags:
    return (await reveal_argmin(x, bits))[..., None] == np.arange(x.shape[-1])


async def min_and_one_hot(x: Ints, bits: int) -> tuple[Ints, Flags]:
    return x.min(axis=-1), await one_hot_min(x, bits)


def _within(x: Any, bits: int) -> Any:
    if x.size and not -(1 << bits) <= int(x.min()) <= int(x.max()) < 1 << bits:
        raise RunError(f"a fixed-point value passes the {bits} bits that were set aside for it")
    return x
