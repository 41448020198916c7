"""Vertical training in which each party keeps its own columns of the codebook, and all learn every winner.

`paper` and `open-winners` differ only in how they find the winners.
"""

from collections.abc import Awaitable, Callable

import numpy as np

from ppsom.blocks.exact import FLOATS
from ppsom.blocks.sums import secure_sum
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.som import handover
from ppsom.som.block import Block
from ppsom.som.disclosure import common
from ppsom.som.grid import Floats, Ints
from ppsom.som.quality import edge_powers
from ppsom.som.results import Learned
from ppsom.som.training import batch_step, chunks, distances, online_step, powers

# From a party's local distances, rows by units, to the winners under the sum of all parties' distances.
FindWinners = Callable[[Floats], Awaitable[Ints]]


async def train(me: Party, block: Block, find: FindWinners) -> Outcome:
    plan, weights = block.plan, block.start

    async def winners_of(rows: Floats) -> Ints:
        parts = chunks(len(rows), plan.grid.units)
        return np.concatenate([await find(distances(rows[part], weights, plan.degree)) for part in parts])

    winners = np.empty((plan.epochs, plan.rows), np.int64)
    with me.during("train"):
        for epoch in range(plan.epochs):
            if plan.online:
                for turn, row in enumerate(block.rows[plan.visits(epoch)]):
                    me.step = step = epoch * plan.rows + turn
                    gaps = row - weights
                    winners[epoch, turn] = winner = (await find(powers(gaps, plan.degree)[None]))[0]
                    weights = online_step(weights, gaps, winner, plan, step)
                    me.progress(step + 1, plan.steps)
            else:
                me.step = epoch
                winners[epoch] = await winners_of(block.rows)
                weights = batch_step(weights, block.rows, winners[epoch], plan, epoch)
                me.progress(epoch + 1, plan.steps)
    me.step = None
    me.disclose("winners", winners)

    cells = hits = umatrix = None
    if places_rows(me.public):
        with me.during("place"):
            cells = await winners_of(block.rows)
        me.disclose("placement", cells)
        hits = np.bincount(cells, minlength=plan.grid.units)
    if "umatrix" in me.public.open:
        with me.during("open"):
            own = edge_powers(weights, plan.grid, plan.degree).tolist()
            umatrix = np.array(await secure_sum(me, own, FLOATS, tag="som/umatrix"), float) ** (1 / plan.degree)
    return await handover.finish(me, block, Learned(cells=cells, codebook=weights, umatrix=umatrix, hits=hits), weights)


def places_rows(public: Public) -> bool:
    """Whether the rows are placed on the finished map."""
    return "cells" in public.open or "hits" in public.open


def searches(public: Public, rows: int) -> int:
    """How many winners a run finds."""
    return rows * (public.params["epochs"] + places_rows(public))


def discloses(public: Public) -> list[str]:
    final = ", and its final unit" if places_rows(public) else ""
    return [
        *common(public),
        f"Every party learns each row's winning unit in every epoch{final}.",
        "Each party holds its own columns of the codebook throughout.",
        *(["Every party learns the exact sums of terms behind `umatrix`."] if "umatrix" in public.open else []),
        *handover.discloses(public),
    ]
