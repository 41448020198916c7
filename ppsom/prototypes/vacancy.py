"""Giving an empty unit the row that lies farthest from its winner, as scikit-learn's k-means does.

It serves one unit at a time, and none if every row lies on its winner.

Learns: on shares, nothing; not even whether a unit was empty.
Cost: beside the search, one comparison for each row, and two ANDs for each row and unit.
"""

import numpy as np

from ppsom import engine
from ppsom.engine import Bits, Price, Shared
from ppsom.prototypes.averaging import unit_totals
from ppsom.prototypes.floats import Floats, Ints, nearest, powers
from ppsom.prototypes.prices import Prices
from ppsom.prototypes.table import Table


async def assign(table: Table, weights: Shared) -> tuple[Shared, Bits]:
    """Each row's distance to its winner, without the root, and that winner, one-hot. A row left out has zeros."""
    search = await table.search(weights)
    distances, winners = zip(*[await search.nearest(await search.scores(part), part) for part in table.parts()])
    counted = table.plan.counted
    return await engine.hand_in(engine.concatenate(distances) * counted), engine.concatenate(winners) & counted[:, None]


async def find(table: Table, distances: Shared, winners: Bits) -> tuple[Bits, Bits]:
    """One-hot, the farthest row and the first empty unit. Unless there are both, zeros."""
    least, row = await engine.min_and_one_hot(-distances, bits=table.comparison_bits)
    empty = await engine.first(~await engine.any(winners, axis=0))
    empty = await engine.logical_and(empty, await engine.negative(least, table.comparison_bits))
    return await engine.logical_and(row, empty.parity()), empty


async def filled_totals(table: Table, weights: Shared) -> Shared:
    """`unit_totals`, with the farthest row counted for an empty unit."""
    distances, winners = await assign(table, weights)
    row, empty = await find(table, distances, winners)

    async def moved(part: slice) -> Bits:
        return await engine.where(row[part, None], empty[None], winners[part])

    return await unit_totals(table, moved)


def price(prices: Prices) -> Price:
    """Of `find`, and of moving the row."""
    rows, costs = prices.plan.rows, prices.costs
    return costs.one_hot_min(1, rows, prices.bits, keep_least=True) + costs.logical_and(rows * prices.plan.units) * 2


def find_in_floats(distances: Floats, winners: Ints, units: int) -> tuple[int, int] | None:
    counts = np.bincount(winners, minlength=units)
    return (int(distances.argmax()), int(counts.argmin())) if distances.any() and not counts.all() else None


def filled_winners(rows: Floats, weights: Floats, degree: float) -> Ints:
    """In float64, the winners behind `filled_totals`."""
    winners = nearest(rows, weights, degree)
    if np.bincount(winners, minlength=len(weights)).all():
        return winners
    if found := find_in_floats(powers(rows - weights[winners], degree), winners, len(weights)):
        winners[found[0]] = found[1]
    return winners
