"""The manifest that takes a task's place under `[privacy]`: what it refuses, discloses and costs."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np

from ppsom.blocks import matching
from ppsom.crypto.generator import Generator
from ppsom.dataset import agreement, model
from ppsom.dataset.block import matches_ids
from ppsom.dataset.encoding import are_indicators
from ppsom.dataset.records import Input, kept_model
from ppsom.engine.costs import in_pieces
from ppsom.errors import InputError
from ppsom.prototypes.floats import assign, quantization_error
from ppsom.prototypes.keeping import RUN_NAME, kept_weights
from ppsom.prototypes.prices import Prices
from ppsom.prototypes.private import foresight, reading
from ppsom.prototypes.private.curator import ANSWERS
from ppsom.prototypes.private.likelihood import log_likelihood
from ppsom.prototypes.private.method import Done, PrivateMethod
from ppsom.prototypes.table import chunk_rows
from ppsom.runs import Outcome, Public, Record
from ppsom.task import Audience, Disclosure, Match, Protocol, Task, same
from ppsom.task.partition import is_vertical

BOUND = 16.0

_OF_OWN_ROWS = ("cells", "segments")
_SET_UP_ANSWERS = 480  # for each column


def with_privacy(task: Task, method: PrivateMethod, check: Callable[[Public], None] = lambda public: None) -> Task:
    """`task`, with the manifest that it has under `[privacy]`. `check` refuses settled parameters."""
    opens = {item: reveals for item, reveals in task.opens.items() if item != "outliers"}
    plan = method.ordinary.plan
    protocol: Protocol = Protocol(
        run=method.run,
        discloses=partial(_discloses, method),
        check=check,
        compare=partial(_compare, method),
        traffic=partial(_traffic, method),
        memory=lambda public: Prices(plan, public).memory(1) if is_vertical(public.partition) else 0,
        on_servers=True,
    )
    private = attrs.evolve(
        task,
        opens=opens,
        sizes=reading.Announced,
        check=partial(_check, opens),
        prepare=lambda holding, public: reading.prepare(holding, public, plan.task, plan.noun),
        foresees=partial(foresight.warnings, method),
        settle=partial(_settle, task),
        protocols={"secure": protocol},
        reference=None,
        noisy_reference=partial(_all_that_is_learned, method),
        log_likelihood=partial(log_likelihood, method),
        spent=method.spent,
        attacks=(),
        truths=(),
        in_short=partial(_in_short, task),
        measures=partial(_true_error, method),
    )
    return attrs.evolve(task, private=private)


def _check(opens: Mapping[str, str], public: Public) -> None:
    agreement.check(public, opens)
    for item in _OF_OWN_ROWS:
        if is_vertical(public.partition) and item in public.open:
            raise InputError(
                f"{item!r} cannot be opened under [privacy] in a vertical partition: it tells the others about each "
                'single row, which no noise can hide. Open "profiles" to describe the segments'
            )


def _settle(task: Task, public: Public) -> Any:
    if not kept_model(public):
        bound = public.params.bound or BOUND * max(own.heaviest or 1 for own in public.sizes.values())
        public = attrs.evolve(public, params=attrs.evolve(public.params, bound=bound))
    return task.settle(reading.nominal(public))


def _in_short(task: Task, outcome: Outcome) -> list[str]:
    lines = task.in_short(outcome)
    return [*lines, "All these figures carry noise, and those of small segments most."] if lines else []


def _discloses(method: PrivateMethod, public: Public) -> list[Disclosure | str]:
    kept = kept_model(public)
    declared: list[Disclosure | str] = [RUN_NAME]
    if is_vertical(public.partition):
        declared.append("Each party's numbers of rows and of columns are public, and which the scenario makes text.")
        if any(own.heaviest for own in public.sizes.values()):
            declared.append("So is each party's largest weight, if it is above 1.")
        if matches_ids(public):
            declared.append(Disclosure("ids", Audience.ALL, f"{matching.DISCLOSES} No noise hides who is in a table."))
    else:
        declared.append("The columns' names are public, and no party's number of rows is.")
        if "file" in (public.params.scale, public.params.init):
            declared.append(Disclosure("files", Audience.ALL, "Every party learns whether all have the same files."))
        if "levels" in public.open:
            levels = "Every party and server learns the text values whose noisy count at some party is large."
            declared.append(Disclosure("levels", Audience.ALL, levels))
    if not kept and (given := _taken_as_public(public)):
        declared.append(
            f"The others can learn {' and '.join(given)}, with no noise. Nothing there may come from the private rows."
        )
    declared.append(Disclosure(ANSWERS, Audience.ALL, _answers(method, public)))
    if shared := [item for item in public.open if item not in _OF_OWN_ROWS]:
        declared.append(f"These follow from noisy sums, and every party and server can know them: {', '.join(shared)}.")
    if own := [item for item in public.open if item in _OF_OWN_ROWS]:
        declared.append(
            f"Each party works out the {' and '.join(own)} of its own rows. They are exact, and not for others."
        )
    if "profiles" in public.open and is_vertical(public.partition):
        declared.append("Every party and server learns the names of all columns, and the frequent values of text.")
    if kept and kept.spent:
        total = method.spent(public)
        declared.append(
            f"params.model has cost ε = {kept.spent.epsilon:g}. With this run that is ε = {total.epsilon:g}."
        )
    return declared


def _taken_as_public(public: Public) -> list[str]:
    params = public.params
    given = {"scale": params.scale == "file", "init": params.init, "levels": params.levels}
    return [f"params.{key}" for key in given if given[key]]


def _answers(method: PrivateMethod, public: Public) -> str:
    noun = method.ordinary.plan.noun
    weights = f"All know the {noun}s' weights, whatever `open` lists."
    if not method.asks(public):
        return f"Nothing is asked of the rows. {weights}"
    sums = {
        "their number": not is_vertical(public.partition),
        "each column's kind and scale": not (kept_model(public) or public.params.scale == "file"),
        f"the sums by {noun}": True,
    }
    listed = ", ".join(words for words in sums if sums[words])
    return f"Every party and server learns sums over all rows, with noise: {listed}. {weights}"


def _replayed(method: PrivateMethod, run: Record) -> Done:
    """An actor's lasting key is the first thing that it draws from its tape."""
    return method.reference(
        run.public, run.inputs, {name: Generator(run.tapes[name]).key() for name in run.public.members}
    )


