"""Union and intersection size by commutative encryption (Clifton et al.), as published.

The cipher multiplies points of a prime-order curve by a secret scalar. A list is an array with a row for each item,
and in each row one or more encoded points.
"""

from collections.abc import Iterable, Sequence
from hashlib import shake_256

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.sets import announce, distinct, padded_size
from ppsom.crypto import group
from ppsom.errors import InputError
from ppsom.runtime import Party

Rows = NDArray[np.uint8]

LEAKS = (
    "The first party counts the items that any group of parties has in common, "
    "and each other party those that it has in common with the next."
)

_DIGEST, _LENGTH = 16, 4  # bytes in front of a sealed item


async def commutative_size(me: Party, items: Iterable[str], *, max_items: int | None = None, tag: str = "sets") -> int:
    """Return the number of items that all parties hold.

    Learns: all get that number, and each set's size unless `max_items` pads the sets with fakes.
    Breaks: the first party alone gets the size of every overlap, and any other that of its own set with the next.
    """
    padded = _padded(me, distinct(map(str.encode, items)), max_items, 32)
    own = await _round_the_ring(me, hashed(padded), group.random_scalar(me.tape), tag)
    if me.name == me.parties[0]:
        size = len(set.intersection(*map(ciphertexts, await _collect(me, own, tag))))
        await me.broadcast(f"{tag}/size", size)
        return size
    await _hand_in(me, own, tag)
    return await me.receive(me.parties[0], f"{tag}/size")


async def commutative_union(
    me: Party, items: Iterable[str], *, max_length: int | None = None, max_items: int | None = None, tag: str = "sets"
) -> list[str]:
    """Return the sorted union of the parties' items.

    Learns: all get the union; each set's size, or the sum of the sizes if `max_items` pads the sets with fakes, since
    the merged list keeps every fake; and the length of each set's longest item, unless `max_length` bounds them all.
    Breaks: the first party alone gets the size of every overlap, and any other that of its own set with the next.
    """
    real = distinct(map(str.encode, items))
    longest = max(map(len, real), default=0)
    if max_length is None:
        max_length = max((await announce(me, longest, f"{tag}/longest")).values())
    if longest > max_length:
        raise InputError(f"an item is {longest} bytes long, and max_length is {max_length}")
    width = points_per_item(max_length)
    size = width * group.EMBED_BYTES
    records = _padded(me, [_seal(item, size) for item in real], max_items, size)
    key = group.random_scalar(me.tape)
    own = await _round_the_ring(me, _embed(records, width), key, tag)
    if me.name == me.parties[0]:
        merged = np.unique(np.concatenate(await _collect(me, own, tag)), axis=0)
    else:
        await _hand_in(me, own, tag)
        merged = await me.receive(me.parties[me.index - 1], f"{tag}/merged")
    merged = await encrypt(me, merged, pow(key, -1, group.ORDER))
    if me.name == me.parties[-1]:
        return await _read_out(me, merged, tag)
    await me.send(me.parties[me.index + 1], f"{tag}/merged", merged)
    return await me.receive(me.parties[-1], f"{tag}/union")


async def _read_out(me: Party, rows: Rows, tag: str) -> list[str]:
    """The last party, once every key is off, drops the fakes and announces the items."""
    opened = (_unseal(b"".join(filter(None, group.extract(group.decode(row))))) for row in rows)
    union = sorted(item.decode() for item in opened if item is not None)
    await me.broadcast(f"{tag}/union", union)
    return union


def points_per_item(max_length: int) -> int:
    """How many points the union takes to carry an item of up to `max_length` bytes."""
    return -(-(_DIGEST + _LENGTH + max_length) // group.EMBED_BYTES)


async def _round_the_ring(me: Party, rows: Rows, key: int, tag: str) -> Rows:
    """Every party encrypts every list in turn. Return this party's own, once it is under all the keys."""
    after, before = me.parties[(me.index + 1) % len(me.parties)], me.parties[me.index - 1]
    for hop in range(len(me.parties), 0, -1):
        name = f"{tag}/passing" if hop > 1 else f"{tag}/returned"
        await me.send(after, name, await encrypt(me, rows, key))
        rows = await me.receive(before, name)
    return rows


async def _hand_in(me: Party, own: Rows, tag: str) -> None:
    await me.send(me.parties[0], f"{tag}/finished", own)


async def _collect(me: Party, own: Rows, tag: str) -> list[Rows]:
    """The first party gets every finished list."""
    return [own, *(await me.gather(f"{tag}/finished")).values()]


async def encrypt(me: Party, rows: Rows, key: int) -> Rows:
    """Encrypt a list under `key`, and shuffle it. The key's inverse decrypts."""

    def multiply() -> Rows:
        return group.encode(group.times_all(group.decode(rows.reshape(-1, group.POINT_BYTES)), key))

    return (await me.compute(multiply)).reshape(rows.shape)[me.tape.permutation(len(rows))]


def hashed(items: Iterable[bytes]) -> Rows:
    """A list for comparing items, from which they cannot be read back."""
    return group.encode(group.hash_to_points(items, b"commutative"))[:, None, :]


def ciphertexts(rows: Rows) -> set[bytes]:
    """A list's rows as a set."""
    return {row.tobytes() for row in rows}


def _padded(me: Party, real: list[bytes], max_items: int | None, size: int) -> list[bytes]:
    """`real`, then random fakes of `size` bytes."""
    return real + [me.tape.bytes(size) for _ in range(padded_size(len(real), max_items) - len(real))]


def _embed(records: Sequence[bytes], width: int) -> Rows:
    step = group.EMBED_BYTES
    points = group.embed(record[at : at + step] for record in records for at in range(0, width * step, step))
    return group.encode(points).reshape(len(records), width, group.POINT_BYTES)


def _seal(item: bytes, size: int) -> bytes:
    """The item's digest, then the item masked by it. Items that share a part then share no point."""
    digest = shake_256(item).digest(_DIGEST)
    return digest + _masked((len(item).to_bytes(_LENGTH, "big") + item).ljust(size - _DIGEST, b"\0"), digest)


def _unseal(record: bytes) -> bytes | None:
    """Invert `_seal`; None for a fake."""
    body = _masked(record[_DIGEST:], record[:_DIGEST])
    item = body[_LENGTH : _LENGTH + int.from_bytes(body[:_LENGTH], "big")]
    return item if shake_256(item).digest(_DIGEST) == record[:_DIGEST] else None


def _masked(body: bytes, digest: bytes) -> bytes:
    pad = shake_256(b"mask" + digest).digest(len(body))
    return (int.from_bytes(body, "big") ^ int.from_bytes(pad, "big")).to_bytes(len(body), "big")
