"""When two ways of writing a value are the same value.

Letter case does not count, except that short values such as the genotypes Aa and aa may well differ. Those are
refused until the scenario's `spelling` settles it.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Literal

from ppsom.errors import InputError
from ppsom.tables.cells import undotted
from ppsom.tables.numerals import whole_digits

Choice = Literal["exact", "loose"] | None

SHORT = 3  # characters
SETTLE = 'At the top of the scenario, set spelling = "exact" if they differ, or spelling = "loose" if they are the same'

_WORDS = ("yes", "no")
# Zero-width spaces, byte-order marks and marks of writing direction, which come along when text is pasted.
_UNSEEN = dict.fromkeys([0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF])
_NARROW = {0xFEE0 + code: code for code in range(ord("!"), ord("~") + 1)}


def tidy(text: str) -> str:
    """Return text without outer or invisible spaces, in one Unicode composition. Every `Spelling` expects this."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_UNSEEN)).replace("\N{NO-BREAK SPACE}", " ")
    return text.strip()


def _in_one_form(text: str) -> str:
    """Return Arabic or other digits as 0 to 9, and full-width letters as the usual ones."""
    if text.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in text)
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_NARROW))


class Spelling(Enum):
    """The scenario's `spelling`, as in `Spelling(public.spelling)`. Values match when their keys are equal."""

    DEFAULT = None
    EXACT = "exact"
    LOOSE = "loose"

    def keys(self, texts: Iterable[str], *, ids: bool = False) -> list[str]:
        """Return what each text is matched by. As `ids`, digits also lose leading zeros and grouping."""
        if self is Spelling.EXACT:
            return list(texts)
        folded = list(map(str.casefold, texts))
        if not "".join(folded).isascii():
            folded = list(map(_in_one_form, folded))
        elif min(folded, default="") >= ":":  # none begins with a digit or a sign
            return folded
        if ids:
            return whole_digits(folded)
        return list(map(undotted, folded)) if ".0" in "".join(folded) else folded

    def key(self, text: str) -> str:
        return self.keys([text])[0]

    def unified(self, counts: Mapping[str, int], where: str, *, ids: bool = False) -> dict[str, str]:
        """Map each of one party's spellings, given with how often it occurs, to the commonest of that value."""
        texts = list(counts)
        keys = self.keys(texts, ids=ids)
        if len(set(keys)) == len(keys):
            return dict(zip(texts, texts))
        chosen: dict[str, str] = {}
        for key, text in sorted(zip(keys, texts), key=lambda pair: (-counts[pair[1]], pair[1])):
            self._refuse_ambiguous(chosen.setdefault(key, text), text, where)
        return {text: chosen[key] for text, key in zip(texts, keys)}

    def merged(self, texts: Iterable[str], where: str, own: Iterable[str] = (), *, ids: bool = False) -> list[str]:
        """Return each value among several parties' `texts` once, in an order that no spelling changes.

        A value is spelled as in `own` if it is there.
        """
        distinct, mine = sorted(set(texts)), list(own)
        chosen: dict[str, str] = {}
        for key, text in zip(self.keys(distinct, ids=ids), distinct):
            if (first := chosen.setdefault(key, text)) != text:
                self._refuse_ambiguous(first, text, where, digits=False)
        spelled = chosen | dict(zip(self.keys(mine, ids=ids), mine))
        return [spelled[key] for key in sorted(chosen)]

    def places(self, values: Iterable[str], levels: Sequence[str], where: str) -> dict[str, int]:
        """Return the position in `levels` of each of the `values` that is there. The very same spelling comes first."""
        exact = {level: place for place, level in enumerate(levels)}
        by_key = {key: place for place, key in enumerate(self.keys(levels))}
        texts, found = list(values), {}
        for text, key in zip(texts, self.keys(texts)):
            if (place := exact.get(text, by_key.get(key))) is not None:
                self._refuse_ambiguous(levels[place], text, where)
                found[text] = place
        return found

    def _refuse_ambiguous(self, one: str, other: str, where: str, digits: bool = True) -> None:
        """Refuse two spellings with one key that could as well be two values."""
        if self is not Spelling.DEFAULT or undotted(one) == undotted(other):
            return
        if one.casefold() == other.casefold():
            if min(len(one), len(other)) <= SHORT and one.casefold() not in _WORDS:
                raise InputError(f"{where}: {one!r} and {other!r} differ only in letter case. {SETTLE}")
        elif digits and not any(map(str.isalpha, one)):
            raise InputError(f"{where}: {one!r} and {other!r} are one number, written in two ways. {SETTLE}")
