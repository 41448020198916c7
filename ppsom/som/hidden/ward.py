"""Ward's hierarchical clustering of the units.

A cluster's sum of squares is the sum of the squared distances within it, over its size. A merge costs what it adds to
that. Once the earlier merges are open the sizes are public, so every cost is a local, linear function of the distances.

Learns: every party, which two clusters merge at each step. The costs stay hidden, and so do all other comparisons.
Cost: K - 1 tournaments, one after another, with about K³ / 6 comparisons in all.
"""

import math

import numpy as np

from ppsom.som.grid import Ints
from ppsom.som.hidden.precision import ROOM
from ppsom.som.hidden.values import Ops, Value, linear, rounded

_WHOLE = 4 * math.lcm(*range(1, 17))  # stands for 1, so that dividing by a size up to 16 is exact
COST_BITS = ROOM + 1


def distance_bits(units: int) -> int:
    """The size to which the largest distance is scaled, so that any cost fits."""
    return ROOM - (_WHOLE * units).bit_length()


async def merges(ops: Ops, gram: Value) -> Ints:
    """The two clusters of each merge, from the units' inner products. As in SciPy, merge i makes cluster K + i.

    Squared distances must be below 2**(ROOM - 1). Ties go to the oldest pair.
    """
    units = len(gram)
    if units == 1:
        return np.empty((0, 2), np.int64)
    between = await _distances(ops, gram)  # by cluster's seat: the sums of distances, and on the diagonal those within
    sizes, names, alive = np.ones(units, np.int64), np.arange(units), np.arange(units)
    newer, older = np.tril_indices(units, -1)
    costs, order = between[newer, older] * (_WHOLE // 2), []
    for name in range(units, 2 * units - 1):
        best = int(await ops.reveal_argmin(costs, bits=COST_BITS, tag="som/merge"))
        seat, gone = older[best], newer[best]
        order.append((names[seat], names[gone]))
        joined = between[seat] + between[gone]
        joined[seat] = joined[seat] + between[gone, gone]
        between[seat] = between[:, seat] = joined
        sizes[seat], names[seat] = sizes[seat] + sizes[gone], name
        alive = alive[alive != gone]
        others = alive[alive != seat]
        kept = (older != seat) & (older != gone) & (newer != seat) & (newer != gone)
        costs = ops.concatenate([costs[kept], _costs(between, sizes, seat, others)])
        older, newer = np.append(older[kept], others), np.append(newer[kept], np.full_like(others, seat))
    return np.sort(order, axis=1)


def _costs(between: Value, sizes: Ints, seat: int, others: Ints) -> Value:
    def over(size: Ints) -> Ints:
        return (_WHOLE + size // 2) // size

    own, theirs, both = between[seat, [seat]], between[others, others], over(sizes[seat] + sizes[others])
    return between[seat, others] * both + own * (both - over(sizes[seat])) + theirs * (both - over(sizes[others]))


async def _distances(ops: Ops, gram: Value) -> Value:
    """The squared distances, times a hidden power of two: the order of merges does not depend on their scale."""
    units = len(gram)
    low, high = np.triu_indices(units, 1)
    distances = gram[low, low] + gram[high, high] - gram[low, high] * 2
    largest = -(await ops.min_and_one_hot(-distances[None], bits=ROOM))[0]
    scale = (await ops.normalise(largest, ROOM - 1)).scale
    scaled = await rounded(ops, await ops.multiply(distances, scale), ROOM - 1 - distance_bits(units))

    def square(values: Ints) -> Ints:
        matrix = np.zeros((units, units), values.dtype)
        matrix[low, high] = matrix[high, low] = values
        return matrix

    return linear(square, scaled)
