"""Local matrix products modulo 2**64."""

import numpy as np
from numpy.typing import NDArray

from ppsom.engine.work import run_kernel
from ppsom.runtime import Party

Words = NDArray[np.uint64]


def matmul(left: Words, right: Words) -> Words:
    """Return left @ right modulo 2**64. On integers, einsum is up to twice as fast as `@`."""
    return np.einsum("ij,jk->ik", np.ascontiguousarray(left), np.ascontiguousarray(right))


async def multiplied(me: Party, left: Words, right: Words) -> Words:
    """Return `matmul(left, right)`, from a worker thread if it is worth one."""
    return await run_kernel(me, left.size * right.shape[1], matmul, left, right)
