"""What the parties may agree to learn of a map, the sentences that declare it, and the tables that hold it."""

from typing import Any

import attrs
import numpy as np

from ppsom.dataset import agreement
from ppsom.dataset.records import Sizes
from ppsom.prototypes.floats import Floats, Ints, unit_sums
from ppsom.prototypes.method import Learned
from ppsom.prototypes.segments import request
from ppsom.runs import Outcome, Public
from ppsom.som import clusters
from ppsom.som.grid import Grid
from ppsom.som.params import PAPER_ONLY, Params
from ppsom.som.plan import Side
from ppsom.som.quality import Quality
from ppsom.task import Audience, Disclosure
from ppsom.task.partition import is_vertical

OPENS = {
    **request.OPENS,
    "cells": "each row's final unit: to all if vertical, which estimates the others' columns; else to its owner",
    "codebook": "the units' weights: a party's own columns if vertical; else all, which gives away whole rows",
    "umatrix": "the distances between neighbouring units, to all; they sharpen what vertical cells give away",
    "hits": "the number of rows in each unit, to all",
    "quality": "the mean squared error, the topographic error and the variance that segments explain, to all",
    "clusters": "the order in which units merge, to all; with cells, each row's cluster",
    **agreement.OPENS,
}


def items(public: Public) -> list[Disclosure]:
    if is_vertical(public.partition):
        cells, codebook = (
            "Every party learns each row's final unit.",
            "Each party learns its own columns of the codebook.",
        )
    else:
        cells, codebook = "Each party learns the final units of its own rows.", "Every party learns the whole codebook."
    return [
        Disclosure("cells", Audience.ROW_HOLDERS, cells),
        Disclosure("codebook", Audience.COLUMN_HOLDERS, codebook),
        Disclosure("umatrix", Audience.ALL, "Every party learns the distances between neighbouring units."),
        Disclosure("hits", Audience.ALL, "Every party learns the number of rows in each unit."),
        Disclosure(
            "quality", Audience.ALL, "Every party learns the mean squared quantization error and the topographic error."
        ),
        Disclosure("clusters", Audience.ALL, "Every party learns the order in which units merge."),
    ]


def describe(public: Public[Params, Sizes], side: Side, learned: Learned, outcome: Outcome) -> None:
    """In `learned`, cells are units' numbers, and the codebook is scaled. The umatrix runs along `grid.edges`, quality
    has the fields of `Quality`, and clusters has the two clusters of each merge.
    """
    grid, result, tables = side.plan.grid, outcome.result, outcome.tables
    units = grid.cells(np.arange(grid.units))
    result |= {"shape": list(grid.shape), "topology": grid.topology}
    outcome.params.update(shape=list(grid.shape), sigma=list(side.plan.sigma), **_unused(public))
    if "cells" in learned:
        tables["cells"] = side.by_id(**grid.cells(learned["cells"]))
        tables["maps"] = side.by_column("unit", _unit_means(side, learned["cells"]))
    if "codebook" in learned:
        tables["codebook"] = side.by_column("unit", side.in_units(learned["codebook"]))
    if "umatrix" in learned:
        tables["umatrix"] = _both_ways(grid, learned["umatrix"])
    if "hits" in learned:
        tables["hits"] = {**units, "hits": learned["hits"]}
    if "clusters" in learned:
        tables["merges"] = merges = clusters.merge_table(learned["clusters"])
        if count := public.params.clusters:
            cut = clusters.cut(merges["left"], merges["right"], count)
            tables["clusters"] = {**units, "cluster": cut}
            if "cells" in learned:
                tables["cells"]["cluster"] = cut[learned["cells"]]
    if "outlines" in learned:
        tables["outlines"] = {**units, "segment": learned["outlines"]}
    if "quality" in learned:
        result |= attrs.asdict(Quality(*learned["quality"].tolist()))


def _unused(public: Public[Params, Sizes]) -> dict[str, list[str]]:
    params = public.params
    unused = [key for key in PAPER_ONLY if public.protocol != "paper" and getattr(params, key) is not None]
    if params.model:
        unused += [key for key in ("scale", "init") if getattr(params, key) not in (None, "zscore")]
    return {"unused": unused} if unused else {}


def _unit_means(side: Side, cells: Ints) -> Floats:
    """A missing value counts as the pooled mean, and not at all where that is hidden."""
    present = (~(side.missing & side.hidden)).astype(float)
    sums, counts = (unit_sums(values, cells, side.plan.units) for values in (side.values * present, present))
    return np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)


def _both_ways(grid: Grid, distances: Floats) -> dict[str, Any]:
    unit, neighbour = np.concatenate([grid.edges, grid.edges[:, ::-1]]).T
    order = np.lexsort((neighbour, unit))
    return {"unit": unit[order], "neighbour": neighbour[order], "distance": np.tile(distances, 2)[order]}
