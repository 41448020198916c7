"""The runs in which the finders look, and the clues that they return."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsom.leakage.distinguisher.layout import Columns, Layout
from ppsom.leakage.distinguisher.snapshot import Words

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

ALL_BITS = ~np.uint64(0)
_HUGE = 1e150


@attrs.frozen(eq=False)
class Clue:
    """A yes-or-no question about a view, which may be answered differently in the two worlds.

    `ask` takes stacked views and answers for each. A clue proves nothing until it is confirmed. `lead` is how much
    more often it should be true in the first world, from a finder that knows this better than counting would tell.
    """

    kind: str
    columns: Columns = attrs.field(converter=np.ravel)
    ask: Callable[[Words], Flags]
    lead: float | None = None


@attrs.frozen(eq=False, slots=False)
class Runs:
    """Stacked views of two worlds. Row i of `a` and row i of `b` were run on the same tapes.

    `moduli` are the numbers that the protocol may work modulo, the likeliest first.
    """

    layout: Layout
    a: Words
    b: Words
    moduli: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.a)

    def swapped(self) -> "Runs":
        return Runs(self.layout, self.b, self.a, self.moduli)

    def head(self, count: int) -> "Runs":
        return self if len(self) <= count else Runs(self.layout, self.a[:count], self.b[:count], self.moduli)

    @cached_property
    def dependent(self) -> Flags:
        """The columns that the victims' inputs affect. Every leak involves one."""
        return self._anywhere(self.a != self.b)

    @cached_property
    def varying(self) -> Flags:
        return self._anywhere(self.a != self.a[0])

    @cached_property
    def targets(self) -> Columns:
        """The dependent columns: the first of every array, then the second of every array, ..."""
        columns = np.flatnonzero(self.dependent)
        leaves = self.layout.leaf_of[columns]
        place = np.arange(len(columns)) - np.searchsorted(leaves, leaves)
        return columns[np.lexsort((place, ~self.layout.value[columns] & (place > 0)))]

    @cached_property
    def digests(self) -> Words:
        """A word per column, equal for columns that are copies of each other."""
        rows = np.concatenate([self.a[:32], self.b[:32]])
        digests: Words = odd_words(len(rows)) @ (rows ^ (rows >> np.uint64(32)))
        upper = np.flatnonzero(self.layout.upper & self.layout.value)
        np.add.at(digests, self.layout.lowest[upper], digests[upper])
        return digests

    def numbers(self, views: Words, columns: Columns) -> Floats:
        """Floats as they are, and words as signed distances from their value in the first run."""
        words = np.ascontiguousarray(views[:, columns])
        floats = np.clip(np.nan_to_num(words.view(np.float64), nan=_HUGE), -_HUGE, _HUGE)
        distances = (words - self.a[0, columns]).view(np.int64)
        return np.where(self.layout.real[columns], floats, distances)

    def lanes(self, columns: Columns) -> Words:
        """For each of these words, the bits of it that vary in the first world."""
        return np.asarray(np.bitwise_or.reduce(self.a[:, columns] ^ self.a[0, columns], axis=0))

    def constant(self, kind: str, columns: Columns, total: Callable[[Words], NDArray[Any]]) -> Clue:
        """The clue that `total` of a view is what it was in the first run."""
        first = total(self.a[:1])
        return Clue(kind, columns, lambda views: total(views) == first)

    def _anywhere(self, flags: Flags) -> Flags:
        """The columns that are flagged in some run. The lowest word of an integer stands for all of it."""
        columns: Flags = np.asarray(flags.any(axis=0))
        columns[self.layout.lowest[columns]] = True
        return columns


@cache
def odd_words(count: int) -> Words:
    """Fixed, unrelated multipliers for hashing."""
    return np.random.default_rng(0).integers(0, 2**64, count, np.uint64) | np.uint64(1)


def first_of_each(keys: ArrayLike) -> Columns:
    """The positions, in order, at which a key appears for the first time."""
    return np.sort(np.unique(np.asarray(keys), return_index=True)[1])


def set_bits(words: Words) -> tuple[Columns, Words]:
    """For each bit that is 1, the place of its word and its own place in that."""
    word, bit = np.nonzero(words[:, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1))
    return word, bit.astype(np.uint64)


def surprise(in_a: Flags, in_b: Flags) -> Floats:
    """Minus the log of a bound on the chance that paired answers lean this far to one world."""
    wins = (in_a & ~in_b).sum(axis=0, dtype=np.int32)
    losses = (in_b & ~in_a).sum(axis=0, dtype=np.int32)
    counts = np.arange(len(in_a) + 1)
    entropy = counts * np.log(np.maximum(counts, 1))
    total = wins + losses
    return np.asarray(entropy[wins] + entropy[losses] - entropy[total] + total * np.log(2))
