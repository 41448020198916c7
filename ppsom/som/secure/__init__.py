"""The default protocol: the codebook and every winner stay in shares from start to end.

The table is a grid of blocks, each private to one party, so one algorithm serves both partitions.

Learns: each party, the items of `open` and the public sizes. That holds for any coalition of all parties but one.
Breaks: with `preprocessing = "dealer"`, the dealer together with any one party.
Cost: see `traffic`. The messages' tags, sizes and order follow from public values alone.
"""

from collections.abc import Mapping
from typing import Any

from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.som.agreement import set_up
from ppsom.som.disclosure import common
from ppsom.som.hidden import shares
from ppsom.som.hidden.precision import Precision
from ppsom.som.hidden.prices import foreseen
from ppsom.som.hidden.survey import ROW_ITEMS
from ppsom.som.hidden.table import SplitTable
from ppsom.som.results import outcome
from ppsom.som.secure.averaging import Averaging
from ppsom.som.secure.traffic import product_passes, traffic
from ppsom.som.secure.training import train
from ppsom.som.secure.twin import compare
from ppsom.task import Protocol


async def run(me: Party, value: Mapping[str, Any]) -> Outcome:
    block, items = await set_up(me, value), me.public.open
    block.check_bound()
    plan, done = block.plan, 0
    table = SplitTable(me, block, product_passes(plan, items))
    total = plan.rows * (plan.epochs + (not ROW_ITEMS.isdisjoint(items)))

    def begin(step: int) -> None:
        me.step = step

    def tick(rows: int) -> None:
        nonlocal done
        done += rows
        me.progress(done, total)

    weights = shares.summand_of(me, block, table.precision.encode(block.start))
    with me.during("train"):
        weights = await train(table, weights, begin, tick)
    me.step = None
    return outcome(me.public, block, await shares.learn(me, block, table, weights, items, tick))


def check(public: Public) -> None:
    plan, columns = foreseen(public)
    if plan.degree not in (1, 2):
        raise InputError(
            f'protocol "secure" takes params.degree 1 or 2, not {plan.degree:g}: a higher power of a fixed-point '
            "number does not fit 64 bits, and a fractional one is not exact"
        )
    precision = Precision.of(columns, plan.bound)
    if plan.epochs and not plan.online:
        Averaging(plan, precision)


def discloses(public: Public) -> list[str]:
    return [*common(public), "Nothing else is opened: the codebook and every step's winner stay in shares."]


PROTOCOL = Protocol(run=run, discloses=discloses, check=check, compare=compare, traffic=traffic)
