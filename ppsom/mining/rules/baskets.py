"""One site's baskets: reading them, agreeing on the items, and counting itemsets."""

from collections.abc import Mapping, Sequence
from itertools import combinations, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.columns import listed_levels
from ppsom.blocks.union import secure_union
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.tables import limits
from ppsom.tables.cells import GAPS
from ppsom.task import Holding, Prepared

Itemset = tuple[int, ...]  # places in the sorted list of all items, ascending
Ints = NDArray[np.int64]

MAX_ITEMS = 100_000

_CHUNK_WORDS = 1 << 18


def prepare(holding: Holding, public: Public) -> Prepared:
    """Each distinct pair of a basket and an item in it. A site announces nothing, not even its number of baskets."""
    table, column, key = holding.data, public.params["items"], public.params["basket"]
    separator = public.params["separator"] or (None if key else ";")
    names: list[Any] = table.text(key) if key else list(range(len(table)))
    if None in names:
        raise InputError(f"{table.where(names.index(None), key)}: the basket is missing")
    listed = listed_items(public)
    known, baskets = set(listed or ()), {name: at for at, name in enumerate(dict.fromkeys(names))}
    holders: dict[str, set[int]] = {}
    for row, (name, cell) in enumerate(zip(names, table.text(column))):
        for item in _items(cell, separator):
            if listed is not None and item not in known:
                raise InputError(f"{table.where(row, column)}: {item!r} is not one of its values in params.levels")
            holders.setdefault(item, set()).add(baskets[name])
    limits.check(len(holders), MAX_ITEMS, "different items", table.origin)
    value = {
        "baskets": len(baskets),
        "holders": {item: np.array(sorted(holders[item]), np.int32) for item in sorted(holders)},
        "source": {"origin": table.origin, "line": int(table.lines[0]), "names": list(baskets) if key else []},
    }
    return Prepared(value)


def _items(cell: str | None, separator: str | None) -> list[str]:
    """A gap's spelling is no item in a list, just as it is none alone in its cell."""
    if cell and separator and separator in cell:
        return [item for item in map(str.strip, cell.split(separator)) if item not in GAPS]
    return [cell.strip()] if cell and cell.strip() else []


def check_whole(public: Public, inputs: Mapping[str, Any]) -> Mapping[str, Any]:
    """Refuse a basket that was cut in two when one table was dealt out to the parties of a simulation."""
    for one, two in combinations(inputs, 2):
        ours, theirs = inputs[one]["source"], inputs[two]["source"]
        parts = ours["origin"] == theirs["origin"] and ours["line"] != theirs["line"]
        if parts and (both := set(ours["names"]).intersection(theirs["names"])):
            raise InputError(
                f"{ours['origin']}: basket {min(both)!r} has rows at both {one} and {two}, and would count as two; "
                "give each party whole baskets, with `rows` or a file of its own"
            )
    return inputs


def listed_items(public: Public) -> list[str] | None:
    """The sorted items in `params.levels`; None if they are to be found by secure union."""
    column = public.params["items"]
    listed = listed_levels(public.params, [column])
    return sorted(listed[column]) if listed else None


async def agree(me: Party, value: Mapping[str, Any]) -> list[str]:
    """All the items, sorted.

    Learns: unless they are listed, any coalition gets the items that occur, and not who holds them.
    """
    items = listed_items(me.public)
    if items is None:
        with me.during("setup"):
            items = await secure_union(me, value["holders"])
        me.disclose("levels", {me.params["items"]: items})
    return items


def pooled_items(public: Public, inputs: Mapping[str, Any]) -> list[str]:
    """What `agree` gives, worked out in the clear."""
    items = listed_items(public)
    return sorted({item for name in public.parties for item in inputs[name]["holders"]}) if items is None else items


class Baskets:
    """Counts itemsets in the baskets of one or more sites, with a bit for each basket and item in use."""

    def __init__(self, items: Sequence[str], *values: Mapping[str, Any]) -> None:
        self.size = sum(value["baskets"] for value in values)
        self._items, self._values = items, values
        self._counts: dict[Itemset, int] = {(): self.size}
        for at, item in enumerate(items):
            self._counts[at,] = sum(len(value["holders"].get(item, ())) for value in values)

    def counts(self, itemsets: Sequence[Itemset]) -> Ints:
        """How many baskets hold each itemset. All hold the empty one."""
        new = sorted({itemset for itemset in itemsets if itemset not in self._counts}, key=len)
        for _, group in groupby(new, len):
            alike = list(group)
            self._counts.update(zip(alike, self._count(np.array(alike)).tolist()))
        return np.array([self._counts[itemset] for itemset in itemsets], np.int64)

    def _count(self, itemsets: Ints) -> Ints:
        used, places = np.unique(itemsets, return_inverse=True)
        bitmaps = np.stack([self._bitmap(self._items[item]) for item in used])
        step = max(_CHUNK_WORDS // (bitmaps.shape[1] * itemsets.shape[1]), 1)
        chunks = (bitmaps[places[at : at + step].T] for at in range(0, len(places), step))
        return np.concatenate([np.bitwise_count(np.bitwise_and.reduce(chunk)).sum(axis=1) for chunk in chunks])

    def _bitmap(self, item: str) -> NDArray[np.uint64]:
        held, start = np.zeros(self.size + -self.size % 64, bool), 0
        for value in self._values:
            held[start:][value["holders"].get(item, [])] = True
            start += value["baskets"]
        return np.packbits(held).view(np.uint64)
