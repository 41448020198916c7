"""A table in memory. Columns are typed when they are asked for, so unused ones raise nothing."""

import difflib
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.errors import InputError
from ppsom.tables import numerals
from ppsom.tables.cells import GAPS, NUMBER_GAPS, Cells, name_key, spell, unguard

Kind = Literal["number", "text"]

_SAMPLE_CELLS = 100_000
_FEW_LEVELS = 10
_MANY_LEVELS = 1000


@attrs.frozen(eq=False)
class Column:
    """A typed column: float64 with NaN for gaps, or a list of text with None for gaps."""

    name: str
    kind: Kind
    values: Any


@attrs.frozen
class Notation:
    """How one source writes its values."""

    gaps: frozenset[str] = GAPS
    decimal: str | None = None  # the user's word
    shown: frozenset[str] = frozenset()  # decimal marks that the source leaves no doubt about
    point_is_decimal: bool = True  # whether 1.234 needs no further evidence
    guarded: bool = False  # whether an apostrophe may stand before a formula


@attrs.frozen(eq=False, repr=False)
class Table:
    """Named columns of equal length, with the place that each row came from."""

    origin: str
    lines: NDArray[np.int64]
    _cells: Mapping[str, Cells]
    _notation: Notation = Notation()
    _line_word: str = "line"
    _unnamed: frozenset[str] = frozenset()
    _declared_text: frozenset[str] = frozenset()
    _by_key: dict[str, str] = attrs.field(init=False)

    @_by_key.default
    def _index_names(self) -> dict[str, str]:
        return {name_key(name): name for name in self._cells}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._cells)

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._by_key

    def __repr__(self) -> str:
        return f"<Table {self.origin}: {len(self)} rows, {len(self._cells)} columns>"

    def where(self, row: int, name: str | None = None) -> str:
        """Return the place of a row or cell, to start a message with."""
        place = f"{self.origin}, {self._line_word} {self.lines[row]}"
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
        cells = {name: column[start:stop] for name, column in self._cells.items()}
        return attrs.evolve(self, cells=cells, lines=self.lines[start:stop])

    def as_text(self, names: Iterable[str]) -> "Table":
        """Return the table with these columns declared text, whatever they look like."""
        return attrs.evolve(self, declared_text=self._declared_text | set(map(self.find, names)))

    def text(self, name: str) -> list[str | None]:
        """Return a column as written, with None for gaps."""
        texts = self._texts(name)
        meaning = {text: self._meaning(text) for text in set(texts)}
        return [meaning[text] for text in texts]

    def ids(self, name: str) -> list[str]:
        """Return a column of identifiers as written, so 007 is not 7. Refuse gaps and repeats."""
        rows: dict[str, int] = {}
        for row, value in enumerate(map(self._meaning, self._texts(name))):
            if value is None:
                raise InputError(f"{self.where(row, name)}: the id is missing")
            if rows.setdefault(value, row) != row:
                raise InputError(
                    f"{self.where(row, name)}: the id {value!r} repeats that of"
                    f" {self._line_word} {self.lines[rows[value]]}; each row needs its own"
                )
        return list(rows)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column as float64, with NaN for gaps. Refuse words and infinity."""
        cells = self._cells[self.find(name)]
        if cells.dtype.kind == "T" or self._notation.gaps != GAPS:
            values = np.fromiter(map(float, self._numerals(name)), np.float64, len(self))
        else:
            values = cells.astype(np.float64)
        if (infinite := np.isinf(values)).any():
            raise self._not_a_number(int(infinite.argmax()), name)
        return values

    def decimals(self, name: str) -> list[Decimal | None]:
        """Return a column's numbers exactly as written, with None for gaps."""
        self.numbers(name)
        return [None if text == "nan" else Decimal(text) for text in self._numerals(name)]

    def kind(self, name: str) -> Kind:
        """Return "number" if at least half of a column's values are numbers, else "text"."""
        name = self.find(name)
        if name in self._declared_text:
            return "text"
        cells = self._cells[name]
        if cells.dtype.kind != "T":
            return "number"
        gaps = self._notation.gaps | NUMBER_GAPS
        filled = [text for text in cells.tolist() if text not in gaps]
        if not filled:
            return "text" if len(set(self.text(name)) - {None}) > 1 else "number"
        sample = filled[:: 1 + len(filled) * 50 // _SAMPLE_CELLS]
        return "number" if 2 * sum(map(numerals.is_amount, sample)) >= len(sample) else "text"

    def column(self, name: str) -> Column:
        """Return a column with its type. A word among numbers is refused, never retyped."""
        name = self.find(name)
        if name in self._unnamed:
            raise InputError(
                f"{self.origin}: column {name!r} has values but no name in the header. Name it"
                f' (rename = {{{name} = "..."}}), or leave it out of `columns`'
            )
        if self.kind(name) == "number":
            return Column(name, "number", self.numbers(name))
        return Column(name, "text", self.text(name))

    def too_distinct(self, name: str) -> str | None:
        """Say why a text column, such as names or dates, is no set of categories; else None."""
        if self.kind(name) == "number":
            return None
        filled = [value for value in self.text(name) if value is not None]
        distinct = len(set(filled))
        many = distinct > _FEW_LEVELS and 2 * distinct > len(filled)
        if self.find(name) not in self._declared_text and (many or distinct > _MANY_LEVELS):
            return f"text with {distinct:,} different values in {len(self):,} rows"
        return None

    def refuse_distinct(self, names: Iterable[str]) -> None:
        """Refuse those of the named columns that are too distinct to encode one-hot."""
        found = [f"{self.find(n)!r} is {why}" for n in names if (why := self.too_distinct(n))]
        if found:
            raise InputError(
                f"{self.origin}: column {'; column '.join(found)}. Names, dates and the like are"
                " not categories. To leave a column out, list the others in `columns`, or make it"
                " the `id`; to keep it as categories, list it in `text`"
            )

    def _texts(self, name: str) -> list[str]:
        cells = self._cells[self.find(name)]
        return list(cells.tolist() if cells.dtype.kind == "T" else map(spell, cells))

    def _meaning(self, text: str) -> str | None:
        if text in self._notation.gaps:
            return None
        return unicodedata.normalize("NFC", unguard(text) if self._notation.guarded else text)

    def _numerals(self, name: str) -> list[str]:
        """Return a column's numbers in plain spelling, with "nan" for gaps."""
        texts = self._texts(name)
        gaps = self._notation.gaps | NUMBER_GAPS
        filled = [text for text in texts if text not in gaps]
        mark = self._decimal_mark(name, filled)
        if mark == "." and all(map(numerals.PLAIN.fullmatch, filled)):
            return ["nan" if text in gaps else text for text in texts]
        fits = numerals.GRAMMAR[mark].fullmatch
        if not all(map(fits, filled)):
            stray = next(text for text in filled if not fits(text))
            raise self._not_a_number(texts.index(stray), name, mark)
        return ["nan" if text in gaps else numerals.plain(text, mark) for text in texts]

    def _decimal_mark(self, name: str, filled: list[str]) -> str:
        """Settle a column's decimal mark by the user's word, its own cells, or its neighbours."""
        notation = self._notation
        if self._cells[self.find(name)].dtype.kind != "T":
            return "."
        if notation.decimal:
            return notation.decimal
        if own := next(filter(None, map(numerals.only_mark, filled)), None):
            return own
        for text in filled:
            doubtful = "," in text or ("." in text and not notation.point_is_decimal)
            if doubtful and numerals.is_number(text):
                if len(notation.shown) == 1:
                    return min(notation.shown)
                raise InputError(
                    f"{self.where(self._texts(name).index(text), name)}: {text!r} could be"
                    f" {numerals.plain(text, '.')} or {numerals.plain(text, ',')}."
                    ' Say which mark is the decimal one: decimal = "." or decimal = ","'
                )
        return "."

    def _not_a_number(self, row: int, name: str, mark: str = ".") -> InputError:
        text = self._texts(name)[row]
        if numerals.INFINITY.fullmatch(text) or numerals.GRAMMAR[mark].fullmatch(text):
            cause = "is infinite or too large. Correct it, or list it in `missing`"
        elif numerals.is_number(text):
            cause = f"does not fit this column's decimal mark, {mark!r}. Write all numbers alike"
        elif numerals.is_amount(text):
            cause = "is not a plain number. Save the column without its number format"
        else:
            cause = (
                "is not a number. Correct it; if it marks a gap, list it in `missing`;"
                " if the column holds categories, list the column in `text`"
            )
        return InputError(f"{self.where(row, name)}: {text[:60]!r} {cause}")
