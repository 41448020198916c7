"""Training a map in the clear, in float64. Protocols whose codebook columns stay local reuse its steps."""

import numpy as np

from ppsom.prototypes.floats import LEAST_WEIGHT, Floats, Ints, chunks, nearest, powers, unit_sums
from ppsom.prototypes.vacancy import filled_winners
from ppsom.som.plan import Plan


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


def _online_epoch(weights: Floats, rows: Floats, plan: Plan, first_step: int) -> tuple[Floats, list[int]]:
    """`online_step` for each row in turn, in place, with the kernel worked out for many steps at once."""
    moving, grid, winners = np.array(weights.T, order="C"), plan.grid, []  # numpy's inner loops run along the units
    gaps = np.empty_like(moving)
    for part in chunks(len(rows), len(grid.spans)):
        steps = first_step + np.arange(part.start, part.stop)[:, None]
        for row, pulls in zip(rows[part, :, None], plan.pull(steps, grid.spans)):
            np.subtract(row, moving, gaps)
            winners.append(winner := int(powers(gaps.T, plan.degree).argmin()))
            gaps *= pulls.take(grid.ranks(winner))
            moving += gaps
    return moving.T, winners


def train(rows: Floats, start: Floats, plan: Plan) -> tuple[Floats, Ints]:
    """The codebook, and for each epoch the winners of its rows in the order of `plan.visits`. All `rows` count."""
    weights, winners = start, np.empty((plan.epochs, len(rows)), np.int64)
    for epoch in range(plan.epochs):
        if plan.online:
            weights, winners[epoch] = _online_epoch(weights, rows[plan.visits(epoch)], plan, epoch * len(rows))
        else:
            search = filled_winners if plan.fills_vacancy(epoch) else nearest
            winners[epoch] = search(rows, weights, plan.degree)
            weights = batch_step(weights, rows, winners[epoch], plan, epoch)
    return weights, winners
