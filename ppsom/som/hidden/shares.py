"""The parties' side of a hidden codebook: putting it into shares, and opening what was agreed."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ppsom import engine
from ppsom.runtime import Party
from ppsom.som.block import Block
from ppsom.som.grid import Ints
from ppsom.som.hidden import survey
from ppsom.som.hidden.table import SplitTable
from ppsom.som.results import Learned


def summand_of(me: Party, block: Block, own: Ints) -> engine.Shared:
    """The codebook, from each party's columns of it. Horizontal parties all have it whole, and the first gives it."""
    summand = np.zeros((len(own), block.columns), np.int64)
    if me.public.partition == "vertical" or me.index == 0:
        summand[:, block.column_spans[me.name]] = own
    return engine.summand(me, summand)


async def learn(
    me: Party,
    block: Block,
    table: SplitTable,
    weights: engine.Shared,
    items: Collection[str],
    tick: Callable[[int], None] = lambda rows: None,
) -> Learned:
    """Work out `items` on shares, and open them."""
    with me.during("place"):
        found = await survey.place(table, weights, items, tick)
    with me.during("open"):
        found |= await survey.describe(table, weights, items)
        return await survey.open_to(block, table, found, reveal)


async def reveal(x: Any, to: str | None, tag: str) -> Any:
    return await engine.reveal(x, to, tag)
