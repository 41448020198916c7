"""A task's steps, and the three ways in which they run: on shares, as the twin, and in float64.

The table is a grid of blocks, each private to one party, so one algorithm serves both partitions. The twin is that
algorithm on the pooled table, in the clear, and a secure run must equal it bit for bit.
"""

from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic

import attrs
import numpy as np

from ppsom import engine
from ppsom.dataset import agreement, model, reading, small_parties
from ppsom.dataset.columns import Levels
from ppsom.dataset.records import Input, Sizes, hides_scale, kept_model
from ppsom.engine import Fixed, Shared
from ppsom.prototypes.floats import Floats, assign, quantization_error
from ppsom.prototypes.keeping import RUN_NAME, dealt, keep, kept_secret, kept_weights, stored, stored_scale
from ppsom.prototypes.plan import P, Side, pool, pooled_sides, side_of
from ppsom.prototypes.precision import Precision
from ppsom.prototypes.scaled import scale_rows, scaled_start
from ppsom.prototypes.segments import profiles, readout
from ppsom.prototypes.segments.readout import MEMORY
from ppsom.prototypes.start import checked_start
from ppsom.prototypes.table import Table
from ppsom.runs import Outcome, Public, Record
from ppsom.runtime import Party
from ppsom.task import Disclosure, Holding, Match, Partition, Prepared, Release, same
from ppsom.task.matching import TWIN

Learned = dict[str, Any]
"""By item of `open`. Items for the holders of rows or columns run along them as their `Audience` says."""

_LEAST_OF_BOUND = 2.0**-24  # a kept mean squared error is measured against the bound
_SHOWS_SCALE = (
    "Being in the data's units, \"{}\" shows roughly each column's mean and spread. Beside distances, which are in "
    "scaled units, or with too little training to forget the start, it can show them to several digits."
)


