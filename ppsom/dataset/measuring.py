"""The z-scores of a table whose rows are split among parties, with every mean and spread kept in shares.

Each party writes a column as origin + 2**exponent * (mean + gaps): its least value, a power of two that covers its
range, and numbers within 1. The origins are subtracted while they still have all their bits, so a timestamp loses
nothing. A pooled z-score is then a * gap + b, with a hidden a and b for each party and column.

Z-scores come out to about 22 bits. Rows that had no part in the scale (a small party's, new rows on a kept map, and
`init`) come in as one float each, so a value that is far out costs the others no precision. That costs several times
as much.

Learns: nothing; not even whether a column is constant, or where values are missing.
Cost: a product, a selection and a truncation for each value, and a few dozen gates for each party and column.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.scaling import Floats, Mask
from ppsom.dataset.hidden_floats import BIAS, as_floats, check_floats, from_floats, greatest
from ppsom.dataset.hidden_scale import MEAN_BITS, SPREAD_BITS, HiddenScale
from ppsom.engine import Bits, Fixed, Holder, Scheme, Shared
from ppsom.engine.floating import EXPONENT_BITS, ROOT_BITS, SQUARE_BITS, shift_down, square_root

_BITS = 28  # after the point, of the numbers within 1
_ONE = 1 << _BITS
_APART_BITS = MEAN_BITS + 2  # of the distance between two origins
_PRODUCT_BITS = 56  # of a z-score at its limit, before it is rounded


class _Figures(NamedTuple):
    """By party and column. `mean`, `spread` and the gaps are integers in units of 2**(exponent - BIAS)."""

    counts: Shared
    origin: Shared
    origin_exponent: Shared
    exponent: Shared
    mean: Shared
    spread: Shared


async def measure(
    me: Holder,
    heights: Mapping[str, int],
    columns: int,
    held: Mapping[str, Floats],
    fraction: int,
    indicators: Mask | None = None,
    weights: Floats | None = None,
) -> tuple[HiddenScale, Shared]:
    """The pooled scale of the parties in `heights`, and their rows' z-scores with `fraction` bits after the point.

    held: the matrices at hand, with NaN for missing values. Those, and constant columns, get the z-score 0.
    indicators: the columns of 0 and 1, which are centred and keep their size.
    weights: public factors for the z-scores, which the scale includes.
    """
    scheme, rows = engine.scheme_of(me), sum(heights.values())
    indicators = np.zeros(columns, bool) if indicators is None else indicators
    weights = np.ones(columns) if weights is None else weights
    parts = [
        await _hand_in(scheme, name, held.get(name), (size, columns), indicators) for name, size in heights.items()
    ]
    own = _Figures(*engine.stack([figures for figures, _, _ in parts], axis=1))

    origin, origin_exponent, exponent, (sizes, means, spreads) = await _in_one_unit(own)
    mean, variance = await _moments(own.counts, means, spreads, rows)
    root = await square_root(variance * ~indicators + indicators * _ONE**2)

    # No spread is below 2**-root_bits of its column's range, give or take the five bits that a cheater could gain.
    root_bits, weight_bits, powers = (rows.bit_length() + 1) // 2, math.frexp(weights.max())[1], _powers()
    point = _PRODUCT_BITS - root_bits
    lift = root.exponents @ np.where(powers >= _BITS - 5 - root_bits, 1 << (point - powers), 0)
    inverse = await _times(root.inverse, np.ldexp(weights, -weight_bits))
    factors = await Fixed(engine.stack([sizes, means - mean]), 0).times(inverse, 0)
    slopes, offsets = await engine.multiply(factors.words, lift)
    slopes = await engine.rounded(slopes, _BITS)
    lines = [await engine.multiply(gaps, a) + b for (_, gaps, _), a, b in zip(parts, slopes, offsets)]
    present = engine.concatenate([present for _, _, present in parts])
    zscores = Fixed(await engine.where(present, engine.concatenate(lines), 0), point - weight_bits)

    mantissas, exponents = np.frexp(1 / weights)
    spread = (await _times(root.mantissa, mantissas)).words
    spread_exponent = exponent + root.exponents @ powers - ROOT_BITS + exponents
    scale = await _scale(origin, origin_exponent, mean, exponent, spread, spread_exponent)
    return scale, (await zscores.to(fraction)).words


def _powers() -> NDArray[np.int64]:
    return np.arange(SQUARE_BITS // 2 + 1)


async def _times(x: Fixed, factors: Floats) -> Fixed:
    """By public factors of at most 1."""
    return await Fixed(x.words * engine.encode(factors, ROOT_BITS), x.fraction + ROOT_BITS).to(x.fraction)


async def _in_one_unit(own: _Figures) -> tuple[Shared, Shared, Shared, Shared]:
    """A common origin and its exponent; the exponent of a unit in which each column's range has about _BITS bits; and
    in that unit each party's 1, its mean from the common origin, and its spread.
    """
    least, largest = await engine.min_and_one_hot(-own.origin_exponent, axis=0, bits=EXPONENT_BITS + 1)
    origin_exponent, origins = -least, await shift_down(own.origin, -least - own.origin_exponent)
    origin: Shared = (await engine.where(largest, origins, 0)).sum(axis=0)
    has_values = await engine.greater(own.origin_exponent, 0, EXPONENT_BITS + 1)
    apart: Shared = await engine.where(has_values, origins - origin, 0)
    farthest = -(await engine.min_and_one_hot(engine.concatenate([apart, -apart]), axis=0, bits=_APART_BITS + 2))[0]
    size = await engine.normalise(farthest, _APART_BITS)
    moved = origin_exponent + size.leading @ np.arange(1 - _APART_BITS, 1)
    apart_exponent = await engine.multiply(moved, size.leading.sum(axis=-1))

    exponent = await greatest(engine.concatenate([own.exponent, apart_exponent[None] + _APART_BITS - _BITS]))
    integers = [own.counts * 0 + _ONE, own.mean, own.spread, await engine.multiply(apart, size.scale)]
    exponents = [own.exponent] * 3 + [apart_exponent.broadcast_to(apart.shape)]
    sizes, means, spreads, apart = await shift_down(engine.stack(integers), exponent - engine.stack(exponents))
    return origin, origin_exponent, exponent, engine.stack([sizes, apart + means, spreads])


async def _moments(counts: Shared, means: Shared, spreads: Shared, rows: int) -> tuple[Shared, Shared]:
    """The pooled mean and variance, from the parties'. With no value at all, both are 0."""
    bits, total = rows.bit_length(), counts.sum(axis=0)
    total += await engine.to_shared(await engine.less(total, 1, bits + 1))
    sums = (await engine.multiply(counts, means)).sum(axis=0)
    mean = await engine.divide(sums, total, divisor_bits=bits, quotient_bits=_BITS + 2, signed=True)
    lengths = engine.stack([means - mean, spreads])
    squares = await engine.rounded((await engine.multiply(lengths, lengths)).sum(axis=0), bits)
    sums = (await engine.multiply(counts, squares)).sum(axis=0)
    return mean, await engine.divide(sums, total, divisor_bits=bits, quotient_bits=SQUARE_BITS, fraction=bits)


