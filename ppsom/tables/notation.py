"""How one source writes its gaps and its numbers, and what a cell means under that."""

import math
import re
from collections.abc import Callable
from functools import cached_property
from itertools import filterfalse

import attrs

from ppsom.errors import InputError
from ppsom.tables import numerals
from ppsom.tables.cells import GAPS, NUMBER_GAPS
from ppsom.tables.texts import Texts

_EXPONENT = re.compile(r"[eE][+-]?[0-9]+\Z")


@attrs.frozen
class Notation:
    missing: frozenset[str] = frozenset()  # the user's own spellings of a gap
    decimal: str | None = None  # the user's word
    shown: frozenset[str] = frozenset()  # decimal marks that the source leaves no doubt about
    point_is_decimal: bool = True  # whether 1.234 needs no further evidence
    guarded: bool = False  # whether an apostrophe may stand before a formula
    assumed_encoding: str | None = None

    @cached_property
    def gaps(self) -> frozenset[str]:
        return GAPS | self.missing

    @cached_property
    def number_gaps(self) -> frozenset[str]:
        """The gaps in a column of numbers."""
        return self.gaps | NUMBER_GAPS

    @cached_property
    def gap_numbers(self) -> list[float]:
        """The numbers that mark gaps, so that -200 also stands for -200.0."""
        return [float(text) for text in self.gaps if numerals.PLAIN.fullmatch(text) or text in ("inf", "-inf")]

    @property
    def is_doubtful(self) -> bool:
        """Whether the source may have the decimal comma, and the user has not said."""
        return not (self.decimal or self.point_is_decimal or self.shown == {"."})

    def meaning(self, text: str | None, heading: str) -> float | str | None:
        """Return what a cell is, whatever the other cells of the column `heading` are: a number, a word or a gap."""
        if text is None or text in NUMBER_GAPS or numerals.INFINITY.fullmatch(text):
            return None
        if not numerals.is_number(digits := _EXPONENT.sub("e0", text)):  # bulk conversion takes any exponent
            return text
        if self.is_doubtful and not numerals.only_mark(digits) and ("." in text or "," in text):
            raise InputError(f'{heading}: say which mark is the decimal one, decimal = "." or ","')
        number = float(numerals.plain(text, numerals.only_mark(digits) or self.decimal or "."))
        return None if number in self.gap_numbers or math.isinf(number) else number

    def decimal_mark(self, texts: Texts, where: Callable[[str], str]) -> str:
        """Settle a column's decimal mark by the user's word, its own cells, or its neighbours.

        `where` gives the place of a cell that leaves it in doubt.
        """
        if self.decimal:
            return self.decimal
        if not texts.holds(",") and (self.point_is_decimal or not texts.holds(".")):
            return "."
        is_gap = self.number_gaps.__contains__
        if own := next(filter(None, map(numerals.only_mark, filterfalse(is_gap, texts))), None):
            return own
        for text in filterfalse(is_gap, texts):
            doubtful = "," in text or ("." in text and not self.point_is_decimal)
            if doubtful and numerals.is_number(text):
                if len(self.shown) == 1:
                    return min(self.shown)
                raise InputError(
                    f"{where(text)}: {text!r} could be {numerals.plain(text, '.')} or {numerals.plain(text, ',')}."
                    ' Say which mark is the decimal one: decimal = "." or decimal = ","'
                )
        return "."


def why_no_number(text: str, mark: str) -> str:
    """Return what is wrong with a cell in a column of numbers, and how to mend it."""
    if numerals.INFINITY.fullmatch(text) or numerals.GRAMMAR[mark].fullmatch(text):
        return "is infinite or too large. Correct it, or list it in `missing`"
    if numerals.is_number(text):
        return f"does not fit this column's decimal mark, {mark!r}. Write all numbers alike"
    if numerals.is_amount(text):
        return "is not a plain number. Remove its unit or format, or list the column in `text`"
    return (
        "is not a number. Correct it; if it marks a gap, list it in `missing`;"
        " if the column holds categories, list the column in `text`"
    )
