"""Ferret (Yang, Weng, Lan, Zhang and Wang, 2020) on half-trees (Guo et al., 2023), semi-honest.

A round turns `BASE_OTS` correlated OTs into TREES * LEAVES. Each tree gives LEAVES OTs of which one,
at a secret place, has choice 1: the noise. Adding to each a few publicly picked OTs of the SECRET
makes the choices LPN samples, which look random. The round's last outputs are the next one's base.

One object runs both directions between two parties. They have separate secrets, noise and deltas,
and share only the public picks, so that one memory access serves both. That helps no attacker:
each party already knows the choices of one direction, and attacks the other alone.

The trees were compared with emp-ot's `emp-ot/common/cggm.h`. Its larger parameter sets send less, but their secrets
take 2 to 16 times the memory and are slower to read.
"""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from ppsom.crypto.generator import Generator
from ppsom.crypto.hashes import Blocks, Hash, low_bits
from ppsom.crypto.ot import kernels

# One rated set (docs/cryptography.md). Security does not vary smoothly with these: change none alone.
SECRET = 1 << 16
TREES = 2400
DEPTH = 9

LEAVES = 1 << DEPTH
BASE_OTS = SECRET + TREES * DEPTH
ROUND_OTS = TREES * LEAVES - BASE_OTS

_ROWS = 100 * LEAVES  # encoded at a time: more would push the secret out of the cache
_ZEROS = bytes(2 * kernels.PICKS * _ROWS)


class Ferret:
    """One party's end. For each batch: `offer`, swap the results with the peer, `accept`, `encode` and `finish`.

    `sent` and `received` are the blocks of `BASE_OTS` unused OTs in which this party was the sender,
    with `delta`, and the receiver. `tape` is private. `public` gives both parties the same stream.
    A round is made in `batches`, which must divide TREES and be at most 12: the last holds the next base.
    """

    def __init__(
        self, delta: Blocks, sent: Blocks, received: Blocks, tape: Generator, public: Generator, batches: int
    ) -> None:
        self._trees = TREES // batches
        self._delta, self._tape, self._public = delta, tape, public
        # One large array gets huge pages, which speed up the picks from its middle.
        size = LEAVES * self._trees
        self._sent, secret, self._received = np.split(_aligned(2 * size + 2 * SECRET), [size, size + 2 * SECRET])
        self._secret = secret.reshape(SECRET, 2, 2)
        self._start_round(sent, received)

    def offer(self) -> Blocks:
        """Grow the trees of the next batch. Returns, masked, the XOR of the left children on each level."""
        self._tree_hash = Hash(self._public.key())
        nodes = self._sent.reshape(LEAVES, -1)
        sums = np.zeros((DEPTH, 2 * self._trees), np.uint64)
        sums[0] = nodes[0] = self._tape.ring(2 * self._trees)
        nodes[1] = nodes[0] ^ np.tile(self._delta, self._trees)
        for level in range(1, DEPTH):
            self._split(nodes, level, sums[level])
        return (sums ^ self._masks[self._batch]).reshape(DEPTH, self._trees, 2)

    def accept(self, masked_sums: Blocks) -> None:
        """Grow the peer's trees from its offer."""
        self._noise = self._rebuild_trees(masked_sums)

    def encode(self) -> None:
        """Add the secret to both sets of trees. It is a few long calls without the GIL, which suit a worker thread.

        The picks are GCM's key stream: OpenSSL runs that mode, unlike plain counter mode, on vector instructions.
        """
        stream = Cipher(algorithms.AES128(self._public.bytes(16)), modes.GCM(bytes(12))).encryptor()
        picks = np.empty((_ROWS, kernels.PICKS), np.uint16)
        for start in range(0, len(self._sent), _ROWS):
            sent, received = self._sent[start : start + _ROWS], self._received[start : start + _ROWS]
            stream.update_into(_ZEROS, picks.data.cast("B"))
            kernels.add_picks(sent, received, self._secret, picks[: len(sent)])

    def finish(self) -> tuple[Blocks, Blocks]:
        """The batch's (sent, received), which the next `offer` overwrites."""
        sent, received = self._sent, self._received
        received[self._noise, 0] ^= np.uint64(1)
        self._batch += 1
        if self._batch * self._trees < TREES:
            return sent, received
        self._start_round(sent[-BASE_OTS:], received[-BASE_OTS:])
        return sent[:-BASE_OTS], received[:-BASE_OTS]

    def _start_round(self, sent: Blocks, received: Blocks) -> None:
        whole = np.dtype((np.void, 16))  # copies a block at a time
        np.concatenate(
            [sent[:SECRET].view(whole), received[:SECRET].view(whole)], axis=1, out=self._secret.view(whole)[..., 0]
        )
        self._masks = sent[SECRET:].reshape(-1, DEPTH, 2 * self._trees).copy()
        self._keys = received[SECRET:].reshape(-1, DEPTH, 2 * self._trees).copy()
        self._batch = 0

    def _rebuild_trees(self, masked_sums: Blocks) -> NDArray[np.intp]:
        """Grow the peer's trees, but for one leaf each, which is off by its delta. Returns those leaves' places.

        A level of a tree XORs to delta. So unmasking gives the sum of the side that the base OT's
        choice names, and the unknown path goes on through the other side. Here a level XORs to zero,
        both sides have one sum, and one error term mends both children of the unknown node.
        """
        keys = self._keys[self._batch]
        path = 1 - low_bits(keys.reshape(DEPTH, self._trees, 2)).astype(np.intp)
        unknown = np.cumsum(path << np.arange(DEPTH)[:, None], axis=0)
        errors = masked_sums.reshape(keys.shape) ^ keys
        nodes = self._received.reshape(LEAVES, -1)
        nodes[:2] = errors[0]
        for level in range(1, DEPTH):
            left, right = self._split(nodes, level, errors[level])
            kernels.mend_level(left, right, errors[level], unknown[level - 1])
        return unknown[-1] * self._trees + np.arange(self._trees)

    def _split(self, nodes: Blocks, level: int, sums: Blocks) -> tuple[Blocks, Blocks]:
        """Grow one level. It has a key of its own, which therefore hashes just one unknown node of each tree."""
        left, right = nodes[: 1 << level], nodes[1 << level : 2 << level]
        permuted = self._tree_hash.permutation(level)(left, _aligned(left.size // 2).reshape(left.shape))
        kernels.split_level(left, right, permuted, sums)
        return left, right


def _aligned(count: int) -> Blocks:
    """Room for `count` blocks that starts on a cache line, so that no pick or vector straddles two."""
    words = np.empty(2 * count + 8, np.uint64)
    start = -words.ctypes.data % 64 // 8
    return words[start : start + 2 * count].reshape(count, 2)
