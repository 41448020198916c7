"""The `intersection-size` task by commutative encryption. `commutative_size` says who learns what."""

from ppsom.blocks.commutative import LEAKS, commutative_size
from ppsom.blocks.intersection.task import discloses
from ppsom.runs import Outcome
from ppsom.runtime import Party
from ppsom.task import Protocol


async def _run(me: Party, items: list[str]) -> Outcome:
    return Outcome(result={"size": await commutative_size(me, items, max_items=me.params["max_items"])})


PROTOCOL = Protocol(run=_run, discloses=discloses, leaks=LEAKS)
