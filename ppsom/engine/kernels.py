"""The product of two matrices of words, compiled. It is about ten times as fast as numpy's."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ppsom.crypto.compiled import kernel
from ppsom.engine.work import Array, numpy_matmul

_TILE_ROWS, _TILE_COLUMNS, _LANES = 4, 16, 8
_DEPTH, _BREADTH = 256, 512  # of the blocks that stay in cache


def matmul(left: Array, right: Array) -> Array:
    """`left @ right` modulo 2**64."""
    if left.ndim != 2 or right.ndim != 2 or len(left) < _TILE_ROWS or right.shape[1] < _TILE_COLUMNS:
        return numpy_matmul(left, right)
    if left.shape[1] != len(right) or not len(right) or not left.dtype == right.dtype == np.uint64:
        return left @ right
    left, right = (x if x.strides[1] == x.itemsize else np.ascontiguousarray(x) for x in (left, right))
    product = np.empty((len(left), right.shape[1]), np.uint64)
    part = product if len(right) <= _DEPTH else np.empty_like(product)
    addresses = [(x.ctypes.data, x.strides[0]) for x in (left, right)]
    _matmul(*addresses[0], *addresses[1], len(right), product, part)
    return product


@kernel
def _matmul(left: int, left_step: int, right: int, right_step: int, depth: int, product: Array, part: Array) -> None:
    """The factors are given by their addresses and the bytes of a row. A tile at an edge overlaps its neighbour."""
    rows, columns = product.shape
    for first in range(0, depth, _DEPTH):
        out = part if first else product
        for start in range(0, columns, _BREADTH):
            for top in range(0, rows, _TILE_ROWS):
                row = min(top, rows - _TILE_ROWS)
                for edge in range(start, min(start + _BREADTH, columns), _TILE_COLUMNS):
                    column = min(edge, columns - _TILE_COLUMNS)
                    _tile(  # type: ignore[call-arg]
                        left + row * left_step + 8 * first,
                        left_step,
                        right + first * right_step + 8 * column,
                        right_step,
                        np.int64(out.ctypes.data) + 8 * (row * columns + column),
                        8 * columns,
                        min(_DEPTH, depth - first),
                    )
        if first:
            product += part


@intrinsic
def _tile(
    _context: Any, left: Any, left_step: Any, right: Any, right_step: Any, out: Any, step: Any, depth: Any
) -> Any:
    """One tile of a product, summed in vector registers, as numba's own loops would not. `depth` is at least 1."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        left, left_step, right, right_step, out, out_step, depth = arguments
        word = ir.IntType(64)
        vector = ir.VectorType(word, _LANES)

        def pointer(kind: Any, base: Any, row: Any, row_step: Any, offset: Any) -> Any:
            return builder.inttoptr(
                builder.add(builder.add(base, builder.mul(row, row_step)), offset), kind.as_pointer()
            )

        places = [(row, 8 * column) for row in range(_TILE_ROWS) for column in range(0, _TILE_COLUMNS, _LANES)]
        entry, loop, done = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.branch(loop)
        builder.position_at_end(loop)
        term, sums = builder.phi(word), {place: builder.phi(vector) for place in places}
        term.add_incoming(word(0), entry)
        for (row, offset), before in list(sums.items()):
            factor = builder.load(pointer(word, left, word(row), left_step, builder.mul(term, word(8))), align=1)
            alone = builder.insert_element(vector(None), factor, word(0))
            repeated = builder.shuffle_vector(alone, alone, ir.VectorType(ir.IntType(32), _LANES)(None))
            words = builder.load(pointer(vector, right, term, right_step, word(offset)), align=1)
            sums[row, offset] = builder.add(before, builder.mul(repeated, words))
            before.add_incoming(vector(None), entry)
            before.add_incoming(sums[row, offset], loop)
        following = builder.add(term, word(1))
        term.add_incoming(following, loop)
        builder.cbranch(builder.icmp_signed("<", following, depth), loop, done)
        builder.position_at_end(done)
        for (row, offset), total in sums.items():
            builder.store(total, pointer(vector, out, word(row), out_step, word(offset)), align=1)

    return types.void(*[types.int64] * 7), build
