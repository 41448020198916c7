"""The sums over rows that training and the results ask for, in exact integers, with each row's term bounded.

`KnownRows` are at hand: a horizontal party's own, or all of them in the reference. `HiddenRows` are those of a vertical
run, whose winners stay in shares. Both give the same sums.
"""

import math

import attrs
import numpy as np

from ppsom import engine
from ppsom.engine import Bits, Shared
from ppsom.engine.product import PrivateMatrix, Workload
from ppsom.prototypes.floats import Floats, Ints, assign, chunks, nearest, unit_sums
from ppsom.prototypes.precision import Precision
from ppsom.prototypes.table import layout_of
from ppsom.runtime import Party
from ppsom.task import Partition

WHOLE = 1 << 8
"""The weight of a row that is not clipped."""

_RUNGS = 12
_WEIGHTS = np.array([*(math.isqrt(WHOLE**2 >> rung) for rung in range(_RUNGS)), 0])


@attrs.frozen
class Clip:
    """A row whose squared distance passes 2**(j - 1) times the squared `radius`, and not 2**j times, has the weight
    2**(-j / 2) or just less, and a very far one has none. So no gap times its weight is longer than `radius` WHOLE.

    The rows beyond `radius` are counted, and those beyond `typical`, so that both can follow the data.
    """

    radius: int
    typical: int

    @property
    def limits(self) -> Ints:
        return self.radius**2 << np.arange(_RUNGS)


@attrs.frozen(eq=False)
class Gaps:
    """By unit, the sums of its rows' weighted gaps to it and of their weights. `far` has `Clip`'s two counts."""

    sums: Ints | Shared
    weights: Ints | Shared
    far: Ints | Shared


class KnownRows:
    """`rows` are whole numbers, so small that float64 has their distances and sums exactly."""

    def __init__(self, rows: Floats) -> None:
        self._rows = rows
        self._last: tuple[Ints, tuple[Ints, Ints]] | None = None

    def search(self, units: Ints) -> tuple[Ints, Ints]:
        """Each row's winner, the lowest in a tie, and its squared distance."""
        if self._last is None or self._last[0] is not units:
            least, winners = assign(self._rows, units.astype(float), 2)
            self._last = units, (winners, least.astype(np.int64))
        return self._last[1]

    async def gaps(self, units: Ints, clip: Clip) -> Gaps:
        winners, distances = self.search(units)
        weights = _WEIGHTS[np.searchsorted(clip.limits, distances)]
        masses = np.bincount(winners, weights, len(units)).astype(np.int64)
        sums = unit_sums(self._rows * weights[:, None], winners, len(units)).astype(np.int64) - masses[:, None] * units
        return Gaps(sums, masses, (distances > np.square([[clip.radius], [clip.typical]])).sum(axis=1))

    async def hits(self, units: Ints) -> Ints:
        return np.bincount(self.search(units)[0], minlength=len(units))

    async def sums(self, units: Ints, features: Ints) -> Ints:
        """By unit, the sum of its rows' `features`, which have the shape of the rows."""
        return unit_sums(features.astype(float), self.search(units)[0], len(units)).astype(np.int64)

    async def errors(self, units: Ints, most: int, shift: int) -> Ints:
        """The sum of the squared distances to the winners, each cut to `most` and shifted right."""
        return (np.minimum(self.search(units)[1], most) >> shift).sum(keepdims=True)

    async def apart(self, units: Ints, touching: np.ndarray) -> Ints:
        """The number of rows whose best two units are not `touching`."""
        winners = self.search(units)[0]
        return (~touching[winners, nearest(self._rows, units.astype(float), 2, barred=winners)]).sum(keepdims=True)


