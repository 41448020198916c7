"""Exact column moments, and the scaling that they give. However the rows are split, the pooled figures are the same."""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.exact import MOST_DECIMALS, exact_squares, exact_sum

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Moments = dict[str, Floats]  # "count", "mean" and "spread", each by column

_ROWS = 1 << 14  # that are summed together
_TENS = np.array([float(10**places) for places in range(MOST_DECIMALS + 1)])
_LIMITS = 1e15 / _TENS[:0:-1]  # where a value loses a place: decimals of 15 digits are all different as float64s


@attrs.frozen(eq=False)
class Scaling:
    """A column whose spread is 0 becomes 0. Where `log` is set, the mean and spread are those of `signed_log`."""

    mean: Floats
    spread: Floats
    weight: Floats | float = 1.0
    log: Mask | bool = False

    def apply(self, values: Floats) -> Floats:
        varies = self.spread > 0
        with np.errstate(over="ignore"):
            scaled = np.subtract(self.logged(values), self.mean, dtype=float)
            scaled /= np.where(varies, self.spread, 1)
            if not np.all(varies):
                np.copyto(scaled, 0, where=np.logical_not(varies))
            if np.any(self.weight != 1):
                scaled *= self.weight
        return scaled

    def restore(self, scaled: Floats) -> Floats:
        return self.unlogged(self.mean + scaled / self.weight * self.spread)

    def logged(self, values: Floats) -> Floats:
        return signed_log(values, self.log)

    def unlogged(self, values: Floats) -> Floats:
        if not np.any(self.log):
            return values
        with np.errstate(over="ignore"):
            return np.where(self.log, np.sign(values) * np.expm1(np.abs(values)), values)


def signed_log(values: Floats, columns: Mask | bool) -> Floats:
    """sign(x) log(1 + |x|) in the marked columns, which takes zeros and debts too."""
    return np.where(columns, np.sign(values) * np.log1p(np.abs(values)), values) if np.any(columns) else values


def power_sums(values: Floats) -> list[Fraction]:
    """For each column in turn: the count, the sum and the sum of squares of the values that are present.

    A value counts as the decimal that it was written as. Its binary rounding error, summed exactly and opened, would be
    a checksum by which to tell it from other values with the same mean and spread.
    """
    sums = [Fraction()] * (3 * values.shape[1])
    for start in range(0, len(values), _ROWS):
        part = [term for column in values[start : start + _ROWS].T.copy() for term in _column_sums(column)]
        sums = list(map(operator.add, sums, part)) if start else part
    return sums


def _column_sums(column: Floats) -> list[Fraction]:
    present = column[~gaps] if (gaps := np.isnan(column)).any() else column
    if found := _as_small_integers(present):
        whole, unit = found
        low = whole & 0xFFFF
        squares = (int(whole @ (whole >> 16)) << 16) + int(whole @ low)
        return [Fraction(len(present)), Fraction(int(whole.sum()), unit), Fraction(squares, unit**2)]
    digits, places = _as_decimals(present)
    groups = [(digits[places == count], 10**count) for count in np.flatnonzero(np.bincount(places)).tolist()]
    total = sum((exact_sum(group) / unit for group, unit in groups), Fraction())
    return [Fraction(len(present)), total, sum((exact_squares(group) / unit**2 for group, unit in groups), Fraction())]


def _as_small_integers(values: Floats) -> tuple[NDArray[np.int64], int] | None:
    """The values as integers of nine digits at most, and the power of ten that they are to be divided by.

    Most columns have this form, in which _ROWS of them add up within 64 bits.
    """
    if not (largest := np.abs(values).max(initial=0)) < 1e9:
        return None
    unit = 10 ** (9 - len(str(int(largest))))
    digits = np.rint(values * unit)
    return (digits.astype(np.int64), unit) if (digits / unit == values).all() else None


def _as_decimals(values: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each value as digits / 10**places. One that is no short decimal stays as it is, with no places."""
    places = MOST_DECIMALS - np.searchsorted(_LIMITS, np.abs(values), "right")
    digits = np.rint(values * _TENS[places])
    short = digits / _TENS[places] == values
    return np.where(short, digits, values), places * short


def moments(sums: Sequence[Fraction]) -> Moments:
    """From `power_sums`, or from their totals over parties. The spread is the population's; no value gives NaN."""
    table = np.array([_moments(*sums[start : start + 3]) for start in range(0, len(sums), 3)]).reshape(-1, 3)
    return {"count": table[:, 0].astype(np.int64), "mean": table[:, 1].copy(), "spread": table[:, 2].copy()}


def _moments(count: Fraction, total: Fraction, squares: Fraction) -> tuple[float, float, float]:
    if not count:
        return 0, math.nan, math.nan
    mean = total / count
    variance = squares / count - mean**2
    half = (variance.numerator.bit_length() - variance.denominator.bit_length()) // 2  # it may not fit a float
    return float(count), float(mean), math.ldexp(math.sqrt(variance / Fraction(4) ** half), half)
