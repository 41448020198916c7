"""A fit under `[privacy]` from start to end, for a party, for a server with no data, and for the reference alike."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Generic

import attrs
import numpy as np

from ppsom import engine
from ppsom.dataset import model
from ppsom.dataset.block import Block
from ppsom.dataset.records import Input, kept_model
from ppsom.engine import Fixed
from ppsom.privacy.guarantee import Spent
from ppsom.prototypes.floats import Ints
from ppsom.prototypes.keeping import stored
from ppsom.prototypes.method import Learned, Method
from ppsom.prototypes.plan import P, Side
from ppsom.prototypes.precision import Precision
from ppsom.prototypes.private import readout, setup, training
from ppsom.prototypes.private.curator import Curator
from ppsom.prototypes.private.readout import Held
from ppsom.prototypes.private.rows import HiddenRows, KnownRows, Rows
from ppsom.prototypes.private.training import Epoch, Fit, Smooth
from ppsom.prototypes.segments.portraits import NOISE
from ppsom.prototypes.segments.variance import counts_of, parts_of_each
from ppsom.prototypes.table import workload
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Partition

_VALUE_BITS = 16  # of a value at the bound
_WEIGHTS = {"training": 1, "hits": 0.06, "quality": 0.04, "explained": 0.08, "profiles": 0.2}
"""How what the set-up leaves of the budget is divided among the parts that a run has."""

_SPLITTING_STEPS = 2


@attrs.frozen(eq=False)
class Done(Generic[P]):
    """`learned` has the items that are the same for all, and `segments` each unit's."""

    plan: P
    held: Held
    fit: Fit
    learned: Learned
    segments: Ints | None


