"""Numbers as people write them: either decimal mark, grouped digits, a typographic minus."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_EXPONENT = r"(?:[eE][+-]?[0-9]{1,3})?"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\u2019"


def _grammar(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{other}{_SPACERS}][0-9]{{3}})+"
    in_lakhs = rf"[1-9][0-9]?(?:[{other}][0-9]{{2}})+[{other}][0-9]{{3}}"
    digits = rf"(?:[0-9]+|{grouped}|{in_lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return re.compile(rf"[+\-\N{{MINUS SIGN}}]?(?:{digits}){_EXPONENT}")


def _to_plain(mark: str, other: str) -> dict[int, str | None]:
    dropped: dict[int, str | None] = dict.fromkeys(map(ord, other + _SPACERS))
    return dropped | {ord(mark): ".", ord("\N{MINUS SIGN}"): "-"}


PLAIN = re.compile(rf"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}")
INFINITY = re.compile(r"[+\-\N{MINUS SIGN}]?(?:inf|infinity|\N{INFINITY})", re.IGNORECASE)
GRAMMAR = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PLAIN = {".": _to_plain(".", ","), ",": _to_plain(",", ".")}
_SIGN = r"(?:[$€£¥₹%]|USD|EUR|GBP|CHF)"
_UNIT = r"(?:[mcµk]?[mgl]|m?s|min|k?Hz|k?Wh?|°[CF]?|lbs?|oz|ft)"
_DRESSED = re.compile(rf"-?{_SIGN}\s?(.+)|(.+?)\s?(?:{_SIGN}|{_UNIT})|(-?[0-9]+[.,][0-9]+) [^0-9\s]+|\((.+)\)|(.+)-")


def is_number(text: str) -> bool:
    """Tell whether `text` is a number under either decimal mark."""
    return bool(GRAMMAR["."].fullmatch(text) or GRAMMAR[","].fullmatch(text))


def is_amount(text: str) -> bool:
    """Tell whether `text` is a number, bare or dressed as in $5, 12%, 7 kg or (3.50)."""
    dressed = _DRESSED.fullmatch(text)
    return is_number(dressed[dressed.lastindex or 0] if dressed else text)


def only_mark(text: str) -> str | None:
    """Return the decimal mark under which alone `text` is a number: none for 12, 1.234 or a word."""
    if "." not in text and "," not in text:
        return None
    point, comma = GRAMMAR["."].fullmatch(text), GRAMMAR[","].fullmatch(text)
    if bool(point) == bool(comma):
        return None
    return "." if point else ","


def marks_shown(texts: Iterable[str]) -> set[str]:
    """Return the decimal marks that some of `texts` leave no doubt about."""
    return {mark for mark in map(only_mark, texts) if mark}


def quick_floats(texts: list[str], mark: str) -> NDArray[np.float64] | None:
    """Convert numbers in bulk, if all have only digits, sign, exponent and `mark`."""
    if "".join(texts).encode().translate(None, b"0123456789+-eE" + mark.encode()):
        return None
    respelled = texts if mark == "." else (text.replace(mark, ".") for text in texts)
    try:
        return np.fromiter(map(float, respelled), np.float64, len(texts))
    except ValueError:
        return None


def plain(text: str, mark: str) -> str:
    """Respell a number that fits `GRAMMAR[mark]` as `float` and `Decimal` take it."""
    return text.translate(_TO_PLAIN[mark])
