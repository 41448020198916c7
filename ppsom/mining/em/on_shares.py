"""EM's iterations on hidden z-scores, with the mixture and every responsibility hidden too. Learns: nothing.

The rows become one factor with the columns 1, x and x². Its product with a column of (p μ², -2 p μ, p), for precisions
p and means μ, is each row's squared distance to a cluster. Its transpose times the responsibilities is all that the
M step needs. Both are exact in integers, so nothing is lost when their large terms cancel.

Z-scores have 14 to 18 bits after the point, and a start mean is clipped to √rows spreads. The fit can part ways with
float64's where a cluster has no spread in some column.
"""

import math
from collections.abc import Callable
from typing import cast

import attrs
import numpy as np

from ppsom import engine
from ppsom.engine import ROOM, Fixed, Shared, functions
from ppsom.engine.functions import Float
from ppsom.engine.product import PrivateMatrix, Workload
from ppsom.errors import InputError

LEAST_FLOOR = 1e-8

_PRECISION_FRACTION = 22
_SCORE_FRACTION = 22
_SCORE_BITS = 58  # a limb's part of a squared distance is cut off here, at 7e10
_ODDS_FRACTION = 22
_GUARD_BITS = 4  # kept below a mean's last bit when its sum is shortened
_MOST_FRACTION, _LEAST_FRACTION, _LEAST_LIMB = 18, 14, 6
_CHUNK = 1 << 13


