"""Sizing work: pieces that bound memory, and threads for the pieces that are worth one."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ppsom.runtime import Party

T = TypeVar("T")

CHUNK = 1 << 17
"""The most values that go through a circuit at once."""

THREAD_BYTES = 1 << 22
"""A kernel that touches less memory than this is done before a worker thread would have started."""


async def run_kernel(me: Party, nbytes: int, kernel: Callable[..., T], *args: Any) -> T:
    """`kernel(*args)`, off the event loop if it touches many bytes."""
    return await me.compute(kernel, *args) if nbytes >= THREAD_BYTES else kernel(*args)


async def in_chunks(
    step: Callable[..., Awaitable[NDArray[Any]]], *arrays: NDArray[Any], size: int = CHUNK
) -> NDArray[Any]:
    """Run `step` on pieces of the arrays' last axis, one piece after another, and join the results."""
    count = arrays[0].shape[-1]
    if count <= size:
        return await step(*arrays)
    pieces = [await step(*(array[..., at : at + size] for array in arrays)) for at in range(0, count, size)]
    return np.concatenate(pieces, axis=-1)
