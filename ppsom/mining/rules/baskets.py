"""One site's baskets, and counting the itemsets in them."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Annotated

import attrs
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from ppsom.mining.categories import Column
from ppsom.tables import Spelling

Itemset = tuple[int, ...]  # places in the sorted list of all items, ascending
Ints = NDArray[np.int64]

_CHUNK_WORDS = 1 << 18


@attrs.frozen(kw_only=True)
class Params:
    """A row's `items` are split on `separator`, by default ";". With `basket`, rows are grouped by that column."""

    items: str = "items"
    separator: Annotated[str, Meta(min_length=1)] | None = None
    basket: str | None = None
    support: int | float | str
    confidence: int | float | str = 0.8
    max_length: Annotated[int, Meta(ge=1)] | None = None
    levels: dict[str, list[str | int]] = attrs.Factory(dict)


@attrs.frozen
class Source:
    """Where a site's rows begin, and the names of its baskets, by which `check_whole` finds one that was cut."""

    origin: str
    line: int
    names: list[str]


@attrs.frozen(eq=False)
class Contents:
    """A site's number of baskets, and for each item the baskets that hold it."""

    baskets: int
    holders: dict[str, NDArray[np.int32]]
    source: Source

    @classmethod
    def of(cls, baskets: int, basket_of: Ints, items: Column, source: Source) -> "Contents":
        """From every occurrence of an item, and its basket. An item counts once in a basket."""
        pairs = np.sort(items.codes.astype(np.int64) * baskets + basket_of)
        codes, holders = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], baskets)
        parts = np.split(holders.astype(np.int32), np.flatnonzero(np.diff(codes)) + 1)
        return cls(baskets, dict(zip(items.values, parts)), source)

    def listed(self) -> list[list[str]]:
        """Each basket's items."""
        baskets: list[list[str]] = [[] for _ in range(self.baskets)]
        for item, holders in self.holders.items():
            for basket in holders:
                baskets[basket].append(item)
        return baskets

    def with_baskets(self, baskets: list[list[str]]) -> "Contents":
        basket_of = np.repeat(np.arange(len(baskets)), list(map(len, baskets)))
        return Contents.of(len(baskets), basket_of, Column.of(list(chain.from_iterable(baskets))), self.source)


class Baskets:
    """Counts itemsets in the baskets of one or more sites, with a bit for each basket and item in use."""

    def __init__(self, items: Sequence[str], *values: Contents) -> None:
        self.size = sum(value.baskets for value in values)
        self._sizes = [value.baskets for value in values]
        self._holders = [  # for each site, by an item's place
            {at: value.holders[item] for item, at in Spelling.LOOSE.places(value.holders, items, "").items()}
            for value in values
        ]
        self._counts: dict[Itemset, int] = {(): self.size}
        for at in range(len(items)):
            self._counts[at,] = sum(len(holders.get(at, ())) for holders in self._holders)

    def counts(self, itemsets: Sequence[Itemset]) -> Ints:
        """How many baskets hold each itemset. All hold the empty one."""
        new = sorted({itemset for itemset in itemsets if itemset not in self._counts}, key=len)
        for _, group in groupby(new, len):
            alike = list(group)
            self._counts.update(zip(alike, self._count(np.array(alike)).tolist()))
        return np.array([self._counts[itemset] for itemset in itemsets], np.int64)

    def _count(self, itemsets: Ints) -> Ints:
        used, places = np.unique(itemsets, return_inverse=True)
        bitmaps = np.stack([self._bitmap(item) for item in used.tolist()])
        step = max(_CHUNK_WORDS // (max(bitmaps.shape[1], 1) * itemsets.shape[1]), 1)
        chunks = (bitmaps[places[at : at + step].T] for at in range(0, len(places), step))
        return np.concatenate([np.bitwise_count(np.bitwise_and.reduce(chunk)).sum(axis=1) for chunk in chunks])

    def _bitmap(self, item: int) -> NDArray[np.uint64]:
        held, start = np.zeros(self.size + -self.size % 64, bool), 0
        for holders, size in zip(self._holders, self._sizes):
            held[start:][holders.get(item, [])] = True
            start += size
        return np.packbits(held).view(np.uint64)