@attrs.frozen
class Widths:
    """The bits of each hidden number, from public sizes. No z-score, and so no mean, passes `bound`."""

    rows: int
    columns: int
    clusters: int
    floor: float

    def check(self) -> None:
        way_out = 'or add "iterations" to `open`, which discloses every iteration'
        if self.floor < LEAST_FLOOR:
            raise InputError(f"on shares, params.variance_floor must be at least {LEAST_FLOOR:g}; raise it, {way_out}")
        if self.fraction < _LEAST_FRACTION:
            raise InputError(
                f"{self.rows:,} rows of {self.columns} columns do not fit EM on shares; use fewer, {way_out}"
            )

    @property
    def bound(self) -> int:
        return math.isqrt(self.rows) + 2

    @property
    def fraction(self) -> int:
        """Of z-scores and means. It leaves room for the limbs, and gives responsibilities about as many bits."""
        for_limbs, for_sums = (ROOM - self._gap_bits - _LEAST_LIMB) // 2, (ROOM - self.sum_bits) // 3
        return min(_MOST_FRACTION, for_limbs, for_sums)

    @property
    def sum_bits(self) -> int:
        """Before the point, of a sum of responsibilities or of squared z-scores. A variance is no larger."""
        return (self.bound**2 + 1).bit_length()

    @property
    def share_fraction(self) -> int:
        """Of responsibilities."""
        return min(ROOM - self.sum_bits - 2 * self.fraction, _ODDS_FRACTION)

    @property
    def precision_bits(self) -> int:
        return math.ceil(2 / self.floor).bit_length() + _PRECISION_FRACTION

    @property
    def limb_bits(self) -> int:
        """A precision may be a million, and a gap large. It is cut into limbs, whose products with any gaps fit."""
        return ROOM - self._gap_bits - 2 * self.fraction

    @property
    def limbs(self) -> int:
        return -(-self.precision_bits // self.limb_bits)

    def limb_sum_bits(self, limb: int) -> int:
        """Of that limb's part of a squared distance."""
        return ROOM - max((limb + 1) * self.limb_bits - self.precision_bits, 0)

    @property
    def size_bits(self) -> int:
        """Of a sum of responsibilities."""
        return self.sum_bits + self.share_fraction

    def workload(self, iterations: int) -> Workload:
        return Workload(self.clusters * self.limbs, iterations, _CHUNK)

    @property
    def _gap_bits(self) -> int:
        return (4 * self.columns * self.bound**2).bit_length()


@attrs.frozen(eq=False)
class HiddenMixture:
    """`sizes` are the clusters' weights in rows."""

    sizes: Fixed
    means: Fixed
    variances: Fixed


@attrs.frozen(eq=False)
class _Moments:
    """What an M step leaves, with a line for each cluster. A variance, with its floor, is `squares` over `divisors`.

    Those are the `sizes`, but a cluster whose weight is rounded to nothing has the least size that there is, and keeps
    its mean, squares and divisor.
    """

    sizes: Shared
    means: Shared
    divisors: Shared
    squares: Shared

    async def as_floats(self, widths: Widths) -> tuple[Float, Float, Float]:
        """The sizes, the divisors and the squares."""
        words = engine.concatenate([self.sizes, self.divisors, self.squares], axis=1)
        fractions = np.array([0, 0] + [2 * widths.fraction] * widths.columns)
        floats = await Float.of(words, fractions, widths.size_bits + 2 * widths.fraction + 1)
        return floats[:, :1], floats[:, 1:2], floats[:, 2:]


async def fit(
    rows: Shared, start: Shared, widths: Widths, iterations: int, tick: Callable[[int], None]
) -> HiddenMixture:
    """From z-scores and start means with `widths.fraction` bits after the point. `tick` hears of each iteration."""
    powers = engine.concatenate([rows[:, :1] * 0 + 1, rows, await engine.multiply(rows, rows)], axis=1)
    factor = await PrivateMatrix.of_shared(powers, widths.workload(iterations))
    ones = start.lift(np.ones((len(start), 1), np.int64))
    moments = _Moments(ones, start, ones, start.lift(np.full(start.shape, 1 << (2 * widths.fraction))))
    for iteration in range(iterations):
        tick(iteration)
        heights, operand = await _densities(moments, widths)
        sums = factor.sums()
        for first in range(0, len(rows), _CHUNK):
            part = slice(first, first + _CHUNK)
            distances = await _joined(await factor.times(operand, part), widths)
            await sums.add(await _responsibilities(distances, heights, widths), part)
        totals = (await sums.total()).T
        moments = await _maximise(totals, moments, widths)
    _, divisors, squares = await moments.as_floats(widths)
    fraction = 2 * widths.fraction
    variances = await engine.from_bits(await squares.over(divisors, fraction, widths.sum_bits + fraction))
    return HiddenMixture(
        Fixed(totals[:, 0], widths.share_fraction), Fixed(moments.means, widths.fraction), Fixed(variances, fraction)
    )


async def _densities(moments: _Moments, widths: Widths) -> tuple[Fixed, Shared]:
    """Each cluster's log-density at its mean, but for a constant; and the operand, by limb and cluster."""
    sizes, divisors, squares = await moments.as_floats(widths)
    logs = (divisors.log - squares.log).sum(axis=1)
    heights = sizes.log[:, 0] + Fixed(logs.words, logs.fraction + 1)

    precisions = await engine.to_shared(await divisors.over(squares, _PRECISION_FRACTION, widths.precision_bits))
    limb, place = np.divmod(np.arange(widths.precision_bits), widths.limb_bits)
    limbs = (precisions @ ((limb[:, None] == np.arange(widths.limbs)) << place[:, None])).moveaxis(-1, 0)
    weighted = await engine.multiply(limbs, moments.means)
    constants = (await engine.multiply(weighted, moments.means)).sum(axis=-1, keepdims=True)
    operand = engine.concatenate([constants, weighted * -2, limbs], axis=-1)
    return await heights.to(_SCORE_FRACTION + 1), operand.reshape(-1, operand.shape[-1]).T


async def _joined(by_limb: Shared, widths: Widths) -> Shared:
    """Each row's squared distance to each cluster. From the lowest limb up, each sum is carried into the next."""
    total = None
    for limb in range(widths.limbs):
        words = by_limb[:, limb * widths.clusters : (limb + 1) * widths.clusters]
        fraction = 2 * widths.fraction + _PRECISION_FRACTION - limb * widths.limb_bits
        if (room := _SCORE_BITS + fraction - _SCORE_FRACTION) < (bits := widths.limb_sum_bits(limb)):
            words = await engine.where(await engine.less(words, 1 << room, bits + 1), words, 1 << room)
        part = Fixed(words, fraction)
        total = part if total is None else part + await total.to(max(fraction, _SCORE_FRACTION))
    return (await cast(Fixed, total).to(_SCORE_FRACTION)).words


async def _responsibilities(distances: Shared, heights: Fixed, widths: Widths) -> Shared:
    """The E step, for some rows."""
    costs = Fixed(distances, _SCORE_FRACTION + 1) - heights
    least, _ = await engine.min_and_one_hot(costs.words, bits=ROOM + 1)
    excess = costs - Fixed(least[:, None], costs.fraction)
    odds = await (await functions.exp_of_minus(excess, 2.0 ** (ROOM - costs.fraction) - 1)).to(_ODDS_FRACTION)
    inverse = await (await functions.reciprocal(odds.sum(axis=1), widths.clusters)).to(_ODDS_FRACTION)
    return (await odds.times(inverse[:, None], widths.share_fraction)).words


async def _maximise(sums: Shared, old: _Moments, widths: Widths) -> _Moments:
    """The M step."""
    sizes, firsts, seconds = sums[:, :1], sums[:, 1 : 1 + widths.columns], sums[:, 1 + widths.columns :]
    dead = await engine.less(sizes, 1, widths.size_bits + 1)
    divisors = sizes + await engine.to_shared(dead)
    size = await Float.of(divisors, 0, widths.size_bits)
    moved = Fixed(await engine.multiply(firsts, size.scale), widths.size_bits - 1 + widths.fraction)
    means = (await (await moved.to(widths.fraction + _GUARD_BITS)).times(size.inverse, widths.fraction)).words
    squares = seconds - await engine.multiply(means, firsts * 2 - await engine.multiply(means, sizes))
    squares += sizes * engine.encode(widths.floor, 2 * widths.fraction)
    kept: Shared = await engine.where(
        dead,
        engine.concatenate([old.divisors, old.means, old.squares], axis=1),
        engine.concatenate([divisors, means, squares], axis=1),
    )
    return _Moments(divisors, kept[:, 1 : 1 + widths.columns], kept[:, :1], kept[:, 1 + widths.columns :])
