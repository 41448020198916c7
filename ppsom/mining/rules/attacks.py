"""Attacks on association rules: on the published ring and union, and from the result alone."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from ppsom.blocks.commutative import ciphertexts
from ppsom.blocks.sums.attacks import ring_values
from ppsom.blocks.sums.paper import neighbours
from ppsom.leakage.attack import Guess, attack, informed, outsiders, together
from ppsom.leakage.watching import unwatched
from ppsom.mining.rules.apriori import Apriori, Questions
from ppsom.mining.rules.baskets import Baskets, Ints, Itemset
from ppsom.mining.rules.items import listed_items
from ppsom.mining.rules.thresholds import threshold
from ppsom.runs import View


class Course:
    """The questions of a finished run, worked out again from a party's result, and so in its spelling.

    `lengths` has the candidate itemsets of each length, `rules` the candidate rules if there were any, and `summed`
    the itemsets that `paper` sent round the ring.
    """

    def __init__(self, view: View, party: str | None = None) -> None:
        party = party or next(party for party in view.public.parties if view.outputs.get(party))
        self._view, self.result = view, view.outputs[party].result
        levels = unwatched(view).outputs[party].result.get("levels", {})
        self.items = listed_items(view.public) or levels.get(view.public.params.items, [])
        places = {item: at for at, item in enumerate(self.items)}
        self.frequent = [tuple(places[item] for item in itemset) for itemset in self.result["itemsets"]]
        self.lengths: list[Questions] = []
        self.rules: Questions | None = None
        search, known = Apriori(view.public, len(self.items)), set(self.frequent)
        for questions in search:
            if questions.kind == "support":
                search.answer(questions, [itemset in known for itemset in questions.parts])
                self.lengths.append(questions)
            else:
                self.rules = questions
        unions = view.disclosed.get(party, {}).get("unions", ())
        self.summed = [length.parts[at] for length, union in zip(self.lengths, unions) for at in union]

    def baskets(self, parties: Sequence[str]) -> Baskets:
        return Baskets(self.items, *(self._view.inputs[party] for party in parties))

    def excess(self, parties: Sequence[str], itemsets: Sequence[Itemset]) -> Ints:
        """The excess supports in the pooled baskets of `parties`."""
        return Questions.of_support(self._view.public, itemsets).excess(self.baskets(parties))

    def frequent_at(self, parties: Sequence[str]) -> set[Itemset]:
        """The candidates that are frequent at one or more of `parties`."""
        candidates = [itemset for length in self.lengths for itemset in length.parts]
        return {s for party in parties for s in compress(candidates, self.excess([party], candidates) >= 0)}

    def named(self, itemsets: set[Itemset]) -> list[list[str]]:
        return [[self.items[item] for item in itemset] for itemset in sorted(itemsets)]


@attack("ring-neighbours")
def ring_neighbours(view: View) -> Iterator[Guess]:
    """What leaves a site less what reached it is its own term. The ring's ends fall only if counts are opened."""
    if view.select("rules/*/pass0") and informed(view):
        course, parties = Course(view), view.public.parties
        for victim in outsiders(view):
            before, after = neighbours(parties, victim)
            if victim in parties[1:-1] and before in view.coalition and after in view.coalition:
                yield from _from_excesses(view, course, [victim], *_added(view, before, victim))
            for counts in ring_values(view, victim, tag="rules/counts"):
                yield _counts([victim], [(), *course.frequent], counts)


@attack("ring-ends")
def ring_ends(view: View) -> Iterator[Guess]:
    """The first site has the mask and the last the masked total, so together they get the sum of the sites between."""
    parties = view.public.parties
    if view.select("rules/*/pass0") and informed(view) and {parties[0], parties[-1]} <= set(view.coalition):
        course, inner = Course(view), [party for party in parties[1:-1] if party in view.coalition]
        if len(outsiders(view)) > 1:  # a lone one is the victim of its neighbours
            supports, rules = _added(view, parties[0], parties[-2])
            if inner:
                supports -= course.excess(inner, course.summed)
            if inner and course.rules:
                rules -= course.rules.excess(course.baskets(inner))
            yield from _from_excesses(view, course, outsiders(view), supports, rules)


