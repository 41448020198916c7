"""Working out what a `Request` asks for from hidden weights, and opening it.

Learns: what `Request.disclosures` declares. Units, hits, merges and the mean squared error stay in shares.
Cost: beside the search that places the rows, one product with the table, and a few ANDs for each row and unit.
"""

import math
from collections.abc import Awaitable, Callable
from typing import Any

import attrs
import numpy as np

from ppsom import engine
from ppsom.dataset import model
from ppsom.engine import Bits, Fixed, Shared
from ppsom.prototypes.averaging import unit_totals
from ppsom.prototypes.plan import Plan, Side
from ppsom.prototypes.segments import errors, variance
from ppsom.prototypes.segments.hierarchy import Hierarchy, through
from ppsom.prototypes.segments.profiles import profiles
from ppsom.prototypes.table import Table, digits_of, numbers_of
from ppsom.runs import Outcome

MEMORY = "memory"
"""The key, among what a party has learned, of its share of what the model remembers."""


@attrs.define
class Placement:
    """Every row's winner and its distance, without the root. The winners are packed, since they are many."""

    units: int
    distances: list[Shared] = attrs.Factory(list)
    _winners: dict[int, Any] = attrs.Factory(dict)

    def add(self, part: slice, distances: Shared, winners: Bits) -> None:
        self.distances.append(distances)
        self._winners[part.start] = winners.packed()

    async def winners(self, part: slice) -> Bits:
        return self._winners[part.start].unpacked(self.units)

    async def totals(self, table: Table) -> Shared:
        return await unit_totals(table, self.winners)


@attrs.frozen(eq=False)
class Segments:
    """hierarchy: over the task's units; None if they are the segments themselves.
    judged: the totals of some groups of rows and their `Hierarchy.numbers`, if the explained variance is asked for.
    """

    hierarchy: Hierarchy | None = None
    judged: tuple[Shared, Shared] | None = None


Segmenter = Callable[[Table, Shared, Placement, Hierarchy | None], Awaitable[Segments]]
"""A task's way to its segments, from the weights, the placed rows and what a kept model remembers."""


async def learn(table: Table, weights: Shared, placed: Placement, segmenter: Segmenter) -> dict[str, Any]:
    request, learned = table.plan.request, dict[str, Any]()
    with table.during("segment"):
        usual, remembered = await _recall(table)
        found = await segmenter(table, weights, placed, remembered) if request.count else Segments()
        row_errors = await errors.row_errors(table, engine.concatenate(placed.distances))
        usual = usual or await errors.mean(row_errors[table.plan.counted])
        if request.segments or request.profiles:
            cut = await found.hierarchy.cut(request.count) if found.hierarchy else None
            members = engine.concatenate([await _members(placed, part, cut) for part in table.parts()])
    with table.during("open"):
        if request.segments:
            learned["segments"] = numbers_of(await table.open("segments", digits_of(members)))
        if request.outlines and cut is not None:
            learned["outlines"] = numbers_of(await table.open("outlines", digits_of(cut)))
        if request.profiles:
            learned["profiles"] = await profiles(table, members, learned.get("segments"))
        if request.outlier:
            learned["outliers"] = await table.open(
                "outliers", await errors.outliers(row_errors, usual, request.outlier)
            )
        if found.judged:
            counts = variance.counts_of(len(found.judged[0]), request.count)
            shares = await variance.explained(table, *found.judged, counts)
            opened = engine.decode(await table.open("explained", shares.words), shares.fraction)
            learned["explained"] = dict(zip(map(str, counts), opened.round(4).tolist()))
    if not request.kept:
        with table.during("keep"):
            learned[MEMORY] = await _remember(table, usual, found.hierarchy)
    return learned


def describe(side: Side, learned: dict[str, Any], outcome: Outcome) -> None:
    if "segments" in learned:
        outcome.tables["segments"] = side.by_id(segment=learned["segments"])
    if "profiles" in learned:
        outcome.tables["profiles"] = learned["profiles"]
    if "outliers" in learned:
        outcome.tables["outliers"] = {"id": [side.ids[row] for row in np.flatnonzero(learned["outliers"])]}
    if "explained" in learned:
        outcome.result["explained"] = learned["explained"]


async def _members(placed: Placement, part: slice, cut: Bits | None) -> Bits:
    """Each row's segment, one-hot. A row is in the first unless it is in another."""
    winners = await placed.winners(part)
    if cut is None:
        return winners
    others = await through(winners, cut[:, 1:])
    return engine.concatenate([~others.parity(axis=1, keepdims=True), others], axis=1)


async def _remember(table: Table, usual: Fixed, hierarchy: Hierarchy | None) -> model.Memory | None:
    """The mean squared error and the hierarchy, so that new rows are judged and numbered as these were."""
    words = (await usual.to(_error_fraction(table.plan, table.precision.columns))).words
    words = engine.concatenate([words, await hierarchy.packed()]) if hierarchy else words
    return await model.Memory.of(words, groups=len(hierarchy.numbers) if hierarchy else 0)


async def _recall(table: Table) -> tuple[Fixed | None, Hierarchy | None]:
    plan, kept = table.plan, table.plan.request.kept
    if kept is None or kept.groups is None:
        return None, None
    own = [side.model.memory for side in table.held.values() if side.model]
    size = 1 + (plan.units + kept.groups**2 if kept.groups else 0)
    words = await model.hidden_again(table.scheme, own, (size,))
    usual = Fixed(words[:1], _error_fraction(kept, kept.columns)) if kept.degree == plan.degree else None
    return usual, await Hierarchy.unpacked(words[1:], kept.groups) if kept.groups else None


def _error_fraction(form: Plan | model.Form, columns: int) -> int:
    return 60 - math.frexp((2 * form.bound) ** 2 * columns ** (2 / form.degree))[1]
