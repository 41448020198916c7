"""Rows of a text file: CSV, TSV, or columns set apart by spaces."""

import collections
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import charset_normalizer

from ppsom.errors import InputError
from ppsom.tables import limits, numerals
from ppsom.tables.layout import HEAD_ROWS, Row

# In order of preference: a comma may be a decimal mark, and a space part of a value.
DELIMITERS = ("\t", ";", ",", "|", " ")

_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEP_LINE = re.compile(r'"?sep=(.)"?[\r\n]')
_HEAD_CHARACTERS = 1 << 18


def read_rows(path: Path, encoding: str | None, delimiter: str | None) -> tuple[Iterator[Row], str]:
    """Return a file's rows, and the delimiter between their cells."""
    text = _decode(path, encoding)
    if stated := _SEP_LINE.match(text):
        text, delimiter = text[stated.end() - 1 :], delimiter or stated[1]
    delimiter = delimiter or _find_delimiter(text[:_HEAD_CHARACTERS])
    # Blank lines are skipped later, so this bound is loose; it spares parsing a huge file.
    if (lines := text.count("\n")) > 2 * limits.ROWS:
        limits.check(lines - 1, limits.ROWS, "rows", str(path))
    return _parse(text, delimiter, str(path)), delimiter


def _decode(path: Path, encoding: str | None) -> str:
    found = charset_normalizer.from_bytes(
        path.read_bytes(),
        cp_isolation=[encoding] if encoding else _USUAL_ENCODINGS,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if found is None or "\0" in str(found):
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8 or Windows-1252'}. Save it as CSV in"
            ' UTF-8, or name its encoding, as in encoding = "cp1250"'
        )
    return str(found)


def _parse(text: str, delimiter: str, origin: str) -> Iterator[Row]:
    ended = False

    def source() -> Iterator[str]:
        nonlocal ended
        # StringIO would hold four bytes for each character.
        lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
        if delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        yield from lines
        ended = True

    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if ended:
                raise InputError(f"{origin}, line {line}: a quotation mark is never closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{origin}, line {line}: {error}. Is a quotation mark open?") from error


def _find_delimiter(head: str) -> str:
    """Return the delimiter that splits the first lines most evenly, or one that splits none."""
    evenness = {delimiter: _evenness(head, delimiter) for delimiter in DELIMITERS}
    if any(evenness[delimiter] > 0.5 for delimiter in DELIMITERS[:-1]):
        del evenness[" "]
    best = max(evenness, key=evenness.__getitem__)
    return best if evenness[best] else "\x1f"


def _evenness(head: str, delimiter: str) -> float:
    """Return the share of rows that have the usual number of cells, if that is two or more."""
    rows: list[Row] = []
    with contextlib.suppress(InputError):  # the sample may end inside quotes
        filled = (row for row in _parse(head, delimiter, "") if "".join(row[1]).strip())
        for row in itertools.islice(filled, HEAD_ROWS):
            rows.append(row)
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
    if line > rows[start - 1][0] + 1:
        return True
    if any(numerals.is_number(name.strip()) for name in names):
        return width > 2 and all(len(cells) == width for cells in body) and delimiter != " "
    if any(numerals.is_number(cell.strip()) for cells in body[:5] for cell in cells):
        return True
    values = {cell for cells in body for cell in cells}
    even = all(len(cells) == width for cells in body)
    return delimiter != " " and even and len(body) > 1 and values.isdisjoint(names)
