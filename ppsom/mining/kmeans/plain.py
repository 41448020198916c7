"""k-means in float64. `secure` has the same steps, and says why they are as they are."""

from collections.abc import Collection

import numpy as np

from ppsom.mining.kmeans.plan import Plan
from ppsom.prototypes import vacancy
from ppsom.prototypes.floats import Floats, assign, powers, quantization_error, unit_sums
from ppsom.prototypes.method import Learned


def train(rows: Floats, start: Floats, plan: Plan) -> Floats:
    centres = start.copy()
    for _ in range(plan.epochs):
        segments = vacancy.filled_winners(rows, centres, 2)
        counts = np.bincount(segments, minlength=plan.units)[:, None]
        np.divide(unit_sums(rows, segments, plan.units), counts, out=centres, where=counts > 0)
    distances, segments = assign(rows, centres, 2)
    for _ in range(plan.units if plan.epochs else 0):
        if found := vacancy.find_in_floats(distances, segments, plan.units):
            row, empty = found
            centres[empty], fresh = rows[row], powers(rows - rows[row], 2)
            segments[fresh <= distances], distances = empty, np.minimum(fresh, distances)
    return centres


def learn(rows: Floats, centres: Floats, plan: Plan, items: Collection[str]) -> Learned:
    found: Learned = {"centres": centres} if "centres" in items else {}
    if "quality" in items:
        found["quality"] = quantization_error(assign(plan.counted_of(rows), centres, 2)[0], 2)
    return found
