"""What the set protocols have in common: the public number of items, and hashes of them."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import AnyStr

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from ppsom.blocks.wire import receive_size
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.tables import limits

MAX_ITEMS = 2_000_000
SALT_BYTES = 16


def distinct(items: Iterable[AnyStr]) -> list[AnyStr]:
    """Sorted, each once. Unlike `sorted(set(items))` this keeps the order that they have, which makes sorting quick."""
    return sorted(dict.fromkeys(items))


def padded_size(count: int, max_items: int | None) -> int:
    """The size that a party with `count` items shows to the others."""
    if max_items is not None and count > max_items:
        raise InputError(f"the set has {count} items, and params.max_items is {max_items}")
    if count > MAX_ITEMS:
        raise InputError(f"the set has {count:,} items, and the limit is {MAX_ITEMS:,}")
    return count if max_items is None else max_items


def needs_servers(public: Public) -> bool:
    """Whether sets meet on servers: other parties cannot talk to each other, and an honest majority needs no OT."""
    return not public.all_serve or (public.tolerate, len(public.servers)) == (1, 3)


async def announce(me: Party, number: int, tag: str) -> dict[str, int]:
    """Every party's `number`, from 0 to the limit on rows, in the parties' order."""
    await me.broadcast(tag, number)
    theirs = {peer: await receive_size(me, peer, tag, limits.ROWS) for peer in me.peers}
    return {party: theirs.get(party, number) for party in me.parties}


async def draw_salt(me: Party, drawer: str, tag: str) -> bytes:
    """A public key for this run's hashes. It comes after the items, so none of them can have been chosen to collide."""
    if me.name != drawer:
        return await me.receive(drawer, f"{tag}/salt")
    salt = me.tape.bytes(SALT_BYTES)
    await me.broadcast(f"{tag}/salt", salt, [name for name in me.public.members if name != drawer])
    return salt


def fingerprints(items: Iterable[bytes], salt: bytes) -> NDArray[np.uint64]:
    """A 128-bit hash of each item under `salt`, as two words."""
    salted, digests = blake2b(salt, digest_size=16), []
    for item in items:
        (state := salted.copy()).update(item)  # quicker than a new state
        digests.append(state.digest())
    return np.frombuffer(b"".join(digests), np.uint64).reshape(-1, 2)


def stretch(prints: NDArray[np.uint64], key: bytes, blocks: Sequence[int]) -> NDArray[np.uint64]:
    """Two pseudorandom words for each fingerprint and block number: AES of the fingerprint, offset by that number."""
    plain = np.repeat(prints[:, None, :], len(blocks), axis=1)
    plain[:, :, 0] ^= np.array(blocks, np.uint64)
    data = Cipher(algorithms.AES128(key), modes.ECB()).encryptor().update(plain.tobytes())
    return np.frombuffer(data, np.uint64).reshape(len(prints), 2 * len(blocks))
