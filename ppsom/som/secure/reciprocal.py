"""One over a hidden number whose range is known, in few rounds (Goldschmidt's iteration).

Public thresholds place y to within a tenth, which gives a guess c with c y = 1 - d. Then 1 / y is
c (1 + d)(1 + d²)(1 + d⁴), short by d⁸, which is below 2**-25 of it.
"""

import math

import attrs
import numpy as np

from ppsom.som.hidden.precision import ROOM
from ppsom.som.hidden.values import Ops, Value, public_times, rounded

STEPS = 3
_RATIO = 1.22
_GUESS_BITS = 8


@attrs.frozen
class Reciprocal:
    """2**scale / y for 2**low <= y < 1.2 * 2**high. It is exact at y = 2**low."""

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

    async def of(self, ops: Ops, y: Value) -> Value:
        point, places = self.high + _GUESS_BITS, np.arange(self.thresholds + 1)
        guesses = np.rint(2.0 ** (point - self.low) / _RATIO**places).astype(np.int64)
        limits = np.rint(2.0**self.low * _RATIO ** (places[:-1] + 0.5)).astype(np.int64)
        passed = await ops.to_shared(~await ops.less(y, limits[:, None], self.high + 2))
        guess = public_times(np.diff(guesses)[None], passed)[0] + guesses[0]
        error = await rounded(ops, (1 << point) - await ops.multiply(y, guess), point - self.fraction)
        result = guess * (1 << self.scale - point)
        for _ in range(STEPS):
            change, error = await rounded(ops, await ops.multiply(ops.stack([result, error]), error), self.fraction)
            result = result + change
        return result
