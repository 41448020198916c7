"""Training in fixed point, with the codebook and every winner hidden. The protocol and its twin both run this."""

from collections.abc import Callable

import numpy as np

from ppsom.som.hidden.precision import ROOM, Precision
from ppsom.som.hidden.table import PooledTable
from ppsom.som.hidden.values import Value, powers, rounded
from ppsom.som.secure import kernel
from ppsom.som.secure.averaging import Averaging


async def train(
    table: PooledTable,
    weights: Value,
    begin: Callable[[int], None] = lambda step: None,
    tick: Callable[[int], None] = lambda rows: None,
) -> Value:
    """The trained weights. `begin` is told of each step, and `tick` of the rows that are done."""
    plan = table.plan
    for epoch in range(plan.epochs):
        if not plan.online:
            begin(epoch)
            weights = await _batch_step(table, weights, epoch, tick)
            continue
        for step, row in enumerate(plan.visits(epoch).tolist(), epoch * plan.rows):
            begin(step)
            weights = await _online_step(table, weights, step, row)
            tick(1)
    return weights


def pull_bits(precision: Precision) -> int:
    """The bits after the point of an online step's rate times neighbourhood."""
    return ROOM - 2 - precision.value_bits


async def _batch_step(table: PooledTable, weights: Value, epoch: int, tick: Callable[[int], None]) -> Value:
    ops, bits = table.ops, table.precision.comparison_bits(table.plan.degree)
    unit_terms = await table.unit_terms(weights)
    sums, counts = (await table.matrix()).sums(), 0
    for part in table.parts():
        winners = await ops.to_shared(await ops.one_hot_min(await table.scores(weights, unit_terms, part), bits=bits))
        await sums.add(winners, part)
        counts = winners.sum(axis=0) + counts
        tick(len(winners))
    return await Averaging(table.plan, table.precision).update(ops, weights, (await sums.total()).T, counts, epoch)


async def _online_step(table: PooledTable, weights: Value, step: int, row: int) -> Value:
    """The winner's row of the public kernel is the kernel times the hidden one-hot winner."""
    ops, plan, precision = table.ops, table.plan, table.precision
    gaps, shift = table.rows(slice(row, row + 1)) - weights, pull_bits(precision)
    distances = await powers(ops, gaps, plan.degree, precision)
    winner = await ops.to_shared(await ops.one_hot_min(distances, bits=precision.comparison_bits(plan.degree)))
    fixed = np.rint(np.ldexp(kernel.pulls(plan, step), shift)).astype(np.int64)
    pulls = kernel.smooth(ops, plan.grid, fixed[None], winner[:, None])[0]
    return weights + await rounded(ops, await ops.multiply(gaps, pulls), shift)
