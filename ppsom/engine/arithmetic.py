"""Products of shared integers, modulo 2**64. Learns: nothing."""

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine.arrays import Shared
from ppsom.engine.gates import multiply_words
from ppsom.engine.work import CHUNK
from ppsom.errors import InputError


async def multiply(x: Shared, y: Shared | ArrayLike) -> Shared:
    """`x * y`."""
    if not isinstance(y, Shared):
        return x * y
    return x.like(await multiply_words(x.context, *np.broadcast_arrays(x.share, y.share)))


async def matmul(x: Shared, y: Shared) -> Shared:
    """`x @ y` for vectors and matrices, at one product for each term."""
    if not (1 <= x.ndim <= 2 and 1 <= y.ndim <= 2 and x.shape[-1] == len(y)):
        raise InputError(f"shapes {x.shape} and {y.shape} have no matrix product")
    left, right = x if x.ndim == 2 else x[None], y if y.ndim == 2 else y[:, None]
    result = x.like(np.zeros((len(left), right.shape[1]), np.uint64))
    rows = max(CHUNK // max(y.size, 1), 1)
    for start in range(0, len(left), rows):
        result[start : start + rows] = (await multiply(left[start : start + rows, :, None], right)).sum(axis=1)
    return result.reshape(x.shape[:-1] + y.shape[1:])
