"""Reading a transcript: an SQLite index of headers, and the payloads end to end in one file."""

import hashlib
import io
import sqlite3
import threading
import weakref
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ppsom.errors import InputError, suggest
from ppsom.transcript.codec import encode
from ppsom.transcript.costs import Cost
from ppsom.transcript.message import Message

if TYPE_CHECKING:
    import pandas

INDEX_FILE, PAYLOAD_FILE = "transcript.sqlite", "payloads.bin"
HEADER = ("number", "sender", "receiver", "tag", "phase", "step", "round", "size")
SCHEMA = """CREATE TABLE message (number INTEGER PRIMARY KEY, sender TEXT, receiver TEXT, tag TEXT, phase TEXT,
    step INTEGER, round INTEGER, size INTEGER, start INTEGER)"""
_MOST_TEXTS = 4096
_GROUPS = {
    "sender": "sender",
    "receiver": "receiver",
    "link": "sender, receiver",
    "tag": "tag",
    "phase": "phase",
}
_COST = "count(*), coalesce(sum(size), 0), count(DISTINCT round)"


class Transcript:
    """A run's messages, ordered by round, then sender, then the sender's own order. They are read as needed."""

    def __init__(self, index: sqlite3.Connection, payloads: IO[bytes] | None) -> None:
        self._index, self._payloads, self._lock = index, payloads, threading.Lock()
        self._length = payloads.seek(0, 2) if payloads else 0
        index.text_factory = lru_cache(_MOST_TEXTS)(bytes.decode)  # so that messages share their names and tags
        weakref.finalize(self, index.close)
        if payloads:
            weakref.finalize(self, payloads.close)

    @classmethod
    def open(cls, folder: Path, *, recorded_payloads: bool = False) -> "Transcript":
        """With `recorded_payloads`, a folder without them has lost them, and reading one says so."""
        index, payloads = folder.resolve() / INDEX_FILE, folder / PAYLOAD_FILE
        try:
            connection = sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True, check_same_thread=False)
            schema = connection.execute("SELECT sql FROM sqlite_master").fetchall()
        except sqlite3.Error as error:
            raise InputError(f"{index}: cannot read the transcript: {error}") from None
        if schema != [(SCHEMA,)]:  # so no view or trigger from the folder ever runs
            raise InputError(f"{index}: not a ppsom transcript")
        if payloads.is_file():
            return cls(connection, payloads.open("rb"))
        return cls(connection, io.BytesIO() if recorded_payloads else None)

    @property
    def has_payloads(self) -> bool:
        return self._payloads is not None

    def __len__(self) -> int:
        return next(self._query("SELECT coalesce(max(number) + 1, 0) FROM message"))[0]

    def __iter__(self) -> Iterator[Message]:
        return self.select()

    def __getitem__(self, number: int) -> Message:
        count = len(self)
        if not -count <= number < count:
            raise IndexError(f"there is no message {number}; the transcript has {count}, numbered from 0")
        return self._message(next(self._query("SELECT * FROM message WHERE number = ?", number % count)), True)

    def __repr__(self) -> str:
        return f"<Transcript of {len(self)} messages>"

    def select(
        self,
        *,
        tag: str | None = None,
        phase: str | None = None,
        sender: str | None = None,
        receiver: str | None = None,
        parties: Collection[str] | None = None,
        payloads: bool = True,
    ) -> Iterator[Message]:
        """The messages that pass every filter. `tag` is a glob; `parties` keeps what any of them sent or received."""
        filters = {"tag GLOB ?": tag, "phase = ?": phase, "sender = ?": sender, "receiver = ?": receiver}
        given = {test: value for test, value in filters.items() if value is not None}
        members = None if parties is None else frozenset(parties)
        query = f"SELECT * FROM message WHERE {' AND '.join(given) or 1} ORDER BY number"
        for row in self._query(query, *given.values()):
            if members is None or row[1] in members or row[2] in members:
                yield self._message(row, payloads)

    def cost(self) -> Cost:
        return Cost(*next(self._query("SELECT count(*), coalesce(sum(size), 0), coalesce(max(round), 0) FROM message")))

    def costs(self, by: str) -> dict[Any, Cost]:
        """Costs per "sender", "receiver", "tag", "phase" or "link" (keyed by sender and receiver)."""
        if by not in _GROUPS:
            raise InputError(f"costs cannot be grouped by {by!r}; {suggest(by, _GROUPS)}")
        rows = self._query(f"SELECT {_GROUPS[by]}, {_COST} FROM message GROUP BY {_GROUPS[by]} ORDER BY min(number)")
        return {row[:-3] if by == "link" else row[0]: Cost(*row[-3:]) for row in rows}

    def digest(self) -> str:
        """SHA-256 over all that was recorded: equal for equal transcripts."""
        digest = hashlib.sha256()
        for message in self:
            digest.update(encode([message.header(), message.data]))
        return digest.hexdigest()

    def frame(self) -> "pandas.DataFrame":
        """The headers as a data frame, a row per message."""
        import pandas

        rows = self._query(f"SELECT {', '.join(HEADER)} FROM message ORDER BY number")
        return pandas.DataFrame(rows, columns=HEADER).astype({"step": "Int64"}).set_index("number")

    def _query(self, sql: str, *values: Any) -> Iterator[tuple[Any, ...]]:
        try:
            yield from self._index.execute(sql, values)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise InputError(f"the transcript's index is damaged: {error}") from None

    def _message(self, row: tuple[Any, ...], with_payload: bool) -> Message:
        number, sender, receiver, tag, phase, step, round_, size, start = row
        data = None
        if with_payload and self._payloads:
            with self._lock:
                if start + size > self._length:  # the run may still be going
                    self._length = self._payloads.seek(0, 2)
                if not 0 <= start <= start + size <= self._length:
                    raise InputError(
                        f"{PAYLOAD_FILE} is missing or cut short: it lacks message {number}. Restore it, or to go on"
                        ' without payloads, remove it and set "record": "headers" in public.json'
                    )
                self._payloads.seek(start)
                data = self._payloads.read(size)
        return Message(number, sender, receiver, tag, phase, step, round_, size, data)
