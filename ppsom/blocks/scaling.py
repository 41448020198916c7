"""Exact column moments, and the scaling that they give. However the rows are split, the pooled figures are the same."""

import math
from collections.abc import Sequence
from fractions import Fraction

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.exact import exact_squares, exact_sum

Floats = NDArray[np.float64]
Moments = dict[str, Floats]  # "count", "mean" and "spread", each by column


@attrs.frozen(eq=False)
class Scaling:
    """A column whose spread is 0 becomes 0."""

    mean: Floats
    spread: Floats

    def apply(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.divide(values - self.mean, self.spread, out=np.zeros(values.shape), where=self.spread > 0)

    def restore(self, scaled: Floats) -> Floats:
        return self.mean + scaled * self.spread


def power_sums(values: Floats) -> list[Fraction]:
    """For each column in turn: the count, the sum and the sum of squares of the values that are present."""
    sums: list[Fraction] = []
    for column in values.T:
        present = column[~np.isnan(column)]
        sums += [Fraction(len(present)), exact_sum(present), exact_squares(present)]
    return sums


def moments(sums: Sequence[Fraction]) -> Moments:
    """From `power_sums`, or from their totals over parties. The spread is the population's; no value gives NaN."""
    table = np.array([_moments(*sums[start : start + 3]) for start in range(0, len(sums), 3)]).reshape(-1, 3)
    return {"count": table[:, 0].astype(np.int64), "mean": table[:, 1].copy(), "spread": table[:, 2].copy()}


def _moments(count: Fraction, total: Fraction, squares: Fraction) -> tuple[float, float, float]:
    if not count:
        return 0, math.nan, math.nan
    mean = total / count
    variance = squares / count - mean**2
    half = (
        variance.numerator.bit_length() - variance.denominator.bit_length()
    ) // 2  # the variance may not fit a float
    return float(count), float(mean), math.ldexp(math.sqrt(variance / Fraction(4) ** half), half)
