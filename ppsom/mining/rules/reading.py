"""From one site's table to its baskets."""

import json
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ppsom.errors import InputError
from ppsom.mining.categories import GAP, Column
from ppsom.mining.rules.baskets import Contents, Ints, Params, Source
from ppsom.mining.rules.items import listed_items
from ppsom.runs import Public
from ppsom.tables import Spelling, Table, limits
from ppsom.tables.cells import GAPS
from ppsom.task import Holding, Prepared

MAX_ITEMS = 100_000


def prepare(holding: Holding, public: Public[Params, Any]) -> Prepared:
    """A site announces nothing, not even its number of baskets."""
    table, column, key = holding.data, public.params.items, public.params.basket
    separator = public.params.separator or (None if key else ";")
    names, basket_of = _baskets(table, key, holding.spelling) if key else ([], np.arange(len(table)))
    baskets, cells = int(basket_of.max()) + 1, table.text(column)
    listed = listed_items(public)
    if public.params.separator is None and baskets == len(table) and listed is None:
        _refuse_other_separator(table, column, cells, separator)
    rows, written = _items(cells, separator)
    counts = dict(zip(written.values, np.bincount(written.codes).tolist()))
    if listed is None:
        spelled = holding.spelling.unified(counts, table.heading(column))
    else:
        places = holding.spelling.places(counts, listed, table.heading(column))
        spelled = {item: listed[place] for item, place in places.items()}
    if (strays := np.array([item not in spelled for item in written.values], bool)[written.codes]).any():
        row, item = rows[strays.argmax()], written.values[written.codes[strays.argmax()]]
        raise InputError(f"{table.where(row, column)}: {item!r} is not one of its values in params.levels")
    items = written.mapped(spelled.__getitem__)
    limits.check(len(items.values), MAX_ITEMS, "different items", table.origin)
    return Prepared(Contents.of(baskets, basket_of[rows], items, Source(table.origin, int(table.lines[0]), names)))


def _baskets(table: Table, key: str, spelling: Spelling) -> tuple[list[Any], Ints]:
    """The baskets' names, in the order in which they first occur, and each row's place among them."""
    names = table.categories(key, spelling)
    if None in names:
        raise InputError(f"{table.where(names.index(None), key)}: the basket is missing")
    places = {name: at for at, name in enumerate(dict.fromkeys(names))}
    return list(places), np.array([places[name] for name in names])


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


def _items(cells: Sequence[str | None], separator: str | None) -> tuple[Ints, Column]:
    """Each item's row, and the items. A gap's spelling is no item in a list, just as it is none alone in its cell."""
    texts = [cell or GAP for cell in cells]
    lengths = np.ones(len(texts), np.int64)
    if separator:
        lengths += [text.count(separator) for text in texts]
        texts = [piece for text in texts for piece in text.split(separator)]
    rows, pieces = np.repeat(np.arange(len(cells)), lengths), Column.of(texts).mapped(str.strip)
    is_gap = np.array([value in GAPS for value in pieces.values])[pieces.codes] & (lengths[rows] > 1)
    kept = ~is_gap & np.array([value != GAP for value in pieces.values])[pieces.codes]
    used, codes = np.unique(pieces.codes[kept], return_inverse=True)
    return rows[kept], Column([pieces.values[code] for code in used.tolist()], codes.astype(np.int32))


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
