"""Which word of a view goes in which column, so that runs can be stacked as rows."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ppsom.leakage.worlds.snapshot import LEAF_WORDS, Item, Leaf, Snapshot, Words

VIEW_WORDS = 1 << 17


class Layout:
    """Columns for every array in some snapshots, in order of time. Absent words are zero."""

    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        largest: dict[Leaf, Words] = {}
        times: dict[Item, float] = {}
        for snapshot in snapshots:
            times = snapshot.times | times
            for leaf, words in snapshot.leaves.items():
                if leaf not in largest or words.size > largest[leaf].size:
                    largest[leaf] = words
        self.leaves = sorted(largest, key=lambda leaf: (times[leaf.item], leaf.item))
        self.shapes = [largest[leaf].shape for leaf in self.leaves]
        self.sizes = np.array([math.prod(shape) for shape in self.shapes], np.intp)
        self.cut_at: int | None = None
        longest = LEAF_WORDS
        while self.sizes.sum() > VIEW_WORDS and longest > 8:
            self.cut_at = longest = longest * 3 // 4
            self.sizes = np.minimum(self.sizes, longest)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self._places = dict(zip(self.leaves, zip(self.starts.tolist(), self.sizes.tolist(), strict=True), strict=True))

        numbers = {item: number for number, item in enumerate(times)}
        self.leaf_of = np.repeat(np.arange(len(self.leaves)), self.sizes)
        self.item_of = np.repeat([numbers[leaf.item] for leaf in self.leaves], self.sizes)
        self.offset = np.arange(len(self.leaf_of)) - self.starts[self.leaf_of]
        self.real = np.repeat([leaf.real for leaf in self.leaves], self.sizes)
        self.form = np.repeat([leaf.role == "form" for leaf in self.leaves], self.sizes)
        self.value = np.repeat([leaf.role == "value" for leaf in self.leaves], self.sizes)

    def stack(self, snapshots: Sequence[Snapshot]) -> Words:
        """A row for each snapshot."""
        rows = np.zeros((len(snapshots), len(self.leaf_of)), np.uint64)
        for row, snapshot in zip(rows, snapshots, strict=True):
            for leaf, words in snapshot.leaves.items():
                start, size = self._places.get(leaf, (0, 0))
                size = min(size, words.size)
                row[start : start + size] = words.ravel()[:size]
        return rows

    def leaves_at(self, columns: Iterable[int]) -> list[Leaf]:
        return [self.leaves[number] for number in sorted({self.leaf_of[c] for c in columns})]
