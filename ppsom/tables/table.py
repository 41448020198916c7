"""A table in memory. Columns are typed when they are asked for, so unused ones raise nothing."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from functools import partial
from itertools import compress, filterfalse
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.errors import InputError
from ppsom.tables import numerals
from ppsom.tables.cells import Cells, name_key, spell, undotted, unguard
from ppsom.tables.layout import Blanks
from ppsom.tables.notation import Notation, why_no_number
from ppsom.tables.spelling import SHORT, Spelling, tidy
from ppsom.tables.texts import Texts, decoded

Kind = Literal["number", "text"]

_SAMPLE_CELLS = 2000
_MOST_LEVELS = 250


@attrs.frozen(eq=False)
class Column:
    """A typed column: float64 with NaN for gaps, or a list of text with None for gaps."""

    name: str
    kind: Kind
    values: Any


@attrs.frozen(eq=False, repr=False)
class Table:
    """Named columns of equal length, with the place that each row came from."""

    origin: str
    lines: NDArray[np.int64]
    _cells: Mapping[str, Cells]
    _notation: Notation = attrs.Factory(Notation)
    _line_word: str = "line"
    _unnamed: frozenset[str] = frozenset()
    _declared_text: frozenset[str] = frozenset()
    _blanks: Blanks = attrs.Factory(Blanks)
    _start: int = 0  # the line of the row above, if this is a slice
    _kinds: dict[str, Kind] = attrs.field(factory=dict, init=False)  # as far as they have been asked for
    _by_key: dict[str, str] = attrs.field(init=False)

    @_by_key.default
    def _index_names(self) -> dict[str, str]:
        return {name_key(name): name for name in self._cells}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._cells)

    @property
    def unnamed(self) -> frozenset[str]:
        """The columns that the header leaves blank, which go by their position: c1, c2, ..."""
        return self._unnamed

    @property
    def missing(self) -> frozenset[str]:
        """The spellings of a gap that the user added."""
        return self._notation.missing

    @property
    def skip_warnings(self) -> tuple[str, ...]:
        """A sentence, if empty rows were skipped."""
        if not (lines := self._blanks.among):
            return ()
        more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
        return (
            f"{Path(self.origin).name}: skipped as empty: {self._line_word} {lines[0]}{more}."
            " To keep such a row, write NA in it.",
        )

    def refuse_empty_rows(self) -> None:
        """For rows that pair, or get their answers, by position: after a skipped row, all would be somebody else's."""
        if lines := self._blanks.among:
            raise InputError(
                f"{self.origin}, {self._line_word} {lines[0]} is empty, and these rows go by position. Write NA in it"
                " if it is a row of missing values, or remove it if it is only spacing"
            )

    def positions(self) -> NDArray[np.int64]:
        """Return the rows' numbers from 0, in which the empty rows between them count too."""
        among = [line for line in self._blanks.among if line > self._start]
        return np.arange(len(self)) + np.searchsorted(among, self.lines)

    @property
    def assumed_encoding(self) -> str | None:
        """The encoding, if the source is not UTF-8 and nobody has named it."""
        return self._notation.assumed_encoding

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was assumed in reading the source, for the run to say."""
        if not (encoding := self.assumed_encoding):
            return ()
        return (
            f"{Path(self.origin).name} is not UTF-8, and was read as {encoding}. If its letters come out wrong,"
            ' name its encoding, as in encoding = "cp1250".',
        )

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._by_key

    def __repr__(self) -> str:
        return f"<Table {self.origin}: {len(self)} rows, {len(self._cells)} columns>"

    def line(self, row: int) -> str:
        """Return the place of a row within its source, such as "line 7"."""
        return f"{self._line_word} {self.lines[row]}"

    def where(self, row: int, name: str | None = None) -> str:
        """Return the place of a row or cell, to start a message with."""
        place = f"{self.origin}, {self.line(row)}"
        return place if name is None else f"{place}, column {self.find(name)!r}"

    def find(self, name: str) -> str:
        """Return the table's own spelling of `name`, which may be in another letter case."""
        if name in self._cells:
            return name
        if name in self:
            return self._by_key[name_key(name)]
        near = difflib.get_close_matches(name_key(name), self._by_key, n=1)
        hint = f"did you mean {self._by_key[near[0]]!r}? It has" if near else "it has"
        listed = ", ".join(map(repr, self.names[:20])) + (", ..." if self.names[20:] else "")
        raise InputError(f"{self.origin} has no column {name!r}; {hint} {listed}")

    def select(self, names: Iterable[str]) -> "Table":
        """Return the named columns, in the order given."""
        cells = {}
        for name in map(self.find, names):
            if name in cells:
                raise InputError(f"{self.origin}: column {name!r} is asked for twice")
            cells[name] = self._cells[name]
        return attrs.evolve(self, cells=cells)

    def slice(self, start: int, stop: int) -> "Table":
        """Return a half-open range of data rows, counted from 0."""
        if not 0 <= start < stop <= len(self):
            raise InputError(
                f"{self.origin}: rows = [{start}, {stop}] must be a range, not empty, within [0, {len(self)}]"
            )
        # An empty row above the range would move all of it, had it been meant to count.
        among = tuple(line for line in self._blanks.among if line < self.lines[stop - 1])
        above = int(self.lines[start - 1]) if start else self._start
        return attrs.evolve(self.take(np.s_[start:stop]), blanks=Blanks(among), start=above)

    def take(self, rows: Any) -> "Table":
        """Return the data rows that a numpy index picks."""
        cells = {name: column[rows] for name, column in self._cells.items()}
        return attrs.evolve(self, cells=cells, lines=self.lines[rows], blanks=Blanks(self._blanks.among))

    def with_last_gaps(self) -> "Table":
        """Return the table with a gap for each blank line under it, if its file has one column."""
        if not (below := self._blanks.below):
            return self
        cells = {name: Texts.joined([self._written(name), Texts.blank(len(below))]) for name in self._cells}
        return attrs.evolve(self, cells=cells, lines=np.append(self.lines, below), blanks=Blanks())

    def as_text(self, names: Iterable[str]) -> "Table":
        """Return the table with these columns declared text, whatever they look like."""
        return attrs.evolve(self, declared_text=self._declared_text | set(map(self.find, names)))

    def text(self, name: str) -> list[str | None]:
        """Return a column as written, with None for gaps."""
        return self._written(name).mapped(self._read)

    def categories(self, name: str, spelling: Spelling) -> list[str | None]:
        """Return a column of text in which each value has one spelling, its commonest. Gaps are None."""
        distinct, codes = self._written(name).coded()
        gaps = set(spelling.keys(gap for gap in self._notation.gaps if len(gap) > SHORT))
        cells = self._read(distinct)
        keys = spelling.keys(cell or "" for cell in cells)
        cells = [None if key in gaps else cell for cell, key in zip(cells, keys)]
        if len(present := [key for cell, key in zip(cells, keys) if cell]) > len(set(present)):
            counts: Counter[str] = Counter()
            for cell, count in zip(cells, np.bincount(codes).tolist()):
                if cell:
                    counts[cell] += count
            unified = spelling.unified(counts, self.heading(name))
            cells = [cell and unified[cell] for cell in cells]
        return decoded(cells, codes)

    def as_levels(self, name: str, levels: Sequence[str], spelling: Spelling) -> list[str | None]:
        """Return a column of text spelled as in `levels`. A value that is not there stays as written."""
        distinct, codes = self._written(name).coded()
        cells = self._read(distinct)
        places = spelling.places(sorted(filter(None, set(cells))), levels, self.heading(name))
        return decoded([levels[places[cell]] if cell in places else cell for cell in cells], codes)

    def heading(self, name: str) -> str:
        """Return the place of a column, to start a message with."""
        return f"{self.origin}, column {self.find(name)!r}"

    def items(self, name: str) -> list[str | None]:
        """Return a column to match against another party's: 1.0 is 1, and only an empty or `missing` cell is None."""
        gaps = {"", *(undotted(gap) + ending for gap in self.missing for ending in ("", ".0")), *self.missing}
        cells = self._written(name)
        if not cells.holds("."):
            return cells.mapped(partial(self._read, gaps=gaps))
        return cells.mapped(lambda texts: [cell and undotted(cell) for cell in self._read(texts, gaps)])

    def filled(self, name: str, what: str) -> list[str]:
        """Return a column as written, refusing a gap in it as a missing `what`."""
        cells: list[Any] = self.text(name)
        if None in cells:
            raise InputError(f"{self.where(cells.index(None), name)}: the {what} is missing")
        return cells

    def exact_up_to(self, name: str) -> int | None:
        """Return the size from which whole numbers have been rounded, if the column was stored as floats."""
        cells = self._cells[self.find(name)]
        if isinstance(cells, Texts) or cells.dtype.kind != "f":
            return None
        return 2 ** (np.finfo(cells.dtype).nmant + 1)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column as float64, with NaN for gaps. Refuse words and infinity."""
        cells = self._cells[self.find(name)]
        if isinstance(cells, Texts):
            mark = self._decimal_mark(name)
            found = cells.floats(mark, self._notation.number_gaps)
            values = np.array(list(map(float, self._respelled(name, mark)))) if found is None else found
        else:
            values = cells.astype(np.float64)
        for gap in self._notation.gap_numbers:
            values[values == gap] = np.nan
        if (infinite := np.isinf(values)).any():
            raise self._not_a_number(int(infinite.argmax()), name)
        return values

    def cell_by_cell(self, name: str) -> NDArray[np.float64] | list[float | str | None]:
        """Return a column in which no cell's meaning depends on another: numbers, or a list if there are words too.

        Infinity is a gap. A cell such as 1,234 has the decimal point, unless `decimal` says otherwise; it is refused
        in a file that seems to have the comma.
        """
        notation, cells = self._notation, self._cells[self.find(name)]
        values: NDArray[np.float64] | None = None
        if not isinstance(cells, Texts):
            values = cells.astype(np.float64)
        elif not notation.is_doubtful:
            values = cells.floats(notation.decimal or ".", notation.number_gaps)
        if values is not None:
            return np.where(np.isin(values, notation.gap_numbers) | np.isinf(values), np.nan, values)
        (distinct, codes), heading = self._written(name).coded(), self.heading(name)
        found = [notation.meaning(text, heading) for text in self._read(distinct)]
        return decoded(found, codes) if any(isinstance(cell, str) for cell in found) else np.array(found, float)[codes]

    def is_declared_text(self, name: str) -> bool:
        return self.find(name) in self._declared_text

    def decimals(self, name: str) -> list[Decimal | None]:
        """Return a column's numbers exactly as written, with None for gaps."""
        gaps = np.isnan(self.numbers(name)).tolist()
        exact = self._respelled(name, self._decimal_mark(name))
        return [None if gap else Decimal(text) for text, gap in zip(exact, gaps, strict=True)]

    def kind(self, name: str) -> Kind:
        """Return "number" for a column that is meant as numbers, even if it has words among them; else "text"."""
        if self.is_declared_text(name := self.find(name)):
            return "text"
        cells = self._cells[name]
        if not isinstance(cells, Texts):
            return "number"
        if name not in self._kinds:
            self._kinds[name] = "number" if self._holds_numbers(cells) else "text"
        return self._kinds[name]

    def _holds_numbers(self, cells: Texts) -> bool:
        gaps = self._notation.number_gaps
        sample = cells[:: 1 + len(self) // _SAMPLE_CELLS].without(gaps)
        if sample.filled().sum() < _SAMPLE_CELLS // 20:
            sample = cells.without(gaps)
        if not (filled := sample.filled()).any():
            return not any(self._read(list(cells.counts())))
        # Failing to convert takes long, so a word in the first cell spares the attempt.
        may_be_plain = not sample[filled.argmax()][0].isalpha()
        plain = may_be_plain and any(sample.floats(mark) is not None for mark in numerals.GRAMMAR)
        return plain or numerals.are_measurements(sample.counts())

    def column(self, name: str, spelling: Spelling = Spelling.EXACT) -> Column:
        """Return a column with its type. A word among numbers is refused, never retyped."""
        name = self.find(name)
        if name in self._unnamed:
            raise InputError(
                f"{self.origin}: column {name!r} has values but no name in the header. Name it"
                f' (rename = {{{name} = "..."}}), or leave it out of `columns`'
            )
        if self.kind(name) == "number":
            return Column(name, "number", self.numbers(name))
        return Column(name, "text", self.categories(name, spelling))

    def too_distinct(self, name: str) -> str | None:
        """Say why a text column, such as names or dates, is no set of categories; else None."""
        if self.is_declared_text(name) or self.kind(name) == "number":
            return None
        counts = self._written(name).counts()
        cells = self._read(list(counts))
        distinct, filled = len(set(Spelling.LOOSE.keys(filter(None, cells)))), sum(compress(counts.values(), cells))
        nearly_all = distinct >= 5 and distinct >= 0.9 * filled
        most = distinct > 20 and 2 * distinct > filled
        if nearly_all or most or distinct > _MOST_LEVELS:
            return f"text with {distinct:,} different values in {len(self):,} rows"
        return None

    def refuse_distinct(self, names: Iterable[str]) -> None:
        """Refuse those of the named columns that are too distinct to encode one-hot."""
        if found := [f"{self.find(n)!r} is {why}" for n in names if (why := self.too_distinct(n))]:
            raise InputError(
                f"{self.origin}: column {'; column '.join(found)}. Names, dates and the like are"
                " not categories. To leave a column out, list the others in `columns`, or make it"
                " the `id`; to keep it as categories, list it in `text`"
            )

    def _written(self, name: str) -> Texts:
        cells = self._cells[self.find(name)]
        if isinstance(cells, Texts):
            return cells
        return Texts.of_integers(cells) if cells.dtype.kind in "iu" else Texts.of(map(spell, cells))

    def _read(self, texts: list[Any], gaps: Set[str] | None = None) -> list[str | None]:
        """Return cells tidied, with None for `gaps`. Only those that need it are looked at one by one."""
        meaning: dict[str, str | None] = dict.fromkeys(frozenset(gaps or self._notation.gaps).intersection(texts))
        written = "".join(texts)
        if not written.isascii() or "'" in written:
            guarded = self._notation.guarded
            meaning = {text: tidy(unguard(text) if guarded else text) or None for text in set(texts)} | meaning
        return list(map(meaning.get, texts, texts)) if meaning else texts

    def _decimal_mark(self, name: str) -> str:
        if not isinstance(cells := self._cells[self.find(name)], Texts):
            return "."
        return self._notation.decimal_mark(cells, lambda text: self.where(self._row_of(text, name), name))

    def _respelled(self, name: str, mark: str) -> list[str]:
        texts = self._written(name).without(self._notation.number_gaps)
        stray = next(filterfalse(numerals.GRAMMAR[mark].fullmatch, filter(None, texts)), None)
        if stray is not None:
            raise self._not_a_number(self._row_of(stray, name), name, mark)
        return [numerals.plain(text, mark) or "nan" for text in texts]

    def _row_of(self, text: str, name: str) -> int:
        return int(self._written(name).isin([text]).argmax())

    def _not_a_number(self, row: int, name: str, mark: str = ".") -> InputError:
        text = self._written(name)[row]
        return InputError(f"{self.where(row, name)}: {text[:60]!r} {why_no_number(text, mark)}")
