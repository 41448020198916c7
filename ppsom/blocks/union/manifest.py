"""The manifest of `union`."""

from collections.abc import Iterator
from typing import Any

from ppsom.blocks.commutative import LEAKS, commutative_union, points_per_item
from ppsom.blocks.items import sizes_disclosed
from ppsom.blocks.servers import engine_memory, helpers_learn
from ppsom.blocks.union import attacks, truth
from ppsom.blocks.union.secure import secure_union
from ppsom.blocks.union.task import Items, Params, outcome, prepare, reference, texts
from ppsom.crypto.group import POINT_BYTES
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Audience, Disclosure, Protocol, Release, Task


async def _secure(me: Party, items: Items | None) -> Outcome | None:
    Release.of(me).permit("union")
    union = await secure_union(me, texts(items or ()))
    return None if items is None else outcome(me.public, items, union)


def _secure_discloses(public: Public[Params, Any]) -> list[Disclosure | str]:
    union = "the union, in every spelling that occurs, and not who holds an item or the size of any set"
    return [Disclosure("union", Audience.ALL, f"Every party learns {union}."), *helpers_learn(public, "the union")]


async def _paper(me: Party, items: Items) -> Outcome:
    Release.of(me).permit("union")
    Release.of(me).permit("sizes")
    union = await commutative_union(me, texts(items), max_length=me.params.max_length, max_items=me.params.max_items)
    return outcome(me.public, items, union)


def _paper_discloses(public: Public[Params, Any]) -> Iterator[Disclosure | str]:
    yield Disclosure("union", Audience.ALL, "Every party learns the union, in every spelling that occurs.")
    yield sizes_disclosed(public)
    if public.params.max_items is not None:
        yield "Every party learns the sum of the sets' sizes."
    if public.params.max_length is None:
        yield "Every party learns the length of each set's longest item."


def _paper_traffic(public: Public[Params, Any]) -> int:
    """What the padding alone sends: each of n lists makes n hops, goes to the first party, and goes round merged."""
    parties, rows = len(public.parties), public.params.max_items or 0
    return (2 * parties**2 - 1) * rows * points_per_item(public.params.max_length or 0) * POINT_BYTES


TASK = Task(
    summary="The items that any party holds",
    params=Params,
    input=list[str | int],
    prepare=prepare,
    reference=reference,
    dealer_infers="the number and total length of the union's items, enough to test a guess at them",
    protocols={
        "secure": Protocol(run=_secure, discloses=_secure_discloses, memory=engine_memory, on_servers=True),
        "paper": Protocol(run=_paper, discloses=_paper_discloses, leaks=LEAKS, traffic=_paper_traffic),
    },
    attacks=attacks.ATTACKS,
    truths=(truth.items, truth.overlaps),
)
