"""Text to rows of cells, with Arrow's CSV parser. Text here is UTF-8, and each line ends in LF, CR LF or CR."""

import collections
import io
import itertools
import re
from functools import partial

import attrs
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from ppsom.errors import InputError
from ppsom.tables import limits
from ppsom.tables.lines import Bytes, after_line_feed, first_lines, last_line, survey, with_line_feeds
from ppsom.tables.rows import Rows
from ppsom.tables.texts import Mask, Texts, side_by_side

SPACES = " "  # as a delimiter: any run of spaces and tabs

_QUOTED = rb'"[^"]*(?:""[^"]*)*"'
_LINE_BREAK = re.compile(r"\r\n?|\n")
_STAND_IN = "\x1e"  # for a delimiter of several bytes, which Arrow does not take
_SAMPLE_LINES = 200
_PIECE_BYTES = 1 << 18  # for each column, and for at least _LEAST_WIDTH of them
_LEAST_WIDTH = 16
_MOST_CELLS_A_LINE = 1 << 14  # a spreadsheet may pad each line to its last column


@attrs.frozen(eq=False)
class _Parsed:
    """The rows that have the expected number of cells, by column, and the `odd` ones with their numbers from 1.

    written: whether a row is more than an empty line.
    breaks: the line breaks within each row's cells, if there are any.
    """

    columns: list[Texts]
    written: Mask
    breaks: NDArray[np.int64] | None
    odd: list[csv.InvalidRow]

    def __len__(self) -> int:
        return len(self.written) + len(self.odd)

    @property
    def may_end_in_quotes(self) -> bool:
        if self.odd and self.odd[-1].number == len(self):
            return '"' in self.odd[-1].text
        return self.breaks is not None and bool(self.breaks[-1])


def split(text: Bytes, delimiter: str, origin: str) -> Rows:
    """Return a row for each line, or for several lines that a quoted cell spans."""
    if not delimiter.isascii():
        rows = split(bytes(text).replace(delimiter.encode(), _STAND_IN.encode()), _STAND_IN, origin)
        return attrs.evolve(rows, columns=[column.replaced(_STAND_IN, delimiter) for column in rows.columns])
    found = survey(text)
    limits.check(found.lines - 1, limits.ROWS, "rows", origin)
    if delimiter == SPACES or found.spaced_quotes or not text:
        text = tightened(with_line_feeds(text), delimiter)
    width = _usual_width(first_lines(text), delimiter)
    _check_size(found.lines, width, origin)
    even = _parse(text, delimiter, width, found.quotes, origin)
    places = np.array([row.number - 1 for row in even.odd], np.int64)
    is_even = np.ones(len(even), np.bool_)
    is_even[places] = False

    lines, odd_breaks = np.arange(1, len(even) + 1), [len(_LINE_BREAK.findall(row.text)) for row in even.odd]
    breaks = np.zeros(len(even), np.int64)
    if even.breaks is not None or any(odd_breaks):
        breaks[places], breaks[is_even] = odd_breaks, 0 if even.breaks is None else even.breaks
        lines += np.cumsum(breaks) - breaks
    if found.quotes:
        _refuse_stray_quotes(text, delimiter, lines, breaks, origin)
    if not even.odd:
        return _rows([even], lines, np.full(len(even), width))
    widths = np.array([row.actual_columns for row in even.odd], np.int64)
    widest = int(widths.max())
    _check_size(len(even), widest, f"{origin}, line {lines[places[widths.argmax()]]}")
    padded = "".join(f"{row.text}{delimiter * (widest - row.actual_columns)}\n" for row in even.odd)
    parts = [_parse(padded.encode(), delimiter, widest, found.quotes, origin), even]
    order = np.concatenate([places, np.flatnonzero(is_even)])
    rows = _rows(parts, lines[order], np.concatenate([widths, np.full(len(even.written), width)]))
    return rows if (np.diff(order) > 0).all() else rows[np.argsort(order, kind="stable")]


def tightened(text: bytes, delimiter: str) -> bytes:
    """Remove the spaces that would hide an opening quotation mark and, between `SPACES`, all but one of each run."""
    parts = [text]
    if (b'"' if delimiter == SPACES else b' "') in text:
        before = rb"(?<![^ \t\n])" if delimiter == SPACES else rb"(?<![^%s\n]) *" % re.escape(delimiter.encode())
        parts = re.split(rb"%s(%s?)" % (before, _QUOTED), text)  # the last one may be left open
    if delimiter == SPACES:
        unquoted = b"\0".join(parts[::2]).replace(b"\t", b" ")  # no text holds a NUL
        while b"  " in unquoted:
            unquoted = unquoted.replace(b"  ", b" ")
        parts[::2] = unquoted.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ").split(b"\0")
    return b"".join(parts)


def _usual_width(head: bytes, delimiter: str) -> int:
    """Guess how many cells most rows have. Rows of another width take longer, and come out the same."""
    lines = itertools.islice(filter(bytes.strip, io.BytesIO(head)), _SAMPLE_LINES)
    counts = collections.Counter(re.sub(_QUOTED, b"", line).count(delimiter.encode()) + 1 for line in lines)
    return max(counts, key=counts.__getitem__, default=1)


