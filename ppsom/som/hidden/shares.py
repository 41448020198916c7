"""The parties' side of a hidden codebook: putting it into shares, opening what was agreed, and keeping it."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ppsom import engine
from ppsom.runtime import Party
from ppsom.som.block import Block
from ppsom.som.grid import Ints
from ppsom.som.hidden import readout
from ppsom.som.hidden.table import SplitTable
from ppsom.som.model import Model
from ppsom.som.results import Learned, model_of


def summand_of(me: Party, block: Block, own: Ints) -> engine.Shared:
    """The codebook as the sum of every party's `own`, each in that party's columns."""
    summand = np.zeros((len(own), block.columns), np.int64)
    summand[:, block.column_spans[me.name]] = own
    return engine.summand(me, summand)


async def keep(me: Party, block: Block, codebook: engine.Shared) -> Model:
    """This party's model, from a codebook with a model's bits after the point. All learn a random name for the run."""
    with me.during("keep"):
        run = await engine.publish(engine.summand(me, me.tape.ring(2)), "som/model")
        return model_of(me.public, block, run, (await engine.refresh(codebook)).share)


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
        found = await readout.place(table, weights, items, tick)
    with me.during("open"):
        found |= await readout.describe(table, weights, items)
        return await readout.open_to(block, table, found, reveal)


async def reveal(x: Any, to: str | None, tag: str) -> Any:
    return await engine.reveal(x, to, tag)
