"""Frequency mining as published, which is `secure`, or with `reuse_keys` as the survey reads.

The survey gives each customer one set of keys, and asks for the total of 1s and the total of 0s.

Learns: the miner gets the count, and customers get nothing.
Breaks: with `reuse_keys`, the miner alone subtracts a customer's two answers and gets its bit.
"""

from ppsom.mining.frequency import counting, secure
from ppsom.mining.frequency.task import outcome
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.runtime import Party
from ppsom.task import Protocol


async def _customer(me: Party, bit: int) -> None:
    if me.params["reuse_keys"]:
        await counting.answer(me, [bit, 1 - bit], reuse_keys=True)
    else:
        await secure.customer(me, bit)


async def _reusing_miner(me: Party) -> Outcome:
    ones, zeros = await counting.tally(me, me.parties, 2, reuse_keys=True)
    return outcome(ones, ones + zeros)


def _discloses(public: Public) -> list[str]:
    reuse = ["Keys are reused, so the miner can read every customer's bit."]
    return secure.discloses(public) + reuse * public.params["reuse_keys"]


PROTOCOL = Protocol(
    run=_customer,
    discloses=_discloses,
    leaks="With reuse_keys = true the miner reads every customer's bit; without it, this is the same as `secure`.",
    helpers=lambda public: {MINER: _reusing_miner if public.params["reuse_keys"] else secure.miner},
)
