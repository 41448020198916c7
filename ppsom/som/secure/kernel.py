"""The public neighbourhood kernel, bit for bit the same on every machine.

It multiplies shares, so parties that differed in one last bit would end with noise. numpy's exp and the C library's
pow do differ between machines; MPFR's are correctly rounded.
"""

import gmpy2
import numpy as np

from ppsom.engine import Shared, concatenate, stack
from ppsom.prototypes.floats import Floats, Ints, chunks
from ppsom.som.grid import Grid
from ppsom.som.plan import Plan

_FLOAT64 = gmpy2.ieee(64)


def pulls(plan: Plan, step: int) -> Floats:
    """What `Plan.influence` gives at each of the grid's `spans`."""
    return plan.pull(step, plan.grid.spans, _exp, lambda base, power: float(_FLOAT64.pow(base, power)))


def smooth(grid: Grid, kernels: Ints, x: Shared) -> Shared:
    """For each row of `kernels`, which runs over the distances as `pulls` does: Σ h x around every unit."""
    results = []
    for part in chunks(grid.units, grid.units):
        ranks = grid.ranks(np.arange(part.start, part.stop))
        results.append(stack([kernel.take(ranks) @ x for kernel in kernels]))
    return concatenate(results, axis=1)


def _exp(values: Floats) -> Floats:
    return np.array([float(_FLOAT64.exp(value)) for value in values.tolist()])
