"""A union that opens nothing but bitwise ORs over the parties.

In each pass, every party hashes the items that are not yet public into the same table, and the cells are ORed over all
parties. An item that is alone in its cell can be read from the OR. The others wait for the next pass and a new hash.

An OR is the same whether one party or all put an item into it. So everything that is opened, and with it the size of
every message, can be computed from the union and a public salt.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.servers import joint_seed
from ppsom.blocks.sets import SALT_BYTES, distinct, draw_salt, fingerprints
from ppsom.crypto.bits import padded_words
from ppsom.errors import InputError, MalformedMessage
from ppsom.runtime import Party

MAX_LENGTH = 1_000_000  # bytes of an item

_LENGTH_BITS = 20
_MOST_PASSES = 100  # the table triples until it fits, and each pass then reads nearly half of what is left
_LEAST_CELLS = 64
_CHECK = 8  # bytes of an item's salted hash that go with it, to tell it from the OR of several
_CHUNK = 1 << 16  # words ORed at once


async def secure_union(me: Party, items: Iterable[str], *, tag: str = "union") -> list[str]:
    """Return the sorted union of the parties' `items`, any number of them, of up to `MAX_LENGTH` bytes each.

    Learns: any coalition gets the union alone: not who holds an item, how many do, or the size of any set.
    A server with no data passes no items, and learns the union too.
    Cost: an OR over the parties for each bit of the union, and about 160 for each of its items.
    """
    waiting, found, cells = distinct(map(str.encode, items)), set[bytes](), _LEAST_CELLS
    if (longest := max(map(len, waiting), default=0)) > MAX_LENGTH:
        raise InputError(f"an item is {longest:,} bytes long, and the limit is {MAX_LENGTH:,}")
    if me.public.is_active:
        salt = await joint_seed(me, SALT_BYTES, f"{tag}/salt")
    else:
        salt = await draw_salt(me, me.public.servers[0], tag)
    for number in range(_MOST_PASSES):
        words = fingerprints(waiting, number.to_bytes(SALT_BYTES, "big"))
        homes, mark = (words[:, 0] % np.uint64(cells)).astype(np.intp), words[:, 1].astype(np.uint16) % 256
        marks = np.zeros(cells, np.uint16)
        np.bitwise_or.at(marks, homes, (mark << 8) | 255 - mark)  # a mark has 8 bits set; two that differ have more
        marks = await _any(me, marks, f"{tag}/marks")
        if not marks.any():
            try:
                return sorted(item.decode() for item in found)
            except UnicodeDecodeError:
                raise _spoiled("opened an item that is not text") from None
        if ((marks != 0) & (((marks >> 8) | marks) & 255 != 255)).any():
            raise _spoiled("opened a mark that no items give")
        weights = np.bitwise_count(marks)
        lone = weights == 8
        slots = np.cumsum(lone) - 1
        mine = np.flatnonzero(lone[homes])
        records = _records([waiting[at] for at in mine.tolist()], salt)
        opened = await _read_cells(me, slots[homes[mine]], records, int(lone.sum()), salt, tag)
        found.update(opened)
        waiting = [item for item in waiting if item not in found]
        cells = max(_LEAST_CELLS, 3 * (int(np.count_nonzero(weights)) - len(opened)))
    raise _spoiled(f"did not end in {_MOST_PASSES} passes")


def _spoiled(what: str) -> MalformedMessage:
    return MalformedMessage(f"the secure union {what}: a message was corrupted, or a party broke the protocol")


def _records(items: list[bytes], salt: bytes) -> list[bytes]:
    """Each item behind its check. With a fixed hash, one could find two items whose OR passes for a third."""
    checks = fingerprints(items, salt).view(f"V{_CHECK}")[:, 0].tolist()
    return [check + item for check, item in zip(checks, items)]


async def _read_cells(
    me: Party, homes: NDArray[np.intp], records: list[bytes], slots: int, salt: bytes, tag: str
) -> list[bytes]:
    """OR the parties' records slot by slot, lengths first, and return the items whose check comes through whole."""
    lengths = np.zeros(slots, np.uint32)
    np.bitwise_or.at(lengths, homes, np.fromiter(map(len, records), np.uint32))
    opened = await _any(me, lengths, f"{tag}/lengths")
    if (opened >> _LENGTH_BITS).any() or (lengths & ~opened).any():
        raise _spoiled("opened a length that no items give")
    contents = [0] * slots
    for slot, record in zip(homes.tolist(), records):
        contents[slot] |= int.from_bytes(record, "little")
    joined = b"".join([content.to_bytes(length, "little") for content, length in zip(contents, opened.tolist())])
    data = (await _any(me, np.frombuffer(joined, np.uint8), f"{tag}/items")).tobytes()
    bounds = [0, *np.cumsum(opened).tolist()]
    items = [data[start + _CHECK : stop] for start, stop in pairwise(bounds)]
    return [item for item, start, record in zip(items, bounds, _records(items, salt)) if data.startswith(record, start)]


async def _any(me: Party, array: NDArray[Any], tag: str) -> NDArray[Any]:
    """The bitwise OR of every party's `array`, opened to all."""
    words = padded_words(array.tobytes()).copy()
    for start in range(0, len(words), _CHUNK):
        part = words[start : start + _CHUNK]
        part[:] = await engine.publish(await engine.any_party(me, part, len(part)), tag)
    return words.view(array.dtype)[: len(array)]
