"""One count under keys that are used once.

Learns: the miner gets the count. With all customers but two, it still gets only the sum of those two bits.
"""

from ppsom.mining.frequency import counting
from ppsom.mining.frequency.customers import refuse_reuse
from ppsom.mining.frequency.task import outcome
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.runtime import Party
from ppsom.task import Protocol


async def customer(me: Party, bit: int) -> None:
    await counting.answer(me, [bit])


async def miner(me: Party) -> Outcome:
    (count,) = await counting.tally(me, me.parties, 1)
    return outcome(count, len(me.parties))


def discloses(public: Public) -> list[str]:
    return [
        "The miner learns how many customers have a 1. Customers who collude with it can subtract their own bits.",
        "The number of customers is public.",
    ]


PROTOCOL = Protocol(run=customer, discloses=discloses, check=refuse_reuse, helpers=lambda public: {MINER: miner})
