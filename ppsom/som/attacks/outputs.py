"""What the output of a horizontal run gives away of the other parties' rows."""

from collections.abc import Iterator

import attrs
import numpy as np

from ppsom.blocks.scaling import Scaling
from ppsom.dataset.attacks import is_open, outside_rows
from ppsom.leakage.attack import Guess, attack, outsiders, together
from ppsom.leakage.watching import unwatched
from ppsom.prototypes.attacks import weights_in
from ppsom.prototypes.floats import Floats, Ints, nearest
from ppsom.runs import View
from ppsom.som.attacks import known
from ppsom.som.attacks.solvers import smoothing
from ppsom.som.plan import Side


@attack("unsmooth-codebook", "output")
def unsmooth_codebook(view: View) -> Iterator[Guess]:
    """Undo the last batch epoch's smoothing to get each unit's sum. A unit with one outside row gives that row.

    Without `hits` it starts from equal counts. Where training cannot be undone, it takes the units for rows.

    It needs batch training with a Gaussian kernel, a few empty units and at most 400 in all.
    """
    if not is_open(view, "codebook", vertical=False):
        return
    blocks = known.own_blocks(view, vertical=False)
    block, plan, tables = blocks[0], blocks[0].plan, view.outputs[blocks[0].name].tables
    scaling, own, candidates = _in_one_scale(view, blocks)
    if not plan.online and plan.epochs and plan.units <= smoothing.MOST_UNITS:
        kernel = plan.influence(plan.epochs - 1, np.arange(plan.units))
        hits = np.asarray(tables["hits"]["hits"]) if "hits" in tables else np.full(plan.units, plan.rows / plan.units)
        candidates = smoothing.lone_rows(candidates, hits, kernel, own, block.centred and not block.hidden)
    note = "It cannot tell whose each row is." if len(outsiders(view)) > 1 else ""
    rows, blind = scaling.restore(candidates), scaling.restore(own)
    for victim in outsiders(view):
        yield Guess(victim, rows, what="rows", truth="rows", baseline=blind, ordered=False, note=note)


@attack("hits-less-own", "output")
def hits_less_own(view: View) -> Iterator[Guess]:
    """Take the coalition's rows off the counts; in proportion, if it does not know their units."""
    if is_open(view, "hits", vertical=False):
        blocks, rows = known.own_blocks(view, vertical=False), outside_rows(view)
        hits, own = np.asarray(view.outputs[blocks[0].name].tables["hits"]["hits"]), _own_hits(unwatched(view), blocks)
        if own is None:
            yield _counts(view, hits * rows / hits.sum(), np.full(len(hits), rows / len(hits)))
        else:
            yield _counts(view, hits - own, own * rows / own.sum())


@attack("own-cells", "output")
def own_cells(view: View) -> Iterator[Guess]:
    """The outsiders' rows have shaped the map too. Guess that they fill its units as the coalition's rows do."""
    if is_open(view, "cells", vertical=False):
        own, rows = _own_hits(view, known.own_blocks(view, vertical=False)), outside_rows(view)
        if own is not None:
            yield _counts(view, own * rows / own.sum(), np.full(len(own), rows / len(own)))


@attack("umatrix-valleys", "output")
def umatrix_valleys(view: View) -> Iterator[Guess]:
    """Units crowd where rows do, so guess more rows for a unit the nearer its neighbours are."""
    if is_open(view, "umatrix", vertical=False):
        block = known.own_blocks(view, vertical=False)[0]
        ends, lengths = block.plan.grid.edges.ravel(), np.repeat(known.edge_lengths(view, block), 2)
        if lengths.any():
            height = np.bincount(ends, lengths) / np.bincount(ends)
            yield _by_density(view, 1 / (height + 0.1 * height.mean()))


@attack("early-merges", "output")
def early_merges(view: View) -> Iterator[Guess]:
    """For the same reason, guess more rows for a unit the sooner it merges with another."""
    if is_open(view, "clusters", vertical=False):
        block = known.own_blocks(view, vertical=False)[0]
        merges, units = view.outputs[block.name].tables["merges"], block.plan.units
        step = np.zeros(2 * units)
        step[merges["left"]] = step[merges["right"]] = merges["step"]
        yield _by_density(view, 2 * units - step[:units])


def _in_one_scale(view: View, blocks: list[Side]) -> tuple[Scaling, Floats, Floats]:
    """A scale, and in it the coalition's rows and the codebook.

    For a hidden one the first member's own stands in, with the codebook's spread in a column that it has constant.
    """
    scaling, weights = blocks[0].scaling, weights_in(view.outputs[blocks[0].name].tables["codebook"])
    if not blocks[0].hidden:
        return scaling, np.vstack([block.rows for block in blocks]), scaling.apply(weights)
    spread = np.where(scaling.spread > 0, scaling.spread, scaling.logged(weights).std(axis=0))
    scaling = attrs.evolve(scaling, spread=spread)
    return scaling, scaling.apply(np.vstack([block.values for block in blocks])), scaling.apply(weights)


def _own_hits(view: View, blocks: list[Side]) -> Ints | None:
    plan = blocks[0].plan
    if "cells" in view.public.open:
        cells = np.concatenate([view.outputs[block.name].tables["cells"]["unit"] for block in blocks])
    elif "codebook" in view.public.open:
        cells = nearest(*_in_one_scale(view, blocks)[1:], plan.degree)
    else:
        return None
    return np.bincount(cells, minlength=plan.units)


def _by_density(view: View, density: Floats) -> Guess:
    rows = outside_rows(view)
    return _counts(view, density * rows / density.sum(), np.full(len(density), rows / len(density)))


def _counts(view: View, guess: Floats | Ints, baseline: Floats) -> Guess:
    """From expected counts. The likeliest count is the expected one, rounded down."""
    victims, (counts, blind) = outsiders(view), np.floor([guess, baseline]).astype(np.int64)
    return Guess(together(victims), counts, "exact", "numbers of rows by unit", "unit_counts", (victims,), blind)


ATTACKS = (unsmooth_codebook, hits_less_own, own_cells, umatrix_valleys, early_merges)
