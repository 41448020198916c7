"""Rows of a text file: CSV, TSV, or columns set apart by spaces."""

import codecs
import collections
import csv
import io
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit

from ppsom.errors import InputError
from ppsom.tables import limits, numerals
from ppsom.tables.layout import HEAD_ROWS, Row

# In order of preference: a comma may be a decimal mark, and a space part of a value.
DELIMITERS = ("\t", ";", ",", "|", " ")

_ONE_COLUMN = "\x1f"  # a delimiter that splits nothing
_SEP_LINE = re.compile(r'"?sep=(.)"?[\r\n]')
_HEAD_CHARACTERS = 1 << 20

# Its warning about undecodable bytes would stand beside our own message.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_rows(path: Path, encoding: str | None, delimiter: str | None) -> tuple[Iterator[Row], str]:
    """Return a file's rows, and the delimiter between their cells."""
    text = _decode(path, encoding)
    limits.check(text.count("\n") - 1, limits.ROWS, "rows", str(path))
    if stated := _SEP_LINE.match(text):
        text, delimiter = text[stated.end() - 1 :], delimiter or stated[1]
    delimiter = delimiter or _find_delimiter(text[:_HEAD_CHARACTERS], path.suffix.lower())
    return _parse(text.encode(), delimiter, str(path)), delimiter


def _decode(path: Path, encoding: str | None) -> str:
    """Decode as the user says, or else by byte-order mark, as UTF-8 or as Windows-1252."""
    try:
        stated = [codecs.lookup(encoding).name] if encoding else []
    except LookupError:
        raise InputError(f'{path}: encoding {encoding!r} is unknown; "cp1250" is an example') from None
    usual = ["utf-8", "cp1252"]
    found = UnicodeDammit(path.read_bytes(), known_definite_encodings=stated, user_encodings=usual)
    accepted = [*(stated or usual), found.detector.sniffed_encoding]
    text = found.unicode_markup or ""
    if found.original_encoding not in accepted or found.contains_replacement_characters or "\0" in text:
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8 or Windows-1252'}, or holds NUL bytes. Save it as CSV"
            ' in UTF-8, or name its encoding, as in encoding = "cp1250"'
        )
    return text


def _parse(utf8: bytes, delimiter: str, origin: str) -> Iterator[Row]:
    taken: list[str] = []  # the lines of the row being read

    def source() -> Iterator[str]:
        # Over bytes, because StringIO would hold four for each character.
        for text in io.TextIOWrapper(io.BytesIO(utf8), "utf-8"):
            taken.append(text.replace("\t", " ").strip() + "\n" if delimiter == " " else text)
            yield taken[-1]
        taken.append("")

    line = 1
    try:
        for cells in csv.reader(source(), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1:
                # A stray quotation mark would swallow rows, so only exact quoting may span lines.
                list(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
            yield line, cells
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(f"{origin}, line {line}: a quotation mark is open, or a cell is huge ({error})") from error


def _find_delimiter(head: str, suffix: str) -> str:
    """Return the delimiter that splits the first lines most evenly, or one that splits none."""
    samples = {delimiter: _sample(head, delimiter) for delimiter in DELIMITERS}
    if suffix in (".csv", ".tsv") and not any(_count_numbers(cells) > 1 for _, cells in samples[" "][-3:]):
        del samples[" "]
    evenness = {delimiter: _evenness(rows, delimiter) for delimiter, rows in samples.items()}
    # The wrong delimiter cuts through quoted cells, and leaves their quotation marks behind.
    quotes = {d: sum("".join(cells).count('"') for _, cells in rows) for d, rows in samples.items()}
    best = max(evenness, key=lambda delimiter: (evenness[delimiter], -quotes[delimiter]))
    return best if evenness[best] else _ONE_COLUMN


def _sample(head: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    filled = (row for row in _parse(head.encode(), delimiter, "") if "".join(row[1]).strip())
    try:
        for row in itertools.islice(filled, HEAD_ROWS):
            rows.append(row)
    except InputError:  # the delimiter is wrong, or the sample ends inside quotes
        rows.append((0, ['"']))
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
    return delimiter != " " and len(even) == len(body) > 1 and values.isdisjoint(names)


def _count_numbers(cells: Iterable[str]) -> int:
    return sum(numerals.is_number(cell.strip()) for cell in cells)
