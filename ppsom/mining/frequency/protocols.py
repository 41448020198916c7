"""One count among customers. The published protocol is `secure`; the survey's reading of it reuses keys.

The survey gives each customer one set of keys, and asks for the total of 1s and the total of 0s.
With `tolerate` or `servers`, customers send shares of their bits to the servers instead.

Learns: the miner gets the count. With all customers but two, it still gets only the sum of those two bits.
Breaks: with `reuse_keys`, the miner alone subtracts a customer's two answers and gets its bit.
"""

from collections.abc import Iterator

from ppsom.blocks.servers import helpers_learn
from ppsom.mining.frequency import survey
from ppsom.mining.frequency.task import Params, Sizes, outcome
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.runtime import Party
from ppsom.task import Disclosure, Protocol, Release


async def customer(me: Party, bit: int | None) -> None:
    """Also a server with no data."""
    Release.of(me).permit("count")
    counts = _counts(me.public)
    await survey.answer(me, me.parties, None if bit is None else [bit, 1 - bit][:counts], counts, "frequency")


async def miner(me: Party) -> Outcome:
    ones, *_ = await survey.tally(me, me.parties, _counts(me.public), "frequency")
    return outcome(ones, len(me.parties))


def _counts(public: Public[Params, Sizes]) -> int:
    """That of the 1s and, where keys are reused, that of the 0s."""
    return 2 if public.params.reuse_keys else 1


def discloses(public: Public[Params, Sizes]) -> Iterator[Disclosure | str]:
    count = "The miner learns how many customers have a 1. Customers who collude with it can subtract their own bits."
    yield Disclosure("count", (MINER,), count)
    yield "The number of customers is public."
    yield from helpers_learn(public)
    if public.params.reuse_keys:
        yield "Keys are reused, so the miner can read every customer's bit."


def traffic(public: Public[Params, Sizes]) -> int:
    return survey.traffic(public, len(public.parties), _counts(public))


SECURE: Protocol = Protocol(
    run=customer,
    discloses=discloses,
    check=survey.refuse_reuse,
    traffic=traffic,
    helpers=lambda public: {MINER: miner},
    memory=lambda public: survey.memory(public, len(public.parties), 1),
    on_servers=True,
)
PAPER: Protocol = Protocol(
    run=customer,
    discloses=discloses,
    leaks="With reuse_keys = true the miner reads every customer's bit; without it, this is the same as `secure`.",
    helpers=lambda public: {MINER: miner},
    traffic=traffic,
)
