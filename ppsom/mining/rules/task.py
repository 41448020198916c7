"""The `association-rules` task: sites hold baskets, and all learn which itemsets and rules pass the thresholds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ppsom.dataset.columns import check_levels
from ppsom.mining.rules.apriori import Apriori
from ppsom.mining.rules.baskets import Baskets, Contents, Params
from ppsom.mining.rules.items import listed_items, pooled_items
from ppsom.mining.rules.thresholds import threshold
from ppsom.runs import Outcome, Public
from ppsom.task import Audience, Disclosure

OPENS = {
    "levels": "the items that occur, however rarely and as they are spelled, and not who holds them",
    "support": "the number of baskets, and how many of them hold each frequent itemset",
}


def discloses(public: Public[Params, Any]) -> Iterator[Disclosure]:
    yield Disclosure("passing", Audience.ALL, "Every party learns which itemsets and rules pass the thresholds.")
    if listed_items(public) is None:
        yield Disclosure("levels", Audience.ALL, f"Every party learns {OPENS['levels']}.")
    if "support" in public.open:
        yield Disclosure("support", Audience.ALL, f"Every party learns {OPENS['support']}.")


def outcome(public: Public[Params, Any], items: Sequence[str], search: Apriori, counts: list[int] | None) -> Outcome:
    def named(itemset: Iterable[int]) -> list[str]:
        return [items[item] for item in sorted(itemset)]

    itemsets = list(map(named, search.itemsets))
    rules: list[dict[str, Any]] = [{"if": named(x), "then": named(set(both) - set(x))} for both, x in search.rules]
    result: dict[str, Any] = {"itemsets": itemsets, "rules": rules}
    joined = (public.params.separator or ";").join
    tables: dict[str, dict[str, Any]] = {
        "itemsets": {"items": list(map(joined, itemsets))},
        "rules": {side: [joined(rule[side]) for rule in rules] for side in ("if", "then")},
    }
    if counts is not None:
        count = dict(zip([(), *search.itemsets], counts))
        for rule, (both, premise) in zip(rules, search.rules):
            rule.update(count=count[both], support=count[both] / count[()], confidence=count[both] / count[premise])
        result.update(baskets=counts[0], counts=counts[1:])
        tables["itemsets"].update(count=counts[1:], support=[number / counts[0] for number in counts[1:]])
        tables["rules"].update({key: [rule[key] for rule in rules] for key in ("count", "support", "confidence")})
    if listed_items(public) is None:
        result["levels"] = {public.params.items: list(items)}
    return Outcome(result, tables)


def check(public: Public[Params, Any]) -> None:
    for key in ("support", "confidence"):
        threshold(public, key)
    column = [public.params.items]
    check_levels(public, column, column if listed_items(public) is None else [])


def reference(public: Public[Params, Any], inputs: Mapping[str, Contents]) -> dict[str, Outcome]:
    items = pooled_items(public, inputs, public.parties[0])
    search, baskets = Apriori(public, len(items)), Baskets(items, *(inputs[name] for name in public.parties))
    for questions in search:
        search.answer(questions, questions.excess(baskets) >= 0)
    counts = baskets.counts([(), *search.itemsets]).tolist() if "support" in public.open else None
    return {name: outcome(public, pooled_items(public, inputs, name), search, counts) for name in public.parties}
