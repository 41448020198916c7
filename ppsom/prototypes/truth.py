"""The truths about trained weights, which the parties' kept shares add up to."""

from collections.abc import Sequence

import numpy as np

from ppsom.dataset import model
from ppsom.dataset.block import bound_of, pooled_rows
from ppsom.dataset.truth import true_block
from ppsom.leakage.truth import Truth
from ppsom.prototypes.attacks import degree_of
from ppsom.prototypes.floats import Floats, Ints, nearest, powers
from ppsom.prototypes.keeping import kept_weights
from ppsom.runs import View


def unit_counts(world: View, victim: str, parties: Sequence[str]) -> Ints:
    """How many rows of some horizontal parties each unit has."""
    (_, weights, cells), spans = _trained(world), true_block(world, parties[0]).partition.rows
    return np.bincount(np.concatenate([cells[spans[party]] for party in parties]), minlength=len(weights))


def error(world: View, victim: str, parties: Sequence[str]) -> Truth:
    """Their part of the sum of the rows' squared distances from their units."""
    (rows, weights, cells), partition = _trained(world), true_block(world, parties[0]).partition
    degree, gaps = degree_of(world.public), rows - weights[cells]
    parts = (powers(gaps[partition.rows[party], partition.columns[party]], degree) for party in parties)
    return Truth(sum((part ** (2 / degree)).sum() for part in parts), digits=4)


def _trained(world: View) -> tuple[Floats, Floats, Ints]:
    """The pooled rows, the weights, and each row's unit."""
    rows = pooled_rows({party: true_block(world, party) for party in world.public.parties})
    weights = model.to_floats(kept_weights(world.public, world.outputs), bound_of(world.public, len(rows)))
    return rows, weights, nearest(rows, weights, degree_of(world.public))
