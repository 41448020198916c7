"""Comparisons of shared integers. Learns: nothing.

`bits` is the caller's public promise that the difference fits a signed integer of that width.
Narrower comparisons cost less.
"""

from numpy.typing import ArrayLike

from ppsom.engine.arrays import Bits, Shared, Words, check_range
from ppsom.engine.decompose import all_ones, bit_range
from ppsom.engine.logic import all_of, where


async def negative(x: Shared, bits: int = 64) -> Bits:
    """`x < 0`, for -2**(bits - 1) <= x < 2**(bits - 1)."""
    bits = check_range("bits", bits, 1, 64)
    return Bits(x.context, (await bit_range(x.context, x.share, bits - 1, bits))[0, ...])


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
    bits = check_range("bits", bits, 1, 64)
    if isinstance(x, Words):
        return await all_of((~(x ^ x.lift(y))).bits(bits))  # type: ignore[arg-type]
    return Bits(x.context, await all_ones(x.context, (x - x.lift(y) - 1).share, bits))  # type: ignore[arg-type]


async def absolute(x: Shared, bits: int = 64) -> Shared:
    """`abs(x)`, in the range of `negative`."""
    return await where(await negative(x, bits), -x, x)
