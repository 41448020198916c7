"""The `naive-bayes` task. Several parties are sites, and all learn the model.

The rows of a single party become customers, and only the miner learns it. A helper has no input, so a test table is
then held by one more party, the analyst, who hands it to the miner.
"""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import attrs
import numpy as np
from msgspec import Meta

from ppsom.dataset.columns import Levels, common_names, merged_levels
from ppsom.errors import InputError
from ppsom.mining import categories
from ppsom.mining.bayes import model
from ppsom.mining.categories import Columns, Sizes
from ppsom.mining.frequency.task import as_customers, check_customers
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.tables import limits
from ppsom.task import Holding, Prepared
from ppsom.task.records import restored

ANALYST = "analyst"
MOST_ANSWERS = 10_000_000


@attrs.frozen(kw_only=True)
class Params(categories.CategoryParams):
    """`smoothing` is added to each count of a value in a class. `reuse_keys` is for customers under `paper`."""

    smoothing: Annotated[float, Meta(ge=0, le=1e12)] = 1.0
    reuse_keys: bool = False


def from_customers(public: Public[Params, Sizes]) -> bool:
    return len(public.sizes) == 1


def customers(public: Public[Params, Sizes]) -> tuple[str, ...]:
    return public.parties[1:] if public.params.test else public.parties


def customer_count(public: Public[Params, Sizes]) -> int:
    return len(public.parties) - bool(public.params.test)


def as_written(public: Public[Params, Sizes]) -> Public:
    """The run with the scenario's own parties, in place of any customers."""
    return attrs.evolve(public, parties=tuple(public.sizes)) if from_customers(public) else public


def questionnaire(public: Public[Params, Sizes]) -> Levels:
    """The answers that a customer can give."""
    (sizes,) = public.sizes.values()
    return categories.with_listed(public, sizes.names, sizes.levels)


def outcome(public: Public[Params, Sizes], counts: model.Counts, levels: Levels, test: Columns | None) -> Outcome:
    """The model, and the classes that it gives to the learner's own copy of the test table."""
    predict = partial(model.predict, counts, levels, smoothing=public.params.smoothing)
    return categories.classified(as_written(public), model.described(counts, levels), levels, test, predict)


def analysts_table(payload: Any) -> Columns | None:
    return restored(payload, Columns | None, "the test table")


def check(public: Public[Params, Sizes]) -> None:
    if public.params.reuse_keys and len(public.parties) > 1:
        raise InputError("params.reuse_keys is for customers, the rows of a single party; sites have no such keys")


def prepare(holding: Holding, public: Public[Params, Sizes]) -> Prepared:
    if len(public.parties) > 1:
        return categories.prepare(holding, public)
    check_customers(holding.data)
    prepared = categories.prepare(holding, public)
    alone = attrs.evolve(public, sizes={holding.name: prepared.sizes})
    categories.check_sites(alone)
    own = categories.held(alone, prepared.value)
    return Prepared(prepared.value, attrs.evolve(prepared.sizes, levels=merged_levels(alone, own, own)))


def cast(public: Public[Params, Sizes], inputs: Mapping[str, Any]) -> Mapping[str, Any]:
    if not from_customers(public) or not inputs:
        return inputs
    (value,) = inputs.values()
    analyst = {ANALYST: value.test} if public.params.test else {}
    return analyst | as_customers(list(categories.coded(value.columns, questionnaire(public))))


def settle(public: Public[Params, Sizes]) -> Params:
    if from_customers(public):
        rows, classes = model.shape(questionnaire(public))
        where = f"{len(customers(public)):,} customers and {rows * classes:,} counts (sites have no such limit)"
        limits.check(len(customers(public)) * rows * classes, MOST_ANSWERS, "encrypted answers", where)
        return public.params
    categories.check_sites(public)
    if not categories.unlisted(public):
        model.shape(categories.listed(public, common_names(public)))
    return public.params


def reference(public: Public[Params, Sizes], inputs: Mapping[str, Any]) -> dict[str, Outcome]:
    if from_customers(public):
        levels = questionnaire(public)
        counts = model.count(np.array([inputs[name] for name in customers(public)]), levels)
        return {MINER: outcome(public, counts, levels, analysts_table(inputs.get(ANALYST)))}
    levels = categories.agreed_levels(public, inputs)
    codes = np.concatenate([categories.coded(value.columns, levels) for value in inputs.values()])
    counts = model.count(codes, levels)
    return {
        name: outcome(public, counts, categories.agreed_levels(public, inputs, name), value.test)
        for name, value in inputs.items()
    }
