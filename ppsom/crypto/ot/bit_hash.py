"""Correlated OTs hashed to one-bit random OTs by compiled loops: most of the hashing that a large job does."""

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.hashes import CHUNK, Blocks, TweakableHash
from ppsom.crypto.ot import kernels


def digest_bits(hasher: TweakableHash, blocks: Blocks, first: int) -> NDArray[np.uint8]:
    """The lowest bit of each digest that `hasher.words` gives, packed. The blocks come in multiples of 8."""
    packed = np.empty(len(blocks) // 8, np.uint8)
    for start in range(0, len(blocks), CHUNK):
        inner = hasher.inner(blocks[start : start + CHUNK].reshape(-1))
        kernels.add_indices(inner, first + start)  # leaves the lowest bit as it was
        kernels.pack_low_bits(hasher.outer(inner), inner, packed[start // 8 : (start + CHUNK) // 8])
    return packed
