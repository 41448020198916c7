"""Writing a transcript as messages are sent, in an order that does not depend on scheduling.

Messages wait here until the bus can promise that no earlier one is still to come. Payloads that have to wait long go
to a scratch file, so memory stays bounded. A batch's payloads are written by a thread while the run goes on, and only
then indexed, so the index never points past them.
"""

import bisect
import io
import os
import sqlite3
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import accumulate
from pathlib import Path
from typing import IO, Any, NamedTuple

from ppsom.transcript.store import INDEX_FILE, PAYLOAD_FILE, SCHEMA, Transcript

_MOST_HELD = 64 << 20
_BATCH = 4 << 20
_HEADER_WEIGHT = 1 << 10
_CACHED = 64 << 20  # the beginning of the payloads, which is read most, stays in the system's cache


class Entry(NamedTuple):
    """Entries sort by round, then by the sender's `position` among the actors, then by its `count` of sends.

    `payload` is bytes; or, while the entry waits, None or a place in the scratch file.
    """

    round: int
    position: int
    count: int  # type: ignore[assignment]
    sender: str
    receiver: str
    tag: str
    phase: str
    step: int | None
    size: int
    payload: Any


def weight(size: int) -> int:
    """About the memory that a message with a payload of `size` bytes ties up."""
    return size + _HEADER_WEIGHT


class Recorder:
    """Records into `folder`, or into memory if there is none."""

    def __init__(self, folder: Path | None = None, *, payloads: bool = True) -> None:
        self._folder, self._resources = folder, ExitStack()
        self._index = sqlite3.connect(folder / INDEX_FILE if folder else ":memory:", check_same_thread=False)
        self._payloads: IO[bytes] | None = io.BytesIO() if payloads else None
        self._scratch: IO[bytes] | None = None
        self._thread: ThreadPoolExecutor | None = None
        if folder:  # with a write-ahead log, a killed run reads back up to its last batch
            self._resources.enter_context(closing(self._index))
            self._index.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
        if folder and payloads:
            self._payloads = self._resources.enter_context((folder / PAYLOAD_FILE).open("xb", buffering=1 << 16))
            self._thread = self._resources.enter_context(ThreadPoolExecutor(1))
        self._index.execute(SCHEMA)
        self._waiting: list[Entry] = []
        self._writing: Future[None] | None = None
        self._unindexed: Iterable[tuple[Any, ...]] = ()
        self._count = self._bytes = self._added = 0
        self._broken = False

    def add(self, entry: Entry) -> bool:
        """Take a message. True if it is time to flush."""
        self._waiting.append(entry)
        self._added += entry.size + _HEADER_WEIGHT
        return self._added > _BATCH

    def flush(self, before: tuple[int, int] | None = None) -> None:
        """Index the last batch, and start on the next: the messages whose (round, sender's position) is below `before`.

        After a failed write nothing more is stored, so what is there stays a true beginning of the run.
        """
        if self._broken:
            return
        self._broken = True
        self._index_written()
        self._added = 0
        self._waiting.sort()
        cut = len(self._waiting) if before is None else bisect.bisect_left(self._waiting, before)
        ready, self._waiting = self._waiting[:cut], self._waiting[cut:]
        self._lighten()
        if ready:
            self._store(ready)
        self._broken = False

    def close(self) -> Transcript:
        """Store what is left, and hand over the transcript."""
        with self._resources:
            self.flush()
            self.flush()  # indexes the batch that the first began
            with suppress(sqlite3.OperationalError):  # while somebody reads along, the index keeps its log
                self._index.execute("PRAGMA journal_mode = DELETE")
        return Transcript.open(self._folder) if self._folder else Transcript(self._index, self._payloads)

    def _store(self, entries: list[Entry]) -> None:
        rounds, _, _, senders, receivers, tags, phases, steps, sizes, payloads = zip(*entries)
        numbers, starts = range(self._count, self._count + len(entries)), accumulate(sizes, initial=self._bytes)
        self._unindexed = zip(numbers, senders, receivers, tags, phases, steps, rounds, sizes, starts)
        self._count += len(entries)
        self._bytes += sum(sizes)
        if self._thread:
            self._writing = self._thread.submit(self._write, payloads, sizes)
        else:
            self._write(payloads, sizes)

    def _write(self, payloads: Sequence[Any], sizes: Sequence[int]) -> None:
        if self._payloads:
            self._payloads.writelines(map(self._fetch, payloads, sizes) if self._scratch else payloads)
            self._payloads.flush()
            if self._folder and self._bytes > _CACHED and hasattr(os, "posix_fadvise"):
                # To reuse a few pages of cache is several times quicker than to take gigabytes of fresh ones.
                os.posix_fadvise(self._payloads.fileno(), _CACHED, 0, os.POSIX_FADV_DONTNEED)

    def _index_written(self) -> None:
        if self._writing:
            self._writing.result()
        with self._index:
            self._index.executemany("INSERT INTO message VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", self._unindexed)

    def _lighten(self) -> None:
        """Let go of waiting payloads: for good if none are kept, and to the scratch file if they are many."""
        if not self._payloads:
            self._waiting = [entry._replace(payload=None) for entry in self._waiting]
        elif self._folder and sum(entry.size for entry in self._waiting if type(entry.payload) is bytes) > _MOST_HELD:
            self._waiting = [entry._replace(payload=self._set_aside(entry.payload)) for entry in self._waiting]

    def _set_aside(self, payload: bytes | int) -> int:
        if isinstance(payload, int):
            return payload
        if not self._scratch:
            self._scratch = self._resources.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        start = self._scratch.seek(0, 2)
        self._scratch.write(payload)
        return start

    def _fetch(self, payload: Any, size: int) -> bytes:
        if not (self._scratch and isinstance(payload, int)):
            return payload
        self._scratch.seek(payload)
        return self._scratch.read(size)
