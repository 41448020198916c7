"""The start weights, where no party may be trusted to supply them.

A cheater that chose the start could lay a ruler along another party's column. So a seeded start is a constant, one
about the mean is held to the rows that were handed in, and horizontal parties' files are held to each other.
"""

import numpy as np

from ppsom import engine
from ppsom.dataset.hidden_scale import clipped
from ppsom.engine import Shared
from ppsom.prototypes.table import Table
from ppsom.runs import Public

_ROUNDING = 2  # steps of fixed point by which a party's floats may differ from the sums on shares


async def checked_start(table: Table, public: Public) -> Shared:
    """Of a run with no kept model. The table must have been handed in."""
    partition = table.partition
    if public.params.init is None:
        seeded = table.precision.encode(table.plan.start(partition.shape[1]))
        if public.params.scale == "zscore" or not table.plan.starts_at_mean:
            return engine.constant(table.scheme, seeded)
        parts = [
            await _about_the_mean(table, owner, seeded) for owner in partition.rows if owner not in table.plan.left_out
        ]
        return engine.concatenate(parts, axis=1) if partition.vertical else engine.stack(parts).sum(axis=0)
    files = [await _given(table, owner, whole=True) for owner in partition.rows]
    if partition.vertical:
        return engine.concatenate(files, axis=1)
    await engine.require(await engine.equal(engine.stack(files), files[0]), "a start is not that of params.init")
    return files[0]


async def _about_the_mean(table: Table, owner: str, seeded: np.ndarray) -> Shared:
    """The owner's part: the seeded start plus its own mean, clipped to the bound, times its share of the rows."""
    part, columns = await _given(table, owner, whole=False), table.partition.columns[owner]
    rows, all_rows = table.rows(table.partition.rows[owner])[:, columns], table.plan.counted_rows
    moved, edge = rows.sum(axis=0) + seeded[:, columns] * len(rows), table.limit * len(rows)
    gap, slack = part * all_rows - await clipped(moved, edge), _ROUNDING * all_rows
    await engine.within(gap, -slack, slack, f"the distance of {owner}'s start from its mean")
    return part


async def _given(table: Table, owner: str, whole: bool) -> Shared:
    side, shape = table.held.get(owner), (table.plan.units, table.partition.shape_of(owner)[1])
    own = table.precision.encode(side.start * (1 if whole else side.share_of_start)) if side else None
    given = engine.private(table.scheme, owner, own, shape)
    return await engine.within(given, -table.limit, table.limit, f"a start weight of {owner}")
