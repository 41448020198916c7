"""The `intersection-size` task: every party has a set of strings, and all learn how many are in every set."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from ppsom.blocks.commutative import LEAKS, commutative_size
from ppsom.blocks.intersection import merged
from ppsom.blocks.intersection.secure import intersection_size
from ppsom.blocks.items import SetParams, prepare_set, sizes_disclosed
from ppsom.blocks.servers import engine_memory, helpers_learn
from ppsom.blocks.sets import needs_servers
from ppsom.blocks.union.attacks import overlap_sizes
from ppsom.blocks.union.truth import overlaps
from ppsom.crypto.group import POINT_BYTES
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Audience, Disclosure, Protocol, Release, Task

_ITEM_BYTES = 700


async def _run(count: Callable[..., Awaitable[int | None]], me: Party, items: list[str] | None) -> Outcome:
    Release.of(me).permit("size")
    Release.of(me).permit("sizes")
    return Outcome({"size": await count(me, items or (), max_items=me.params.max_items)})


def _discloses(public: Public[SetParams, Any]) -> list[Disclosure | str]:
    size = Disclosure("size", Audience.ALL, "Every party learns how many items all the sets have in common.")
    return [size, sizes_disclosed(public), *helpers_learn(public, "what the parties learn of the sets' sizes")]


def _secure_traffic(public: Public[SetParams, Any]) -> int:
    """Without `max_items` the sets' sizes are not known until the run."""
    if public.params.max_items is None:
        return 0
    if needs_servers(public):
        return merged.traffic(public, [public.params.max_items] * len(public.parties))
    from ppsom.blocks.intersection.membership import traffic  # needs numba and scipy, slow to import

    return traffic(public, public.params.max_items)


def _secure_memory(public: Public[SetParams, Any]) -> int:
    """Without `max_items`, only what the number of servers takes."""
    return engine_memory(public) + _ITEM_BYTES * (public.params.max_items or 0) * len(public.parties)


def _paper_traffic(public: Public[SetParams, Any]) -> int:
    """Each of n padded lists makes n hops, and goes to the first party."""
    parties = len(public.parties)
    return (parties**2 + parties - 1) * (public.params.max_items or 0) * POINT_BYTES


def _reference(public: Public[SetParams, Any], inputs: Mapping[str, list[str]]) -> dict[str, Outcome]:
    first, *others = inputs.values()
    return dict.fromkeys(public.parties, Outcome({"size": len(set(first).intersection(*others))}))


TASK = Task(
    summary="How many items every party holds",
    params=SetParams,
    input=list[str],
    prepare=prepare_set,
    reference=_reference,
    dealer_infers="the size of the sets, or params.max_items if that pads them",
    protocols={
        "secure": Protocol(
            run=partial(_run, intersection_size),
            discloses=_discloses,
            traffic=_secure_traffic,
            memory=_secure_memory,
            on_servers=True,
        ),
        "paper": Protocol(
            run=partial(_run, commutative_size), discloses=_discloses, leaks=LEAKS, traffic=_paper_traffic
        ),
    },
    attacks=(overlap_sizes,),
    truths=(overlaps,),
)
