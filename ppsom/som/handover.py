"""Where `paper` and `open-winners`, which train in float64, hand their codebook over to shares, and take it back.

On shares they work out the items that their design has no step for, and keep the model, as `secure` does.

Learns: on starting from a model, each vertical party its own columns of it; the first horizontal party, all of it.
"""

from functools import partial

import attrs
import numpy as np

from ppsom import engine
from ppsom.dataset import model
from ppsom.dataset.agreement import foreseen
from ppsom.dataset.records import Input, hides_scale, kept_model
from ppsom.errors import InputError
from ppsom.prototypes.floats import Floats
from ppsom.prototypes.keeping import keep
from ppsom.prototypes.method import Learned
from ppsom.prototypes.precision import Precision
from ppsom.prototypes.prices import Prices
from ppsom.prototypes.segments.readout import MEMORY
from ppsom.prototypes.segments.request import Request
from ppsom.prototypes.table import Table
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.som.method import METHOD
from ppsom.som.plan import Plan, Side
from ppsom.som.secure import readout
from ppsom.som.secure.steps import order_disclosed
from ppsom.task import Audience, Disclosure, Release
from ppsom.task.partition import is_vertical


def hidden_items(public: Public) -> list[str]:
    """The items of `open` that take shares."""
    items = ["quality", "clusters"]
    if not is_vertical(public.partition) and "codebook" not in public.open:
        items.append("umatrix")
    return [item for item in items if item in public.open]


def places_rows(public: Public) -> bool:
    """Whether the protocol's own search places the rows on the finished map."""
    return "cells" in public.open or "hits" in public.open


def searches(public: Public, rows: int) -> int:
    """How many winners that search finds in a run."""
    return rows * (public.params.epochs + places_rows(public))


async def begin(me: Party, value: Input) -> Side:
    """The set-up, and then the start weights if they come from a model."""
    side, release = await METHOD.set_up(me, value), Release.of(me)
    if hidden_items(me.public) or side.plan.request:
        side.check_bound()
    if side.plan.request:
        Precision.of(side.width, side.plan.bound).check_resolution(side)
    if side.model is None:
        return side
    with me.during("setup"):
        own = await release.open("start", engine.restore(me, side.model.share), "som/resume", side.partition)
    if own is None:
        return side
    start = np.ascontiguousarray(model.to_floats(own, side.model.bound))
    release.record("start", start)
    return attrs.evolve(side, start=start)


async def finish(me: Party, side: Side, learned: Learned, own: Floats) -> Outcome:
    """`own` is this party's part of the codebook: its columns if vertical, else its summand."""
    bound = side.plan.bound
    codebook = engine.Fixed(engine.summand(me, side.placed(model.to_fixed(own, bound))), model.fraction_bits(bound))

    async def on_shares(plan: Plan, precision: Precision, items: list[str]) -> Learned:
        table = Table(me, Release.of(me), plan, side.partition, {me.name: side}, precision, readout.passes(plan, items))
        with me.during("open"):
            weights = await codebook.to(precision.fraction)
        return await readout.learn(table, weights.words, items)

    if items := hidden_items(me.public):
        plan = attrs.evolve(side.plan, request=Request())
        learned = learned | await on_shares(plan, Precision.finest(side.width, bound), items)
    if side.plan.request:  # its averages need the bits that the finest precision would take
        learned = learned | await on_shares(side.plan, Precision.of(side.width, bound), [])
    return METHOD.outcome(me.public, side, learned, await keep(me, side, codebook, learned.get(MEMORY)))


def check(public: Public) -> None:
    if hides_scale(public):
        raise InputError(
            f"protocol {public.protocol!r} needs each column's pooled mean and spread in the clear: "
            'add "scale" to `open`, or choose protocol "secure", which keeps them in shares'
        )
    plan = Plan.foreseen(public)
    for item in hidden_items(public):
        Precision.finest(foreseen(public).shape[1], plan.bound)
        if item != "clusters" and plan.degree not in (1, 2):
            raise InputError(
                f'protocol {public.protocol!r} works out "{item}" on shares, which takes params.degree 1 or 2, '
                f"not {plan.degree:g}"
            )


def discloses(public: Public) -> list[Disclosure | str]:
    declared, first = [*METHOD.discloses(public), *order_disclosed(public)], public.parties[0]
    if kept_model(public) is None:
        return declared
    if is_vertical(public.partition):
        sentence = "Each party learns its own columns of the codebook in params.model."
        return [*declared, Disclosure("start", Audience.COLUMN_HOLDERS, sentence)]
    return [*declared, Disclosure("start", (first,), f"{first} learns the whole codebook in params.model.")]


def traffic(public: Public) -> int:
    if not ((items := hidden_items(public)) or Plan.foreseen(public).request):
        return 0
    prices = Prices(Plan, public)
    work = prices.metered(partial(readout.learn, items=items), METHOD.discloses(public))
    return prices.total(work, readout.passes(prices.plan, items))
