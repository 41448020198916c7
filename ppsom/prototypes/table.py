"""The pooled table in fixed point, as hidden arrays. The same code serves a party, and the twin that holds it all."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Generic

import numpy as np

from ppsom import engine
from ppsom.dataset import model
from ppsom.dataset.hidden_scale import HiddenScale, in_units
from ppsom.engine import Bits, Fixed, Shared
from ppsom.engine.product import Layout, PrivateMatrix, Workload
from ppsom.prototypes.floats import Floats, Ints, chunks
from ppsom.prototypes.plan import P, Plan, Side
from ppsom.prototypes.precision import Precision
from ppsom.runtime import Party
from ppsom.task import Partition, Release

_SCORES = 1 << 20
_MOST_ROWS = 1 << 13


def chunk_rows(units: int) -> int:
    """The rows that go through at once: a power of two, as the block product likes."""
    return min(1 << (max(_SCORES // units, 1).bit_length() - 1), _MOST_ROWS)


def workload(plan: Plan, passes: int) -> Workload:
    return Workload(units=plan.units, passes=max(passes, 1), chunk=chunk_rows(plan.units))


def layout_of(partition: Partition) -> Layout:
    (rows, columns), (heights, widths) = partition.shape, zip(*map(partition.shape_of, partition.rows))
    return Layout.vertical(rows, widths) if partition.vertical else Layout.horizontal(heights, columns)


class Table(Generic[P]):
    """The rows X, with the arithmetic that goes with them. Weights have `precision.fraction` bits after the point.

    me: None in the twin, which computes in the clear.
    held: the sides that are at hand: a party's own, none at a helper, and all of them in the twin.
    passes: how often the run will multiply by all rows.
    searches: how often it will `tick` through all rows, for the progress bar.
    """

    def __init__(
        self,
        me: Party | None,
        release: Release,
        plan: P,
        partition: Partition,
        held: Mapping[str, Side[P]],
        precision: Precision,
        passes: int = 1,
        searches: int = 1,
    ) -> None:
        self.me, self.release, self.plan, self.partition, self.precision = me, release, plan, partition, precision
        self.scheme = engine.scheme_of(me) if me else engine.Clear()
        self.held, self._passes, self._done, self._total = held, passes, 0, searches * plan.rows
        self._blocks = {name: precision.encode(side.rows) for name, side in held.items()}
        self._matrix: PrivateMatrix | None = None
        self.scale: HiddenScale | None = None
        self.shared: Shared | None = None  # all rows, if the scale is hidden or parties may cheat
        self._norms: Shared | None = None
        self.checked_in: dict[str, Any] = {}  # what else cheaters have handed in, by the item that needs it

    @property
    def limit(self) -> int:
        """The bound, in fixed point."""
        return int(self.precision.encode(np.array(self.plan.bound)))

    async def check_in(self) -> None:
        """Have every party hand in its block once and for all, within the bound. All else is then found on shares."""
        blocks = [
            await engine.hand_in(engine.private(self.scheme, *piece))
            for piece in self._pieces(slice(0, self.plan.rows))
        ]
        x = engine.concatenate(blocks, axis=1 if self.partition.vertical else 0)
        self.shared = await engine.within(x, -self.limit, self.limit, "a value of the table")

    def during(self, phase: str) -> AbstractContextManager[None]:
        return self.me.during(phase) if self.me else nullcontext()

    def at_step(self, step: int | None) -> None:
        if self.me:
            self.me.step = step

    def tick(self, rows: int) -> None:
        self._done += rows
        if self.me:
            self.me.progress(self._done, self._total)

    async def open(self, item: str, x: Shared | Bits) -> Any:
        """This party's part of a declared item; in the twin, all of it; at a server with no data, zeros."""
        opened = await self.release.open(item, x, f"{self.plan.task}/{item}", self.partition)
        return opened if self.held else np.zeros(x.shape, np.int64)

    async def open_weights(self, item: str, weights: Shared) -> Floats:
        """What `Block.in_units` takes. Scaled weights beside those in the data's units would show a hidden scale."""
        if self.scale is None:
            return self.precision.decode(await self.open(item, weights))
        words = await self.scale.means(Fixed(weights, self.precision.fraction), self.plan.bound)
        return in_units(await self.open(item, words))

    async def publish(self, item: str, x: Shared) -> Ints:
        """A declared item that the servers need too."""
        return await self.release.publish(item, x, f"{self.plan.task}/{item}")

    async def start(self, kept: model.Kept | None) -> Shared:
        """The start weights: a kept model's, or the sum of the parties' parts."""
        shape, sides = (self.plan.units, self.partition.shape[1]), self.held.values()
        if kept:
            models, order = [side.model for side in sides if side.model], model.fixed_order(self.partition)
            secrets = [model.Secret(share=own.share[:, order], mac=own.mac) for own in models]
            stored = (await model.hidden_again(self.scheme, secrets, shape))[:, np.argsort(order)]
            return (await Fixed(stored, model.fraction_bits(kept.bound)).to(self.precision.fraction)).words
        parts = [side.placed(self.precision.encode(side.start * side.share_of_start)) for side in sides]
        return await engine.hand_in(engine.summand(self.scheme, sum(parts, np.zeros(shape, np.int64))))

    async def checkpoint(self, epochs: int, weights: Shared) -> None:
        """Not among cheaters, who could go on from it with another table."""
        if self.me and not self.scheme.resists_cheats:
            self.me.checkpoint(epochs, await engine.snapshot(weights))

    def restored(self) -> tuple[int, Shared] | None:
        """The number of epochs that an earlier attempt had done, and the weights after them, if this run resumes."""
        if not (self.me and (saved := self.me.restored)):
            return None
        self.tick(saved.epochs * self.plan.rows)
        return saved.epochs, engine.from_snapshot(self.me, saved.state)

    def parts(self) -> Iterator[slice]:
        """The chunks of rows."""
        return chunks(self.plan.rows, 1, chunk_rows(self.plan.units))

    def counted(self, values: Shared, part: slice) -> Shared:
        """Of `values`, which run along the rows of `part`, with zeros for those that are left out."""
        return (values.T * self.plan.counted[part]).T if self.plan.left_out else values

    def rows(self, part: slice) -> Shared:
        """X[part]."""
        if self.shared is not None:
            return self.shared[part]
        pieces = [engine.private(self.scheme, owner, own, shape) for owner, own, shape in self._pieces(part)]
        return engine.concatenate(pieces, axis=1 if self.partition.vertical else 0)

    async def norms(self, part: slice) -> Shared:
        """|x|² for each row of X[part]."""
        if self.shared is not None:
            if self._norms is None:
                self._norms = engine.concatenate([await self.powers(self.shared[each]) for each in self.parts()])
            return self._norms[part]
        pieces = [
            engine.private(self.scheme, owner, None if own is None else np.square(own).sum(axis=1), shape[:1])
            for owner, own, shape in self._pieces(part)
        ]
        return sum(pieces[1:], pieces[0]) if self.partition.vertical else engine.concatenate(pieces)

    async def matrix(self) -> PrivateMatrix:
        """X as a factor."""
        if self._matrix is None:
            work = workload(self.plan, self._passes)
            if self.me and self.shared is None:
                layout, own = layout_of(self.partition), self._blocks.get(self.me.name)
                self._matrix = await PrivateMatrix.of(self.me, layout, own, work)
            else:
                self._matrix = await PrivateMatrix.of_shared(self.rows(slice(0, self.plan.rows)), work)
        return self._matrix

    async def powers(self, gaps: Shared) -> Shared:
        """The sum of |gap| ** degree along the last axis, for differences of two values and a degree of 1 or 2."""
        if self.plan.degree == 2:
            return (await engine.multiply(gaps, gaps)).sum(axis=-1)
        return (await engine.absolute(gaps, self.precision.value_bits + 2)).sum(axis=-1)

    async def search(self, weights: Shared) -> "Search":
        return Search(self, weights, await self.powers(weights) if self.plan.degree == 2 else None)

    @property
    def comparison_bits(self) -> int:
        return self.precision.comparison_bits(self.plan.degree)

    def _pieces(self, part: slice) -> Iterator[tuple[str, Ints | None, tuple[int, int]]]:
        """Each owner of some of X[part], with its values if they are at hand, and their shape."""
        for owner, span in self.partition.rows.items():
            first, last = max(part.start, span.start), min(part.stop, span.stop)
            if first < last:
                own = self._blocks[owner][first - span.start : last - span.start] if owner in self._blocks else None
                yield owner, own, (last - first, self.partition.shape_of(owner)[1])


