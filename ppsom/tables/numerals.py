"""Numbers as people write them: either decimal mark, grouped digits, a typographic minus."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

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
_FLAG = r"(?: [a-z]{1,3}| [A-Z]|\s?[*†‡]+|\s?\([A-Za-z]\)|\s?\[\w{1,3}\])"  # a footnote, as statistical offices add
_DRESSED = re.compile(
    rf"-?{_SIGN}\s?(.+)|(.+?)(?:\s?(?:{_SIGN}|{_UNIT})|{_FLAG})|(-?[0-9]+[.,][0-9]+) [^0-9\s]+|\((.+)\)|(.+)-"
)

_QUALIFIED = re.compile(r"(?:[^\w\s]{1,2}\s?)?[0-9]+(?:[.,][0-9]+)*[^0-9]*")  # such as <5, 100b or 40 years

_GROUPED = (
    rf"[0-9]{{1,3}}(?:[.,][0-9]{{3}})+|[0-9]{{1,2}}(?:,[0-9]{{2}})+,[0-9]{{3}}|[0-9]+(?:[{_SPACERS}][0-9]{{2,}})*"
)
_WHOLE = re.compile(rf"(-?)({_GROUPED})(?:[.,]0+)?")
# Without a plus it needs a fraction, as Java writes it, since 1e7 may well be an id of letters and digits.
_SCIENTIFIC = re.compile(r"[0-9](?:[.,]([0-9]+))?[eE](?(1)\+?|\+)([0-9]{1,3})")
_UNGROUP = dict.fromkeys(map(ord, ".," + _SPACERS))
_LEAST_MEASURED = 5  # different numbers; fewer may be grades
_KEPT_DIGITS = 15  # by a spreadsheet
_ROUNDED = "Export the ids again from their source, as text"


def is_number(text: str) -> bool:
    """Tell whether `text` is a number under either decimal mark."""
    return bool(GRAMMAR["."].fullmatch(text) or GRAMMAR[","].fullmatch(text))


def is_amount(text: str) -> bool:
    """Tell whether `text` is a number, bare or dressed as in $5, 12%, 7 kg, 100 b or (3.50)."""
    dressed = _DRESSED.fullmatch(text)
    return is_number(dressed[dressed.lastindex or 0] if dressed else text)


def are_measurements(counts: Mapping[str, int]) -> bool:
    """Tell whether a column with these `counts` of values holds numbers, even if some must be corrected first.

    Half of the cells must be amounts. Or, since one word or flag may fill most cells, half of the different values.
    """
    if 2 * sum(count for value, count in counts.items() if is_amount(value)) >= sum(counts.values()):
        return True
    if sum(map(is_number, counts)) < _LEAST_MEASURED:
        return False
    return 2 * sum(is_amount(value) or bool(_QUALIFIED.fullmatch(value)) for value in counts) >= len(counts)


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


def plain(text: str, mark: str) -> str:
    """Respell a number that fits `GRAMMAR[mark]` as `float` and `Decimal` take it."""
    return text.translate(_TO_PLAIN[mark])


def whole_digits(texts: Iterable[str]) -> list[str]:
    """Respell whole numbers without leading zeros, grouping or .0, and leave all other text as it is."""
    return [
        (text.lstrip("0") or "0") if text.isdecimal() else _undressed(text) if text < ":" else text for text in texts
    ]


def _undressed(text: str) -> str:
    if (bare := text.removesuffix(".0")).isdecimal():
        return bare.lstrip("0") or "0"
    if whole := _WHOLE.fullmatch(text):
        return whole[1] + (whole[2].translate(_UNGROUP).lstrip("0") or "0")
    if _SCIENTIFIC.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return text


def doubtful_id(texts: Sequence[str], exact_up_to: int | None, grouped: bool) -> tuple[int, str] | None:
    """Find an id whose digits are lost or unclear, and say why.

    `exact_up_to` is given if the ids were stored as floats, and `grouped` says whether 1.000 is to match 1000.
    """
    written = "\n".join(texts)
    if "+" in written or ("E" in written and "." in written):
        for row, text in enumerate(texts):
            if (number := _SCIENTIFIC.fullmatch(text)) and _rounded(number):
                return row, f"has been rounded to scientific notation, and could be anybody's. {_ROUNDED}"
    if exact_up_to or ".0\n" in written + "\n":
        limit = exact_up_to or 2**53
        width = len(str(limit))
        for row, text in ((row, text) for row, text in enumerate(texts) if len(text) >= width or "e" in text):
            digits = text if exact_up_to else text[:-2] if text.endswith(".0") else ""
            if PLAIN.fullmatch(digits) and abs(float(digits)) >= limit:
                return row, f"was stored as a floating-point number, which has rounded it. {_ROUNDED}"
    if max(map(len, texts)) > _KEPT_DIGITS:
        tails = {row: text[_KEPT_DIGITS:] for row, text in enumerate(texts) if text.isdecimal() and text[0] != "0"}
        if len(zeros := "".join(tails.values())) >= 6 and not zeros.strip("0"):
            why = f"has only zeros after {_KEPT_DIGITS} digits, like all long ones here: a spreadsheet has rounded them"
            return next(row for row, tail in tails.items() if tail), f"{why}. {_ROUNDED}"
    if grouped and all(text.endswith((".000", ",000")) for text in texts):
        return 0, 'may have three decimals or grouped digits. Write the ids without, or set spelling = "exact"'
    return None


def _rounded(number: re.Match[str]) -> bool:
    """R writes 100000 as 1e+05, numpy writes every digit, and Java all but the last zeros. A spreadsheet drops some."""
    decimals, exponent = len(number[1] or ""), int(number[2])
    whole = decimals >= exponent or (not decimals and exponent < 11) or "+" not in number[0]
    return exponent >= _KEPT_DIGITS or not whole
