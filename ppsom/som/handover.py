"""Where `paper` and `open-winners`, which train in float64, hand their codebook over to shares, and take it back.

On shares they work out the items that their design has no step for, and keep the model, as `secure` does.

Learns: on starting from a model, each vertical party its own columns of it; the first horizontal party, all of it.
"""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from ppsom import engine
from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.som import model
from ppsom.som.agreement import set_up
from ppsom.som.block import Block
from ppsom.som.grid import Floats
from ppsom.som.hidden import shares
from ppsom.som.hidden.precision import Precision
from ppsom.som.hidden.prices import Prices, foreseen
from ppsom.som.hidden.readout import own_part
from ppsom.som.hidden.table import SplitTable
from ppsom.som.hidden.values import rounded
from ppsom.som.results import Learned, outcome


def hidden_items(public: Public) -> list[str]:
    """The items of `open` that take shares."""
    items = ["quality", "clusters"]
    if public.partition == "horizontal" and "codebook" not in public.open:
        items.append("umatrix")
    return [item for item in items if item in public.open]


async def begin(me: Party, value: Mapping[str, Any]) -> Block:
    """The set-up, and then the start weights if they come from a model."""
    block = await set_up(me, value)
    if hidden_items(me.public):
        block.check_bound()
    if block.model is None:
        return block
    hidden = engine.summand(me, block.model["share"])
    with me.during("setup"):
        if me.public.partition == "vertical":
            own = (await own_part(me.name, block.column_spans, hidden.T, shares.reveal, "som/resume")).T
        elif (own := await shares.reveal(hidden, me.parties[0], "som/resume")) is None:
            return block
    start = np.ascontiguousarray(model.to_floats(own, block.model["bound"]))
    me.disclose("start", start)
    return attrs.evolve(block, start=start)


async def finish(me: Party, block: Block, learned: Learned, own: Floats) -> Outcome:
    """`own` is this party's part of the codebook: its columns if vertical, else its summand."""
    bound, items = block.plan.bound, hidden_items(me.public)
    codebook = shares.summand_of(me, block, model.to_fixed(own, bound))
    if items:
        table = SplitTable(me, block, Precision.finest(block.columns, bound), passes=1)
        with me.during("open"):
            weights = await rounded(engine, codebook, model.fraction_bits(bound) - table.precision.fraction)
        found = await shares.learn(me, block, table, weights, items)
        learned = attrs.evolve(learned, **{item: getattr(found, item) for item in items})
    return outcome(me.public, block, learned, await shares.keep(me, block, codebook))


def check(public: Public) -> None:
    plan, columns = foreseen(public)
    for item in hidden_items(public):
        Precision.finest(columns, plan.bound)
        if item != "clusters" and plan.degree not in (1, 2):
            raise InputError(
                f'protocol {public.protocol!r} works out "{item}" on shares, which takes params.degree 1 or 2, '
                f"not {plan.degree:g}"
            )


def discloses(public: Public) -> list[str]:
    if model.facts(public) is None:
        return []
    if public.partition == "vertical":
        return ["Each party learns its own columns of the codebook in params.model."]
    return [f"{public.parties[0]} learns the whole codebook in params.model."]


def traffic(public: Public) -> int:
    if not (items := hidden_items(public)):
        return 0
    prices = Prices(public)
    return prices.set_up() + prices.products("quality" in items) + prices.readout(items).traffic
