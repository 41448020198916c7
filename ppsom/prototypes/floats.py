"""Distances and sums in the clear, in float64."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

CHUNK_VALUES = 1 << 17
LEAST_WEIGHT = 1e-290  # below this a sum of kernel values loses its digits to underflow, and counts as none


def chunks(count: int, width: int, values: int = CHUNK_VALUES) -> Iterator[slice]:
    """Cut `count` rows of `width` values into slices of about `values` values."""
    size = max(1, values // max(1, width))
    return (slice(start, min(count, start + size)) for start in range(0, count, size))


def powers(differences: Floats, degree: float) -> Floats:
    """The sum of |difference| ** degree along the last axis: the Minkowski distance without its root."""
    if degree == 2:
        return np.einsum("...i,...i->...", differences, differences)
    sizes = np.abs(differences)
    return (sizes if degree == 1 else sizes**degree).sum(axis=-1)


def distances(rows: Floats, weights: Floats, degree: float) -> Floats:
    """`powers` between every row and every unit."""
    out = np.empty((len(rows), len(weights)))
    for part in chunks(len(rows), weights.size):
        out[part] = powers(rows[part, None] - weights, degree)
    return out


def nearest(rows: Floats, weights: Floats, degree: float, barred: Ints | None = None) -> Ints:
    """Each row's winner or, if that is `barred`, its runner-up. Ties go to the lowest unit."""
    winners = np.empty(len(rows), np.int64)
    for part in chunks(len(rows), sum(weights.shape)):
        own, left_out = rows[part], None if barred is None else barred[part]
        unsure = np.arange(len(own))
        if degree == 2:
            winners[part], unsure = _nearest_by_product(own, weights, left_out)
        table = distances(own[unsure], weights, degree)
        if left_out is not None:
            table[np.arange(len(unsure)), left_out[unsure]] = np.inf
        winners[part.start + unsure] = table.argmin(axis=1)
    return winners


def assign(rows: Floats, weights: Floats, degree: float) -> tuple[Floats, Ints]:
    """Each row's distance to its winner, without the root, and that winner."""
    winners, least = nearest(rows, weights, degree), np.empty(len(rows))
    for part in chunks(*rows.shape):
        least[part] = powers(rows[part] - weights[winners[part]], degree)
    return least, winners


def _nearest_by_product(rows: Floats, weights: Floats, barred: Ints | None) -> tuple[NDArray[np.float32], Ints]:
    """Rank by |w|² - 2 x·w, one matrix product. Returns the winners, and the rows where rounding could matter."""
    norms = powers(weights, 2)
    scores = (-2 * weights) @ rows.T
    scores += norms[:, None]
    if barred is not None:
        scores[barred, np.arange(len(rows))] = np.inf
    rounding = 8 * (rows.shape[1] + 2) * np.finfo(float).eps * (powers(rows, 2) + norms.max())
    close = (scores <= scores.min(axis=0) + rounding).astype(np.float32)
    counts, winners = np.stack([np.ones(len(weights)), np.arange(len(weights))], dtype=np.float32) @ close
    return winners, np.flatnonzero(counts != 1)


def unit_sums(rows: Floats, winners: Ints, units: int) -> Floats:
    """The sum of the rows that each unit wins."""
    sums = np.zeros((units, rows.shape[1]))
    for part in chunks(*rows.shape):
        places = winners[part, None] * rows.shape[1] + np.arange(rows.shape[1])
        np.add.at(sums.reshape(-1), places.ravel(), rows[part].ravel())
    return sums


def quantization_error(least: Floats, degree: float) -> float:
    """The mean squared distance from a row to its winner, from what `assign` gives."""
    return float(np.mean(least ** (2 / degree)))
