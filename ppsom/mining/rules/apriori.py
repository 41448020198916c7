"""The public course of Apriori: which questions are asked, given the answers so far. Nothing here sees a basket."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, compress, groupby, islice
from typing import Any

import attrs

from ppsom.errors import InputError
from ppsom.mining.rules.baskets import Baskets, Ints, Itemset, Params
from ppsom.mining.rules.thresholds import threshold
from ppsom.runs import Public

MAX_ITEMSETS = 50_000
MAX_QUESTIONS = 2_000_000


@attrs.frozen
class Questions:
    """For each pair: do the baskets with `parts[i]` make up at least `share` of those with `wholes[i]`?

    `kind` is "support", where every whole is the empty set, or "confidence".
    """

    kind: str
    share: Fraction
    parts: Sequence[Itemset]
    wholes: Sequence[Itemset]

    @classmethod
    def of_support(cls, public: Public[Params, Any], itemsets: Sequence[Itemset]) -> "Questions":
        return cls("support", threshold(public, "support"), itemsets, [()] * len(itemsets))

    def excess(self, baskets: Baskets) -> Ints:
        """Numbers whose sums over the sites are at least 0 just where the answer is yes."""
        return self.share.denominator * baskets.counts(self.parts) - self.share.numerator * baskets.counts(self.wholes)


class Apriori:
    """Iterate to get a batch of questions for each length of itemset, then one for the rules, and `answer` each.

    `itemsets` and `rules`, as (itemset, its premise), hold those that have passed.
    """

    def __init__(self, public: Public[Params, Any], items: int) -> None:
        self._public, self._items = public, items
        self.itemsets: list[Itemset] = []
        self.rules: list[tuple[Itemset, Itemset]] = []

    def __iter__(self) -> Iterator[Questions]:
        candidates: list[Itemset] = [(item,) for item in range(self._items)]
        while candidates:
            known = len(self.itemsets)
            yield Questions.of_support(self._public, candidates)
            _check(len(self.itemsets), MAX_ITEMSETS, "frequent itemsets")
            if len(candidates[0]) == self._public.params.max_length:
                break
            candidates = list(islice(_joined(self.itemsets[known:]), MAX_QUESTIONS + 1))
            _check(len(candidates), MAX_QUESTIONS, "candidate itemsets of one length")
        _check(sum(2 ** len(itemset) - 2 for itemset in self.itemsets), MAX_QUESTIONS, "rules to test")
        pairs = [
            (both, premise)
            for both in self.itemsets
            for size in range(1, len(both))
            for premise in combinations(both, size)
        ]
        if pairs:
            yield Questions("confidence", threshold(self._public, "confidence"), *zip(*pairs))

    def answer(self, questions: Questions, passed: Any) -> None:
        if questions.kind == "support":
            self.itemsets += compress(questions.parts, passed)
        else:
            self.rules += compress(zip(questions.parts, questions.wholes), passed)


def _joined(frequent: Sequence[Itemset]) -> Iterator[Itemset]:
    """In order, the itemsets with one more item whose subsets are all in `frequent`, which is in order."""
    known = set(frequent)
    for start, group in groupby(frequent, lambda itemset: itemset[:-1]):
        for ends in combinations([itemset[-1] for itemset in group], 2):
            if all(start[:at] + start[at + 1 :] + ends in known for at in range(len(start))):
                yield start + ends


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"there are over {limit:,} {what}, which is the limit; raise params.support, or set params.max_length"
        )
