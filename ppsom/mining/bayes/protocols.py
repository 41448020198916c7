"""Sites add up their counts, and customers answer a frequency count for each count (Yang, Zhong and Wright).

Under `secure` customers answer them as one batch or, with `tolerate` or `servers`, send shares to the servers.

Learns: any tolerated coalition of sites, or the miner with any customers, gets the pooled counts and nothing else.
Breaks: `paper` adds by the survey's ring sum, so a site's two neighbours recover its counts. With `reuse_keys`, the
miner alone reads every customer's row.
"""

import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ppsom.blocks import to_miner
from ppsom.blocks.exact import COUNTS, Range
from ppsom.blocks.servers import PROCESS_BYTES, engine_memory, helpers_learn
from ppsom.blocks.sums import ring_sum, secure_sum
from ppsom.blocks.sums.secure import secure_sum_memory, secure_sum_traffic
from ppsom.dataset.columns import Levels, common_names
from ppsom.mining import categories
from ppsom.mining.bayes import model
from ppsom.mining.bayes.task import (
    ANALYST,
    Params,
    analysts_table,
    as_written,
    customer_count,
    customers,
    from_customers,
    outcome,
    questionnaire,
)
from ppsom.mining.categories import Rows, Sizes
from ppsom.mining.frequency import batch, survey
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.runtime import Helper, Party
from ppsom.task import Audience, Disclosure, Protocol, Release

Adder = Callable[[Party, Sequence[int], Range], Awaitable[list[Fraction]]]


async def learn(add: Adder, me: Party, value: Any) -> Outcome | None:
    """A site, a customer, the analyst or a server with no data. `add` is the sum that sites use."""
    if not from_customers(me.public):
        return await _site(add, me, value)
    if me.params.test:
        Release.of(me).permit("test")
        await to_miner.pass_on(me, ANALYST, value, "bayes/test")
    await _answer(me, None if me.name == ANALYST else value)
    return None


def helpers(public: Public[Params, Sizes]) -> dict[str, Helper]:
    return {MINER: _miner} if from_customers(public) else {}


def discloses(public: Public[Params, Sizes]) -> Iterator[Disclosure | str]:
    counts = "how many rows each class has, and how many of them have each value of each attribute"
    lone = "A class with one row shows that whole row."
    if not from_customers(public):
        rest = "All sites but one can subtract their own counts to get the last one's."
        yield Disclosure("counts", Audience.ALL, f"Every party learns {counts}. {lone} {rest}")
        yield from categories.set_up_discloses(public)
        yield from helpers_learn(public, "the levels")
        return
    rest = "Customers who collude with it can subtract their own rows."
    yield Disclosure("counts", (MINER,), f"The miner learns {counts}. {lone} {rest}")
    yield "The number of customers and the column names are public."
    if categories.unlisted(as_written(public)):
        yield "The values that occur in each column without listed levels are read off the table, and public."
    if public.params.test:
        yield Disclosure("test", (MINER,), "The miner sees the test table, which it classifies.")
        if public.asked_servers:
            yield "The servers learn how many bytes the test table takes."
    if public.params.reuse_keys:
        yield "Keys are reused, so the miner can read every customer's row."
    yield from helpers_learn(public)


def _is_batch(public: Public[Params, Sizes]) -> bool:
    return public.protocol == "secure" and not public.collusion_keys


def _traffic(public: Public[Params, Sizes]) -> int:
    if not from_customers(public):
        counts = _site_counts(public) if public.protocol == "secure" else 0
        return counts and secure_sum_traffic(public, counts, COUNTS)
    if _is_batch(public):
        return _packing(public, questionnaire(public)).traffic
    return survey.traffic(public, customer_count(public), _counts(public))


def _memory(public: Public[Params, Sizes]) -> int:
    if not from_customers(public):
        union = engine_memory(public) if categories.unlisted(public) else PROCESS_BYTES
        return union + secure_sum_memory(public, _site_counts(public), COUNTS)
    return survey.memory(public, customer_count(public), _counts(public))


def _counts(public: Public[Params, Sizes]) -> int:
    return math.prod(model.shape(questionnaire(public)))


def _site_counts(public: Public[Params, Sizes]) -> int:
    """0 until all levels are known."""
    return 0 if categories.unlisted(public) else math.prod(model.shape(categories.listed(public, common_names(public))))


def _packing(public: Public[Params, Sizes], levels: Levels) -> batch.Packing:
    return batch.Packing.cheapest(customer_count(public), len(model.free_rows(levels)) * model.shape(levels)[1])


async def _site(add: Adder, me: Party, value: Rows | None) -> Outcome | None:
    levels, codes = await categories.agree(me, value)
    own = model.count(codes, levels)
    Release.of(me).permit("counts")
    totals = await add(me, own.ravel().tolist(), COUNTS)
    if value is None:
        return None
    return outcome(me.public, np.array(list(map(int, totals))).reshape(own.shape), levels, value.test)


async def _answer(me: Party, row: categories.Codes | None) -> None:
    Release.of(me).permit("counts")
    public, levels = me.public, questionnaire(me.public)
    own = None if row is None else model.count(row[None], levels)
    if not _is_batch(public):
        senders = customers(public) if public.collusion_keys and me.name in public.servers else ()
        bits = None if own is None else own.ravel().tolist()
        await survey.answer(me, senders, bits, math.prod(model.shape(levels)), "bayes")
    elif own is not None:
        await batch.answer(me, own[model.free_rows(levels)].ravel().tolist(), _packing(public, levels))


async def _miner(me: Party) -> Outcome:
    public, levels = me.public, questionnaire(me.public)
    shape = model.shape(levels)
    test = analysts_table(await to_miner.passed_on(me, ANALYST, "bayes/test")) if me.params.test else None
    if _is_batch(public):
        counts = model.completed(await batch.tally(me, customers(public), _packing(public, levels)), levels)
    else:
        counts = np.array(await survey.tally(me, customers(public), math.prod(shape), "bayes"))
    return outcome(public, counts.reshape(shape), levels, test)


SECURE = Protocol(
    run=partial(learn, secure_sum),
    discloses=discloses,
    check=survey.refuse_reuse,
    helpers=helpers,
    traffic=_traffic,
    memory=_memory,
    on_servers=True,
)
PAPER = Protocol(
    run=partial(learn, ring_sum),
    discloses=discloses,
    leaks="A site's two neighbours recover its counts; with reuse_keys = true the miner reads every customer's row.",
    helpers=helpers,
    traffic=_traffic,
)
