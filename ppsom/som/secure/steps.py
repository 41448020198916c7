"""An epoch in fixed point, with the codebook and every winner hidden."""

import numpy as np

from ppsom import engine
from ppsom.engine import ROOM, Fixed, Price, Shared
from ppsom.prototypes import vacancy
from ppsom.prototypes.averaging import Averaging, unit_totals
from ppsom.prototypes.precision import Precision
from ppsom.prototypes.prices import Prices
from ppsom.prototypes.table import Table
from ppsom.runs import Public
from ppsom.som.plan import Plan
from ppsom.som.secure import kernel
from ppsom.task.partition import is_vertical


async def epoch(table: Table[Plan], weights: Shared, number: int) -> Shared:
    plan = table.plan
    if not plan.online:
        return await _batch_step(table, weights, number)
    rows = np.flatnonzero(plan.counted)[plan.visits(number)]
    for step, row in enumerate(rows.tolist(), number * len(rows)):
        table.at_step(step)
        weights = await _online_step(table, weights, step, row)
        table.tick(1)
    table.tick(plan.rows - len(rows))
    return weights


def order_disclosed(public: Public) -> list[str]:
    online = public.params.mode == "online"
    return ["Who owns each step's row is public."] if online and not is_vertical(public.partition) else []


def price(prices: Prices[Plan]) -> Price:
    """Of all steps, without the block product. The middle epoch's number of tiers stands for all."""
    plan, costs, weights = prices.plan, prices.costs, prices.plan.units * prices.columns
    if plan.online:
        search = prices.powers(weights) + prices.tournaments(1) + costs.select(plan.units, 0)
        return (search + costs.multiply(weights) + costs.truncate(weights, _pull_bits(prices.precision))) * plan.steps
    averaging = Averaging(plan, prices.precision)
    tiers = averaging.tiers(kernel.pulls(plan, plan.epochs // 2))
    filling = vacancy.price(prices) if plan.fills_vacancy(0) else Price()
    return (prices.search() + filling + prices.counting() + averaging.price(costs, len(tiers))) * plan.steps


async def _batch_step(table: Table[Plan], weights: Shared, step: int) -> Shared:
    """w = Σ h x / Σ h."""
    if table.plan.fills_vacancy(step):
        totals = await vacancy.filled_totals(table, weights)
    else:
        totals = await unit_totals(table, (await table.search(weights)).winners)
    if totals.is_blank:
        return weights
    averaging = Averaging(table.plan, table.precision)
    kernels = averaging.tiers(kernel.pulls(table.plan, step))
    return await averaging.update(weights, kernel.smooth(table.plan.grid, kernels, totals))


async def _online_step(table: Table[Plan], weights: Shared, step: int, row: int) -> Shared:
    """w + rate * h * (x - w). The winner's row of the public kernel is the kernel times the hidden one-hot winner."""
    fraction, pull_bits = table.precision.fraction, _pull_bits(table.precision)
    gaps = await engine.hand_in(table.rows(slice(row, row + 1))) - weights
    winner = await engine.to_shared(await engine.one_hot_min(await table.powers(gaps), bits=table.comparison_bits))
    kernels = engine.encode([kernel.pulls(table.plan, step)], pull_bits)
    pulls = Fixed(kernel.smooth(table.plan.grid, kernels, winner[:, None])[0], pull_bits)
    return weights + (await Fixed(gaps, fraction).times(pulls, fraction)).words


def _pull_bits(precision: Precision) -> int:
    """The bits after the point of an online step's rate times neighbourhood."""
    return ROOM - 2 - precision.value_bits
