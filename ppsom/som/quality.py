"""How well a map fits its rows, and how far apart its neighbouring units are."""

import attrs

from ppsom.prototypes.floats import Floats, assign, nearest, powers, quantization_error
from ppsom.som.grid import Grid


@attrs.frozen
class Quality:
    """quantization_error: the mean squared distance from a row to its winner, in scaled units.
    topographic_error: the share of rows whose best two units do not touch; 0 on a map of one unit.
    """

    quantization_error: float
    topographic_error: float


def quality(rows: Floats, weights: Floats, grid: Grid, degree: float) -> Quality:
    least, best = assign(rows, weights, degree)
    apart = ~grid.touching(best, nearest(rows, weights, degree, barred=best))
    return Quality(quantization_error(least, degree), float(apart.mean()))


def edge_powers(weights: Floats, grid: Grid, degree: float) -> Floats:
    """For each of `grid.edges`, the distance without its root, which adds up over blocks of columns."""
    return powers(weights[grid.edges[:, 0]] - weights[grid.edges[:, 1]], degree)


def umatrix(weights: Floats, grid: Grid, degree: float) -> Floats:
    """The distance along each of `grid.edges`."""
    return edge_powers(weights, grid, degree) ** (1 / degree)
