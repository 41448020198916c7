"""Exact truncation, division and normalisation. Learns: nothing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine.arithmetic import multiply
from ppsom.engine.arrays import Bits, Shared, check_range
from ppsom.engine.compare import negative
from ppsom.engine.convert import from_bits, to_bits, to_shared
from ppsom.engine.decompose import bit_range
from ppsom.engine.gates import multiply_bits
from ppsom.engine.logic import first
from ppsom.engine.tournament import LEVEL_ROUNDS
from ppsom.errors import InputError

_OFFSET = 1 << 62


class Normalised(NamedTuple):
    """`mantissa = x * scale`; `leading` marks the top set bit of x along a new last axis, lowest first."""

    mantissa: Shared
    scale: Shared
    leading: Shared


async def truncate(x: Shared, shift: int) -> Shared:
    """`x >> shift`, rounding down, for -2**62 <= x < 2**62.

    Shifting each share alone is off by two small counts: the carries out of the dropped bits, and
    the times that the shares wrap round 2**64. The spare top bit lets a few leading bits of each
    share settle the second, so one short addition finds both.
    """
    shift = min(check_range("shift", shift, 0, 63), 62)
    parties = len(x.context.me.parties)
    count_bits = (parties - 1).bit_length()
    if shift == 0:
        return x.copy()
    if shift + count_bits > 64:
        return await truncate(await truncate(x, 32), shift - 32)
    share = (x + _OFFSET).share.ravel()
    lead = count_bits + 1
    point = max(shift, lead)
    dropped = (share & ((1 << shift) - 1)) << (point - shift)
    leading = ((share >> (64 - lead)) + x.context.first * (parties - 1)) << (point - lead)
    counts = await bit_range(x.context, np.stack([dropped, leading]), point, point + count_bits)
    carries, wraps = await from_bits(Bits(x.context, counts).moveaxis(0, -1))
    return (x.like(share >> shift) + carries - (wraps << (64 - shift)) - (_OFFSET >> shift)).reshape(x.shape)


def digit_bits(count: int, round_cost: int, room: int) -> int:
    """The quotient bits to find at each step of `count` long divisions: more take fewer rounds, and more work."""
    return min(range(1, min(room, 8) + 1), key=lambda k: (LEVEL_ROUNDS * round_cost + count * (2**k - 1)) / k)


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
    divisor = x.lift(y)
    shape = np.broadcast_shapes(x.shape, divisor.shape)
    divisor = divisor.broadcast_to(shape).ravel()
    # The remainder of x * 2**fraction is held without its `owed` lowest bits, which are zeros.
    owed = min(fraction, quotient_bits)
    rest = x.broadcast_to(shape).ravel() << (fraction - owed)
    quotient = x.lift(np.full(rest.shape, -signed << quotient_bits))
    if signed:
        rest = rest + (divisor << (quotient_bits - owed))
    step = digit_bits(rest.size, x.context.source.round_cost, 63 - divisor_bits)
    while place:
        width = min(step, place)
        place -= width
        rest, owed = rest << max(owed - place, 0), min(owed, place)
        unit = divisor << (place - owed)
        trials = rest - unit * np.arange(1, 1 << width)[:, None]
        fits = ~await negative(trials, divisor_bits + place - owed + width + 1)
        products = await multiply_bits(x.context, fits.share, unit.broadcast_to((1, *fits.shape)).share)
        digit, taken = x.like(products).sum(axis=1)
        quotient, rest = quotient + (digit << place), rest - taken
    return quotient.reshape(shape)


async def normalise(x: Shared, bits: int) -> Normalised:
    """Scale each of 0 <= x < 2**bits by the power of two that sets bit `bits - 1`. Zero gives zeros."""
    bits = check_range("bits", bits, 1, 63)
    from_top = await to_shared(await first((await to_bits(x, bits))[..., ::-1]))
    scale = from_top @ (1 << np.arange(bits))
    return Normalised(await multiply(x, scale), scale, from_top[..., ::-1])
