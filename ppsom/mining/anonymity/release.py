"""The table that is released, and how anonymous a table is. A gap is a value like any other."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ppsom.mining.anonymity import grouping
from ppsom.mining.categories import Codes, Column
from ppsom.runtime.party import Progress

STAR = "*"

Columns = Mapping[str, Sequence[str | None]]


def coded(columns: Columns, names: Sequence[str]) -> Codes:
    """The named columns as (rows, columns) numbers, equal where the cells are."""
    return np.column_stack([Column.of(columns[name]).codes for name in names])


def smallest_group(columns: Columns, names: Sequence[str]) -> int:
    """The largest k for which the table is k-anonymous in the named columns."""
    return min(Counter(zip(*(columns[name] for name in names))).values())


def anonymise(
    columns: Columns, names: Sequence[str], k: int, progress: Progress = lambda done, total: None
) -> tuple[dict[str, list[str | None]], int]:
    """The table with stars in the named columns, and a number of stars that no k-anonymous table can go below.

    The rows are sorted by what is left of them, so their order tells nothing of the original one.
    """
    codes = coded(columns, names)
    forest = grouping.link(codes, k, progress)
    hidden = dict(zip(names, grouping.varying(codes, grouping.cut(forest, k)).T))
    starred = {name: np.where(hidden.get(name, False), STAR, np.array(columns[name], object)) for name in columns}
    keys = [Column.of(starred[name].tolist()).codes for name in dict.fromkeys([*names, *columns])]
    order = np.lexsort(keys[::-1])
    return {name: cells[order].tolist() for name, cells in starred.items()}, forest.weight
