"""What both protocols do. Sites add up their counts; customers answer one frequency count for each count."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ppsom.blocks.exact import COUNTS, Range
from ppsom.mining import categories
from ppsom.mining.bayes import model
from ppsom.mining.bayes.task import ANALYST, as_written, customers, from_customers, outcome, questionnaire
from ppsom.mining.frequency import counting
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.runtime import Helper, Party

Adder = Callable[[Party, Sequence[int], Range], Awaitable[list[Fraction]]]


async def learn(add: Adder, me: Party, value: Any) -> Outcome | None:
    """A site, a customer or the analyst. `add` is the sum that sites use."""
    if not from_customers(me.public):
        return await _site(add, me, value)
    if me.name == ANALYST:
        await me.send(MINER, "bayes/test", value)
    else:
        bits = model.count(value[None], questionnaire(me.public)).ravel().tolist()
        await counting.answer(me, bits, me.params["reuse_keys"])
    return None


def helpers(public: Public) -> dict[str, Helper]:
    return {MINER: _miner} if from_customers(public) else {}


def discloses(public: Public) -> list[str]:
    counts = "how many rows each class has, and how many of them have each value of each attribute"
    lone = "A class with one row shows that whole row."
    if not from_customers(public):
        rest = "All sites but one can subtract their own counts to get the last one's."
        return [f"Every party learns {counts}. {lone} {rest}", *categories.set_up_discloses(public)]
    found = [
        f"The miner learns {counts}. {lone} Customers who collude with it can subtract their own rows.",
        "The number of customers and the column names are public.",
    ]
    if categories.unlisted(as_written(public)):
        found.append("The values that occur in each column without listed levels are read off the table, and public.")
    if public.params["test"]:
        found.append("The miner sees the test table, which it classifies.")
    if public.params["reuse_keys"]:
        found.append("Keys are reused, so the miner can read every customer's row.")
    return found


def traffic(public: Public) -> int:
    if not from_customers(public):
        return 0
    counts = math.prod(model.shape(questionnaire(public)))
    return counting.traffic(len(customers(public)), counts, public.params["reuse_keys"])


async def _site(add: Adder, me: Party, value: Mapping[str, Any]) -> Outcome:
    levels = await categories.agree(me, value)
    own = model.count(categories.coded(value["columns"], levels), levels)
    totals = await add(me, own.ravel().tolist(), COUNTS)
    return outcome(me.public, np.array(list(map(int, totals))).reshape(own.shape), levels, value["test"])


async def _miner(me: Party) -> Outcome:
    levels = questionnaire(me.public)
    shape = model.shape(levels)
    test = await me.receive(ANALYST, "bayes/test") if me.params["test"] else None
    counts = await counting.tally(me, customers(me.public), math.prod(shape), me.params["reuse_keys"])
    return outcome(me.public, np.reshape(counts, shape), levels, test)
