"""Hashes of 128-bit blocks from fixed-key AES (Guo, Katz, Wang and Yu, 2020).

A block is two uint64 words, so an array of blocks has shape (count, 2).
"""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

Blocks = NDArray[np.uint64]

CHUNK = 1 << 16
"""The blocks that are hashed at a time."""


class Permutation:
    """AES-128 under a public key, as a permutation of blocks."""

    def __init__(self, key: bytes) -> None:
        self._cipher = Cipher(algorithms.AES128(key), modes.ECB()).encryptor()
        self._out = np.empty(0, np.uint64)

    def __call__(self, blocks: Blocks) -> Blocks:
        """Permute contiguous blocks. The next call overwrites the result: fresh memory costs more than AES."""
        if len(self._out) < blocks.size + 2:  # `update_into` wants a block of slack
            self._out = np.empty(blocks.size + 2, np.uint64)
        self._cipher.update_into(blocks.reshape(-1).view(np.uint8).data, self._out.view(np.uint8).data)
        return self._out[: blocks.size].reshape(blocks.shape)


class TweakableHash:
    """H(i, x) = P(P(x) ^ i) ^ P(x), which is tweakable correlation robust.

    That is, H(i, x ^ delta) looks random to whoever knows x but not delta, if no tweak i serves
    twice. Each input has an index, which `reserve` hands out once. Block b of its digest has the
    tweak whose words are (b, b ^ index).
    """

    def __init__(self, key: bytes) -> None:
        self.inner, self.outer = Permutation(key), Permutation(key)
        self._reserved = 0

    def reserve(self, count: int) -> int:
        """Return the first of `count` consecutive indices that were never handed out before."""
        self._reserved += count
        return self._reserved - count

    def words(self, blocks: Blocks, first: int, words: int) -> NDArray[np.uint64]:
        """Hash each block, with indices from `first` on, to `words` words. The result has shape (words, count)."""
        if not words:
            return np.empty((0, len(blocks)), np.uint64)
        numbers = np.arange(-(-words // 2), dtype=np.uint64)[:, None, None]
        digests = np.empty((len(numbers), 2, len(blocks)), np.uint64)
        step = max(CHUNK // len(numbers), 128)
        for start in range(0, len(blocks), step):
            part = slice(start, start + step)
            inner = self.inner(blocks[part])
            tweaked = inner ^ numbers
            tweaked[..., 1] ^= np.arange(first + start, first + start + len(inner), dtype=np.uint64)
            outer = self.outer(tweaked)
            outer ^= inner
            digests[..., part] = outer.transpose(0, 2, 1)
        return digests.reshape(2 * len(numbers), len(blocks))[:words]


def low_bits(blocks: Blocks) -> NDArray[np.uint8]:
    """The lowest bit of each block, one to a byte."""
    return blocks.view(np.uint8)[..., 0] & np.uint8(1)
