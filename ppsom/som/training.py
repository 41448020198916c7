"""Training in the clear, in float64. Protocols whose codebook columns stay local reuse its steps."""

from collections.abc import Iterator

import numpy as np

from ppsom.som.grid import Floats, Ints
from ppsom.som.plan import Plan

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


def nearest(rows: Floats, weights: Floats, degree: float) -> Ints:
    """Each row's winner. Ties go to the lowest unit."""
    winners = np.empty(len(rows), np.int64)
    for part in chunks(len(rows), len(weights)):
        if degree == 2:
            winners[part] = _nearest_by_product(rows[part], weights)
        else:
            winners[part] = distances(rows[part], weights, degree).argmin(axis=1)
    return winners


def _nearest_by_product(rows: Floats, weights: Floats) -> Ints:
    """Rank by |w|² - 2 x·w, one matrix product. Rows where its rounding could matter are measured directly."""
    norms = powers(weights, 2)
    scores = rows @ (-2 * weights.T)
    scores += norms
    winners, each = scores.argmin(axis=1), np.arange(len(rows))
    rounding = 8 * (rows.shape[1] + 2) * np.finfo(float).eps * (powers(rows, 2) + norms.max())
    limit = scores[each, winners] + rounding
    scores[each, winners] = np.inf
    close = scores[each, scores.argmin(axis=1)] <= limit
    winners[close] = distances(rows[close], weights, 2).argmin(axis=1)
    return winners


def unit_sums(rows: Floats, winners: Ints, units: int) -> Floats:
    """The sum of the rows that each unit wins."""
    sums = np.zeros((units, rows.shape[1]))
    for part in chunks(*rows.shape):
        places = winners[part, None] * rows.shape[1] + np.arange(rows.shape[1])
        np.add.at(sums.reshape(-1), places.ravel(), rows[part].ravel())
    return sums


def online_step(weights: Floats, gaps: Floats, winner: int, plan: Plan, step: int) -> Floats:
    """w + rate * h * (x - w), where `gaps` is x - w."""
    return weights + plan.influence(step, winner)[:, None] * gaps


def batch_step(weights: Floats, rows: Floats, winners: Ints, plan: Plan, step: int) -> Floats:
    """Σ h x / Σ h. A unit with no weight stays.

    It is taken as an average of the winners' means, so that units which hear from one winner alone tie exactly.
    """
    counts = np.bincount(winners, minlength=len(weights))
    hit = np.flatnonzero(counts)
    means = unit_sums(rows, winners, len(weights))[hit] / counts[hit, None]
    moved = weights.copy()
    for part in chunks(len(weights), len(weights)):
        pull = plan.influence(step, np.arange(part.start, part.stop))[:, hit] * counts[hit]
        mass = pull.sum(axis=1, keepdims=True)
        np.copyto(moved[part], pull / np.maximum(mass, LEAST_WEIGHT) @ means, where=mass > LEAST_WEIGHT)
    return moved


def train(rows: Floats, start: Floats, plan: Plan) -> tuple[Floats, Ints]:
    """The codebook, and for each epoch the winners of its rows in the order of `plan.visits`."""
    weights, winners = start, np.empty((plan.epochs, plan.rows), np.int64)
    for epoch in range(plan.epochs):
        if plan.online:
            weights = np.asfortranarray(weights)  # numpy's inner loops then run along the units, which are more
            for turn, row in enumerate(rows[plan.visits(epoch)]):
                gaps = row - weights
                winners[epoch, turn] = winner = int(powers(gaps, plan.degree).argmin())
                weights = online_step(weights, gaps, winner, plan, epoch * plan.rows + turn)
        else:
            winners[epoch] = nearest(rows, weights, plan.degree)
            weights = batch_step(weights, rows, winners[epoch], plan, epoch)
    return weights, winners
