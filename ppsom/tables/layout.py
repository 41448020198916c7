"""Find the table in the rows of a text file or sheet: its title, header, data and padding."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.errors import InputError
from ppsom.tables import limits, numerals
from ppsom.tables.cells import GAPS, Cells
from ppsom.tables.rows import Row, Rows
from ppsom.tables.texts import Texts

HEAD_ROWS = 200
_DASHES = re.compile(r"[-\N{EN DASH}\N{EM DASH}=:\[\]()]+")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)


class Ambiguous(InputError):
    """A file can be read in several ways. `guess` holds the likeliest, as options of `read_table`."""

    def __init__(self, message: str, **guess: object) -> None:
        super().__init__(message)
        self.guess = guess


class NoRows(InputError):
    """A source has the column `names`, and nothing under them."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = [name for name in names if name]


@attrs.frozen
class Blanks:
    """The lines of empty rows that were left out of a table, but may have been meant as rows of gaps."""

    among: tuple[int, ...] = ()  # below the header and above the last row
    below: tuple[int, ...] = ()  # under a table of one column


@attrs.frozen(eq=False)
class Grid:
    """A source's columns before they are named and typed. An empty name is none."""

    names: list[str]
    columns: list[Cells]
    lines: NDArray[np.int64]
    blanks: Blanks = Blanks()
    text: tuple[int, ...] = ()  # the columns that the source declares to be categories


