"""The `union` task by commutative encryption."""

from ppsom.blocks.commutative import LEAKS, commutative_union
from ppsom.blocks.sets import sizes_disclosed
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Protocol


async def _run(me: Party, items: list[str]) -> Outcome:
    union = await commutative_union(me, items, max_length=me.params["max_length"], max_items=me.params["max_items"])
    return Outcome(result={"union": union})


def _discloses(public: Public) -> list[str]:
    lengths = ["Every party learns the length of each set's longest item."] * (public.params["max_length"] is None)
    return ["Every party learns the union.", sizes_disclosed(public), *lengths]


PROTOCOL = Protocol(run=_run, discloses=_discloses, leaks=LEAKS)
