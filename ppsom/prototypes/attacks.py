"""What too many servers together see of the table, and what segments and centres give away under every protocol."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from ppsom.dataset.agreement import foreseen
from ppsom.dataset.attacks import is_open, own_blocks
from ppsom.dataset.block import Block, bound_of, partition_of
from ppsom.dataset.hidden_floats import from_floats
from ppsom.dataset.measuring import values_in
from ppsom.dataset.records import hides_scale, kept_model
from ppsom.dataset.small_parties import too_small
from ppsom.leakage.attack import Guess, attack, outsiders, together
from ppsom.leakage.coalitions import is_tolerated
from ppsom.leakage.watching import unwatched
from ppsom.prototypes.floats import Floats, Ints, nearest, powers
from ppsom.prototypes.precision import Precision
from ppsom.prototypes.segments import attacks as segments
from ppsom.runs import Public, View
from ppsom.task import Partition
from ppsom.task.partition import is_vertical


@attack("unmask-rows")
def unmask_rows(view: View) -> Iterator[Guess]:
    """A coalition beyond the promise takes the masks off the table as it goes into the engine."""
    if is_tolerated(view.public, view.coalition) or not (partition := _partition(view)):
        return
    rows, columns = partition.shape
    precision = Precision.of(columns, bound_of(view.public, rows))
    for victim in outsiders(view):
        if (values := _unscaled_block(view, partition.shape_of(victim), victim)) is not None:
            yield Guess(victim, values, what="rows", truth="measured_rows")
            continue
        for words in islice(_unmasked_blocks(view, partition, victim), 1):
            yield Guess(victim, precision.decode(words.view(np.int64)), what="scaled rows", truth="scaled_rows")


def _unscaled_block(view: View, shape: tuple[int, int], victim: str) -> Floats | None:
    """Under a hidden scale, a party hands in its values, to be scaled on shares."""
    from ppsom.leakage import unmasking

    if not hides_scale(view.public):
        return None
    measured = not kept_model(view.public) and victim not in too_small(view.public)
    for words in (words.view(np.int64) for _, words in unmasking.handed_in(view, victim, least=math.prod(shape))):
        if measured and (values := values_in(words, shape)) is not None:
            return values
        if not measured and words.size == 2 * math.prod(shape):
            return from_floats(*words.reshape(2, *shape))
    return None


def _unmasked_blocks(view: View, partition: Partition, victim: str) -> Iterator[np.ndarray]:
    """The victim's block, from each place where the view has it. An array is known by its size."""
    from ppsom.leakage import unmasking  # it loads much of the engine

    shape, place = partition.shape_of(victim), (partition.rows[victim], partition.columns[victim])
    hidden = hides_scale(view.public)
    for message, words in () if hidden else unmasking.handed_in(view, victim, least=math.prod(shape)):
        if (message.phase != "setup" or view.public.is_active) and words.size == math.prod(shape):
            yield words.reshape(shape)
    yield from (table[place] for table in unmasking.replicated_matrices(view, *partition.shape))
    blocks = unmasking.dealt_blocks(view)
    if set(view.public.parties) <= set(view.public.servers) and not hidden:
        yield from [blocks[victim]] if victim in blocks and blocks[victim].shape == shape else []
    elif len(blocks) == len(view.public.servers):  # each has a summand of the table
        yield np.sum(list(blocks.values()), axis=0)[place]


def _partition(view: View) -> Partition | None:
    """Servers with no data are told a horizontal table's width. For a vertical one, guess that all ids matched."""
    if blocks := own_blocks(view):
        return blocks[0].partition
    if is_vertical(view.public.partition):
        return foreseen(view.public)
    told = view.select("*/columns")
    return partition_of(view.public, 0, told[0].payload) if told else None


@attack("stolen-column")
def stolen_column(view: View) -> Iterator[Guess]:
    """What a cheat of the coalition claims to have found: a column of a victim's block, in scaled units."""
    for name in view.coalition:
        if (loot := view.disclosed.get(name, {}).get("stolen")) and loot["victim"] in outsiders(view):
            what, values = f"values in column {loot['column'] + 1}", np.asarray(loot["values"])[:, None]
            yield Guess(loot["victim"], values, what=what, truth="scaled_column", args=(loot["column"],))


