"""The things that a page shows of a result. Equal ones, learned by several parties, are shown once."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar

import attrs

from ppsom.exhibits.picture import Picture
from ppsom.runs import Outcome
from ppsom.transcript import encode
from ppsom.words import brief

MOST_ROWS, MOST_COLUMNS = 200, 70
_MOST_FACTS = 50


@attrs.frozen
class Fact:
    kind: ClassVar[str] = "fact"
    title: str
    key: bytes
    text: str


@attrs.frozen
class Listing:
    """The first `rows` of a table that has `count`, and `more_columns` beyond its `headers`."""

    kind: ClassVar[str] = "listing"
    title: str
    key: bytes
    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    count: int
    more_columns: int


@attrs.frozen
class Branch:
    """A test on `attribute` with its `branches`, or a leaf with a `label` and its colour, or neither if cut off."""

    attribute: str = ""
    branches: tuple[tuple[str, "Branch"], ...] = ()
    label: str | None = None
    colour: int = 0


@attrs.frozen
class Tree:
    kind: ClassVar[str] = "tree"
    title: str
    key: bytes
    root: Branch


@attrs.frozen
class Portrait:
    """A group of `rows`, which are that `share` of all. Each of its `traits` has words, and the figures behind them."""

    number: int
    rows: int
    share: float
    traits: tuple[tuple[str, str], ...]

    @property
    def remark(self) -> str:
        """In place of traits."""
        return "nothing shown sets it apart" if self.rows else "too few rows to describe"


@attrs.frozen
class Portraits:
    kind: ClassVar[str] = "portraits"
    title: str
    key: bytes
    groups: tuple[Portrait, ...]
    caption: str


Exhibit = Fact | Listing | Tree | Picture | Portraits


def key_of(*payloads: Any) -> bytes:
    return hashlib.sha256(encode(payloads)).digest()


def fact(title: str, value: Any, digits: int = 4) -> Fact:
    return Fact(title, key_of(value), brief(value, 2000, digits))


def listing(title: str, columns: Mapping[str, Any]) -> Listing:
    shown = dict(islice(columns.items(), MOST_COLUMNS))
    rows = tuple(tuple(map(brief, row)) for row in islice(zip(*shown.values()), MOST_ROWS))
    count = max(map(len, shown.values()), default=0)
    return Listing(title, key_of(dict(columns)), tuple(map(brief, shown)), rows, count, len(columns) - len(shown))


def plainly(outcome: Outcome, shown: Sequence[str] = ()) -> Iterator[Exhibit]:
    """Each entry of the result that is not `shown` already or repeated by a table, and each table."""
    entries = [(str(key), value) for key, value in outcome.result.items() if key not in (*shown, *outcome.tables)]
    for key, value in entries[:_MOST_FACTS]:
        yield fact(key.replace("_", " "), value, digits=4 if key == "accuracy" else 15)
    yield from (listing(stem, table) for stem, table in outcome.tables.items())