@attrs.frozen(kw_only=True)
class PrivateMethod(Generic[P]):
    """ordinary: the task without noise, whose plan, tables and items of the weights alone are used here.
    smooth, revives: as in `Epoch`, by its number.
    blocks: the first groups of a map's units. None if the units are the segments.
    touching: of a map, whether each two units touch.
    """

    ordinary: Method[P]
    smooth: Callable[[P, int], Smooth] = lambda plan, epoch: training.unsmoothed
    revives: Callable[[P, int], bool]
    blocks: Callable[[P], Ints] | None = None
    touching: Callable[[P], np.ndarray] | None = None

    async def run(self, me: Party, value: Input | None) -> Outcome | None:
        curator = Curator(me.public, me, {me.name: me.lasting_key})
        done = await self.fit(curator, {me.name: value} if value else {})
        weights = Fixed(engine.constant(me, done.fit.units), done.held.precision.fraction)
        run, share, _ = await stored(me, done.plan, done.held.partition, weights)
        if not value:
            return None
        kept = done.held.blocks[me.name].kept(me.public, done.plan.form, run.tobytes().hex(), share, True)
        typical = math.ldexp(done.fit.typical, -done.held.precision.fraction)
        noisy = model.Noisy(spent=self.spent(me.public), counts=done.fit.counts, typical=typical)
        return self.outcome(done, me.name, attrs.evolve(kept, noisy=noisy))

    def reference(self, public: Public, inputs: Mapping[str, Input], keys: Mapping[str, bytes]) -> Done[P]:
        """The same on the pooled table, in the clear, with the noise of every actor's key."""
        return engine.evaluate(self.fit(Curator(public, None, keys), {name: inputs[name] for name in public.parties}))

    def spent(self, public: Public) -> Spent:
        """A run that only places rows on a kept model asks nothing, and costs nothing."""
        kept = kept_model(public)
        costs = [kept and kept.spent, public.privacy if self.asks(public) else None]
        return Spent(**{key: math.fsum(getattr(cost, key) for cost in costs if cost) for key in ("epsilon", "delta")})

    async def fit(self, curator: Curator, inputs: Mapping[str, Input]) -> Done[P]:
        public = curator.public
        with curator.during("setup"):
            cells = await setup.gather(curator, inputs, self.asks(public))
            plan = self.ordinary.plan.of(public, max(round(cells.rows), 1))
            found = await setup.examine(curator, cells)
            blocks, partition = await setup.blocks(curator, cells, found, plan.form)
            precision = Precision(partition.shape[1], plan.bound, _VALUE_BITS - math.frexp(plan.bound)[1])
            held = Held(
                curator, _rows(curator, plan, blocks, partition, precision), blocks, partition, precision, cells.rows
            )
            fit = await _start(held, plan, setup.size_of(public, found, precision.columns))
        weights = {part: _WEIGHTS[part] for part in self._parts(public, plan)}
        shares = {part: curator.budget.left * weight / math.fsum(weights.values()) for part, weight in weights.items()}
        with curator.during("train"):
            fit = await self._train(held, plan, fit, shares.get("training", 0))
        with curator.during("open"):
            return await self._learn(held, plan, fit, shares)

    def outcome(self, done: Done[P], party: str, kept: model.Model | None = None) -> Outcome:
        """What a party works out alone, from the public units and its own rows."""
        held, plan, units = done.held, done.plan, done.fit.units
        public, block, learned = held.curator.public, held.blocks[party], dict(done.learned)
        if (item := self.ordinary.weights_item) in learned:
            learned[item] = learned[item][:, held.partition.columns[party]]
        if "profiles" in learned and not held.partition.vertical:
            learned["profiles"] = learned["profiles"] | {"column": block.names * plan.request.count}
        if "cells" in public.open or plan.request.segments:
            learned["cells"] = KnownRows(held.precision.encode(block.rows).astype(float)).search(units)[0]
        if plan.request.segments and done.segments is not None:
            learned["segments"] = done.segments[learned["cells"]]
        side = Side(**attrs.asdict(block, recurse=False), plan=plan, start=np.empty(0), share_of_start=0)
        outcome = self.ordinary.outcome(public, side, learned, kept)
        if profiles := learned.get("profiles"):
            outcome.tables[NOISE] = {key: profiles[key] for key in ("segment", "column")} | {"sigma": learned[NOISE]}
        if "scale" in public.open:
            outcome.tables["scale"] = {"column": block.names, **block.scale_figures()}
        if flat := [name for name, spread in zip(block.names, block.scaling.spread) if not spread]:
            outcome.result["left_out"] = flat
        return outcome

    def asks(self, public: Public) -> bool:
        return not kept_model(public) or bool(self._parts(public, self.ordinary.plan.of(public, 1)))

    def _parts(self, public: Public, plan: P) -> list[str]:
        has = {"training": plan.epochs, "explained": plan.request.explained}
        return [part for part in _WEIGHTS if has.get(part, part in public.open)]

    async def _train(self, held: Held, plan: P, fit: Fit, share: float) -> Fit:
        """A resumed run has asked the set-up's questions again, with the same noise, and so got the same answers."""
        curator, me, done = held.curator, held.curator.me, 0
        if me and me.restored:
            *state, curator.budget.left = me.restored.state
            done, fit = me.restored.epochs, Fit(*state)
        for number, own in list(enumerate(training.shares(share, plan.epochs)))[done:]:
            epoch = Epoch(f"epoch {number}", own, self.smooth(plan, number), self.revives(plan, number))
            if me:
                me.step = number
            fit = await training.step(curator, held.rows, held.count, held.precision.limit - 2, fit, epoch)
            if me:
                me.checkpoint(number + 1, [*attrs.astuple(fit, recurse=False), curator.budget.left])
                me.progress(number + 1, plan.epochs)
                me.step = None
        return fit

    async def _learn(self, held: Held, plan: P, fit: Fit, shares: Mapping[str, float]) -> Done[P]:
        public, request, weights = held.curator.public, plan.request, held.precision.decode(fit.units)
        of_weights = set(public.open) & {self.ordinary.weights_item, "umatrix", "clusters"}
        learned: dict[str, Any] = self.ordinary.learn_in_floats(weights, weights, plan, of_weights)
        grouping = (
            readout.grouped(fit, plan, held.precision, self.blocks(plan)) if self.blocks and request.count else None
        )
        segments = grouping.segments(request.count) if grouping else np.arange(plan.units)
        if grouping and request.outlines:
            learned["outlines"] = segments
        if "hits" in shares:
            learned["hits"] = await readout.hits(held, fit, shares["hits"])
        if share := shares.get("quality"):
            learned["quality"] = await readout.squared_error(held, fit, share * (0.75 if self.touching else 1))
            if self.touching:
                apart = await readout.topographic_error(held, fit, self.touching(plan), share / 4)
                learned["quality"] = np.array([learned["quality"], apart])
        if share := shares.get("profiles"):
            found = await readout.profiles(held, fit, segments, request.count, request.min_rows, share)
            learned["profiles"], learned[NOISE] = found
        if share := shares.get("explained"):
            judged = fit
            if grouping is None:
                judged, grouping, share = await _split(held, plan, fit, share)
            counts = counts_of(len(grouping.numbers), request.count)
            learned["explained"] = await readout.explained(held, judged, grouping, counts, share)
        return Done(plan, held, fit, learned, segments)


