"""One site's baskets: reading them, agreeing on the items, and counting itemsets."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations, groupby
from typing import Annotated, Any

import attrs
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from ppsom.blocks.union import secure_union
from ppsom.dataset.columns import listed_levels, merged_levels
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.tables import Spelling, Table, limits
from ppsom.tables.cells import GAPS
from ppsom.task import Holding, Prepared, Release

Itemset = tuple[int, ...]  # places in the sorted list of all items, ascending
Ints = NDArray[np.int64]

MAX_ITEMS = 100_000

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

    def listed(self) -> list[list[str]]:
        """Each basket's items."""
        baskets: list[list[str]] = [[] for _ in range(self.baskets)]
        for item, holders in self.holders.items():
            for basket in holders:
                baskets[basket].append(item)
        return baskets

    def with_baskets(self, baskets: list[list[str]]) -> "Contents":
        holders: dict[str, list[int]] = {}
        for place, items in enumerate(baskets):
            for item in items:
                holders.setdefault(item, []).append(place)
        return Contents(
            len(baskets), {item: np.array(holders[item], np.int32) for item in sorted(holders)}, self.source
        )


def prepare(holding: Holding, public: Public[Params, Any]) -> Prepared:
    """A site announces nothing, not even its number of baskets."""
    table, column, key = holding.data, public.params.items, public.params.basket
    separator = public.params.separator or (None if key else ";")
    names: list[Any] = table.categories(key, holding.spelling) if key else list(range(len(table)))
    if None in names:
        raise InputError(f"{table.where(names.index(None), key)}: the basket is missing")
    baskets, cells = {name: at for at, name in enumerate(dict.fromkeys(names))}, table.text(column)
    listed = listed_items(public)
    if public.params.separator is None and len(baskets) == len(table) and listed is None:
        _refuse_other_separator(table, column, cells, separator)
    contents = [_items(cell, separator) for cell in cells]
    counts = Counter(chain.from_iterable(contents))
    if listed is None:
        spelled = holding.spelling.unified(counts, table.heading(column))
    else:
        places = holding.spelling.places(counts, listed, table.heading(column))
        spelled = {item: listed[place] for item, place in places.items()}
    holders: dict[str, set[int]] = {}
    for row, (name, items) in enumerate(zip(names, contents)):
        for item in items:
            if item not in spelled:
                raise InputError(f"{table.where(row, column)}: {item!r} is not one of its values in params.levels")
            holders.setdefault(spelled[item], set()).add(baskets[name])
    limits.check(len(holders), MAX_ITEMS, "different items", table.origin)
    held = {item: np.array(sorted(holders[item]), np.int32) for item in sorted(holders)}
    source = Source(table.origin, int(table.lines[0]), list(baskets) if key else [])
    return Prepared(Contents(len(baskets), held, source))


def _refuse_other_separator(table: Table, column: str, cells: Sequence[str | None], separator: str | None) -> None:
    """Refuse baskets that would all be of one item each, though their cells look like lists."""
    filled = [(row, cell) for row, cell in enumerate(cells) if cell]
    if separator and any(separator in cell for _, cell in filled):
        return
    for mark in ",;|\t ":
        lists = [(row, cell) for row, cell in filled if mark in cell]
        if lists and (mark != " " or 2 * len(lists) > len(filled)):
            row, cell = lists[0]
            raise InputError(
                f"{table.where(row, column)}: {cell[:60]!r} may be one item or several. Set params.separator to "
                f"{json.dumps(mark)} if that stands between items, or else to a character that no item has"
            )


def _items(cell: str | None, separator: str | None) -> list[str]:
    """A gap's spelling is no item in a list, just as it is none alone in its cell."""
    if cell and separator and separator in cell:
        return [item for item in map(str.strip, cell.split(separator)) if item not in GAPS]
    return [cell.strip()] if cell and cell.strip() else []


def check_whole(public: Public[Params, Any], inputs: Mapping[str, Contents]) -> Mapping[str, Any]:
    """Refuse a basket that was cut in two when one table was dealt out to the parties of a simulation."""
    for one, two in combinations(inputs, 2):
        ours, theirs = inputs[one].source, inputs[two].source
        parts = ours.origin == theirs.origin and ours.line != theirs.line
        if parts and (both := _in_both(public, ours.names, theirs.names)):
            raise InputError(
                f"{ours.origin}: basket {min(both)!r} has rows at both {one} and {two}, and would count as two; "
                "give each party whole baskets, with `rows` or a file of its own"
            )
    return inputs


def _in_both(public: Public[Params, Any], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    spelling = Spelling(public.spelling)
    keys = set(spelling.keys(theirs))
    return [name for name, key in zip(ours, spelling.keys(ours)) if key in keys]


def listed_items(public: Public[Params, Any]) -> list[str] | None:
    """The sorted items in `params.levels`; None if they are to be found by secure union."""
    column = public.params.items
    listed = listed_levels(public, [column])
    return _merged(public, listed[column]) if listed else None


async def agree(me: Party, held: Iterable[str]) -> list[str]:
    """All the items, sorted, and spelled as in `held`, which are this party's.

    Learns: unless they are listed, any coalition gets the items that occur, and not who holds them.
    """
    items = listed_items(me.public)
    if items is None:
        Release.of(me).permit("levels")
        with me.during("setup"):
            items = await secure_union(me, held)
        Release.of(me).record("levels", {me.params.items: items})
    return _merged(me.public, items, held)


def pooled_items(public: Public[Params, Any], inputs: Mapping[str, Contents], party: str) -> list[str]:
    """What `agree` gives to `party`, worked out in the clear."""
    items = listed_items(public)
    if items is None:
        items = [item for name in public.parties for item in inputs[name].holders]
    return _merged(public, items, inputs[party].holders)


def _merged(public: Public[Params, Any], items: list[str], own: Iterable[str] = ()) -> list[str]:
    column = public.params.items
    return merged_levels(public, {column: items}, {column: list(own)})[column]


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