@attack("shared-frequent-sets")
def shared_frequent_sets(view: View) -> Iterator[Guess]:
    """The first site holds every encrypted list, and counts what its own has in common with each of the others."""
    first = view.public.parties[0]
    if view.select("sets/returned") and first in informed(view):
        own = [ciphertexts(message.payload) for message in view.select("sets/returned", receiver=first)]
        course = Course(view)
        mine, everywhere = course.frequent_at([first]), set(course.frequent)
        lengths = [at for at, length in enumerate(course.lengths) if mine.intersection(length.parts)]
        for victim in outsiders(view):
            theirs = [ciphertexts(message.payload) for message in view.select("sets/finished", sender=victim)]
            if lengths and len(theirs) == len(course.lengths):
                yield Guess(
                    victim,
                    [len(own[at] & theirs[at]) for at in lengths],
                    metric="exact",
                    what=f"numbers of frequent itemsets in common with {first}, by length",
                    truth="overlaps",
                    args=(first, lengths),
                    baseline=[len(mine & everywhere & set(course.lengths[at].parts)) for at in lengths],
                )


@attack("union-less-own")
def union_less_own(view: View) -> Iterator[Guess]:
    """A candidate in the published union that is frequent at no member is frequent at another site."""
    if (members := informed(view)) and "unions" in view.disclosed[members[0]]:
        course = Course(view)
        own = course.frequent_at(members)
        yield from _frequent_elsewhere(view, course, set(course.summed) - own, set(course.frequent) - own)


@attack("frequent-elsewhere", source="output")
def frequent_elsewhere(view: View) -> Iterator[Guess]:
    """An itemset that is frequent in all the baskets, and at no member, is frequent at another site."""
    if members := informed(view):
        course = Course(view)
        own = course.frequent_at(members)
        every_item: set[Itemset] = {(item,) for item in range(len(course.items))}
        yield from _frequent_elsewhere(view, course, set(course.frequent) - own, every_item - own)


@attack("counts-less-own", source="output")
def counts_less_own(view: View) -> Iterator[Guess]:
    """With `support` open, all sites but one subtract their own counts."""
    if "support" in view.public.open and len(outsiders(view)) == 1 and (members := informed(view)):
        course = Course(view)
        itemsets, pooled = [(), *course.frequent], [course.result["baskets"], *course.result["counts"]]
        yield _counts(outsiders(view), itemsets, pooled - course.baskets(members).counts(itemsets))


def _added(view: View, earlier: str, later: str) -> tuple[Ints, Ints]:
    """What the sites after `earlier`, up to `later`, added to the ring: for the itemsets, and for the rules."""
    supports, rules = (_ring(view, kind, later) - _ring(view, kind, earlier) for kind in ("support", "confidence"))
    return supports, rules


def _ring(view: View, kind: str, sender: str) -> Ints:
    """All the running totals that `sender` passed on."""
    passed = [message.payload[:, 0] for message in view.select(f"rules/{kind}/pass0", sender=sender)]
    return np.concatenate([np.zeros(0, np.uint64), *passed]).view(np.int64)


def _from_excesses(view: View, course: Course, victims: list[str], supports: Ints, rules: Ints) -> Iterator[Guess]:
    """The excesses of a rule and of its two itemsets fix the number of baskets, and that gives every count."""
    if not course.summed or len(supports) != len(course.summed):
        return
    a, b = threshold(view.public, "support").as_integer_ratio()
    c, d = threshold(view.public, "confidence").as_integer_ratio()
    excess = dict(zip(course.summed, supports.tolist()))
    if course.rules and len(rules) and c != d:
        both, premise = excess[course.rules.parts[0]], excess[course.rules.wholes[0]]
        size = (b * int(rules[0]) - d * both + c * premise) // (a * (d - c))
        yield _counts(victims, [(), *excess], [size, *((value + a * size) // b for value in excess.values())])
    else:
        truth, args = "excesses", (victims, course.summed)
        yield Guess(together(victims), supports, "exact", what="excess supports", truth=truth, args=args)


def _counts(victims: list[str], itemsets: Sequence[Itemset], counts: Any) -> Guess:
    truth, args = "counts", (victims, itemsets)
    return Guess(together(victims), counts, "exact", what="counts of baskets and itemsets", truth=truth, args=args)


def _frequent_elsewhere(view: View, course: Course, found: set[Itemset], baseline: set[Itemset]) -> Iterator[Guess]:
    if found:
        yield Guess(
            together(outsiders(view)),
            course.named(found),
            metric="set",
            what="locally frequent candidates that the coalition lacks",
            truth="locally_frequent",
            args=(informed(view), outsiders(view)),
            baseline=course.named(baseline),
        )


ATTACKS = (ring_neighbours, ring_ends, shared_frequent_sets, union_less_own, frequent_elsewhere, counts_less_own)