@attrs.frozen(kw_only=True)
class Method(Generic[P]):
    """items: the task's own items of `open`, declared as they are under the run's partition.
    weights_item: the one of them that opens the weights.
    epoch, last_step: move the hidden weights, once for each epoch and once after them.
    learn: works out the items and the plan's request on hidden weights, and opens them.
    passes: how often a run with these items multiplies by the whole table; searches: finds every row's winner.
    train_in_floats: the trained weights, from the rows and the start.
    learn_in_floats: the task's own items, from rows and weights.
    describe: adds what one party learned to its outcome.
    """

    plan: type[P]
    items: Callable[[Public], Sequence[Disclosure]]
    weights_item: str
    epoch: Callable[[Table[P], Shared, int], Awaitable[Shared]]
    last_step: Callable[[Table[P], Shared], Awaitable[Shared]] | None = None
    learn: Callable[[Table[P], Shared, Collection[str]], Coroutine[Any, Any, Learned]]
    passes: Callable[[P, Collection[str]], int]
    searches: Callable[[P, Collection[str]], int]
    train_in_floats: Callable[[Floats, Floats, P], Floats]
    learn_in_floats: Callable[[Floats, Floats, P, Collection[str]], Learned]
    describe: Callable[[Public, Side[P], Learned, Outcome], None]

    def prepare(self, holding: Holding, public: Public) -> Prepared[Input, Sizes]:
        prepared, epochs = reading.prepare(holding, public, self.plan.task, self.plan.noun), self.plan.epochs_param
        if not prepared.value.model:
            return prepared
        if not (count := getattr(public.params, epochs)):
            plan = self.plan.of(attrs.evolve(public, sizes={holding.name: prepared.sizes}), prepared.sizes.rows)
            return attrs.evolve(prepared, warnings=tuple(plan.request.warnings(plan.noun != "segment")))
        warning = (
            f"This run trains params.model further (params.{epochs} = {count}), so its {self.plan.noun}s move and are "
            f"no longer those of the run that kept it. To place rows on it as it is, set params.{epochs} = 0."
        )
        return attrs.evolve(prepared, warnings=(warning,))

    def foresees(self, public: Public, inputs: Mapping[str, Input]) -> list[str]:
        return small_parties.warnings(public, inputs, getattr(public.params, self.plan.epochs_param))

    def discloses(self, public: Public) -> list[Disclosure | str]:
        """What every protocol discloses: sizes, the set-up, and the items of `open`."""
        items = [item for item in self.items(public) if item.name in public.open]
        plan = self.plan.foreseen(public)
        declared = [*agreement.discloses(public), *items, *plan.request.disclosures(public, plan.noun), RUN_NAME]
        if hides_scale(public) and self.weights_item in public.open:
            declared.append(_SHOWS_SCALE.format(self.weights_item))
        if plan.left_out:
            declared.append(f"Of the rows of {', '.join(plan.left_out)}, nobody else learns more than the number.")
        return declared

    async def set_up(self, me: Party, value: Input) -> Side[P]:
        return side_of(self.plan, me.public, await agreement.set_up(me, value, self.plan.task))

    async def run(self, me: Party, value: Input | None) -> Outcome | None:
        """The secure protocol: the weights and every winner stay in shares from start to end."""
        if value is None:
            await self._serve(me)
            return None
        side = await self.set_up(me, value)
        side.check_bound()
        table = self._table(me, me.public, side.plan, side.partition, {me.name: side})
        table.precision.check_resolution(side)
        weights = await self.train(table, me.public, side.levels)
        learned = await self.learn(table, weights, me.public.open)
        kept = await keep(me, side, Fixed(weights, table.precision.fraction), learned.get(MEMORY))
        return self.outcome(me.public, side, learned, attrs.evolve(kept, scale=await stored_scale(table)))

    async def train(self, table: Table[P], public: Public, levels: Levels) -> Shared:
        with table.during("setup"):
            if hides_scale(public):
                await scale_rows(table, public, levels)
            done, weights = table.restored() or (0, await _start(table, public))
        with table.during("train"):
            for epoch in range(done, table.plan.epochs):
                table.at_step(epoch)
                weights = await self.epoch(table, weights, epoch)
                await table.checkpoint(epoch + 1, weights)
            if table.plan.epochs and self.last_step:
                weights = await self.last_step(table, weights)
        table.at_step(None)
        return weights

    def outcome(self, public: Public, side: Side[P], learned: Learned, kept: model.Model | None = None) -> Outcome:
        """Whatever `learned` holds beyond `open` is left out."""
        outcome = side.outcome(public)
        outcome.params["bound"] = side.plan.bound
        if side.plan.left_out:
            outcome.result["left_out"] = list(side.plan.left_out)
        shown = {*public.open, "outlines"}
        self.describe(public, side, {item: value for item, value in learned.items() if item in shown}, outcome)
        readout.describe(side, learned, outcome)
        if kept:
            outcome.kept[model.STEM] = kept.sealed()
        return outcome

    def outcomes(
        self, public: Public, sides: Mapping[str, Side[P]], whole: Learned, kept: Mapping[str, model.Model]
    ) -> dict[str, Outcome]:
        """Every party's outcome, from items that were worked out in the clear."""
        release = Release(self.discloses(public))

        def own(side: Side[P]) -> Learned:
            return {
                item: release.part(item, whole[item], side.name, side.partition) for item in whole.keys() - {MEMORY}
            }

        return {name: self.outcome(public, side, own(side), kept.get(name)) for name, side in sides.items()}

    def reference(self, public: Public, inputs: Mapping[str, Input]) -> dict[str, Outcome]:
        """Pool the blocks, and train in float64. Segments are found by the protocols' code, in the clear."""
        sides = pooled_sides(self.plan, public, inputs)
        plan, (rows, start) = sides[public.parties[0]].plan, pool(sides)
        weights = self.train_in_floats(plan.counted_of(rows), start, plan)
        learned = self.learn_in_floats(rows, weights, plan, public.open)
        if hides_scale(public) and self.weights_item in learned:
            learned[self.weights_item] = attrs.evolve(sides[public.parties[0]].scaling, log=False).restore(weights)
        if plan.request:
            learned |= self._segment(public, sides, max(np.abs(rows).max(), np.abs(weights).max()), weights)
        return self.outcomes(public, sides, learned, dealt(public, sides, rows, weights, learned.get(MEMORY)))

    def twin(self, public: Public, inputs: Mapping[str, Input]) -> "Twin[P]":
        sides = pooled_sides(self.plan, public, inputs)
        side = sides[public.parties[0]]
        table = self._table(None, public, side.plan, side.partition, sides)
        return Twin(self, public, sides, table, engine.evaluate(self.train(table, public, side.levels)))

    def compare(self, record: Record) -> Match:
        """Whether every party's results are the twin's, and the kept shares add up to the twin's weights."""
        twin = self.twin(record.public, record.inputs)
        kept, scale = kept_weights(record.public, record.outputs), twin.table.scale
        matches = (
            np.array_equal(kept, model.to_fixed(twin.codebook, twin.table.plan.bound))
            and all(same(record.outputs[name], expected) for name, expected in twin.outcomes().items())
            and (
                MEMORY not in twin.learned
                or same(kept_secret(record, "memory"), model.added([twin.learned[MEMORY].share]))
            )
            and (scale is None or same(kept_secret(record, "scale"), engine.evaluate(engine.publish(scale.words))))
        )
        figures = twin.closeness()
        remark = _in_words(figures, self.plan.noun)
        return Match(matches, figures, TWIN, (remark,))

    def _segment(self, public: Public, sides: Mapping[str, Side[P]], largest: float, weights: Floats) -> Learned:
        side = sides[public.parties[0]]
        least = side.plan.bound * (1 if side.centred or side.model else _LEAST_OF_BOUND)
        precision = Precision.holding(side.width, max(largest, least))
        for own in sides.values():
            precision.check_resolution(own)
        table = Table(None, Release(self.discloses(public)), side.plan, side.partition, sides, precision)
        return engine.evaluate(self.learn(table, engine.constant(table.scheme, precision.encode(weights)), ()))

    async def _serve(self, me: Party) -> None:
        """The part of a server with no data."""
        partition, levels = await agreement.serve(me, self.plan.task)
        table = self._table(me, me.public, self.plan.of(me.public, partition.shape[0]), partition, {})
        weights = await self.train(table, me.public, levels)
        await self.learn(table, weights, me.public.open)
        await stored(me, table.plan, partition, Fixed(weights, table.precision.fraction))
        await stored_scale(table)

    def _table(
        self, me: Party | None, public: Public, plan: P, partition: Partition, held: Mapping[str, Side[P]]
    ) -> Table[P]:
        release = Release.of(me) if me else Release(self.discloses(public))
        work = self.passes(plan, public.open), self.searches(plan, public.open)
        return Table(me, release, plan, partition, held, Precision.of(partition.shape[1], plan.bound), *work)


