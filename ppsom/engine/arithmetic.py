"""Products modulo 2**64, exact truncation, division and normalisation. Learns: nothing."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine.arrays import Shared
from ppsom.engine.compare import negative
from ppsom.engine.hidden import concatenate
from ppsom.engine.logic import fan_out, first, to_bits, to_shared
from ppsom.engine.sharing import hand_in
from ppsom.engine.tournament import LEVEL_ROUNDS
from ppsom.engine.work import CHUNK
from ppsom.errors import InputError, check_range


class Normalised(NamedTuple):
    """`mantissa = x * scale`; `leading` marks the top set bit of x along a new last axis, lowest first."""

    mantissa: Shared
    scale: Shared
    leading: Shared


async def multiply(x: Shared, y: Shared | ArrayLike) -> Shared:
    """`x * y`."""
    if not isinstance(y, Shared):
        return x * y
    shape, left = np.broadcast_shapes(x.shape, y.shape), await hand_in(x)
    if y is x:
        return await x.scheme.square(left)
    right = await hand_in(y)
    smaller, larger = (right, left) if right.size < left.size else (left, right)
    if smaller.size < math.prod(shape):
        return await fan_out(x.scheme.scale, smaller, larger)
    return await x.scheme.multiply(left.broadcast_to(shape), right.broadcast_to(shape))


async def matmul(x: Shared, y: Shared) -> Shared:
    """`x @ y` for vectors and matrices, at one product for each term."""
    if not (1 <= x.ndim <= 2 and 1 <= y.ndim <= 2 and x.shape[-1] == len(y)):
        raise InputError(f"shapes {x.shape} and {y.shape} have no matrix product")
    left, right = await hand_in(x if x.ndim == 2 else x[None]), await hand_in(y if y.ndim == 2 else y[:, None])
    rows, bands = max(CHUNK // max(y.size, 1), 1), [x.lift(np.zeros((0, right.shape[1]), np.uint64))]
    for start in range(0, len(left), rows):
        bands.append((await multiply(left[start : start + rows, :, None], right)).sum(axis=1))
    return concatenate(bands).reshape(x.shape[:-1] + y.shape[1:])


async def truncate(x: Shared, shift: int) -> Shared:
    """`x >> shift`, rounding down, for -2**62 <= x < 2**62."""
    shift = min(check_range("shift", shift, 0, 63), x.scheme.width - 2)
    return await x.scheme.truncate(await hand_in(x), shift) if shift > 0 else x.copy()


async def rounded(x: Shared, shift: int) -> Shared:
    """`x / 2**shift` to the nearest integer, with halves rounded up, in the range of `truncate`."""
    return await truncate(x + (1 << (shift - 1)), shift) if shift > 0 else x


async def divide(
    x: Shared, y: Shared | ArrayLike, *, divisor_bits: int, quotient_bits: int, fraction: int = 0, signed: bool = False
) -> Shared:
    """`(x << fraction) // y`, by long division, for 0 < y < 2**divisor_bits.

    The result must be below 2**quotient_bits and at least 0; if `signed`, at least -2**quotient_bits.
    """
    divisor_bits = check_range("divisor_bits", divisor_bits, 1, 62)
    quotient_bits = check_range("quotient_bits", quotient_bits, 1, 63)
    fraction = check_range("fraction", fraction, 0, 126)
    place = quotient_bits + signed
    if divisor_bits + place - fraction > 63:
        raise InputError(f"a {divisor_bits}-bit divisor and a quotient of {place - fraction} whole bits pass 63 bits")
    if not isinstance(y, Shared) and ((Shared.encode(y) == 0) | (Shared.encode(y) >> divisor_bits > 0)).any():
        raise InputError(f"a public divisor must be from 1 to 2**{divisor_bits} - 1")
    x, divisor = await hand_in(x), await hand_in(x.lift(y))
    shape = np.broadcast_shapes(x.shape, divisor.shape)
    divisor = divisor.broadcast_to(shape).ravel()
    # The remainder of x * 2**fraction is held without its `owed` lowest bits, which are zeros.
    owed = min(fraction, quotient_bits)
    rest = x.broadcast_to(shape).ravel() << (fraction - owed)
    quotient = x.lift(np.full(rest.shape, (-signed) << quotient_bits))
    if signed:
        rest = rest + (divisor << (quotient_bits - owed))
    step = _digit_bits(rest.size, x.scheme.costs.round_cost, 63 - divisor_bits)
    while place:
        width = min(step, place)
        place -= width
        rest, owed = rest << max(owed - place, 0), min(owed, place)
        unit = divisor << (place - owed)
        trials = rest - unit * np.arange(1, 1 << width)[:, None]
        fits = ~await negative(trials, divisor_bits + place - owed + width + 1)
        digit, taken = (await x.scheme.select(fits, unit.broadcast_to((1, *fits.shape)))).sum(axis=1)
        quotient, rest = quotient + (digit << place), rest - taken
    return quotient.reshape(shape)


def _digit_bits(count: int, round_cost: int, room: int) -> int:
    """The quotient bits to find at each step of `count` long divisions: more take fewer rounds, and more work."""
    return min(range(1, min(room, 8) + 1), key=lambda k: (LEVEL_ROUNDS * round_cost + count * (2**k - 1)) / k)


async def normalise(x: Shared, bits: int) -> Normalised:
    """Scale each of 0 <= x < 2**bits by the power of two that sets bit `bits - 1`. Zero gives zeros."""
    bits = check_range("bits", bits, 1, 63)
    x = await hand_in(x)
    from_top = await to_shared(await first((await to_bits(x, bits))[..., ::-1]))
    scale = from_top @ (1 << np.arange(bits))
    return Normalised(await multiply(x, scale), scale, from_top[..., ::-1])