class Search:
    """Finding the rows' winners among given weights, a chunk of rows at a time. Ties go to the lowest unit."""

    def __init__(self, table: Table, weights: Shared, norms: Shared | None) -> None:
        self._table, self._weights, self._norms = table, weights, norms

    async def scores(self, part: slice) -> Shared:
        """The distances, without their root, from the rows of `part` to every unit. Degree 2 leaves out |x|²."""
        table, weights = self._table, self._weights
        if self._norms is not None:
            return await (await table.matrix()).times(weights.T * -2, part) + self._norms
        rows = await engine.hand_in(table.rows(part))
        gaps = (rows[few, None] - weights for few in chunks(len(rows), weights.size))
        return engine.concatenate([await table.powers(each) for each in gaps])

    async def winners(self, part: slice) -> Bits:
        """A one-hot row for each row of `part`."""
        return await engine.one_hot_min(await self.scores(part), bits=self._table.comparison_bits)

    async def nearest(self, scores: Shared, part: slice) -> tuple[Shared, Bits]:
        """From its `scores`: each row's distance to its winner, without the root, and the one-hot winner."""
        least, winners = await engine.min_and_one_hot(scores, bits=self._table.comparison_bits)
        return least if self._norms is None else least + await self._table.norms(part), winners


def digits_of(winners: Bits) -> Bits:
    """The number of each row's one-hot winner, as binary digits, lowest first. It takes no message."""
    units = np.arange(winners.shape[1])
    places = range(max(len(units) - 1, 1).bit_length())
    return engine.stack([winners[:, (units >> place) & 1 == 1].parity(axis=1) for place in places], axis=1)


def numbers_of(digits: np.ndarray) -> Ints:
    """From opened `digits_of`."""
    return digits @ (1 << np.arange(digits.shape[1]))
