"""Local work: pieces that bound memory, threads for the pieces that are worth one, and matrix products."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ppsom.runtime import Party

T = TypeVar("T")
Array = NDArray[Any]

CHUNK = 1 << 17
"""The most values that go through a circuit at once."""

THREAD_BYTES = 1 << 22
"""A kernel that touches less memory than this is done before a worker thread would have started."""

_TERMS_BY_NUMPY = 1 << 30
_terms = 0

# glibc hands freed blocks back to the system, and faults their pages in again, until it has seen a larger one freed.
np.empty(31 << 20, np.uint8)


async def run_kernel(me: Party, nbytes: int, kernel: Callable[..., T], *args: Any) -> T:
    """`kernel(*args)`, off the event loop if it touches many bytes."""
    return await me.compute(kernel, *args) if nbytes >= THREAD_BYTES else kernel(*args)


async def in_chunks(step: Callable[..., Awaitable[Array]], *arrays: Array, size: int = CHUNK) -> Array:
    """Run `step` on pieces of the arrays' last axis, one piece after another, and join the results."""
    count = arrays[0].shape[-1]
    if count <= size:
        return await step(*arrays)
    pieces = [await step(*(array[..., at : at + size] for array in arrays)) for at in range(0, count, size)]
    return np.concatenate(pieces, axis=-1)


def matmul(left: Array, right: Array) -> Array:
    """`left @ right` modulo 2**64: by numpy, until the process has spent as long on that as numba takes to load."""
    global _terms
    _terms += left.size * right.shape[-1] if right.ndim == 2 else 0
    if _terms < _TERMS_BY_NUMPY:
        return numpy_matmul(left, right)
    from ppsom.engine import kernels

    return kernels.matmul(left, right)


def numpy_matmul(left: Array, right: Array) -> Array:
    """On matrices of integers, einsum is up to twice as fast as `@`."""
    if left.ndim != 2 or right.ndim != 2 or left.shape[1] != len(right):
        return left @ right
    return np.einsum("ij,jk->ik", np.ascontiguousarray(left), np.ascontiguousarray(right))


async def multiplied(me: Party, left: Array, right: Array) -> Array:
    """`matmul(left, right)`, from a worker thread if it is worth one."""
    return await run_kernel(me, left.size * right.shape[1], matmul, left, right)
