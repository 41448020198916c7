"""Association rules that open one bit for each candidate."""

from collections.abc import Awaitable, Callable
from fractions import Fraction
from typing import Any

from ppsom import engine
from ppsom.blocks.exact import COUNTS
from ppsom.blocks.servers import engine_memory, helpers_learn
from ppsom.blocks.sums import secure_sum
from ppsom.mining.rules.apriori import Apriori, Questions
from ppsom.mining.rules.baskets import Baskets, Contents, Ints
from ppsom.mining.rules.items import agree
from ppsom.mining.rules.task import discloses, outcome
from ppsom.mining.rules.thresholds import excess_bits
from ppsom.runs import Outcome
from ppsom.runtime import Party
from ppsom.task import Protocol, Release

Judge = Callable[[Party, Questions, Ints], Awaitable[Any]]


async def secure_rules(me: Party, value: Contents | None) -> Outcome | None:
    """Return what Apriori finds in the pooled baskets. Candidates come from the frequent sets, which are public.

    Learns: any coalition gets the result, and nothing of a site's counts or of its number of baskets.
    Cost: one comparison for each candidate itemset and rule, and the rounds of one for each length.
    """
    costs = engine.costs_of(me.public)
    planned = costs.set_up()

    async def passing_if_it_fits(me: Party, questions: Questions, summands: Ints) -> Any:
        """Each batch of questions is public before it is asked, and adds to the run's estimate."""
        nonlocal planned
        count, outsiders = len(summands), len(set(me.parties).difference(me.public.servers))
        price = costs.less(count, excess_bits(me.public, questions.share)) + costs.opening(count // 8)
        planned += price.traffic + 8 * count * outsiders
        me.foresee(me.public, planned)
        return await passing(me, questions, summands)

    return await mine(me, value, passing_if_it_fits, secure_sum)


async def passing(me: Party, questions: Questions, summands: Ints) -> Any:
    """Where the sum of the parties' `summands`, the pooled excess, is at least 0."""
    short = await engine.negative(engine.summand(me, summands), excess_bits(me.public, questions.share))
    return ~await Release.of(me).publish("passing", short, f"rules/{questions.kind}/short")


async def mine(
    me: Party, value: Contents | None, judge: Judge, add: Callable[..., Awaitable[list[Fraction]]]
) -> Outcome | None:
    """Run Apriori. `judge` answers questions from this site's excesses, and `add` sums counts that are to be opened."""
    items = await agree(me, value.holders if value else ())
    search, baskets = Apriori(me.public, len(items)), Baskets(items, value) if value else Baskets(items)
    for step, questions in enumerate(search):
        me.step = step
        search.answer(questions, await judge(me, questions, questions.excess(baskets)))
    counts = None
    if "support" in me.public.open:
        Release.of(me).permit("support")
        own = baskets.counts([(), *search.itemsets]).tolist()
        counts = list(map(int, await add(me, own, COUNTS, tag="rules/counts")))
    return None if value is None else outcome(me.public, items, search, counts)


PROTOCOL: Protocol = Protocol(
    run=secure_rules,
    discloses=lambda public: [
        *discloses(public),
        *helpers_learn(public, "the items and which itemsets and rules pass"),
    ],
    memory=engine_memory,
    on_servers=True,
)
