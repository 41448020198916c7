"""Pooling `power_sums` among parties who may lie about theirs.

The servers check on shares that each party's figures are those of some column of its size. So a cheater cannot take
away from the others' count or variance, and it is bound to its figures before it sees the totals. The sums are exact,
as long integers in limbs.

Learns: the parties, the totals. A failed check says something of the cheater's own figures only.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.exact import MOST_DECIMALS
from ppsom.blocks.limbs import carried, in_limbs, number
from ppsom.engine import Shared
from ppsom.errors import InputError
from ppsom.runtime import Party

_SIZE_BITS, _FINE_BITS = 100, 256  # of a value, before and after the point
_UNIT = 2**_FINE_BITS * 5**MOST_DECIMALS
_LIMB = 21  # three fit a word
_SUM_LIMBS, _SQUARE_LIMBS = 21, 42  # for any number of rows that a table may have
_LIMBS = 45  # for a count times the squares, or for all parties' squares


def check_values(values: NDArray[np.float64], names: Sequence[str], origin: str) -> None:
    """Refuse values whose exact sums would not fit the limbs."""
    sizes, least = np.abs(values), 2.0 ** (52 - _FINE_BITS)
    for row, column in np.argwhere((sizes > 2.0**_SIZE_BITS) | ((sizes > 0) & (sizes < least)))[:1]:
        raise InputError(
            f"{origin}, column {names[column]!r}: {values[row, column]:.6g} is out of range. Pooled means and "
            f'spreads under adversary = "active" take sizes from {least:.0e} to {2.0**_SIZE_BITS:.0e}; '
            "change the column's unit"
        )


async def checked_sums(
    me: Party, sums: Sequence[Fraction], rows: Mapping[str, int], is_indicator: NDArray[np.bool_], tag: str
) -> list[Fraction]:
    """The totals of the parties' `power_sums`. A server with no data passes none, and gets none.

    rows: each party's number of rows. is_indicator: which columns hold only zeros and ones.
    """
    own = _figures(sums, is_indicator) if me.name in me.parties else None
    shape = len(is_indicator), 2 + _SUM_LIMBS + _SQUARE_LIMBS
    given = engine.stack([await engine.hand_in(engine.private(me, party, own, shape)) for party in me.parties])
    most = np.array([[rows[party]] for party in me.parties])
    counts = await engine.within(given[..., 0], 0, most, "a count of values")
    ones = await engine.within(given[..., 1], 0, most, "a count of a text value")
    await engine.require(await engine.less_equal(ones, counts), "a text value occurs more often than there are values")
    limbs = await engine.within(given[:, ~is_indicator, 2:], -(2**_LIMB), 2**_LIMB, "a sum")
    totals = _widened(limbs[..., :_SUM_LIMBS])
    squares = await _feasible_squares(counts[:, ~is_indicator], limbs[..., :_SUM_LIMBS], limbs[..., _SUM_LIMBS:])

    small = await engine.reveal(engine.stack([counts, ones * is_indicator], axis=-1).sum(axis=0), tag=tag)
    bits = await engine.reveal(await carried(engine.stack([totals, squares], axis=-2).sum(axis=0), _LIMB), tag=tag)
    if small is None or bits is None:
        return []
    pooled = np.array(small[:, [0, 1, 1]].tolist(), object)
    for column, (total, square) in zip(np.flatnonzero(~is_indicator), bits):
        pooled[column, 1:] = Fraction(number(total), _UNIT), Fraction(number(square), _UNIT**2)
    return list(map(Fraction, pooled.flat))


async def _feasible_squares(counts: Shared, totals: Shared, squares: Shared) -> Shared:
    """The squares, once count * squares >= total**2, with equality for a single value. No values have no squares."""
    squares = _widened(await engine.where(await engine.greater(counts[..., None], 0), squares, 0))
    slack = await engine.multiply(counts[..., None], squares)
    terms = await engine.multiply(totals[..., :, None], totals[..., None, :])
    for place in range(_SUM_LIMBS):
        slack[..., place : place + _SUM_LIMBS] -= terms[..., place, :]
    bits = await carried(slack, _LIMB)
    spreads = await engine.logical_and(await engine.greater(counts, 1), ~bits[..., -1])
    await engine.require(await engine.logical_or(spreads, ~await engine.any(bits)), "no values have a party's moments")
    return squares


def _widened(limbs: Shared) -> Shared:
    zeros = np.zeros((*limbs.shape[:-1], _LIMBS - limbs.shape[-1]), np.int64)
    return engine.concatenate([limbs, limbs.lift(zeros)], axis=-1)


def _figures(sums: Sequence[Fraction], is_indicator: NDArray[np.bool_]) -> list[list[int]]:
    return [
        [
            int(count),
            int(total) if indicator else 0,
            *in_limbs(int(total * _UNIT), _SUM_LIMBS, _LIMB),
            *in_limbs(int(squares * _UNIT**2), _SQUARE_LIMBS, _LIMB),
        ]
        for count, total, squares, indicator in zip(sums[::3], sums[1::3], sums[2::3], is_indicator)
    ]
