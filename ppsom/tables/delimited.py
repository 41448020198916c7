"""Which character sets a text file's cells apart: a comma, semicolon, tab or bar, or spaces."""

import collections
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterable

from ppsom.tables import numerals
from ppsom.tables.layout import HEAD_ROWS
from ppsom.tables.rows import Row, Rows
from ppsom.tables.splitting import SPACES, split, tightened
from ppsom.tables.text_file import TextFile

# In order of preference: a comma may be a decimal mark, and a space part of a value.
DELIMITERS = ("\t", ";", ",", "|", SPACES)

_SAMPLE_LINES = 10 * HEAD_ROWS  # some may be empty, or parts of one row
_ONE_COLUMN = "\x1f"  # a delimiter that splits nothing
_SEP_LINE = re.compile(r'"?sep=(.)"?(?=\n)')


def read_rows(file: TextFile, delimiter: str | None) -> tuple[Rows, str]:
    """Return a file's rows, and the delimiter between their cells."""
    text = file.text
    if stated := _SEP_LINE.match(file.head.decode()):
        text, delimiter = text[len(stated[0].encode()) :], delimiter or stated[1]
    delimiter = delimiter or _find_delimiter(file.head, file.suffix)
    return split(text, delimiter, file.origin), delimiter


def _find_delimiter(head: bytes, suffix: str) -> str:
    """Return the delimiter that splits the first lines most evenly, or one that splits none."""
    head = b"".join(itertools.islice(io.BytesIO(head), _SAMPLE_LINES))
    samples = {delimiter: _sample(head, delimiter) for delimiter in DELIMITERS}
    if suffix in (".csv", ".tsv") and not any(_count_numbers(cells) > 1 for _, cells in samples[SPACES][-3:]):
        del samples[SPACES]
    evenness = {delimiter: _evenness(rows, delimiter) for delimiter, rows in samples.items()}
    # The wrong delimiter cuts through quoted cells, and leaves their quotation marks behind.
    quotes = {d: sum("".join(cells).count('"') for _, cells in rows) for d, rows in samples.items()}
    best = max(evenness, key=lambda delimiter: (evenness[delimiter], -quotes[delimiter]))
    if best == "\t" and suffix != ".tsv" and evenness.get(SPACES) == evenness[best] and _aligned(samples[best]):
        best = SPACES
    return best if evenness[best] else _ONE_COLUMN


def _aligned(rows: list[Row]) -> bool:
    """Tell whether most rows, split at tabs, still have a cell of several values with spaces between them."""

    def several(cell: str) -> bool:
        return "  " in cell or (_count_numbers(cell.split()) > 1 and not numerals.is_number(cell))

    return 2 * sum(any(several(cell.strip()) for cell in cells) for _, cells in rows) >= len(rows)


def _sample(head: bytes, delimiter: str) -> list[Row]:
    """Split the first lines on trial, to count their cells."""
    reader = csv.reader(io.StringIO(tightened(head, delimiter).decode()), delimiter=delimiter)
    filled = ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
    rows: list[Row] = []
    with contextlib.suppress(csv.Error):  # a huge cell: the delimiter is wrong, or a quotation mark is open
        rows.extend(itertools.islice(filled, HEAD_ROWS))
    return rows


def _evenness(rows: list[Row], delimiter: str) -> float:
    """Return the share of rows that have the usual number of cells, if that is two or more."""
    widths = collections.Counter(len(cells) for _, cells in rows if len(cells) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    if len(rows[0][1]) == 1 and not _has_title(rows, width, delimiter):
        return 0
    return count / len(rows)


def _has_title(rows: list[Row], width: int, delimiter: str) -> bool:
    """Tell a title above a table from the header of one column whose values hold `delimiter`."""
    start = next(i for i, (_, cells) in enumerate(rows) if len(cells) == width)
    (line, names), body = rows[start], [cells for _, cells in rows[start + 1 :]]
    even = [cells for cells in body if len(cells) == width]
    if not even or 4 * len(even) < 3 * len(body):
        return False
    if line > rows[start - 1][0] + 1 or rows[0][1][0].startswith("#"):
        return True
    if _count_numbers(names):
        return width > 2 and len(even) == len(body)
    if all(map(_count_numbers, even[:5])):
        return True
    values = {cell for cells in body for cell in cells}
    return delimiter != SPACES and len(even) == len(body) > 1 and values.isdisjoint(names)


def _count_numbers(cells: Iterable[str]) -> int:
    return sum(numerals.is_number(cell.strip()) for cell in cells)
