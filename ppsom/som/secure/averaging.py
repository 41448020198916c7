"""The batch update w = Σ h x / Σ h in fixed point, however small the Σ h of a unit is.

A Gaussian's tails pass any fixed number of bits. So the kernel comes in tiers, each the same h times a larger power of
two. Every unit takes, unseen, the first tier in which its mass Σ h is large enough; the power cancels in the quotient.
The chosen masses then lie in a narrow range, where one reciprocal for each unit serves all its columns.
"""

import math

import attrs
import numpy as np

from ppsom.errors import InputError
from ppsom.som.grid import Floats, Ints
from ppsom.som.hidden.precision import ROOM, Precision
from ppsom.som.hidden.values import Ops, Value, rounded
from ppsom.som.plan import Plan
from ppsom.som.secure import kernel
from ppsom.som.secure.reciprocal import Reciprocal
from ppsom.som.training import LEAST_WEIGHT

TIER_BITS = 10
_TIERS_ALLOWED = 20  # on any map; a small one may have as many as float64 has room for
_KERNEL_ENTRIES = 1 << 22
_GUARD_BITS = 2  # kept below a weight's last bit when its numerator is shortened
_LEAST_MASS_PER_ROW = 4  # so that rounding the kernel moves a mass by an eighth at the very most


@attrs.frozen
class Averaging:
    """A chosen mass is at least `least_mass` and below 1.2 * 2**top, so its numerators are below 2**ROOM."""

    plan: Plan
    precision: Precision

    @property
    def top(self) -> int:
        return ROOM - 1 - self.precision.value_bits

    @property
    def least_mass(self) -> int:
        return 1 << self.top - TIER_BITS

    @property
    def mass_bits(self) -> int:
        """The width of any tier's mass, with a sign."""
        return self.top + self.plan.rows.bit_length() + 1

    @property
    def shifts(self) -> tuple[int, int]:
        """The bits dropped from a numerator, and from its product with the reciprocal."""
        return self.top - TIER_BITS - _GUARD_BITS, ROOM - self.precision.value_bits

    @property
    def reciprocal(self) -> Reciprocal:
        return Reciprocal(self.top - TIER_BITS, self.top, sum(self.shifts))

    def __attrs_post_init__(self) -> None:
        if self.plan.rows > (most := self.least_mass // _LEAST_MASS_PER_ROW):
            raise InputError(
                f"sums over {self.plan.rows:,} rows within params.bound = {self.plan.bound:g} do not fit 64 bits, "
                f"which take {most:,} rows; lower the bound"
            )

    def tiers(self, epoch: int) -> Ints:
        """A kernel for each tier. They end once every unit is served, and skip powers that no unit could take."""
        pulls, rows = kernel.pulls(self.plan, epoch), self.plan.rows
        most = max(_TIERS_ALLOWED, _KERNEL_ENTRIES // self.plan.grid.units**2)
        power = first = self.top - rows.bit_length()
        tiers = [self._fixed(pulls, power)]
        while len(tiers) < most and rows * int(tiers[-1].min()) < self.least_mass:
            weak = pulls[(tiers[-1] < self.least_mass) & (pulls > LEAST_WEIGHT)]
            if not len(weak):
                break
            power = max(power + TIER_BITS, first - math.frexp(weak.max())[1])
            tiers.append(self._fixed(pulls, power))
        return np.array(tiers)

    async def update(self, ops: Ops, weights: Value, sums: Value, counts: Value, epoch: int) -> Value:
        """The new weights, from each unit's sum and count of rows. A unit with no mass in any tier stays."""
        totals = ops.concatenate([sums, counts[:, None]], axis=1)
        tiers = kernel.smooth(ops, self.plan.grid, self.tiers(epoch), totals)
        staying = ops.concatenate([weights, counts[:, None] * 0 + 1], axis=1) * self.least_mass
        taken = await ops.first(~await ops.less(tiers[..., -1], self.least_mass, self.mass_bits), axis=0)
        chosen = staying + (await ops.where(taken[..., None], tiers - staying, 0)).sum(axis=0)
        reciprocals = await self.reciprocal.of(ops, chosen[:, -1])
        numerators = await rounded(ops, chosen[:, :-1], self.shifts[0])
        return await rounded(ops, await ops.multiply(numerators, reciprocals[:, None]), self.shifts[1])

    def _fixed(self, pulls: Floats, exponent: int) -> Ints:
        """Large entries are capped: a unit that one of them reaches has taken an earlier tier."""
        return np.rint(np.ldexp(np.minimum(pulls, math.ldexp(1, self.top - exponent)), exponent)).astype(np.int64)
