"""The bytes of a text, whose lines may end in LF, CR LF or CR. A large one is searched, and not copied."""

import re
from typing import TypeAlias

import attrs
import numpy as np

Bytes: TypeAlias = bytes | memoryview

_LINE_FEED = re.compile(rb"\n")
_HEAD_BYTES = 1 << 20
_CACHED = 1 << 18  # bytes


@attrs.frozen
class Survey:
    """`lines` is exact if all of them end alike. `spaced_quotes`: whether a space stands before a quotation mark."""

    lines: int
    quotes: bool
    spaced_quotes: bool


def survey(text: Bytes) -> Survey:
    """One pass in pieces that fit the cache, where numpy searches several times as fast as `bytes` does."""
    data, feeds, returns, quotes, spaced = np.frombuffer(text, np.uint8), 0, 0, False, False
    for start in range(0, len(data), _CACHED):
        piece, following = data[start : start + _CACHED], data[start + 1 : start + 1 + _CACHED]
        feeds += int(np.count_nonzero(piece == ord("\n")))
        returns += int(np.count_nonzero(piece == ord("\r")))
        if (is_quote := following == ord('"')).any() or piece[0] == ord('"'):
            quotes, spaced = True, spaced or bool((is_quote & (piece[: len(following)] == ord(" "))).any())
    return Survey(max(feeds, returns), quotes, spaced)


def with_line_feeds(text: Bytes) -> bytes:
    """Return the text with a line feed, and nothing else, at the end of each line."""
    if b"\r" in (text := bytes(text)):
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.endswith(b"\n") else text + b"\n"


def after_line_feed(text: Bytes, start: int) -> int:
    """Return the place after the first line feed from `start` on, or else the end."""
    found = _LINE_FEED.search(text, start)
    return found.end() if found else len(text)


def first_lines(text: Bytes) -> bytes:
    return with_line_feeds(text[: after_line_feed(text, _HEAD_BYTES)])


def last_line(text: Bytes) -> bytes:
    size = 256
    while not (start := (tail := with_line_feeds(text[-size:])).rfind(b"\n", 0, -1) + 1) and size < len(text):
        size *= 16
    return tail[start:]