def arrange(rows: Rows, origin: str, line_word: str, header: bool | None) -> Grid:
    """Return the table in `rows`, without titles, empty rows or unnamed empty columns."""
    place = f"{origin}, {line_word}"
    filled = rows.filled() | rows.lone_gaps
    head = rows[np.flatnonzero(filled)[:HEAD_ROWS]].tolist()
    spans = sorted(len(cells) - cells.count("") for _, cells in head)
    if not any(spans):
        raise InputError(f"{origin} is empty")
    limits.check(spans[-1], limits.COLUMNS, "columns", origin)
    head = head[_title_rows(head, header, width=spans[len(spans) * 3 // 4]) :]
    line, first = head[0]
    names = [] if header is False else [cell.strip() for cell in first]
    if header is None:
        _refuse_data_as_header(names, [cells for _, cells in head[1:]], f"{place} {line}")
    least = max(_filled(first), default=0) + 1
    if least > 1:
        filled &= ~rows.lone_gaps
    body = rows.where(filled & (rows.lines >= line + (header is not False)))
    columns, lines = _even(body, names or [""] * len(first), least, origin, line_word, f"line {line}"), body.lines
    names = names or [""] * len(columns)
    kept = [i for i, name in enumerate(names) if name or columns[i].filled().any()]
    if not kept:
        raise InputError(f"{origin} is empty")
    if header is False:
        names = [f"c{kept.index(i) + 1}" if i in kept else "" for i in range(len(names))]
    elif len(kept) > 1 and not names[kept[0]] and _counts_rows(columns[kept[0]]):
        del kept[0]
    blanks = _blanks(
        rows.lines[~filled].tolist(), lines if header is False else np.append(line, lines), len(kept), place
    )
    names, columns = [names[i] for i in kept], [columns[i] for i in kept]
    if len(kept) > 1:
        if header is not False:
            _refuse_dashes(columns, lines, place)
        _refuse_total(columns, lines, place)
        if header is None:
            _refuse_notes(names, columns, lines, place)
    return Grid(names, list(columns), lines, blanks)


def declared_grid(rows: Rows, names: list[str], origin: str, least: int = 0, text: Iterable[int] = ()) -> Grid:
    """Return the table of a format whose header has declared the `names`. A row may end after `least` cells."""
    columns = _even(rows, names, least or len(names), origin, "line", "the header")
    return Grid([name.strip() for name in names], list(columns), rows.lines, text=tuple(text))


def _blanks(empty: list[int], lines: NDArray[np.int64], width: int, place: str) -> Blanks:
    """Sort the `empty` lines by where they stand to the table's own `lines`. Evenly spaced ones are only spacing."""
    if not empty:
        return Blanks()
    above = np.searchsorted(empty, lines)
    between = np.diff(above)
    if between.size and between.min() == between.max() > 0:
        return Blanks()
    among = tuple(empty[above[0] : above[-1]])
    if width > 1:
        return Blanks(among)
    if among:
        raise InputError(
            f"{place} {empty[above[(between > between.min()).argmax()]]} is blank, which in a table of one column may"
            ' be a missing value or only spacing. Write "" in it for a missing value, or remove it'
        )
    return Blanks(below=tuple(empty[above[-1] :]))


def _filled(cells: Sequence[str]) -> list[int]:
    return [i for i, cell in enumerate(cells) if cell.strip()]


def _refuse_data_as_header(names: list[str], body: list[Sequence[str]], place: str) -> None:
    columns = [{cell.strip() for cell in column} - GAPS for column in itertools.zip_longest(*body, fillvalue="")]
    words = [(name, below) for name, below in zip(names, columns) if name not in GAPS and not numerals.is_number(name)]
    numbers = [name for name in names if numerals.is_number(name)]
    heads_numbers = any(below and all(map(numerals.is_number, below)) for _, below in words)
    if heads_numbers and len(words) > len(numbers):
        return
    if numbers:
        cause = "holds numbers"
    elif 2 * sum(name in below for name, below in words) > len(words):
        cause = "holds values that come again below it,"
    else:
        return
    raise Ambiguous(
        f"{place} {cause} where column names belong. If it is data, set header = false"
        " (the columns are then c1, c2, ...); if not, set header = true",
        header=heads_numbers or _numbers_columns(numbers, body),
    )


def _numbers_columns(numbers: list[str], body: list[Sequence[str]]) -> bool:
    """Tell whether a first line's `numbers` count up as names do: years, pandas' 0, 1, 2, or any above fractions."""
    counted = [int(name) for name in numbers if name.isdecimal() and len(name) < 10]
    if len(counted) != len(numbers) or len(counted) < 2 or any(b != a + 1 for a, b in itertools.pairwise(counted)):
        return False
    below = [cell for cells in body for cell in cells if numerals.is_number(cell.strip())]
    fractions = sum("." in cell or "," in cell for cell in below)
    return 1900 <= counted[0] <= 2100 or counted[:3] == [0, 1, 2] or 2 * fractions > len(below)


def _title_rows(head: list[Row], header: bool | None, width: int) -> int:
    """Count the rows above the header, which are much narrower than the table's `width`, or set apart."""
    count = 0
    for index, ((line, cells), (next_line, below)) in enumerate(itertools.pairwise(head)):
        used = _filled(cells)
        if used and numerals.is_number(cells[used[0]].strip()):
            break
        comment = cells[0].startswith("# ") and len(cells) != len(below)
        if header is False:
            # Only a line with no delimiter at all cannot be a row with gaps.
            narrow, apart = len(cells) == 1 < width, False
        else:
            names_an_index = used == [1] and width == 2
            narrow = 2 * len(used) <= width and not names_an_index
            apart = len(used) < width and next_line > line + 1
            apart = apart and not any(numerals.is_number(cell.strip()) for cell in below)
        if not (narrow or apart or comment):
            break
        count = index + 1
    return count


def _even(rows: Rows, names: list[str], least: int, origin: str, line_word: str, header: str) -> list[Texts]:
    """Return a column for each name, where that adds or removes only trailing padding."""
    width = len(names)
    if not len(rows):
        raise NoRows(f"{origin} has a header but no rows of data", names)
    limits.check_table(len(rows), width, origin)
    if (uneven := (rows.widths < least) | rows.filled(width)).any():
        line, count = rows.lines[uneven][0], int(rows.widths[uneven][0])
        fix = (
            "Put quotes around a value that holds the delimiter"
            if count > width
            else "Complete the line, or remove it if it is a note"
        )
        found = f"{count} cells" if count > 1 else "1 cell"
        raise InputError(
            f"{origin}, {line_word} {line} has {found}, but {header} has {least if count < least else width}. {fix}"
        )
    return [*rows.columns, *[Texts.blank(len(rows))] * width][:width]


def _counts_rows(cells: Texts) -> bool:
    """Tell whether a column only numbers the rows, as pandas and R do when they save."""
    numbers = cells.floats(".") if cells[0] in ("0", "1") and not cells.holds(".") else None
    return numbers is not None and bool((np.diff(numbers) == 1).all())


def _refuse_dashes(columns: list[Texts], lines: NDArray[np.int64], place: str) -> None:
    """Refuse a rule under the header, or a row of units in which every unit is a dash."""
    if not _DASHES.fullmatch("".join(column[0] for column in columns)):
        return
    # Where a dash is a value, as in columns of + and -, it comes again in each of them.
    if not all(column[1:].isin([column[0]]).any() for column in columns if column[0]):
        raise InputError(
            f"{place} {lines[0]} has only dashes, like a rule or a row of units under the header. Remove it, or if it"
            " is a row of missing values, write NA in it"
        )


def _refuse_total(columns: list[Texts], lines: NDArray[np.int64], place: str) -> None:
    """Refuse a last row that is called a total, and is the sum of some column."""
    if len(lines) < 3 or not any(_TOTAL.fullmatch(column[-1]) for column in columns):
        return
    for column, (mark, grammar) in itertools.product(columns, numerals.GRAMMAR.items()):
        if grammar.fullmatch(column[-1]):
            *parts, last = (float(numerals.plain(text, mark)) for text in column if grammar.fullmatch(text))
            if last and len(parts) > 1 and math.isclose(sum(parts), last, rel_tol=1e-3):
                raise InputError(f"{place} {lines[-1]} is a total of the rows above it, not data. Remove it")


def _refuse_notes(names: list[str], columns: list[Texts], lines: NDArray[np.int64], place: str) -> None:
    """Refuse a repeated header, and a note under the table that was padded to its width."""
    again = np.flatnonzero(columns[0].isin(names[:1]))
    for name, column in zip(names, columns, strict=True):
        if again.size:
            again = again[column[again].isin([name])]
    if again.size:
        raise InputError(f"{place} {lines[again[0]]} repeats the header. Remove it")
    last = [column[-1] for column in columns if column[-1]]
    if len(lines) > 1 and len(last) == 1 and not numerals.is_number(last[0]):
        apart = lines[-1] > lines[-2] + 1
        if apart or ": " in last[0]:
            raise InputError(
                f"{place} {lines[-1]}: {last[0][:60]!r} looks like a note. Remove it, or if it is a row"
                " of data, write NA in its empty cells"
            )
