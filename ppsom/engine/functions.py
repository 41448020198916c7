"""The exponential, the logarithm and quotients of hidden numbers, in few rounds. Learns: nothing.

A number's leading binary digits look up a parabola, unseen, and its other digits go through that with no rounding. The
tables are worked out in decimal arithmetic, so they are the same on every machine.
"""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from functools import cache
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.engine.arithmetic import normalise
from ppsom.engine.arrays import Bits, Shared
from ppsom.engine.fixed import Fixed
from ppsom.engine.hidden import concatenate
from ppsom.engine.indexing import lookup
from ppsom.engine.logic import from_bits, to_bits, where
from ppsom.engine.sharing import hand_in

FRACTION = 26
"""The bits after the point of a `Float`'s figures."""

_EXP_REACH = 16  # exp(-16) is 1e-7
_LEAST_INVERTED = Decimal(15) / 16
_CURVATURE_BITS = 13  # after the point, of a parabola's leading coefficient
_EXP_FRACTION, _INVERTED_FRACTION, _MANTISSA_FRACTION = 21, 20, 24  # the digits after the point that are read
_SHIFT_BITS = 6
_LOG_2 = round(Decimal(2).ln(Context(prec=30)) * 2**FRACTION)


@attrs.frozen(eq=False)
class Float:
    """`mantissa * 2**exponent`, to 24 bits, with a mantissa from 1 to 2 whose reciprocal is `inverse`.

    scale: the power of two that moves the leading bit of the number's words to the top of their width.
    log: the natural logarithm of the number, to 1e-6.
    """

    mantissa: Fixed
    inverse: Fixed
    exponent: Shared
    scale: Shared
    log: Fixed

    def __getitem__(self, index: Any) -> "Float":
        return Float(*(field[index] for field in attrs.astuple(self, recurse=False)))

    @classmethod
    async def of(cls, x: Shared, fraction: NDArray[np.int64] | int, bits: int) -> "Float":
        """Of `x * 2**-fraction`, for 0 < x < 2**bits."""
        moved, scale, leading = await normalise(x, bits)
        digits = await _digits(Fixed(moved, bits - 1), _MANTISSA_FRACTION, 0)
        figures = await (await _parabolas(_of_mantissa, digits, _MANTISSA_FRACTION, 7, 128)).to(FRACTION)
        exponent = leading @ np.arange(bits) - fraction
        mantissa = Fixed(await from_bits(digits) * 2 + 1, _MANTISSA_FRACTION + 1) + 1
        return cls(mantissa, figures[..., 0], exponent, scale, figures[..., 1] + Fixed(exponent * _LOG_2, FRACTION))

    async def over(self, divisor: "Float", fraction: int, bits: int) -> Bits:
        """The binary digits of the quotient times 2**fraction, which must be from 1 to 2**bits <= 2**59."""
        digits = await _digits(await self.mantissa.times(divisor.inverse), _MANTISSA_FRACTION, 2)
        places = await to_bits(self.exponent - divisor.exponent + fraction + 2, _SHIFT_BITS)
        width = digits.shape[-1]
        for place in range(_SHIFT_BITS):
            zeros = digits.lift(np.zeros((*digits.shape[:-1], 1 << place), bool))
            moved, kept = (concatenate(parts, -1)[..., : width + bits] for parts in ([zeros, digits], [digits, zeros]))
            digits = await where(places[..., place, None], moved, kept)
        return digits[..., width:]


async def exp_of_minus(x: Fixed, within: float) -> Fixed:
    """exp(-x) to 1e-5, for 0 <= x <= within, with 55 bits after the point. It is 0 from x = 16 on."""
    clipped: Shared = await where(await x.less(_EXP_REACH, within), x.words, (_EXP_REACH << x.fraction) - 1)
    digits = await _digits(Fixed(clipped, x.fraction), _EXP_FRACTION, 4)
    return (await _parabolas(_falling, digits, _EXP_FRACTION, 3, _EXP_REACH << 3))[..., 0]


async def reciprocal(x: Fixed, most: int) -> Fixed:
    """1 / x to 2e-6, for 15/16 <= x < most + 1/32, with 53 bits after the point."""
    digits = await _digits(x - float(_LEAST_INVERTED), _INVERTED_FRACTION, (most - 1).bit_length())
    return (await _parabolas(_inverted, digits, _INVERTED_FRACTION, 5, 32 * (most - 1) + 3))[..., 0]


def _falling(x: Decimal) -> list[Decimal]:
    return [(-x).exp() if 8 * x < 8 * _EXP_REACH - 1 else Decimal(0)]


def _inverted(x: Decimal) -> list[Decimal]:
    return [1 / (_LEAST_INVERTED + x)]


def _of_mantissa(x: Decimal) -> list[Decimal]:
    return [1 / (1 + x), (1 + x).ln()]


async def _digits(x: Fixed, fraction: int, whole: int) -> Bits:
    """So many after the point and before it, lowest first along a new last axis."""
    point = max(x.fraction, fraction)
    words = await hand_in(x.words << (point - x.fraction))
    return (await words.scheme.bit_range(words, point - fraction, point + whole)).moveaxis(0, -1)


async def _parabolas(
    functions: Callable[[Decimal], list[Decimal]], digits: Bits, fraction: int, piece_bits: int, pieces: int
) -> Fixed:
    """The `functions`, along a new last axis, of what the `digits` stand for, in pieces 2**-piece_bits long."""
    cut = fraction - piece_bits
    terms = await lookup(_table(functions, fraction, piece_bits, pieces), digits[..., cut:])
    from_middle = Fixed((await from_bits(digits[..., :cut]) - (1 << (cut - 1)))[..., None], fraction)
    result = Fixed(terms[..., 0], _CURVATURE_BITS)
    for term in (1, 2):
        result = await result.times(from_middle)
        result += Fixed(terms[..., term], result.fraction)
    return result


@cache
def _table(
    functions: Callable[[Decimal], list[Decimal]], fraction: int, piece_bits: int, pieces: int
) -> NDArray[np.int64]:
    """By piece and function, the coefficients of the parabola through its three Chebyshev nodes, highest first.

    Digits are rounded down, so they stand for a number that is half a step larger.
    """
    with localcontext(Context(prec=30)):
        length, half_step = Decimal(1) / 2**piece_bits, Decimal(1) / (2 << fraction)
        node, one, table = Decimal(3).sqrt() * length / 4, 2**_CURVATURE_BITS, []
        for piece in range(pieces):
            middle = piece * length + length / 2 + half_step
            for before, at, after in zip(*(functions(middle + side * node) for side in (-1, 0, 1))):
                terms = (before + after - 2 * at) / (2 * node**2), (after - before) / (2 * node), at
                table.append([round(term * (one << fraction * place)) for place, term in enumerate(terms)])
    return np.reshape(table, (pieces, -1, 3))
