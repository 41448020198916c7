"""The steps of floating point, for hidden values whose size nobody may know. Learns: nothing."""

from typing import NamedTuple

import numpy as np

from ppsom.engine.arithmetic import multiply, normalise, rounded
from ppsom.engine.arrays import Shared
from ppsom.engine.fixed import Fixed
from ppsom.engine.hidden import stack
from ppsom.engine.logic import any_of, to_bits, where

EXPONENT_BITS = 13
"""Exponents, and their differences, are below 2**EXPONENT_BITS."""

ROOT_BITS = 30
SQUARE_BITS = 58

_HALF_WORD = 32
_GUESS_BITS = 10
_GUESS = 2185, 1249  # with these bits after the point, a - b y is within 9% of y**-0.5 from 1/4 to 1
_STEPS = 3


class Root(NamedTuple):
    """The square root is `mantissa * 2**exponent`, with a mantissa from 1/2 to 1 whose reciprocal is `inverse`.

    `exponents` is the exponent one-hot, along a new last axis. For 0 all three are zeros.
    """

    mantissa: Fixed
    inverse: Fixed
    exponents: Shared


async def shift_down(x: Shared, places: Shared) -> Shared:
    """`x / 2**places` to within 3/4, for |x| <= 2**61 and hidden 0 <= places < 2**EXPONENT_BITS.

    Each half of the word is shifted up by what `places` lacks of a half word, which takes only selections.
    """
    digits, high = await to_bits(places, EXPONENT_BITS), await rounded(x, _HALF_WORD)
    halves: Shared = await where(digits[..., 5], stack([high * 0, high]), stack([high, x - (high << _HALF_WORD)]))
    for place in range(5):
        halves = await where(digits[..., place], halves, halves << (1 << place))
    return await where(await any_of(digits[..., 6:]), 0, halves[0] * 2 + await rounded(halves[1], _HALF_WORD - 1))


async def square_root(x: Shared) -> Root:
    """For 0 <= x < 2**SQUARE_BITS, to about 24 bits (Goldschmidt's iteration)."""
    leading, most = (await normalise(x, SQUARE_BITS)).leading, SQUARE_BITS // 2
    exponents = leading @ (np.arange(SQUARE_BITS)[:, None] // 2 + 1 == np.arange(most + 1)).astype(np.int64)
    y = await Fixed(await multiply(x, exponents @ 4 ** np.arange(most, -1, -1)), SQUARE_BITS).to(ROOT_BITS)
    line = exponents.sum(axis=-1) * (_GUESS[0] << ROOT_BITS) - y.words * _GUESS[1]
    guess = await Fixed(line, ROOT_BITS + _GUESS_BITS).to(ROOT_BITS)
    both = Fixed(stack([(await y.times(guess, ROOT_BITS)).words, guess.words]), ROOT_BITS)
    for _ in range(_STEPS):
        error = 1 - await both[0].times(both[1], ROOT_BITS)
        both += await both.times(Fixed(error.words, ROOT_BITS + 1), ROOT_BITS)
    return Root(both[0], both[1], exponents)
