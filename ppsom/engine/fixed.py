"""Real numbers in fixed point. Every result is exact to the stated bits, and so the same under every scheme."""

import math
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsom.engine.arithmetic import multiply, rounded
from ppsom.engine.arrays import Bits, Shared
from ppsom.engine.compare import less, negative
from ppsom.engine.costs import CostModel, Price
from ppsom.engine.hidden import Axes, stack
from ppsom.engine.logic import to_shared
from ppsom.engine.meter import price_of
from ppsom.engine.sharing import hand_in, reveal
from ppsom.errors import InputError

ROOM = 62
"""Every value that is truncated stays below 2**ROOM."""

_STEPS = 3
_RATIO = 1.22
_GUESS_BITS = 8


def encode(values: ArrayLike, fraction: int) -> NDArray[np.int64]:
    """The nearest multiples of 2**-fraction, as integers."""
    scaled = np.rint(np.ldexp(np.asarray(values, float), fraction))
    if not (np.abs(scaled) < 2.0**63).all():
        raise InputError(f"a number is not finite, or does not fit 64 bits with {fraction} of them after the point")
    return scaled.astype(np.int64)


def decode(values: ArrayLike, fraction: int) -> NDArray[np.float64]:
    return np.ldexp(np.asarray(values, float), -fraction)


@attrs.frozen(eq=False)
class Fixed:
    """The hidden real numbers `words * 2**-fraction`. A public operand is rounded to the same bits.

    The caller keeps every value, and every product before it is rounded, below 2**ROOM in `words`.
    """

    words: Shared
    fraction: int

    __array_ufunc__ = None  # makes `ndarray + fixed` call our reflected operators

    @property
    def shape(self) -> tuple[int, ...]:
        return self.words.shape

    @property
    def T(self) -> "Fixed":
        return Fixed(self.words.T, self.fraction)

    def __getitem__(self, index: Any) -> "Fixed":
        return Fixed(self.words[index], self.fraction)

    def __add__(self, other: "Fixed | ArrayLike") -> "Fixed":
        if not isinstance(other, Fixed):
            return Fixed(self.words + encode(other, self.fraction), self.fraction)
        fraction = max(self.fraction, other.fraction)
        return Fixed(self._finer(fraction) + other._finer(fraction), fraction)

    def __neg__(self) -> "Fixed":
        return Fixed(-self.words, self.fraction)

    def __sub__(self, other: "Fixed | ArrayLike") -> "Fixed":
        return -(-self + other)

    def __rsub__(self, other: ArrayLike) -> "Fixed":
        return -self + other

    def __mul__(self, integers: ArrayLike) -> "Fixed":
        return Fixed(self.words * integers, self.fraction)

    __radd__, __rmul__ = __add__, __mul__

    def sum(self, axis: Axes = None) -> "Fixed":
        return Fixed(self.words.sum(axis), self.fraction)

    async def to(self, fraction: int) -> "Fixed":
        """The nearest values with so many bits after the point."""
        return Fixed(await rounded(self._finer(fraction), self.fraction - fraction), fraction)

    async def times(self, other: "Fixed", fraction: int | None = None) -> "Fixed":
        """The product: exact, or rounded to `fraction` bits after the point."""
        product = Fixed(await multiply(self.words, other.words), self.fraction + other.fraction)
        return product if fraction is None else await product.to(fraction)

    async def less(self, other: "Fixed | ArrayLike", within: float) -> Bits:
        """`self < other`, where they differ by at most `within`."""
        gap = self - other
        return await negative(gap.words, math.ceil(math.ldexp(within, gap.fraction)).bit_length() + 1)

    async def reveal(self, to: str | Iterable[str] | None = None, tag: str = "engine/reveal") -> NDArray[Any] | None:
        """As `engine.reveal`, in floats."""
        words = await reveal(self.words, to, tag)
        return None if words is None else decode(words, self.fraction)

    def _finer(self, fraction: int) -> Shared:
        return self.words << (fraction - self.fraction) if fraction > self.fraction else self.words


@attrs.frozen
class Reciprocal:
    """2**scale / y for 2**low <= y < 1.2 * 2**high, in few rounds (Goldschmidt's iteration). It is exact at 2**low.

    Public thresholds place y to within a tenth, which gives a guess c with c y = 1 - d. Then 1 / y is
    c (1 + d)(1 + d²)(1 + d⁴), short by d⁸, which is below 2**-25 of it.
    """

    low: int
    high: int
    scale: int

    @property
    def thresholds(self) -> int:
        return math.ceil((self.high - self.low + 0.25) / math.log2(_RATIO))

    @property
    def fraction(self) -> int:
        """The bits of d after the point. It is below 1/8, and both its products must fit."""
        return min(ROOM + 2 - (self.scale - self.low), 30)

    async def of(self, y: Shared) -> Shared:
        """For a vector."""
        y, point, places = await hand_in(y), self.high + _GUESS_BITS, np.arange(self.thresholds + 1)
        guesses = np.rint(2.0 ** (point - self.low) / _RATIO**places).astype(np.int64)
        limits = np.rint(2.0**self.low * _RATIO ** (places[:-1] + 0.5)).astype(np.int64)
        passed = await to_shared(~await less(y, limits[:, None], self.high + 2))
        guess = (np.diff(guesses)[None] @ passed)[0] + guesses[0]
        error = await rounded((1 << point) - await multiply(y, guess), point - self.fraction)
        result = guess << (self.scale - point)
        for _ in range(_STEPS):
            change, error = await rounded(await multiply(stack([result, error]), error), self.fraction)
            result = result + change
        return result

    def price(self, costs: CostModel, count: int) -> Price:
        return price_of(costs, self.of, count)