async def _scale(
    origin: Shared, origin_exponent: Shared, mean: Shared, exponent: Shared, spread: Shared, spread_exponent: Shared
) -> HiddenScale:
    """`mean` is counted from the origin."""
    room = MEAN_BITS - _BITS - 2
    exponents = engine.stack([origin_exponent, exponent - room, spread_exponent + ROOT_BITS - SPREAD_BITS])
    common = await greatest(exponents)
    terms = await shift_down(engine.stack([origin, mean << room]), common - exponents[:2])
    return HiddenScale(terms.sum(axis=0), common, spread, spread_exponent)


async def _hand_in(
    scheme: Scheme, owner: str, values: Floats | None, shape: tuple[int, int], indicators: Mask
) -> tuple[Shared, Shared, Bits]:
    """One party's stacked `_Figures`, its gaps, and where it has values."""
    words = None if values is None else _words(values, indicators)
    given = await engine.hand_in(engine.private(scheme, owner, words, (len(_Figures._fields) + shape[0], shape[1])))
    known = None if values is None else ~np.isnan(values)
    present = await engine.hand_in(engine.private(scheme, owner, known, shape, Bits))
    figures, gaps = given[: -shape[0]], given[-shape[0] :]
    if scheme.resists_cheats:
        await _check(_Figures(*figures), gaps, present, indicators, owner)
    return figures, gaps, present