@attrs.frozen(eq=False)
class Twin(Generic[P]):
    method: Method[P]
    public: Public
    sides: Mapping[str, Side[P]]
    table: Table[P]
    weights: Shared

    @property
    def codebook(self) -> Floats:
        """The trained weights, in scaled units."""
        return self.table.precision.decode(engine.evaluate(engine.publish(self.weights)))

    @cached_property
    def learned(self) -> Learned:
        return engine.evaluate(self.method.learn(self.table, self.weights, self.public.open))

    def outcomes(self) -> dict[str, Outcome]:
        return self.method.outcomes(self.public, self.sides, self.learned, {})

    def closeness(self) -> dict[str, float]:
        """How the twin's weights differ from those that float64 trains. Differences are in scaled units."""
        plan, (rows, start) = self.table.plan, pool(self.sides)
        ours, exact = self.codebook, self.method.train_in_floats(plan.counted_of(rows), start, plan)
        (least, cells), (exact_least, exact_cells) = (assign(rows, each, plan.degree) for each in (ours, exact))
        return {
            "fraction_bits": self.table.precision.fraction,
            "same_cell_as_float64": float(np.mean(cells == exact_cells)),
            "quantization_error": quantization_error(least, plan.degree),
            "quantization_error_in_float64": quantization_error(exact_least, plan.degree),
            "largest_weight_difference": float(np.abs(ours - exact).max()),
        }


async def _start(table: Table, public: Public) -> Shared:
    """Where parties may cheat, all their inputs come in here, and are checked."""
    kept, checked = kept_model(public), table.scheme.resists_cheats
    if checked and table.shared is None:
        await table.check_in()
    if checked and table.plan.request.profiles:
        await profiles.check_in(table)
    if table.scale and public.params.init and not kept:
        weights = await scaled_start(table, table.scale)
    else:
        weights = await (checked_start(table, public) if checked and not kept else table.start(kept))
    if checked:
        engine.close_inputs(table.scheme)
    return weights


def _in_words(figures: Mapping[str, float], noun: str) -> str:
    ours, exact = figures["quantization_error"], figures["quantization_error_in_float64"]
    moved, gap = 1 - figures["same_cell_as_float64"], figures["largest_weight_difference"]
    if not moved:
        return f"Float64 puts every row in the same {noun}, and its weights are within about {gap:.1g} in scaled units."
    verdict = (
        "nearly the same result" if moved < 0.01 else "another result, as it does once rounding decides a near tie"
    )
    return (
        f"Float64 gives {verdict}: {100 * moved:.3g}% of the rows are in other {noun}s, "
        f"and the mean squared error is {exact:.4g} there against {ours:.4g} here."
    )
