"""Find the table in the rows of a text file or sheet: its title, header, data and padding."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.errors import InputError
from ppsom.tables import limits, numerals
from ppsom.tables.cells import GAPS, Cells, pack

Row = tuple[int, Sequence[str]]  # its line in the source, and its cells

HEAD_ROWS = 200
_CHUNK_CELLS = 20_000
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


def arrange(rows: Iterable[Row], origin: str, line_word: str, header: bool | None) -> Grid:
    """Return the table in `rows`, without titles, empty rows or unnamed empty columns."""
    place = f"{origin}, {line_word}"
    empty: list[int] = []
    filled = _not_empty(rows, empty)
    head = list(itertools.islice(filled, HEAD_ROWS))
    if not any(_filled(cells) for _, cells in head):
        raise InputError(f"{origin} is empty")
    limits.check(max(len(_filled(c)) for _, c in head), limits.COLUMNS, "columns", origin)
    head = head[_title_rows(head, header) :]
    line, first = head[0]
    names = [] if header is False else [cell.strip() for cell in first]
    if header is None:
        _refuse_data_as_header(names, [cells for _, cells in head[1:]], f"{place} {line}")
    body = itertools.chain(head if header is False else head[1:], filled)
    least = max(_filled(first), default=0) + 1
    columns, lines = _columns(_even(body, len(first), least, place, line, empty), len(first), names, origin)
    names = names or [""] * len(columns)
    kept = [i for i, name in enumerate(names) if name or (columns[i] != "").any()]
    if not kept:
        raise InputError(f"{origin} is empty")
    if header is False:
        names = [f"c{kept.index(i) + 1}" if i in kept else "" for i in range(len(names))]
    elif len(kept) > 1 and not names[kept[0]] and _counts_rows(columns[kept[0]]):
        del kept[0]
    blanks = _blanks(empty, lines if header is False else np.append(line, lines), len(kept), place)
    grid = Grid([names[i] for i in kept], [columns[i] for i in kept], lines, blanks)
    if len(kept) > 1:
        _refuse_total(grid, place)
        if header is None:
            _refuse_notes(grid, place)
    return grid


def _not_empty(rows: Iterable[Row], empty: list[int]) -> Iterator[Row]:
    """Yield the rows that hold something, and add the lines of the others to `empty`."""
    for line, cells in rows:
        # A line of just "" is how CSV writers put a gap in a table of one column.
        if "".join(cells).strip() or cells == [""]:
            yield line, cells
        else:
            empty.append(line)


def _blanks(empty: list[int], lines: NDArray[np.int64], width: int, place: str) -> Blanks:
    """Sort the `empty` lines by where they stand to the table's own `lines`. Evenly spaced ones are only spacing."""
    if not empty:
        return Blanks()
    empty = sorted(empty)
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


def _title_rows(head: list[Row], header: bool | None) -> int:
    """Count the rows above the header, which are much narrower than the table, or set apart."""
    spans = sorted(len(_filled(cells)) for _, cells in head)
    width = spans[len(spans) * 3 // 4]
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


def _even(rows: Iterable[Row], width: int, least: int, place: str, first: int, empty: list[int]) -> Iterator[Row]:
    """Give each row `width` cells, where that adds or removes only trailing padding."""
    for line, cells in rows:
        if len(cells) == width:
            yield line, cells
        elif len(cells) >= least and not "".join(cells[width:]).strip():
            yield line, [*cells, *[""] * width][:width]
        elif cells == [""]:
            empty.append(line)
        else:
            fix = (
                "Put quotes around a value that holds the delimiter"
                if len(cells) > width
                else "Complete the line, or remove it if it is a note"
            )
            raise InputError(
                f"{place} {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, but line {first} has {width}. {fix}"
            )


def _columns(rows: Iterator[Row], width: int, names: list[str], origin: str) -> tuple[list[Cells], NDArray[np.int64]]:
    blocks, lines, count = [], [], 0
    while chunk := list(itertools.islice(rows, 1 + _CHUNK_CELLS // width)):
        count += len(chunk)
        limits.check_table(count, width, origin)
        numbers, cells = zip(*chunk, strict=True)
        lines.append(np.array(numbers, np.int64))
        blocks.append(pack(itertools.chain.from_iterable(cells)).reshape(-1, width))
    if not blocks:
        raise NoRows(f"{origin} has a header but no rows of data", names)
    columns = [np.concatenate([block[:, i] for block in blocks]) for i in range(width)]
    return columns, np.concatenate(lines)


def _counts_rows(cells: Cells) -> bool:
    """Tell whether a column only numbers the rows, as pandas and R do when they save."""
    texts = cells.tolist()
    return any(texts == list(map(str, range(start, start + len(texts)))) for start in (0, 1))


def _refuse_total(grid: Grid, place: str) -> None:
    """Refuse a last row that is called a total, and is the sum of some column."""
    if len(grid.lines) < 3 or not any(_TOTAL.fullmatch(column[-1]) for column in grid.columns):
        return
    for column, (mark, grammar) in itertools.product(grid.columns, numerals.GRAMMAR.items()):
        if grammar.fullmatch(column[-1]):
            *parts, last = (float(numerals.plain(text, mark)) for text in column.tolist() if grammar.fullmatch(text))
            if last and len(parts) > 1 and math.isclose(sum(parts), last, rel_tol=1e-3):
                raise InputError(f"{place} {grid.lines[-1]} is a total of the rows above it, not data. Remove it")


def _refuse_notes(grid: Grid, place: str) -> None:
    """Refuse a repeated header, and a note under the table that was padded to its width."""
    again = np.flatnonzero(grid.columns[0] == grid.names[0])
    for name, column in zip(grid.names, grid.columns, strict=True):
        again = again[column[again] == name]
    if again.size:
        raise InputError(f"{place} {grid.lines[again[0]]} repeats the header. Remove it")
    last = [column[-1] for column in grid.columns if column[-1]]
    if len(grid.lines) > 1 and len(last) == 1 and not numerals.is_number(last[0]):
        apart = grid.lines[-1] > grid.lines[-2] + 1
        if apart or ": " in last[0]:
            raise InputError(
                f"{place} {grid.lines[-1]}: {last[0][:60]!r} looks like a note. Remove it, or if it is a row"
                " of data, write NA in its empty cells"
            )
