"""Each column's mean and spread as hidden floats, and the ways between the data's units and z-scores.

Learns: nothing. What `means`, `spreads` and `variances` give is made to be opened. It is rounded to a few
fixed-point steps, for exact multiples of a step would show the spread as their common divisor. The rounding shows the
spread's power of two.
"""

import math

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.scaling import Floats, Scaling
from ppsom.dataset.hidden_floats import BIAS, FLOAT_BITS, as_floats, check_floats, from_floats, greatest
from ppsom.engine import ROOM, Bits, Fixed, Scheme, Shared
from ppsom.engine.floating import EXPONENT_BITS, ROOT_BITS, shift_down

MEAN_BITS = 58
SPREAD_BITS = 28
"""In the unit of the mean, neither has more bits than these."""

_VALUE_BITS = MEAN_BITS + 3
_BOUND_FRACTION = 8
_VARIANCE_FRACTION = 22


@attrs.frozen(eq=False)
class HiddenScale:
    """By column. `spread` has ROOT_BITS bits or one fewer, and is 0 in a constant column."""

    mean: Shared
    mean_exponent: Shared
    spread: Shared
    spread_exponent: Shared

    @property
    def words(self) -> Shared:
        """For `engine.store`; `HiddenScale(*words)` is the way back."""
        return engine.stack(attrs.astuple(self, recurse=False))

    async def zscores(
        self,
        values: Floats | None,
        bound: float,
        fraction: int,
        owner: str | None = None,
        shape: tuple[int, int] | None = None,
    ) -> Shared:
        """Of public `values`, or of those of `owner` in this `shape`, as `scaled` gives them."""
        if owner is None or shape is None:
            given = engine.constant(self.mean.scheme, as_floats(np.asarray(values), _VALUE_BITS))
        else:
            given = await hand_in_values(self.mean.scheme, owner, values, shape)
        return await self.scaled(given, bound, fraction)

    async def scaled(self, values: Shared, bound: float, fraction: int) -> Shared:
        """The z-scores of what `hand_in_values` gave, clipped to the bound. A missing value gets 0.

        Every value has its own exponent, so one that is far out costs the others no precision.
        """
        integers, exponents = values
        places = self.mean_exponent - exponents
        # A value that would have to be shifted up is beyond the bound as it is.
        places = await engine.where(await engine.negative(places, EXPONENT_BITS + 1), 0, places)
        present = await engine.greater(exponents, 0, EXPONENT_BITS + 1)
        gaps: Shared = await engine.where(present, await shift_down(integers, places) - self.mean, 0)

        spread = await shift_down(self.spread, self.mean_exponent - self.spread_exponent)
        limit = await engine.truncate(spread * int(math.ldexp(bound, _BOUND_FRACTION)), _BOUND_FRACTION)
        point = ROOM - 1 - max(math.frexp(bound)[1], 0)
        divisor = spread + await engine.to_shared(await engine.less(spread, 1, ROOT_BITS + 1))
        inverse = await engine.divide(
            spread * 0 + 1, divisor, divisor_bits=ROOT_BITS, quotient_bits=point + 1, fraction=point
        )
        return (await Fixed(await clipped(gaps, limit), 0).times(Fixed(inverse, point), fraction)).words

    async def means(self, zscores: Fixed, largest: float, withheld: Bits | None = None) -> Shared:
        """Lines of z-scores, none beyond `largest`, in the data's units. `in_units` reads them once they are opened."""
        zscores = await _short(zscores, largest)
        step = self.spread_exponent + ROOT_BITS + 1 - zscores.fraction
        exponent = await greatest(engine.stack([step, self.mean_exponent + MEAN_BITS - FLOAT_BITS]))
        mean, spread = await shift_down(
            engine.stack([self.mean, self.spread]), exponent - engine.stack([self.mean_exponent, step])
        )
        offsets = await engine.rounded(await engine.multiply(zscores.words, spread), ROOT_BITS + 1)
        return await _shown(mean + offsets, exponent, withheld)

    async def spreads(self, scaled: Fixed, largest: float, withheld: Bits | None = None) -> Shared:
        """As `means`, for lengths."""
        return await _stretched(await _short(scaled, largest), self.spread, ROOT_BITS, self.spread_exponent, withheld)

    async def variances(self, scaled: Fixed, largest: float, withheld: Bits | None = None) -> Shared:
        """As `means`, for squared lengths, in steps of 2 to 8 millionths of an unweighted column's variance.

        Finer steps would show that variance wherever the scaled one is known, as EM's usual floor is.
        """
        bits = min(ROOT_BITS, ROOM - 1 - _VARIANCE_FRACTION - math.frexp(largest)[1])
        square = await engine.rounded(await engine.multiply(self.spread, self.spread), 2 * ROOT_BITS - bits)
        exponent = self.spread_exponent * 2 - BIAS + 2 * ROOT_BITS - bits
        return await _stretched(await scaled.to(_VARIANCE_FRACTION), square, bits, exponent, withheld)


async def hand_in_values(scheme: Scheme, owner: str, values: Floats | None, shape: tuple[int, int]) -> Shared:
    """A party's matrix as hidden floats. Only the owner has the `values`."""
    words = None if values is None else as_floats(values, _VALUE_BITS)
    given = await engine.hand_in(engine.private(scheme, owner, words, (2, *shape)))
    await check_floats(given[0], given[1], _VALUE_BITS, f"a value of {owner}")
    return given


async def clipped(x: Shared, limit: Shared | int) -> Shared:
    margins = engine.stack([-x + limit, x + limit])
    passed: Shared = await engine.where(await engine.negative(margins), margins, 0)
    return x + passed[0] - passed[1]


def in_units(opened: NDArray[np.int64]) -> Floats:
    """The lines that `means`, `spreads` or `variances` gave. What was withheld is 0."""
    return from_floats(opened[:-1], opened[-1])


def as_scaling(words: NDArray[np.int64]) -> Scaling:
    """From opened `HiddenScale.words`. The spreads are divided by any weights."""
    return Scaling(in_units(words[:2])[0], in_units(words[2:])[0])


def as_words(scaling: Scaling) -> NDArray[np.int64]:
    """The `HiddenScale.words` of a scale that was found in the clear."""
    spread, spread_exponent = as_floats(scaling.spread / scaling.weight, ROOT_BITS)
    exponent = np.maximum(as_floats(scaling.mean, MEAN_BITS)[1], spread_exponent + ROOT_BITS - SPREAD_BITS)
    return np.stack([engine.encode(np.ldexp(scaling.mean, BIAS - exponent), 0), exponent, spread, spread_exponent])


async def _short(values: Fixed, largest: float) -> Fixed:
    """With room for a product with a spread."""
    return await values.to(min(values.fraction, ROOM - 1 - ROOT_BITS - math.frexp(largest)[1]))


async def _stretched(scaled: Fixed, factor: Shared, bits: int, exponent: Shared, withheld: Bits | None) -> Shared:
    """By a `factor` of at most so many `bits`."""
    integers = await engine.rounded(await engine.multiply(scaled.words, factor), bits + 1)
    return await _shown(integers, exponent + bits + 1 - scaled.fraction, withheld)


async def _shown(integers: Shared, exponent: Shared, withheld: Bits | None) -> Shared:
    """A column's exponent is withheld if all its entries are."""
    words = engine.concatenate([integers, exponent[None]])
    if withheld is None:
        return words
    withheld = withheld.broadcast_to(integers.shape)
    return await engine.where(engine.concatenate([withheld, (await engine.all(withheld, axis=0))[None]]), 0, words)