@attack("regress-on-segments", "output")
def regress_on_segments(view: View) -> Iterator[Guess]:
    """A row's segment says something of the columns that the coalition lacks."""
    if is_open(view, "segments", vertical=True):
        yield from _regress(view, np.asarray(view.outputs[own_blocks(view)[0].name].tables["segments"]["segment"]))


@attack("regress-on-centres", "output")
def regress_on_centres(view: View) -> Iterator[Guess]:
    """Place each row by the coalition's own columns of the centres, which the others' columns have helped to shape."""
    if is_open(view, "centres", vertical=True):
        blocks = own_blocks(view)
        centres = np.hstack([scaled_weights(view, block) for block in blocks])
        yield from _regress(view, nearest(np.hstack([block.rows for block in blocks]), centres, 2))


@attack("read-centres", "output")
def read_centres(view: View) -> Iterator[Guess]:
    """The centre of a segment with a single row is that row."""
    if is_open(view, "centres", vertical=False):
        blocks = own_blocks(view)
        yield from _candidates(
            view,
            weights_in(view.outputs[blocks[0].name].tables["centres"]),
            np.vstack([block.values for block in blocks]),
        )


@attack("own-segments", "output")
def own_segments(view: View) -> Iterator[Guess]:
    """The outsiders have drawn the borders between the coalition's rows too. Guess that theirs lie at their means."""
    if is_open(view, "segments", vertical=False):
        blocks = own_blocks(view)
        segments = np.concatenate([view.outputs[block.name].tables["segments"]["segment"] for block in blocks])
        own = np.vstack([block.values for block in blocks])
        yield from _candidates(
            view, np.array([own[segments == each].mean(axis=0) for each in np.unique(segments)]), own
        )


@attack("error-less-own", "output")
def error_less_own(view: View) -> Iterator[Guess]:
    """The squared error, less the coalition's part of it, is the outsiders': for a lone row, its distance from its
    unit. The coalition knows its part if the weights are open and, in a vertical run, the rows' units.
    """
    vertical, degree = is_vertical(view.public.partition), degree_of(view.public)
    if not is_open(view, "quality", vertical) or (vertical and degree != 2):  # then it is no sum over columns
        return
    blocks, victims = own_blocks(view), outsiders(view)
    rows, columns = blocks[0].partition.shape
    total = rows * view.outputs[blocks[0].name].result["quantization_error"]
    own = (np.hstack if vertical else np.vstack)([block.rows for block in blocks])
    tables = unwatched(view).outputs[blocks[0].name].tables
    stem, units, unit = ("centres", "segments", "segment") if "centres" in tables else ("codebook", "cells", "unit")
    part = total * own.size / (rows * columns)
    if stem in tables and (units in tables or not vertical):
        weights = np.hstack(
            [scaled_weights(unwatched(view), block, stem) for block in (blocks if vertical else blocks[:1])]
        )
        gaps = own - weights[tables[units][unit] if vertical else nearest(own, weights, degree)]
        part = (powers(gaps, degree) ** (2 / degree)).sum()
    yield Guess(together(victims), total - part, "rows", "sum of squared distances from the units", "error", (victims,))


def degree_of(public: Public) -> float:
    """Of the distance. Only a map has a choice."""
    return getattr(public.params, "degree", 2)


def weights_in(table: Mapping[str, Any]) -> Floats:
    """The table `codebook` or `centres` as a matrix, without its first column, which numbers the lines."""
    return np.column_stack(list(table.values())[1:])


def scaled_weights(view: View, block: Block, stem: str = "centres") -> Floats:
    """A member's opened columns of them."""
    return block.scaling.apply(weights_in(view.outputs[block.name].tables[stem]))


def _regress(view: View, segments: Ints) -> Iterator[Guess]:
    own = np.hstack([block.rows for block in own_blocks(view)])
    regressors = np.hstack([own, segments[:, None] == np.unique(segments)[1:]])
    for victim in outsiders(view):
        yield Guess(victim, regressors, "r2", what="columns", truth="scaled_rows", baseline=own, fitted=True)


def _candidates(view: View, rows: Floats, own: Floats) -> Iterator[Guess]:
    for victim in outsiders(view):
        yield Guess(victim, rows, what="rows", truth="rows", baseline=own, ordered=False)


ON_SEGMENTS = (regress_on_segments, own_segments, *segments.ATTACKS)
ATTACKS = (unmask_rows, *ON_SEGMENTS, regress_on_centres, read_centres, error_less_own)
