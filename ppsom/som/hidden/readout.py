"""The items of `open`, worked out from a hidden codebook, and opened to those who may learn them.

Learns: each party, the items that `open` lists. Horizontal cells and vertical codebook columns go to their owner only.
Cost: one search per row for `cells` and `hits`, and two for `quality`.
"""

import math
from collections.abc import Awaitable, Callable, Collection
from typing import Any

import numpy as np

from ppsom.som.block import Block
from ppsom.som.grid import Grid
from ppsom.som.hidden import ward
from ppsom.som.hidden.precision import ROOM
from ppsom.som.hidden.table import PooledTable
from ppsom.som.hidden.values import Value, parity, powers, rounded
from ppsom.som.quality import Quality
from ppsom.som.results import Learned

Reveal = Callable[[Value, str | None, str], Awaitable[Any]]
"""Opens a value to one party, or to all, under a tag. The others get None."""

ROW_ITEMS = frozenset({"cells", "hits", "quality"})


async def describe(table: PooledTable, weights: Value, items: Collection[str]) -> dict[str, Value]:
    """The items that concern the units alone. They are still hidden, but for the merges of `clusters`."""
    found = {}
    if "codebook" in items:
        found["codebook"] = weights
    if "umatrix" in items:
        ends = table.plan.grid.edges.T
        found["umatrix"] = await powers(
            table.ops, weights[ends[0]] - weights[ends[1]], table.plan.degree, table.precision
        )
    if "clusters" in items:
        found["clusters"] = await ward.merges(table.ops, await table.gram(weights))
    return found


async def open_to(block: Block, table: PooledTable, found: dict[str, Value], reveal: Reveal) -> Learned:
    """What the owner of `block` learns."""
    precision, rows, learned = table.precision, block.plan.rows, {}
    if "cells" in found:
        digits = await own_part(block.name, block.row_spans, found["cells"], reveal, "som/cells")
        learned["cells"] = digits @ (1 << np.arange(digits.shape[1]))
    if "codebook" in found:
        columns = await own_part(block.name, block.column_spans, found["codebook"].T, reveal, "som/codebook")
        learned["codebook"] = precision.decode(columns.T)
    if "umatrix" in found:
        learned["umatrix"] = precision.decode(await reveal(found["umatrix"], None, "som/umatrix"), block.plan.degree)
    if "hits" in found:
        learned["hits"] = await reveal(found["hits"], None, "som/hits")
    if "quality" in found:
        squares, touching = (await reveal(found["quality"], None, "som/quality")).tolist()
        before, after = _error_shifts(table)
        mean = math.ldexp(squares / rows, 2 * (before - precision.fraction) + after)
        learned["quality"] = Quality(mean, (rows - touching) / rows)
    if "clusters" in found:
        learned["clusters"] = found["clusters"]
    return Learned(**learned)


async def own_part(name: str, spans: dict[str, slice], x: Value, reveal: Reveal, tag: str) -> Any:
    """Open each party's span of the first axis to it alone."""
    if all(span == spans[name] for span in spans.values()):
        return await reveal(x, None, tag)
    return {owner: await reveal(x[span], owner, tag) for owner, span in spans.items()}[name]


async def place(
    table: PooledTable, weights: Value, items: Collection[str], tick: Callable[[int], None] = lambda rows: None
) -> dict[str, Value]:
    """The items that take a pass over the rows, still hidden. `tick` is told of the rows that are done.

    Cells are binary digits. Quality is the sum of the squared distances, and the count of rows whose best two touch.
    """
    if ROW_ITEMS.isdisjoint(items):
        return {}
    ops, plan = table.ops, table.plan
    bits, unit_terms = table.precision.comparison_bits(plan.degree), await table.unit_terms(weights)
    units = np.arange(plan.grid.units)
    has_digit = [units >> place & 1 == 1 for place in range(max(len(units) - 1, 1).bit_length())]
    cells, hits, errors = [], 0, 0
    for part in table.parts():
        scores = await table.scores(weights, unit_terms, part)
        if "quality" in items:
            least, winners = await ops.min_and_one_hot(scores, bits=bits)
        else:
            winners = await ops.one_hot_min(scores, bits=bits)
        cells.append(ops.stack([parity(winners[:, chosen]) for chosen in has_digit], axis=1))
        if "hits" in items or "quality" in items:
            ones = await ops.to_shared(winners)
            hits = ones.sum(axis=0) + hits
        if "quality" in items:
            seconds = await ops.one_hot_min(scores + ones * (table.precision.largest(plan.degree) + 1), bits=bits + 1)
            touching = await ops.to_shared(parity(await ops.logical_and(_around(plan.grid, winners), seconds)))
            errors = ops.stack([await _squares(table, least, part), touching]).sum(axis=1) + errors
        tick(part.stop - part.start)
    found = {"cells": ops.concatenate(cells), "hits": hits, "quality": errors}
    return {item: value for item, value in found.items() if item in items}


def _around(grid: Grid, winners: Value) -> Value:
    """The units that touch each row's winner, which is one of them."""
    cols, units = grid.shape[1], np.arange(grid.units)[:, None]
    near = units + np.unique(np.add.outer([-cols, 0, cols], [-1, 0, 1]))
    inside = near.clip(0, grid.units - 1)
    return parity(winners[:, inside] & ((near == inside) & grid.touching(units, inside)))


async def _squares(table: PooledTable, least: Value, part: slice) -> Value:
    """The rows' squared distances to their winners, shortened so that the sum over all rows fits."""
    ops, (before, after) = table.ops, _error_shifts(table)
    if table.plan.degree == 2:
        return await rounded(ops, least + table.norms(part), after)
    distances = await rounded(ops, least, before)
    return await rounded(ops, await ops.multiply(distances, distances), after)


def _error_shifts(table: PooledTable) -> tuple[int, int]:
    """The bits dropped from a distance before it is squared, and after."""
    bits = table.precision.largest(table.plan.degree).bit_length()
    before = 0
    if table.plan.degree == 1:
        before = max(bits - (ROOM // 2 - 1), 0)
        bits = 2 * (bits - before)
    return before, max(bits + table.plan.rows.bit_length() - ROOM, 0)
