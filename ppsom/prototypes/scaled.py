"""A horizontal table's z-scores, and those of a file of start weights, where the scale stays in shares.

Learns: nothing. So nobody is told of a value beyond the bound: it is clipped.
"""

import numpy as np

from ppsom import engine
from ppsom.dataset.agreement import restored_scale
from ppsom.dataset.block import zscores_fit
from ppsom.dataset.columns import Levels, common_names
from ppsom.dataset.emphasis import by_encoded_column
from ppsom.dataset.hidden_scale import HiddenScale, clipped, hand_in_values
from ppsom.dataset.measuring import measure
from ppsom.dataset.records import kept_model
from ppsom.engine import Shared
from ppsom.prototypes.table import Table
from ppsom.runs import Public


async def scale_rows(table: Table, public: Public, levels: Levels) -> None:
    """Give the table its scale and its rows. Rows that had no part in the scale may lie anywhere."""
    plan, fraction, columns = table.plan, table.precision.fraction, table.partition.shape[1]
    heights = {name: table.partition.shape_of(name)[0] for name in table.partition.rows}
    held, blocks = {name: side.measured for name, side in table.held.items()}, dict[str, Shared]()
    if kept_model(public):
        own = [side.model for side in table.held.values() if side.model]
        scale = HiddenScale(*await restored_scale(table.scheme, own, columns))
    else:
        counted = {name: height for name, height in heights.items() if name not in plan.left_out}
        names, weights = common_names(public), public.sizes[public.parties[0]].weights or {}
        indicators = by_encoded_column(names, levels, dict.fromkeys(levels, True), False)
        factors = by_encoded_column(names, levels, weights, 1.0)
        scale, zscores = await measure(table.scheme, counted, columns, held, fraction, indicators, factors)
        if table.scheme.resists_cheats or not zscores_fit(public, plan.bound, plan.counted_rows):
            zscores = await clipped(zscores, table.limit)
        ends = np.cumsum([0, *counted.values()])
        blocks = {name: zscores[start:stop] for name, start, stop in zip(counted, ends, ends[1:])}
    if others := [name for name in heights if name not in blocks]:
        given = [await hand_in_values(table.scheme, name, held.get(name), (heights[name], columns)) for name in others]
        zscores = await scale.scaled(engine.concatenate(given, axis=1), plan.bound, fraction)
        ends = np.cumsum([0, *(heights[name] for name in others)])
        blocks |= {name: zscores[start:stop] for name, start, stop in zip(others, ends, ends[1:])}
    table.scale, table.shared = scale, engine.concatenate([blocks[name] for name in heights])


async def scaled_start(table: Table, scale: HiddenScale) -> Shared:
    """params.init. Where parties may cheat, their copies are held to each other before they meet the scale."""
    owners = list(table.partition.rows)[: None if table.scheme.resists_cheats else 1]
    shape, files = (table.plan.units, table.partition.shape[1]), []
    for owner in owners:
        side = table.held.get(owner)
        values = side.scaling.logged(side.given_init) if side and side.given_init is not None else None
        files.append(await hand_in_values(table.scheme, owner, values, shape))
    if table.scheme.resists_cheats:
        await engine.require(await engine.equal(engine.stack(files), files[0]), "a start is not that of params.init")
    return await scale.scaled(files[0], table.plan.bound, table.precision.fraction)
