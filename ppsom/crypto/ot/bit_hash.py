"""Correlated OTs hashed to short random OTs by compiled loops: most of the hashing that a large job does."""

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.hashes import CHUNK, Blocks, TweakableHash
from ppsom.crypto.ot import kernels


def short_digests(hasher: TweakableHash, blocks: Blocks, first: int) -> NDArray[np.uint16]:
    """The lowest 16 bits of each digest that `hasher.words` gives."""
    digests = np.empty(len(blocks), np.uint16)
    for start in range(0, len(blocks), CHUNK):
        inner = hasher.inner(blocks[start : start + CHUNK].reshape(-1))
        kernels.add_indices(inner, first + start)  # leaves the first word as it was
        kernels.xor_low_bits(hasher.outer(inner), inner, digests[start : start + CHUNK])
    return digests
