"""Comparisons of shared integers, and the least of many. Learns: nothing, but for what `reveal_argmin` opens.

`bits` is the caller's public promise that the difference fits a signed integer of that width.
Narrower comparisons cost less.
"""

import math
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine.arrays import Bits, Shared, Words
from ppsom.engine.logic import all_of, from_bits, where
from ppsom.engine.sharing import hand_in
from ppsom.engine.tournament import marked
from ppsom.engine.work import Array
from ppsom.errors import InputError, check_range


async def negative(x: Shared, bits: int = 64) -> Bits:
    """`x < 0`, for -2**(bits - 1) <= x < 2**(bits - 1)."""
    return await x.scheme.negative(await hand_in(x), _width(x, bits))


async def less(x: Shared, y: Shared | ArrayLike, bits: int = 64) -> Bits:
    """`x < y`, for |x - y| < 2**(bits - 1)."""
    return await negative(x - y, bits)


async def greater(x: Shared, y: Shared | ArrayLike, bits: int = 64) -> Bits:
    """`x > y`, in the range of `less`."""
    return await negative(-x + y, bits)


async def less_equal(x: Shared, y: Shared | ArrayLike, bits: int = 64) -> Bits:
    """`x <= y`, in the range of `less`."""
    return ~await greater(x, y, bits)


async def greater_equal(x: Shared, y: Shared | ArrayLike, bits: int = 64) -> Bits:
    """`x >= y`, in the range of `less`."""
    return ~await less(x, y, bits)


async def equal(x: Shared | Words, y: Shared | Words | ArrayLike, bits: int = 64) -> Bits:
    """Whether `x` and `y` agree in their lowest `bits` bits."""
    if isinstance(x, Words):
        return await all_of((~(x ^ y)).bits(check_range("bits", bits, 1, 64)))  # type: ignore[operator]
    return await x.scheme.all_ones(await hand_in(x - y - 1), _width(x, bits))  # type: ignore[operator]


async def absolute(x: Shared, bits: int = 64) -> Shared:
    """`abs(x)`, in the range of `negative`."""
    x = await hand_in(x)
    return await where(await negative(x, bits), -x, x)


async def min_and_one_hot(x: Shared, axis: int = -1, bits: int = 64) -> tuple[Shared, Bits]:
    """The least value along the axis, and an array like `x` that is true just there. The lowest index wins ties.

    Any two values along the axis must differ by less than 2**(bits - 1).
    """
    least, one_hot = await _least(x, axis, bits, keep=True)
    return cast(Shared, least).reshape(one_hot.shape[1:]), one_hot.moveaxis(0, axis)


async def one_hot_min(x: Shared, axis: int = -1, bits: int = 64) -> Bits:
    """The second result of `min_and_one_hot`."""
    return (await _least(x, axis, bits, keep=False))[1].moveaxis(0, axis)


async def argmin(x: Shared, axis: int = -1, bits: int = 64) -> Shared:
    """The index of the least value along the axis, in the range of `min_and_one_hot`."""
    one_hot = (await _least(x, axis, bits, keep=False))[1]
    index = marked(one_hot.reshape(len(one_hot), one_hot[0].size)).reshape(one_hot.shape[1:])
    return await from_bits(index.bits(max(len(one_hot) - 1, 1).bit_length()))


async def reveal_argmin(x: Shared, axis: int = -1, bits: int = 64, tag: str = "engine/winner") -> Array:
    """`argmin`, opened to all parties and all servers."""
    columns, shape = await _columns(x, axis)
    if 0 in shape:
        return np.zeros(shape, np.int64)
    return (await x.scheme.open_argmin(columns, _width(x, bits), tag)).reshape(shape)


async def _least(x: Shared, axis: int, bits: int, keep: bool) -> tuple[Shared | None, Bits]:
    """The least values as a vector, if they are kept, and the one-hot array with `axis` moved to the front."""
    columns, shape = await _columns(x, axis)
    if 0 in shape:
        return columns[0], x.scheme.constant(Bits, np.zeros((len(columns), *shape), bool))
    least, one_hot = await x.scheme.least(columns, _width(x, bits), keep)
    return least, one_hot.reshape(len(columns), *shape)


async def _columns(x: Shared, axis: int) -> tuple[Shared, tuple[int, ...]]:
    """A matrix with a column for each tournament, and the shape of the results."""
    x = x.T if x.ndim in (1, 2) and axis == -1 else x.moveaxis(axis, 0)
    if not len(x):
        raise InputError("there is no least value along an empty axis")
    return await hand_in(x.reshape(len(x), math.prod(x.shape[1:]))), x.shape[1:]


def _width(x: Shared, bits: int) -> int:
    return min(check_range("bits", bits, 1, 64), x.scheme.width)
