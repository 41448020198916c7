"""Where a matrix product's numbers sit in polynomials, so that multiplying them computes it.

A polynomial in x is `lanes` polynomials in y = x**lanes, and a factor in y acts on each alone. A
lane holds `depth` entries of one row of the encrypted matrix, at y**0, y**1, ... The clear factor
holds `width` columns of `depth` entries each, reversed, one after another. Their product has the
inner product with column u at y**(u * depth + depth - 1). The terms that wrap around land below
y**(depth - 1), where nothing is read.
"""

from functools import cache
from typing import TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.rlwe.parameters import DEGREE

_Scalar = TypeVar("_Scalar", bound=np.generic)


@attrs.frozen
class Packing:
    """A ciphertext holds a (lanes, depth) tile, and a factor a (depth, width) tile.

    `lanes` is a power of two, and lanes * depth * width is at most DEGREE.
    """

    lanes: int
    depth: int
    width: int

    @property
    def _order(self) -> NDArray[np.intp]:
        return bit_reversal(DEGREE // self.lanes)

    def messages(self, tiles: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Lay (count, lanes, depth) tiles out as polynomials to encrypt."""
        polynomials = np.zeros((len(tiles), self.lanes, len(self._order)), np.uint64)
        polynomials[:, :, self._order[: self.depth]] = tiles
        return polynomials.reshape(-1, DEGREE)

    def factors(self, matrix: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Lay a matrix out as a grid of clear factors, polynomials in y."""
        tiles = tiled(matrix, self.depth, self.width)
        polynomials = np.zeros((*tiles.shape[:2], len(self._order)), np.uint64)
        places = self._order[: self.width * self.depth].reshape(self.width, self.depth)
        polynomials[:, :, places[:, ::-1].T] = tiles
        return polynomials

    def results(self, products: NDArray[_Scalar], lanes: slice, columns: int) -> NDArray[_Scalar]:
        """Read some lanes of a row of products as a matrix with that many columns."""
        places = self._order[self.depth - 1 :: self.depth][: self.width]
        found = products.reshape(len(products), self.lanes, -1)[:, lanes][:, :, places]
        return found.swapaxes(0, 1).reshape(found.shape[1], -1)[:, :columns]


def tiled(matrix: NDArray[np.uint64], height: int, width: int) -> NDArray[np.uint64]:
    """Cut a matrix, padded with zeros, into a grid of (height, width) tiles."""
    rows, columns = matrix.shape
    padded = np.zeros((rows + -rows % height, columns + -columns % width), np.uint64)
    padded[:rows, :columns] = matrix
    return padded.reshape(-1, height, padded.shape[1] // width, width).swapaxes(1, 2)


@cache
def bit_reversal(size: int) -> NDArray[np.intp]:
    """Return where each coefficient of a polynomial of this size is stored."""
    return np.arange(size).reshape((2,) * (size.bit_length() - 1)).T.ravel()
