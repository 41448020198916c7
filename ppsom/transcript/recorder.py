"""Writing a transcript as messages are sent, in an order that does not depend on scheduling.

Messages wait here until the bus can promise that no earlier one is still to come. Payloads that have to wait long go
to a scratch file, so memory stays bounded.
"""

import bisect
import io
import sqlite3
import tempfile
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

from ppsom.transcript.store import INDEX_FILE, PAYLOAD_FILE, SCHEMA, Transcript

# round, sender's position, sender's count of sends, sender, receiver, tag, phase, step, size, payload
Entry = tuple[int, int, int, str, str, str, str, int | None, int, Any]

_MOST_HELD = 64 << 20
_BATCH = 4 << 20
_HEADER_WEIGHT = 1 << 10


def weight(size: int) -> int:
    """About the memory that a message with a payload of `size` bytes ties up."""
    return size + _HEADER_WEIGHT


class Recorder:
    """Records into `folder`, or into memory if there is none."""

    def __init__(self, folder: Path | None = None, *, payloads: bool = True) -> None:
        self._waiting: list[Entry] = []
        self._folder = folder
        self._index = sqlite3.connect(folder / INDEX_FILE if folder else ":memory:", check_same_thread=False)
        if folder:  # with a write-ahead log, a killed run reads back up to its last batch
            self._index.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
        self._index.execute(SCHEMA)
        self._payloads: IO[bytes] | None = None
        if payloads:
            self._payloads = (folder / PAYLOAD_FILE).open("xb", buffering=1 << 16) if folder else io.BytesIO()
        self._scratch: IO[bytes] | None = None
        self._count = self._bytes = self._added = 0

    def add(self, entry: Entry) -> bool:
        """Take a message. True if it is time to flush."""
        self._waiting.append(entry)
        self._added += entry[8] + _HEADER_WEIGHT
        return self._added > _BATCH

    def flush(self, before: tuple[int, int] | None = None) -> None:
        """Store the waiting messages whose (round, sender's position) is less than `before`; by default, all."""
        self._added = 0
        self._waiting.sort()
        cut = len(self._waiting) if before is None else bisect.bisect_left(self._waiting, before)
        ready = self._waiting[:cut]
        del self._waiting[:cut]
        if ready:
            self._store(ready)
        if not self._payloads:
            self._waiting[:] = [(*entry[:-1], None) for entry in self._waiting]
        elif self._folder and sum(entry[8] for entry in self._waiting if type(entry[9]) is bytes) > _MOST_HELD:
            self._waiting[:] = [(*entry[:-1], self._set_aside(entry[9])) for entry in self._waiting]

    def close(self) -> Transcript:
        """Store what is left, and hand over the transcript."""
        if not self._folder:
            self.flush()
            return Transcript(self._index, self._payloads)
        try:
            self.flush()
            self._index.execute("PRAGMA journal_mode = DELETE")
        finally:
            for resource in (self._index, self._scratch, self._payloads):
                if resource:
                    resource.close()
        return Transcript.open(self._folder)

    def _store(self, entries: list[Entry]) -> None:
        rounds, _, _, senders, receivers, tags, phases, steps, sizes, payloads = zip(*entries)
        try:
            if self._payloads:  # payloads first, so that the index never points past them
                self._payloads.writelines(map(self._fetch, payloads, sizes) if self._scratch else payloads)
                self._payloads.flush()
            numbers, starts = range(self._count, self._count + len(entries)), accumulate(sizes, initial=self._bytes)
            rows = zip(numbers, senders, receivers, tags, phases, steps, rounds, sizes, starts)
            with self._index:
                self._index.executemany("INSERT INTO message VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        except (OSError, sqlite3.Error):
            self._waiting.clear()  # what is stored stays a true beginning of the run
            raise
        self._count += len(entries)
        self._bytes += sum(sizes)

    def _set_aside(self, payload: bytes | int) -> int:
        if isinstance(payload, int):
            return payload
        self._scratch = self._scratch or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 - closed in close()
        start = self._scratch.seek(0, 2)
        self._scratch.write(payload)
        return start

    def _fetch(self, payload: Any, size: int) -> bytes:
        if not (self._scratch and isinstance(payload, int)):
            return payload
        self._scratch.seek(payload)
        return self._scratch.read(size)
