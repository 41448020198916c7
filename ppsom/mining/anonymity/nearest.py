"""The compiled search for the row that differs from another in the fewest cells.

It compares all rows, until it meets one that differs in a single cell. An index of sorted rows is no faster: unless
the columns are few, the nearest row may differ in any of them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.compiled import kernel

BLOCK = 1024  # rows compared at once


def in_blocks(rows: NDArray[Any]) -> NDArray[Any]:
    """(blocks, columns, `BLOCK`), in a type that also holds any distance. The last row fills up the last block."""
    rows = rows.astype(np.min_scalar_type(max(int(rows.max()), rows.shape[1] + 1)))
    padded = np.pad(rows, ((0, -len(rows) % BLOCK), (0, 0)), "edge")
    return np.ascontiguousarray(padded.reshape(-1, BLOCK, rows.shape[1]).swapaxes(1, 2))


@kernel
def nearest(blocks: NDArray[Any], row: int, trees: NDArray[np.intp]) -> tuple[int, int]:
    """The first of the distinct rows that are nearest to `row` and in another of the `trees`, and its distance."""
    own = blocks[row // BLOCK, :, row % BLOCK]
    best, least, distances = 0, len(own) + 1, np.empty(BLOCK, blocks.dtype)
    for block in range(len(blocks)):
        distances[:] = 0
        for column in range(len(own)):
            cell = own[column]
            for place in range(BLOCK):
                distances[place] += blocks[block, column, place] != cell
        closest = distances[0]
        for place in range(BLOCK):  # `min()` would not run on vector instructions
            closest = min(closest, distances[place])
        for place in range(min(BLOCK, len(trees) - block * BLOCK) if closest < least else 0):
            if distances[place] < least and trees[block * BLOCK + place] != trees[row]:
                best, least = block * BLOCK + place, distances[place]
        if least == 1:
            break
    return best, least