class HiddenRows:
    """The same on shares. `own` is this party's block, None at a server with no data. `features` are its own too."""

    def __init__(self, me: Party, partition: Partition, own: Ints | None, precision: Precision, work: Workload) -> None:
        self._me, self._partition, self._own, self._work = me, partition, own, work
        self._largest, self._bits = precision.largest(2), precision.comparison_bits(2)
        self._parts = list(chunks(partition.shape[0], 1, work.chunk or partition.shape[0]))
        self._matrix: PrivateMatrix | None = None
        self._last: tuple[Ints, list[tuple[slice, Shared, Bits]]] | None = None

    async def gaps(self, units: Ints, clip: Clip) -> Gaps:
        sums, masses, far = (await self._rows()).sums(), [], []
        limits = np.append(clip.limits, clip.typical**2).clip(max=self._largest)
        for part in self._parts:
            distances, winners = await self._nearest(units, part)
            passed = await engine.to_shared(await engine.greater(distances, limits[:, None], self._bits))
            weights = (np.diff(_WEIGHTS)[None] @ passed[:-1])[0] + WHOLE
            weighted: Shared = await engine.where(winners, weights[:, None], 0)
            await sums.add(weighted, part)
            masses.append(weighted.sum(axis=0))
            far.append(passed[[0, -1]].sum(axis=1))
        mass = engine.stack(masses).sum(axis=0)
        return Gaps((await sums.total()).T - mass[:, None] * units, mass, engine.stack(far).sum(axis=0))

    async def hits(self, units: Ints) -> Shared:
        ones = [(await engine.to_shared(winners)).sum(axis=0) for _, _, winners in await self._placed(units)]
        return engine.stack(ones).sum(axis=0)

    async def sums(self, units: Ints, features: Ints) -> Shared:
        work = attrs.evolve(self._work, units=len(units), passes=1)
        sums = (await PrivateMatrix.of(self._me, layout_of(self._partition), features, work)).sums()
        for part, _, winners in await self._placed(units):
            await sums.add(await engine.to_shared(winners), part)
        return (await sums.total()).T

    async def errors(self, units: Ints, most: int, shift: int) -> Shared:
        most = min(most, self._largest)
        distances = engine.concatenate([distances for _, distances, _ in await self._placed(units)])
        cut: Shared = await engine.where(await engine.greater(distances, most, self._bits), most, distances)
        return (await engine.truncate(cut, shift) if shift else cut).sum(keepdims=True)

    async def apart(self, units: Ints, touching: np.ndarray) -> Shared:
        counts, distant = list[Shared](), (~touching).astype(np.int64)
        for part, _, winners in await self._placed(units):
            ones = await engine.to_shared(winners)
            others = await self._scores(units, part) + ones * (self._largest + 1)
            seconds = await engine.one_hot_min(others, bits=self._bits + 1)
            counts.append((await engine.where(seconds, ones @ distant, 0)).sum())
        return engine.stack(counts).sum(keepdims=True)

    async def _rows(self) -> PrivateMatrix:
        if self._matrix is None:
            self._matrix = await PrivateMatrix.of(self._me, layout_of(self._partition), self._own, self._work)
        return self._matrix

    async def _placed(self, units: Ints) -> list[tuple[slice, Shared, Bits]]:
        """The results all ask about the same units."""
        if self._last is None or self._last[0] is not units:
            self._last = units, [(part, *await self._nearest(units, part)) for part in self._parts]
        return self._last[1]

    async def _nearest(self, units: Ints, part: slice) -> tuple[Shared, Bits]:
        least, winners = await engine.min_and_one_hot(await self._scores(units, part), bits=self._bits)
        norms = None if self._own is None else np.square(self._own[part]).sum(axis=1)
        return await engine.hand_in(least + engine.summand(self._me, norms, shape=least.shape)), winners

    async def _scores(self, units: Ints, part: slice) -> Shared:
        """The units are public, so each party has its own columns' part of every score."""
        own = None
        if self._own is not None:
            mine = units[:, self._partition.columns[self._me.name]]
            own = (self._own[part].astype(float) @ (mine.T * -2.0)).astype(np.int64) + np.square(mine).sum(axis=1)
        return await engine.hand_in(engine.summand(self._me, own, shape=(part.stop - part.start, len(units))))


Rows = KnownRows | HiddenRows
