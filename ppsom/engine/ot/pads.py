"""Random OT in both directions with each of several peers, by hashing a link's correlated OTs.

Learns: as sender, a party gets two random pads for each OT. As receiver, it gets a random choice and
the pad that the choice names. It learns neither the peer's choices nor the pads that it did not choose.
Cost: no messages beyond the link's.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.bits import pack, to_planes
from ppsom.crypto.hashes import Blocks, TweakableHash, low_bits
from ppsom.engine.ot.link import SMALL_JOB, Batch, draw
from ppsom.runtime import Party

Digest = Callable[[TweakableHash, Blocks, int, int], NDArray[Any]]


class Pads(NamedTuple):
    """One party's side of random OTs with a peer. The last axis of each array runs over the OTs."""

    zero: NDArray[Any]
    """With `one`, the pads that this party sends."""
    one: NDArray[Any]
    choices: NDArray[np.uint8]
    chosen: NDArray[Any]
    """The peer's `one` where the choice is 1, and its `zero` elsewhere."""


async def word_pads(me: Party, peers: Sequence[str], count: int, words: int | tuple[int, int]) -> dict[str, Pads]:
    """Make `count` OTs each way. Pads are uint64 (words, count), and choices are zeros and ones.

    A pair of `words` sets the pads sent and the pads received apart: 0 spares hashing a direction that is not needed.
    """
    widths = words if isinstance(words, tuple) else (words, words)
    batches = await draw(
        me, peers, max(-(-count // 8), 1) * 8, partial(_hash_batch, TweakableHash.words, widths, np.asarray)
    )
    return {peer: _join(parts, count) for peer, parts in batches.items()}


async def bit_pads(me: Party, peers: Sequence[str], size: int, bits: int) -> dict[str, Pads]:
    """Make 8 * `size` OTs each way, bit-sliced. Pads are uint8 (bits, size), and choices are packed."""
    batches = await draw(me, peers, 8 * max(size, 1), partial(_hash_batch, _planes, (bits, bits), pack))
    return {peer: _join(parts, size) for peer, parts in batches.items()}


async def short_pads(me: Party, peer: str, count: int) -> Pads:
    """Make `count` OTs each way, a multiple of 8. Pads are uint16 (count,), and choices are zeros and ones."""
    batches = await draw(me, [peer], count, partial(_hash_batch, _shorts, (16, 16), np.asarray))
    return _join(batches[peer], count)


def _hash_batch(digest: Digest, widths: tuple[int, int], store: Callable[[Any], Any], batch: Batch) -> Pads:
    count = len(batch.sent)
    first = batch.sent_hash.reserve(count)
    zero = digest(batch.sent_hash, batch.sent, first, widths[0])
    _add_delta(batch.sent, batch.delta)
    one = digest(batch.sent_hash, batch.sent, first, widths[0])
    chosen = digest(batch.received_hash, batch.received, batch.received_hash.reserve(count), widths[1])
    return Pads(zero, one, store(low_bits(batch.received)), chosen)


def _add_delta(blocks: Blocks, delta: Blocks) -> None:
    """XOR in place, through long rows: numpy is slow on rows of two words."""
    row = np.tile(delta, 512)
    words = blocks.reshape(-1)
    whole = len(words) - len(words) % len(row)
    words[:whole].reshape(-1, len(row))[...] ^= row
    words[whole:] ^= row[: len(words) - whole]


def _shorts(hasher: TweakableHash, blocks: Blocks, first: int, _: int) -> NDArray[np.uint16]:
    if first + len(blocks) <= 2 * SMALL_JOB:
        return hasher.words(blocks, first, 1)[0].astype(np.uint16)
    from ppsom.crypto.ot.bit_hash import short_digests  # the same bits, faster; by now numba is loaded

    return short_digests(hasher, blocks, first)


def _planes(hasher: TweakableHash, blocks: Blocks, first: int, bits: int) -> NDArray[np.uint8]:
    if bits == 1:
        return pack(_shorts(hasher, blocks, first, bits).astype(np.uint8) & 1)[None]
    if bits <= 16:
        return to_planes(_shorts(hasher, blocks, first, bits), bits)
    words = hasher.words(blocks, first, -(-bits // 64))
    return np.concatenate([to_planes(word, min(bits - 64 * at, 64)) for at, word in enumerate(words)])


def _join(parts: list[Pads], length: int) -> Pads:
    whole = parts[0] if len(parts) == 1 else [np.concatenate(arrays, axis=-1) for arrays in zip(*parts)]
    return Pads(*[array[..., :length] for array in whole])