def _check_size(rows: int, width: int, where: str) -> None:
    """Refuse at once what is far too large. The table's own size is checked when titles and padding are gone."""
    if width > _MOST_CELLS_A_LINE:
        limits.check(width, limits.COLUMNS, "columns", where)
    if rows * width > 2 * limits.CELLS:
        limits.check(rows * width, limits.CELLS, "cells", where)


def _parse(text: Bytes, delimiter: str, width: int, quoted: bool, origin: str) -> _Parsed:
    """Parse pieces side by side. Arrow's own threads would not number the odd rows, and in some releases hang.

    The text is cut at line feeds. If one of those turns out to lie within quotes, all the rest is parsed as one.
    """
    cuts, size = [0], _PIECE_BYTES * max(width, _LEAST_WIDTH)
    while cuts[-1] < len(text):
        cuts.append(after_line_feed(text, cuts[-1] + size))
    whole = pa.py_buffer(text)
    parse = partial(_parse_piece, delimiter=delimiter, width=width, quoted=quoted)
    try:
        pieces = side_by_side(parse, [whole[start:stop] for start, stop in itertools.pairwise(cuts)])
        if (cut_short := next((i for i, piece in enumerate(pieces[:-1]) if piece.may_end_in_quotes), None)) is not None:
            del pieces[cut_short:]
            pieces.append(parse(whole[cuts[cut_short] :]))
    except pa.ArrowInvalid as error:
        raise InputError(f"{origin} cannot be split into cells: {error}") from error
    above = itertools.accumulate(map(len, pieces), initial=0)
    odd = [row._replace(number=start + row.number) for piece, start in zip(pieces, above) for row in piece.odd]
    breaks = None
    if any(piece.breaks is not None for piece in pieces):
        breaks = np.concatenate([np.zeros(len(p.written), np.int64) if p.breaks is None else p.breaks for p in pieces])
    columns = list(map(Texts.joined, zip(*(piece.columns for piece in pieces))))
    return _Parsed(columns, np.concatenate([piece.written for piece in pieces]), breaks, odd)


def _parse_piece(piece: pa.Buffer, delimiter: str, width: int, quoted: bool) -> _Parsed:
    names, odd = list(map(str, range(width))), []

    def set_aside(row: csv.InvalidRow) -> str:
        odd.append(row)
        return "skip"

    # One block, because no row may span several, and an open quotation mark makes one row of all the rest.
    reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=min(len(piece) + 1, 2**31 - 1))
    parsing = csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
    )
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.large_string()),
        null_values=[""],
        strings_can_be_null=width == 1,
        quoted_strings_can_be_null=False,
        check_utf8=False,
    )
    table = csv.read_csv(pa.BufferReader(piece), reading, parsing, converting)
    first, written = Texts.of_nullable(table.column(0))
    columns, breaks = [first, *(Texts(column.chunks) for column in table.columns[1:])], None
    for place, column in enumerate(columns if quoted else ()):
        if column.holds("\r"):
            columns[place] = column = column.replaced("\r\n", "\n").replaced("\r", "\n")
        if column.holds("\n"):
            breaks = column.occurrences("\n") + (0 if breaks is None else breaks)
    return _Parsed([column.trimmed() for column in columns], written, breaks, odd)


def _rows(parts: list[_Parsed], lines: NDArray[np.int64], widths: NDArray[np.int64]) -> Rows:
    """Return the parts one under the other, padded to the widest."""
    columns = [
        Texts.joined(part.columns[i] if i < len(part.columns) else Texts.blank(len(part.written)) for part in parts)
        for i in range(max(len(part.columns) for part in parts))
    ]
    written = np.concatenate([part.written for part in parts])
    return Rows(columns, lines, widths, (widths == 1) & written & ~columns[0].filled())


def _refuse_stray_quotes(
    text: Bytes, delimiter: str, lines: NDArray[np.int64], breaks: NDArray[np.int64], origin: str
) -> None:
    """A stray quotation mark would swallow rows, so only exact quoting may span lines or end the file."""
    mark = re.escape(delimiter.encode())
    cell = rb'(?:%s|[^"\n%s][^\n%s]*|)' % (_QUOTED, mark, mark)
    exact = re.compile(rb"%s(?:%s%s)*\n" % (cell, mark, cell))
    closed = re.compile(rb'(?:(?:%s(?!")|(?!"))[^\n%s]*(?:%s|\n))+' % (_QUOTED, mark, mark))
    strays = []
    if (long := breaks > 0).any():
        text = with_line_feeds(text)
        starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
        begin, end = starts[lines[long] - 1], starts.take(lines[long] + breaks[long], mode="clip")
        strays = [line for line, *span in zip(lines[long], begin, end) if not exact.fullmatch(text, *span)]
    if not long[-1] and not closed.fullmatch(last_line(text)):
        strays.append(lines[-1])
    if strays:
        raise InputError(
            f"{origin}, line {strays[0]}: a quotation mark is open. Close it, or if it belongs to the value,"
            " double it and put the value in quotation marks"
        )
