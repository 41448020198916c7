"""Write columns as a CSV file that is safe to open in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import NoneType
from typing import Any, TextIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from ppsom.tables.cells import guard, guarded, spell

_OTHER_DELIMITER = re.compile(r"[;\t\r|]")
_SPECIAL = ';\t\r|,"\n'
_ROWS = 2000


def write_csv(path: str | os.PathLike[str], columns: Mapping[str, Iterable[Any]]) -> None:
    """Write equally long columns in UTF-8. None and NaN are gaps; floats keep every digit.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which
    `read_table` takes off again.
    """
    with open(path, "w", encoding="utf-8", newline="") as file:
        _write_rows(file, [[guard(name)] for name in columns])
        for cells in zip(*map(_spelled, columns.values()), strict=True):
            _write_rows(file, cells)


def _write_rows(file: TextIO, columns: Sequence[list[str]]) -> None:
    if any(all(map(str.strip, cells)) for cells in columns) and not any(map(_has_special, columns)):
        file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")
        return
    bare = csv.writer(file, lineterminator="\n")
    quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in zip(*columns, strict=True):
        line = "".join(row)
        # A row of empty cells would be skipped as padding.
        cells = row if line.strip() else ["NA"] * len(row)
        # Where another delimiter is the custom, bare text would be split at it.
        (quoted if _OTHER_DELIMITER.search(line) else bare).writerow(cells)


def _has_special(cells: list[str]) -> bool:
    return any(map("".join(cells).__contains__, _SPECIAL))


def _spelled(values: Iterable[Any]) -> Iterator[list[str]]:
    """A column's cells, some rows at a time."""
    if not isinstance(values, np.ndarray):
        rest = iter(values)
        yield from map(_cells, iter(lambda: list(islice(rest, _ROWS)), []))
        return
    for start in range(0, len(values), _ROWS):
        part = values[start : start + _ROWS]
        yield _floats(part) if part.dtype == np.float64 and part.ndim == 1 else _cells(part.tolist())


def _cells(values: list[Any]) -> list[str]:
    kinds = set(map(type, values))
    if kinds == {int}:
        return list(map(str, values))
    if kinds <= {str, NoneType}:
        return guarded([value or "" for value in values])
    return [guard(value) if isinstance(value, str) else spell(value) for value in values]


def _floats(values: NDArray[np.float64]) -> list[str]:
    """As `spell` gives them. msgspec finds the same digits several times as fast, but differs on exponents."""
    cells = (msgspec.json.encode(values.tolist()).decode()[1:-1] + ",").replace(".0,", ",").split(",")[:-1]
    size = np.abs(values)
    for row in np.flatnonzero(~((size >= 1e-4) & (size < 1e15) | (size == 0))).tolist():
        cells[row] = spell(values.item(row))
    return cells
