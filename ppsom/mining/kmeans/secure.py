"""Lloyd's algorithm with the centres and every row's segment in shares.

Learns: each party, the items of `open` and the public sizes; not even whether a segment was ever empty.
Breaks: with `preprocessing = "dealer"`, the dealer together with any one party.
Cost: per iteration, two block products and one comparison for each row and segment; at the end, as about four more.
"""

from collections.abc import Collection

from ppsom import engine
from ppsom.engine import Price, Shared
from ppsom.mining.kmeans import segments
from ppsom.mining.kmeans.plan import Plan
from ppsom.prototypes import vacancy
from ppsom.prototypes.averaging import OWN_ROWS_ONLY, Averaging
from ppsom.prototypes.method import Learned
from ppsom.prototypes.prices import Prices
from ppsom.prototypes.segments import errors, readout
from ppsom.prototypes.segments.readout import Placement
from ppsom.prototypes.table import Table


async def iteration(table: Table[Plan], centres: Shared, number: int) -> Shared:
    """Each centre moves to the mean of its rows. As in scikit-learn, an empty segment takes the farthest row."""
    return await Averaging(table.plan, table.precision).means(centres, await vacancy.filled_totals(table, centres))


async def fill_empty_segments(table: Table[Plan], centres: Shared) -> Shared:
    """Move an empty segment's centre onto the farthest row. It keeps that row, so a round per segment is enough."""
    (distances, members), matrix = await vacancy.assign(table, centres), await table.matrix()
    norms = await engine.hand_in(await table.norms(slice(0, table.plan.rows)))
    for _ in range(table.plan.units):
        row, empty = await vacancy.find(table, distances, members)
        centre = (await matrix.transposed_times((await engine.to_shared(row))[:, None])).T
        centres = await engine.where(empty[:, None], centre, centres)
        fresh = norms + (await matrix.times(centre.T * -2))[:, 0] + await table.powers(centre)
        nearer = await engine.logical_and(
            await engine.less_equal(fresh, distances, table.comparison_bits), empty.parity()
        )
        nearer &= table.plan.counted
        distances = await engine.where(nearer, fresh, distances)
        members = await engine.where(nearer[:, None], empty[None], members)
    return centres


async def learn(table: Table[Plan], centres: Shared, items: Collection[str]) -> Learned:
    learned: Learned = {}
    if table.plan.request:
        placed = Placement(table.plan.units)
        with table.during("place"):
            search = await table.search(centres)
            for part in table.parts():
                placed.add(part, *await search.nearest(await search.scores(part), part))
                table.tick(part.stop - part.start)
        learned = await readout.learn(table, centres, placed, segments.find)
    with table.during("open"):
        if "centres" in items:
            learned["centres"] = await table.open_weights("centres", centres)
        if "quality" in items:
            squares = await errors.squared(table, engine.concatenate(placed.distances))
            total = engine.decode(
                await table.open("quality", squares.words[table.plan.counted].sum()), squares.fraction
            )
            learned["quality"] = float(total) / table.plan.counted_rows
    return learned


def passes(plan: Plan, items: Collection[str]) -> int:
    """Filling the empty segments counts as two: a search, and as many narrow products as there are segments."""
    return plan.epochs + 2 * (plan.epochs > 0) + bool(plan.request) + segments.sums(plan) + plan.request.explained


def price(prices: Prices[Plan]) -> Price:
    """Of the iterations and of filling the empty segments, without the block product."""
    plan, costs = prices.plan, prices.costs
    averaging, filling = Averaging(plan, prices.precision), vacancy.price(prices)
    update = prices.counting() + averaging.price(costs, len(averaging.tiers(OWN_ROWS_ONLY)))
    moving = costs.less(plan.rows, prices.bits) + costs.select(plan.rows) * 2
    return (prices.search() + filling + update) * plan.epochs + prices.search() + (filling + moving) * plan.units