def _words(values: Floats, indicators: Mask) -> NDArray[np.int64]:
    """`_Figures`, above the gaps. The values are first brought within 1, so that no difference overflows."""
    present = ~np.isnan(values)
    counts = present.sum(axis=0)
    origin = np.where(indicators, 0, np.fmin.reduce(values, axis=0))
    size = np.frexp(np.abs(values).max(axis=0, where=present, initial=0))[1]
    above = np.where(present, np.ldexp(values, -size) - np.ldexp(origin, -size), 0)
    width = np.where(indicators, -size, np.frexp(above.max(axis=0))[1])
    above = engine.encode(np.ldexp(above, -width), _BITS)
    mean = above.sum(axis=0) // np.maximum(counts, 1)
    gaps = (above - mean) * present
    spread = engine.encode(np.sqrt(np.square(gaps, dtype=float).sum(axis=0) / np.maximum(counts, 1)), 0)
    exponent = np.where(above.any(axis=0) | indicators, size + width - _BITS + BIAS, 0)
    return np.vstack([counts, *as_floats(origin, MEAN_BITS), exponent, mean, spread, gaps])


def values_in(words: NDArray[np.int64], shape: tuple[int, int]) -> Floats | None:
    """For the audit: the matrix of this shape that `_words` stand for, or None if they are of another size."""
    (rows, columns), lines = shape, len(_Figures._fields)
    if words.size != (lines + rows) * columns:
        return None
    figures, gaps = np.split(words.reshape(-1, columns), [lines])
    _, origin, origin_exponent, exponent, mean, _ = figures
    with np.errstate(invalid="ignore"):  # words under a wrong mask
        return from_floats(origin, origin_exponent) + from_floats(mean + gaps, exponent)


async def _check(own: _Figures, gaps: Shared, present: Bits, indicators: Mask, owner: str) -> None:
    """Hold a party's figures to its gaps, up to rounding, so that together they stand for some table."""
    what, rows = f"the scale of {owner}", len(gaps)
    await check_floats(own.origin, own.origin_exponent, MEAN_BITS, what)
    await engine.within(own.exponent, 0, BIAS + 1024, what)
    await engine.within(engine.concatenate([engine.stack([own.mean, own.spread]), gaps + own.mean]), 0, _ONE, what)
    counted = await engine.to_shared(present)
    count, shift = counted.sum(axis=0), rows.bit_length()
    gaps = await engine.multiply(gaps, counted)
    lengths = engine.concatenate([gaps, engine.stack([own.spread - 1, own.spread + 1])])
    squares = await engine.truncate(await engine.multiply(lengths, lengths), shift)
    total, (low, high) = squares[:-2].sum(axis=0), await engine.multiply(squares[-2:], count)
    # Numbers either fill their range, or are all 0 and have no exponent.
    varies, has_values, has_origin = await engine.greater(engine.stack([own.exponent, count, own.origin_exponent]), 0)
    filled: Shared = await engine.where(varies, total - (_ONE**2 >> (shift + 4)), -own.mean - own.spread)
    fixed = engine.stack([own.origin_exponent - 1, own.exponent - (BIAS - _BITS)]) * indicators
    zeros = engine.concatenate([fixed, (own.counts - count)[None]])
    slack = [gaps.sum(axis=0), count - gaps.sum(axis=0), total - low + count * 2, high - total + count]
    margins = engine.concatenate([engine.stack([*slack, filled * ~indicators]), zeros, -zeros])
    holds = engine.concatenate([~await engine.negative(margins), ~(has_values ^ has_origin)[None]])
    await engine.require(holds, f"{what} does not fit its rows")
