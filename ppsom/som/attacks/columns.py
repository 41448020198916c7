"""What the output of a vertical run gives away of the other parties' columns, under every protocol."""

from collections.abc import Callable, Iterator

import numpy as np

from ppsom.dataset.attacks import is_open
from ppsom.leakage.attack import Attack, Guess, attack, outsiders
from ppsom.leakage.watching import unwatched
from ppsom.prototypes.attacks import weights_in
from ppsom.prototypes.floats import Floats, Ints, nearest
from ppsom.runs import View
from ppsom.som import clusters
from ppsom.som.attacks import known
from ppsom.som.attacks.solvers import embedding
from ppsom.som.plan import Side
from ppsom.som.quality import edge_powers
from ppsom.som.training import batch_step, train

_MOST_DIMENSIONS = 3
_CLUSTERS = 6


@attack("embed-umatrix", "output")
def embed_umatrix(view: View) -> Iterator[Guess]:
    """The distances between units, less the coalition's part of them, are those in the outsiders' columns. Place the
    units at those distances, and take each row to be its unit.

    That gives a lone column up to its sign. Several come out turned, so they are scored up to a linear map.

    It takes at most 900 units.
    """
    if not is_open(view, "umatrix", vertical=True):
        return
    blocks = known.own_blocks(view, vertical=True)
    plan, own, cells = blocks[0].plan, known.own_columns(blocks), _placed(view, blocks)
    if not 1 < plan.units <= embedding.MOST_UNITS:
        return
    rest = known.edge_lengths(view, blocks[0]) ** plan.degree
    rest -= edge_powers(_own_weights(view, blocks, cells), plan.grid, plan.degree)
    hidden = blocks[0].width - own.shape[1]
    lengths, dimensions = np.maximum(rest, 0) ** (1 / plan.degree), min(hidden, _MOST_DIMENSIONS)
    found = embedding.embed(plan.grid.edges, lengths, plan.grid.positions, dimensions)[cells]
    without = np.hstack([own, plan.grid.positions[cells]])
    for victim in outsiders(view):
        if hidden == 1 and blocks[0].centred:
            yield Guess(victim, found - found.mean(), "r2", "column", known.SCALED_ROWS, either_sign=True)
        else:
            regressors = np.hstack([without, found])
            yield Guess(victim, regressors, "r2", "columns", known.SCALED_ROWS, baseline=without, fitted=True)


@attack("read-codebook", "output", "that the victim publishes its columns of the codebook", published=("codebook",))
def read_codebook(view: View) -> Iterator[Guess]:
    """Take each row to be its unit."""
    if is_open(view, "codebook", vertical=True):
        cells = _placed(view, known.own_blocks(view, vertical=True))
        for victim in outsiders(view):
            weights = weights_in(view.outputs[victim].tables["codebook"])
            yield Guess(victim, weights[cells], "r2", what="columns", truth="rows")


@attack("regress-on-cells", "output")
def regress_on_cells(view: View) -> Iterator[Guess]:
    """Where a row lies on the map says something of the columns that the coalition lacks."""
    blocks = known.own_blocks(view, vertical=True)
    if not blocks or (cells := known.cells(view, blocks[0])) is None:
        return
    own = known.own_columns(blocks)
    regressors = np.hstack([own, blocks[0].plan.grid.positions[cells]])
    for victim in outsiders(view):
        yield Guess(victim, regressors, "r2", what="columns", truth=known.SCALED_ROWS, baseline=own, fitted=True)


def _regress_on(item: str, by_unit: Callable[[View, Side], Floats]) -> Attack:
    """An attack that adds what `item` says of each row's unit to the row's own columns and place on the map."""

    def guess(view: View) -> Iterator[Guess]:
        """Regress the victim's columns on the coalition's own, and on what the opened item says of each row."""
        if is_open(view, item, vertical=True):
            blocks = known.own_blocks(view, vertical=True)
            cells = _placed(unwatched(view), blocks)
            without = np.hstack([known.own_columns(blocks), blocks[0].plan.grid.positions[cells]])
            regressors = np.column_stack([without, by_unit(view, blocks[0])[cells]])
            for victim in outsiders(view):
                yield Guess(victim, regressors, "r2", "columns", known.SCALED_ROWS, baseline=without, fitted=True)

    return Attack(f"regress-on-{item}", "output", guess)


def _hits(view: View, block: Side) -> Floats:
    return np.log1p(view.outputs[block.name].tables["hits"]["hits"])


def _clusters(view: View, block: Side) -> Floats:
    merges, count = view.outputs[block.name].tables["merges"], min(_CLUSTERS, block.plan.units)
    return np.eye(count)[clusters.cut(merges["left"], merges["right"], count)]


def _placed(view: View, blocks: list[Side]) -> Ints:
    """Each row's unit if `cells` is open. Else the nearest in the coalition's columns, of the map or of its own."""
    if (cells := known.cells(view, blocks[0])) is not None:
        return cells
    plan, own, weights = blocks[0].plan, known.own_columns(blocks), known.codebook(view, blocks)
    return nearest(own, train(own, known.own_start(blocks), plan)[0] if weights is None else weights, plan.degree)


def _own_weights(view: View, blocks: list[Side], cells: Ints) -> Floats:
    """The coalition's columns of the codebook. If those are not open, one more epoch with these cells comes close."""
    if (weights := known.codebook(view, blocks)) is not None:
        return weights
    plan = blocks[0].plan
    return batch_step(known.own_start(blocks), known.own_columns(blocks), cells, plan, max(plan.steps - 1, 0))


regress_on_hits, regress_on_clusters = _regress_on("hits", _hits), _regress_on("clusters", _clusters)

ATTACKS = (regress_on_cells, embed_umatrix, read_codebook, regress_on_hits, regress_on_clusters)