def _outcomes(method: PrivateMethod, done: Done) -> dict[str, Outcome]:
    return {party: method.outcome(done, party) for party in done.held.blocks}


def _all_that_is_learned(
    method: PrivateMethod, public: Public, inputs: Mapping[str, Input], keys: Mapping[str, bytes]
) -> dict[str, Outcome]:
    """For the audit: a party hears every noisy answer, and not only the items of `open`."""
    done = method.reference(public, inputs, keys)
    outcomes = _outcomes(method, done)
    for outcome in outcomes.values():
        outcome.result[ANSWERS] = done.held.curator.answers
    return outcomes


def _compare(method: PrivateMethod, run: Record) -> Match:
    done = _replayed(method, run)
    weights = model.to_fixed(done.held.precision.decode(done.fit.units), done.plan.bound)
    matches = np.array_equal(kept_weights(run.public, run.outputs), weights) and all(
        same(run.outputs[party], expected) for party, expected in _outcomes(method, done).items()
    )
    return Match(matches, against="the pooled run with the same noise")


def _true_error(method: PrivateMethod, run: Record) -> dict[str, float]:
    """For a sweep: the error with no noise on it, and with exact z-scores, so that it compares across runs."""
    done = _replayed(method, run)
    held, weights = done.held, done.held.precision.decode(done.fit.units)
    rows = held.pooled({name: block.scaling.logged(block.values) for name, block in held.blocks.items()})
    units, factors = np.empty_like(weights), np.empty(rows.shape[1])
    for name, block in held.blocks.items():
        own, scaling = held.partition.columns[name], block.scaling
        given = are_indicators(block.names, block.levels) | (run.public.params.scale != "zscore")
        spread = np.where(given, scaling.spread, rows[:, own].std(axis=0))
        units[:, own] = scaling.logged(scaling.restore(weights[:, own]))
        factors[own] = scaling.weight / np.where(spread > 0, spread, np.inf)
    rows, units = ((table - rows.mean(axis=0)) * factors for table in (rows, units))
    return {"quantization_error": quantization_error(assign(rows, units, 2)[0], 2)}


def _traffic(method: PrivateMethod, public: Public) -> int:
    prices = Prices(method.ordinary.plan, reading.nominal(public))
    plan, costs, columns, servers = prices.plan, prices.costs, prices.columns, len(public.servers)
    answers = _SET_UP_ANSWERS * columns * (public.params.scale != "file") + (plan.epochs + 2) * plan.units * (
        columns + 1
    )
    messages = (servers * (servers - 1) if servers < 4 else 2 * (servers - 1)) + 2 * (len(public.members) - servers)
    if not is_vertical(public.partition):
        return 8 * answers * messages
    bits, scores = 36 + columns.bit_length(), plan.rows * plan.units
    search = in_pieces(plan.rows, chunk_rows(plan.units), lambda size: costs.one_hot_min(size, plan.units, bits, True))
    epoch = search + costs.less(13 * plan.rows, bits) + costs.select(13 * plan.rows, 0) + costs.select(scores)
    passes = plan.epochs + ("quality" in public.open) + bool({"hits", "quality", "profiles"} & set(public.open))
    handed_in = 8 * scores * passes * len(set(public.parties) - set(public.servers))
    return 8 * answers * messages + handed_in + prices.total(epoch * passes, math.ceil(passes / 2))