def _rows(curator: Curator, plan: P, blocks: Mapping[str, Block], partition: Partition, precision: Precision) -> Rows:
    own = [precision.encode(block.rows) for block in blocks.values()]
    if curator.me and partition.vertical:
        return HiddenRows(curator.me, partition, own[0] if own else None, precision, workload(plan, plan.epochs))
    return KnownRows(
        np.concatenate(own or [np.empty((0, precision.columns), np.int64)], int(partition.vertical), dtype=float)
    )


async def _start(held: Held, plan: P, size: float) -> Fit:
    """A kept model, which is private already; or params.init; or the seeded start, about the noisy means."""
    curator, precision, kept = held.curator, held.precision, kept_model(held.curator.public)
    first, own = held.blocks.get(curator.public.parties[0]), np.zeros((plan.units, precision.columns), np.int64)
    counts, typical = np.zeros(plan.units, np.int64), 0.7 * size
    if kept:
        shares = model.added(
            [own.view(np.uint64), *(block.model.share for block in held.blocks.values() if block.model)]
        )
        start = model.to_floats(await curator.add_up(shares, "start"), kept.bound)
        noisy = first and first.model and first.model.noisy
        told = np.append(noisy.counts, np.float64(noisy.typical).view(np.int64)) if noisy else np.append(counts, 0)
        told = await curator.add_up(told, "start")
        counts, typical = told[:-1], told[-1:].view(np.float64).item()
    else:
        seeded = plan.start(precision.columns) if curator.public.params.init is None else 0
        for name, block in held.blocks.items():
            if block.init is not None:
                plan.check_init(block.init)
            about = block.scaling.apply(block.fill) if block.init is None else block.init
            if held.partition.vertical or block is first:
                own[:, held.partition.columns[name]] = precision.encode(about.clip(-plan.bound, plan.bound))
        start = precision.decode(await curator.add_up(own, "start")) + seeded
    typical = max(math.ldexp(min(typical, plan.bound * math.sqrt(precision.columns)), precision.fraction), 1)
    return Fit(precision.encode(start.clip(-plan.bound, plan.bound)), counts, typical, 3 * typical)


async def _split(held: Held, plan: P, fit: Fit, share: float) -> tuple[Fit, readout.Grouping, float]:
    """To judge more segments than there are units, cut each into parts, and train those briefly on half the share."""
    parts = parts_of_each(plan.units)
    families = np.arange(plan.units).repeat(parts)
    if parts > 1:
        nudges = np.rint(plan.random(1).uniform(-1, 1, (len(families), fit.units.shape[1])) * max(fit.typical / 64, 4))
        limit, share = held.precision.limit - 2, share / 2
        fit = attrs.evolve(fit, units=(fit.units[families] + nudges.astype(np.int64)).clip(-limit, limit))
        for number in range(_SPLITTING_STEPS):
            epoch = Epoch(f"parts {number}", share / _SPLITTING_STEPS)
            fit = await training.step(held.curator, held.rows, held.count, limit, fit, epoch)
    return fit, readout.merged(fit, families), share
