"""Write columns as a CSV file that is safe to open in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ppsom.tables.cells import guard, spell

_OTHER_DELIMITER = re.compile(r"[;\t\r|]")


def write_csv(path: str | os.PathLike[str], columns: Mapping[str, Iterable[Any]]) -> None:
    """Write equally long columns in UTF-8. None and NaN are gaps; floats keep every digit.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which
    `read_table` takes off again.
    """
    cells = [map(_cell, v.tolist() if isinstance(v, np.ndarray) else v) for v in columns.values()]
    with open(path, "w", encoding="utf-8", newline="") as file:
        bare = csv.writer(file, lineterminator="\n")
        quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)

        def write(row: Iterable[str], line: str) -> None:
            # Where another delimiter is the custom, bare text would be split at it.
            (quoted if _OTHER_DELIMITER.search(line) else bare).writerow(row)

        names = [guard(name) for name in columns]
        write(names, "".join(names))
        for row in zip(*cells, strict=True):
            line = "".join(row)
            # A row of empty cells would be skipped as padding.
            write(row if line.strip() else ["NA"] * len(row), line)


def _cell(value: object) -> str:
    return guard(value) if isinstance(value, str) else spell(value)
