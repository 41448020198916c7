"""True values for the attacks on EM."""

from collections.abc import Sequence

import numpy as np

from ppsom.blocks.scaling import Floats
from ppsom.dataset.columns import common_names
from ppsom.leakage.truth import Truth
from ppsom.mining.em.site import as_matrix
from ppsom.runs import View


def rows(world: View, victim: str) -> Truth:
    """The victim's rows, against the ranges of the pooled columns."""
    ranges = np.ptp(_filled(world, world.public.parties), axis=0)
    return Truth(_filled(world, [victim]), common_names(world.public), ranges, world.inputs[victim].ids)


def summary(world: View, victim: str) -> Floats:
    values = _values(world, [victim])
    return np.array([[len(values), *np.nanmean(values, axis=0), *np.nanstd(values, axis=0)]])


def moments(world: View, victim: str) -> Truth:
    """The victim's means and spreads, against the ranges of the pooled columns."""
    ranges = np.ptp(_filled(world, world.public.parties), axis=0)
    names = [f"{figure} of {name}" for figure in ("mean", "spread") for name in common_names(world.public)]
    return Truth(summary(world, victim)[:, 1:], names, np.tile(ranges, 2))


def nearest_rows(world: View, victim: str, parties: Sequence[str], guesses: Floats) -> Truth:
    """The row of `parties` that is nearest to each guess. It counts as found only to six digits."""
    values = _filled(world, parties)
    nearest = [np.abs(values - guess).max(axis=1).argmin() for guess in guesses]
    return Truth(values[nearest], common_names(world.public), 0)


def _values(world: View, parties: Sequence[str]) -> Floats:
    return np.concatenate([as_matrix(world.public, world.inputs[party].columns) for party in parties])


def _filled(world: View, parties: Sequence[str]) -> Floats:
    values = _values(world, parties)
    return np.where(np.isnan(values), np.nanmean(_values(world, world.public.parties), axis=0), values)
