"""What one party's rows add to each cell of the profiles, as hidden arrays.

A party that has learned its rows' segments adds them up itself, and hands in a few numbers for each cell. If not, and
wherever it may cheat, it hands in its values, and they are added up on shares. Both ways give the same integers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from ppsom import engine
from ppsom.dataset.block import Block
from ppsom.dataset.hidden_floats import BIAS
from ppsom.engine import Bits, Scheme, Shared
from ppsom.prototypes.floats import Ints, chunks
from ppsom.prototypes.segments.hierarchy import group_sums

_TOTAL_BITS = 57
_CHUNK_VALUES = 1 << 20
_FLOAT_EXPONENTS = (-1073, 1024)


class Tallies(NamedTuple):
    """Of numeric columns, by segment and column. A sum is (high + low * 2**-limb_bits) * 2**(exponent - BIAS).

    total, two_largest: of the absolute values, in the units of `high` and each rounded up.
    """

    rows: Shared
    high: Shared
    low: Shared
    total: Shared
    two_largest: Shared
    exponent: Shared


@attrs.frozen(eq=False)
class Values:
    """One party's block in the data's units, hidden.

    limbs: by row, each numeric value's part of the first four `Tallies`. indicators: by row, of the text values.
    """

    limbs: Shared
    indicators: Shared
    exponents: Shared

    @classmethod
    async def handed_in(
        cls, scheme: Scheme, owner: str, own: Block | None, rows: int, sources: Ints, bits: int
    ) -> "Values":
        """`sources` is 0 for a numeric column, and else tells the text columns apart. Only the owner has `own`."""
        columns = int(np.count_nonzero(sources == 0))
        shapes = (rows, 4, columns), (rows, len(sources) - columns), (columns,)
        values = cls(*await _hand_in(scheme, owner, _encoded(own, sources == 0, bits) if own else None, shapes))
        if scheme.resists_cheats:
            await values._check(sources[sources != 0], bits, f"a value that {owner} gives for the profiles")
        return values

    async def tallies(self, members: Bits, bits: int) -> tuple[Shared, Shared]:
        """The stacked `Tallies`, and each segment's rows with each text value. `members` are the rows' segments."""
        count, sums, largest, levels = members.shape[1], [], [], []
        for part in chunks(len(members), count * (self.limbs[0].size + self.indicators[0].size), _CHUNK_VALUES):
            chosen: Shared = await engine.where(members[part, :, None, None], self.limbs[part, None], 0)
            sums.append(chosen.sum(axis=0))
            largest.append(await _two_largest(chosen[:, :, -1], bits))
            levels.append(await group_sums(members[part], self.indicators[part]))
        two_largest = (await _two_largest(engine.concatenate(largest), bits)).sum(axis=0)
        return _stacked(engine.stack(sums).sum(axis=0), two_largest, self.exponents), engine.stack(levels).sum(axis=0)

    async def _check(self, sources: Ints, bits: int, what: str) -> None:
        """That they are `_encoded` of some table."""
        if self.indicators.size:
            await engine.within(self.indicators, 0, 1, what)
            await engine.within(self.indicators @ (sources[:, None] == np.unique(sources)), 0, 1, what)
        if not self.limbs.size:
            return
        one, (least, most) = 1 << bits, np.add(_FLOAT_EXPONENTS, BIAS - bits)
        await engine.within(self.exponents, least, most, what)
        await engine.within(self.limbs, [[0], [-one], [-one // 2], [0]], [[1], [one], [one // 2], [one]], what)
        present, high, low, size = self.limbs.moveaxis(1, 0)
        slack = size - await engine.absolute(high, bits + 2)
        holds = ~await engine.negative(engine.stack([slack, 1 - slack, present * one - size, size - 1]), bits + 3)
        holds[-1] = await engine.logical_or(holds[-1], await engine.equal(low, 0, bits + 1))
        await engine.require(holds, f"{what} is no number")


def limb_bits(rows: int) -> int:
    return _TOTAL_BITS - rows.bit_length()


async def of_known(
    scheme: Scheme, owner: str, own: Block | None, segments: Ints, count: int, sources: Ints, bits: int
) -> tuple[Shared, Shared]:
    """As `Values.tallies`, where the owner knows its rows' `segments`."""
    columns, found = int(np.count_nonzero(sources == 0)), None
    if own:
        limbs, indicators, exponents = _encoded(own, sources == 0, bits)
        members = [segments == segment for segment in range(count)]
        found = (
            np.array([limbs[rows].sum(axis=0) for rows in members]),
            np.array([np.sort(limbs[rows, -1], axis=0)[-2:].sum(axis=0) for rows in members]),
            exponents,
            np.array([indicators[rows].sum(axis=0) for rows in members]),
        )
    shapes = (count, 4, columns), (count, columns), (columns,), (count, len(sources) - columns)
    *numbers, levels = await _hand_in(scheme, owner, found, shapes)
    return _stacked(*numbers), levels


def _encoded(own: Block, numeric: np.ndarray, bits: int) -> tuple[Ints, Ints, Ints]:
    """The fields of `Values`. Each column is measured against its largest value."""
    missing = own.missing[:, numeric]
    values = np.where(missing, 0, own.values[:, numeric])
    exponents = np.frexp(np.abs(values).max(axis=0))[1].astype(np.int64) - bits
    scaled = np.ldexp(values, -exponents)
    high, size = np.rint(scaled), np.maximum(np.ceil(np.abs(scaled)), values != 0)
    limbs = np.stack([~missing, high, np.rint(np.ldexp(scaled - high, bits)), size], axis=1)
    return limbs.astype(np.int64), own.values[:, ~numeric].astype(np.int64), exponents + BIAS


async def _hand_in(
    scheme: Scheme, owner: str, arrays: Sequence[Ints] | None, shapes: Sequence[tuple[int, ...]]
) -> list[Shared]:
    given: Sequence[Ints | None] = arrays or [None] * len(shapes)
    return [await engine.hand_in(engine.private(scheme, owner, own, shape)) for own, shape in zip(given, shapes)]


def _stacked(sums: Shared, two_largest: Shared, exponents: Shared) -> Shared:
    last = engine.stack([two_largest, exponents.broadcast_to(two_largest.shape)])
    return engine.concatenate([sums.moveaxis(1, 0), last])


async def _two_largest(sizes: Shared, bits: int) -> Shared:
    """Along the first axis. With a single line, the second is zero."""
    least, place = await engine.min_and_one_hot(-sizes, axis=0, bits=bits + 2)
    if len(sizes) == 1 or not sizes.size:
        return engine.stack([-least, least * 0])
    others = (await engine.to_shared(place) << bits) - sizes
    return -engine.stack([least, (await engine.min_and_one_hot(others, axis=0, bits=bits + 3))[0]])
