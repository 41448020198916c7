"""What `ppsom new` is asked for, and its files as they are read."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ppsom.errors import InputError, suggest
from ppsom.tables import Ambiguous, Spelling, Table, clues, limits, read_table
from ppsom.tables.ids import read_ids
from ppsom.tables.spelling import Choice
from ppsom.task.partition import PARTITIONS, is_horizontal

Key = tuple[str, ...]  # the columns of an id


@attrs.frozen(kw_only=True)
class Request:
    """Of the columns in `id`, `columns`, `text` and `rename`, each file takes those that it has.

    `reading` holds the other options of `read_table`, which apply to every file.
    """

    paths: list[Path]
    parties: int | None = None
    partition: str | None = None
    by_position: bool = False
    spelling: Choice = None
    label: str | None = None
    id: Sequence[str] = ()
    columns: Sequence[str] = ()
    text: Sequence[str] = ()
    rename: Mapping[str, str] = attrs.Factory(dict)
    rows: Sequence[int] | None = None
    reading: Mapping[str, Any] = attrs.Factory(dict)

    def __attrs_post_init__(self) -> None:
        files, parties = len(self.paths), self.parties
        if not files:
            raise InputError("name at least one table")
        if self.partition not in (None, *PARTITIONS):
            raise InputError(f"--partition must be vertical or horizontal, not {self.partition!r}")
        if parties is not None and parties < 2:
            raise InputError(f"--parties must be at least 2, not {parties}")
        if files > 1 and parties not in (None, files):
            raise InputError(f"--parties {parties} splits one table; {files} tables make {files} parties")
        if self.by_position and (self.id or is_horizontal(self.partition)):
            raise InputError("--by-position pairs the rows of a vertical partition, in place of an --id")
        limits.check(self.count, limits.PARTIES, "parties", "ppsom new")

    @property
    def count(self) -> int:
        """The number of parties."""
        return len(self.paths) if len(self.paths) > 1 else self.parties or 2


@attrs.define
class Source:
    """One file, and what is decided about it so far."""

    path: Path
    table: Table
    spelling: Spelling
    stated: dict[str, Any]  # the user's table keys
    guessed: dict[str, Any]  # those without which the file could not be read
    id: Key = ()
    id_is_guess: bool = False
    listed: tuple[str, ...] | None = None  # the user's `columns`
    left_out: dict[str, str] = attrs.Factory(dict)  # column: why
    _keys: dict[str, list[str]] = attrs.field(factory=dict, init=False)
    _sound: dict[Key, bool] = attrs.field(factory=dict, init=False)

    @property
    def headed(self) -> bool:
        """Whether the columns' names mean anything."""
        return (self.stated | self.guessed).get("header") is not False

    def keys(self, name: str) -> list[str]:
        """What each cell of a column would be matched by as an id."""
        if name not in self._keys:
            self._keys[name] = clues.keys(self.table, name, self.spelling)
        return self._keys[name]

    def is_sound(self, key: Key) -> bool:
        """Whether a run would take these columns as the id."""
        if key not in self._sound:
            try:
                for table in clues.head(self.table), self.table:
                    read_ids(table, key, self.spelling)
                self._sound[key] = True
            except InputError:
                self._sound[key] = False
        return self._sound[key]

    def columns(self, label: str | None = None) -> list[str]:
        """The columns to train on."""
        apart = {*self.id, *_held(self.table, [label] if label else []), *self.left_out}
        return [name for name in (self.table.names if self.listed is None else self.listed) if name not in apart]


def read_sources(request: Request) -> list[Source]:
    sources = [_read(path, request) for path in request.paths]
    names = [name for source in sources for name in source.table.names]
    for option in ("id", "columns", "text", "label"):
        asked = getattr(request, option) or ()
        for name in [asked] if isinstance(asked, str) else asked:
            if not any(name in source.table for source in sources):
                raise InputError(f"--{option} names {name!r}, but no table has such a column; {suggest(name, names)}")
    for old in request.rename:
        if not any(old in source.stated.get("rename", ()) for source in sources):
            raise InputError(f"--rename names {old!r}, but no table has such a column; {suggest(old, names)}")
    return sources


def _read(path: Path, request: Request) -> Source:
    stated, guessed = dict(request.reading), dict[str, Any]()
    while True:
        try:
            table = read_table(path, **stated, **guessed)
            break
        except Ambiguous as doubt:
            if doubt.guess.keys() <= guessed.keys() | stated.keys():
                raise
            guessed |= doubt.guess
    if rename := {old: new for old, new in request.rename.items() if old in table}:
        stated["rename"] = rename
        table = read_table(path, **stated, **guessed)
    if text := _held(table, request.text):
        stated["text"], table = list(text), table.as_text(text)
    if request.rows:
        stated["rows"], table = list(request.rows), table.slice(*request.rows)
    own_id = _held(table, request.id)
    if request.id and not own_id:
        table.find(request.id[0])  # refuses it, with the nearest name
    listed = _held(table, request.columns) if request.columns else None
    return Source(path, table, Spelling(request.spelling), stated, guessed, own_id, listed=listed)


def _held(table: Table, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(table.find(name) for name in names if name in table))
