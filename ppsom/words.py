"""Any value as a short, printable text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MOST_DECIMAL_BITS = 512


def printable(text: str, width: int = 2000) -> str:
    """At most `width` characters, with control characters spelled out: XML forbids them, and some reorder a line."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text[: width + 1])
    return text if len(text) <= width else text[: width - 1] + "…"


def distinct(names: Sequence[str], width: int) -> list[str]:
    """Names cut to about `width` characters, each keeping the place where it parts from those that begin like it."""
    whole = [printable(name) for name in names]
    texts = []
    for name in whole:
        shared = max((_common_length(name, other) for other in whole if other != name), default=0)
        if len(name) <= width or shared < width - 1:
            texts.append(printable(name, width))
        else:
            head, tail = width // 3, width - width // 3 - 1
            start = min(shared - tail // 3, len(name) - tail)
            texts.append(f"{name[:head]}…{printable(name[start:], tail)}")
    return [text if texts.count(text) == 1 else f"{text} ({place + 1})" for place, text in enumerate(texts)]


def _common_length(one: str, other: str) -> int:
    return next((place for place, (a, b) in enumerate(zip(one, other)) if a != b), min(len(one), len(other)))


def printed_width(text: str) -> int:
    """In Latin letters. Those of Chinese, Japanese and Korean take the room of two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def counted(count: int, noun: str) -> str:
    """Such as "1 round" and "1,200 rounds"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def number(value: float, digits: int = 5) -> str:
    """Thousands are written out, up to where a float stops being exact."""
    if 1000 <= abs(value) < 2**53:
        return f"{value:,.{max(0, digits - len(str(int(abs(value)))))}f}".removesuffix(".0")
    return f"{value:.{digits}g}"


def size(count: float) -> str:
    """A number of bytes."""
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def brief(value: Any, width: int = 120, digits: int = 5) -> str:
    """The beginning of a payload. The work is bounded by `width`, however large the payload is."""
    if isinstance(value, np.ndarray):
        items = value.flat[: width // 2 + 2]
        whole = value.dtype.kind in "biu"  # the bulk of a transcript
        start = _listed(map(str, items.tolist()) if whole else (brief(item, width, digits) for item in items), width)
        text = f"{value.dtype.name} {'×'.join(map(str, value.shape))} [{start}]"
    elif isinstance(value, np.generic):
        return brief(value.item(), width, digits)
    elif isinstance(value, Mapping):
        pairs = (f"{brief(key, width)}: {_inner(item, width, digits)}" for key, item in value.items())
        text = _listed(pairs, width)
    elif isinstance(value, list | tuple):
        text = _listed((_inner(item, width, digits) for item in value), width)
    elif isinstance(value, bytes):
        text = "0x" + value[:width].hex()
    elif isinstance(value, float):
        whole = value.is_integer() and abs(value) < 2**53
        text = "–" if math.isnan(value) else f"{value:.0f}" if whole else f"{value:.{digits}g}"
    elif isinstance(value, int) and value.bit_length() > _MOST_DECIMAL_BITS:
        text = f"an integer of {value.bit_length():,} bits"
    else:
        text = "–" if value is None else str(value)
    return printable(text, width)


def _inner(value: Any, width: int, digits: int) -> str:
    brackets = "{}" if isinstance(value, Mapping) else "[]" if isinstance(value, list | tuple) else ""
    return brackets[:1] + brief(value, width, digits) + brackets[1:]


def _listed(texts: Iterable[str], width: int) -> str:
    parts = []
    for text in texts:
        parts.append(text)
        if (width := width - len(text) - 2) < -2:
            break
    return ", ".join(parts)
