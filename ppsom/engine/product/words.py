"""Local matrix products modulo 2**64."""

import numpy as np
from numpy.typing import NDArray

from ppsom.engine.work import run_kernel
from ppsom.runtime import Party

Words = NDArray[np.uint64]

_LIMB_BITS = 22
_DEPTH = 256  # this many pairs of limb products add up to less than 2**53
_SMALL = 150_000  # below this many multiplications, numpy's integer loop is as fast
_THIN = 16  # and so it is for a factor with fewer rows or columns than this


async def multiplied(me: Party, left: Words, right: Words) -> Words:
    """Return `matmul(left, right)`, from a worker thread if it is worth one."""
    return await run_kernel(me, left.size * right.shape[1], matmul, left, right)


def matmul(left: Words, right: Words) -> Words:
    """Return left @ right modulo 2**64.

    numpy has no fast integer product, so words go through its float one in three limbs. All partial
    sums are integers below 2**53, so the result is exact in any order of addition.
    """
    if left.size * right.shape[1] < _SMALL or min(*left.shape, *right.shape) < _THIN:
        return left @ right
    product = _shallow(left[:, :_DEPTH], right[:_DEPTH])
    for start in range(_DEPTH, len(right), _DEPTH):
        product += _shallow(left[:, start : start + _DEPTH], right[start : start + _DEPTH])
    return product.view(np.uint64)


def _shallow(left: Words, right: Words) -> NDArray[np.int64]:
    depth = len(right)
    rising, falling = _limbs(left.T, (0, 1, 2)).T, _limbs(right, (2, 1, 0))
    product = (rising @ falling).astype(np.int64)
    for limbs in (2, 1):
        product <<= _LIMB_BITS
        product += (rising[:, : limbs * depth] @ falling[-limbs * depth :]).astype(np.int64)
    return product


def _limbs(words: Words, order: tuple[int, ...]) -> NDArray[np.float64]:
    """Stack the limbs of a matrix, one below another."""
    limbs = np.empty((len(order), *words.shape))
    for limb, place in zip(limbs, order):
        limb[:] = ((words >> (place * _LIMB_BITS)) & ((1 << _LIMB_BITS) - 1)).view(np.int64)
    return limbs.reshape(-1, words.shape[1])
