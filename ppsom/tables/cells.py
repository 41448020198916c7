"""What a single cell means: gaps, names, and text that a spreadsheet would run as a formula."""

import datetime
import re
import unicodedata
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ppsom.tables.numerals import PLAIN
from ppsom.tables.texts import Texts

# One column: text as written, without outer spaces, or the numbers of a typed source.
Cells: TypeAlias = Texts | NDArray[Any]

GAPS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN"} | {"NaT", "NULL", "null", "\\N"}
)
# These can be categories, so they are gaps only among numbers.
NUMBER_GAPS = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "None", "none"})

_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def spell(value: object) -> str:
    """Return a typed value as a CSV file would hold it. A gap is the empty string."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None:
        return ""
    if isinstance(value, (float, np.floating)):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def undotted(text: str) -> str:
    """Return 1 for 1.0, which is how data frames save whole numbers in a column with gaps. 007 stays 007."""
    return text[:-2] if text.endswith(".0") and _WHOLE_FLOAT.fullmatch(text) else text


def name_key(name: str) -> str:
    """Return what two spellings of one column name share, whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def guard(text: str) -> str:
    """Put an apostrophe before text that would be run as a formula, or read back as a gap."""
    return "'" + text if _needs_guard(text) else text


def guarded(texts: list[str]) -> list[str]:
    """As `guard`, for many. Few texts begin with anything but a letter or a digit."""
    distinct = set(texts)
    doubtful = (distinct & GAPS).union(text for text in distinct if not text[:1].isalnum())
    changed = {text: guard(text) for text in doubtful if _needs_guard(text)}
    return list(map(changed.get, texts, texts)) if changed else texts


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _needs_guard(text) else text


def _needs_guard(text: str) -> bool:
    bare = text.lstrip("'")
    if bare in GAPS:
        return bool(bare)
    return bool(_FORMULA.match(bare)) and not PLAIN.fullmatch(bare)
