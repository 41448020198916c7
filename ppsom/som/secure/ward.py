"""Ward's hierarchical clustering of the units.

A cluster's sum of squares is the sum of the squared distances within it, over its size. A merge costs what it adds to
that. Once the earlier merges are open the sizes are public, so every cost is a local, linear function of the distances.

Learns: every party, which two clusters merge at each step. The costs stay hidden, and so do all other comparisons.
Cost: K - 1 searches, one after another, with about K**(7/3) comparisons in all.
"""

import math

import numpy as np

from ppsom import engine
from ppsom.engine import ROOM, Shared
from ppsom.engine.product import PrivateMatrix, Workload
from ppsom.prototypes.floats import Ints
from ppsom.prototypes.segments.hierarchy import rescaled, upper
from ppsom.task import Release

_WHOLE = 4 * math.lcm(*range(1, 17))  # stands for 1, so that dividing by a size up to 16 is exact
_COST_BITS = ROOM + 1
_TILING_ROUNDS = 60
_SHRINKING = 0.7  # of the seats, to which they fall before the tiles are laid anew


def _distance_bits(units: int) -> int:
    """The size to which the largest distance is scaled, so that any cost fits."""
    return ROOM - (_WHOLE * units).bit_length()


async def merges(weights: Shared, release: Release) -> Ints:
    """The two clusters of each merge. As in SciPy, merge i makes cluster K + i.

    Squared distances must be below 2**(ROOM - 1). Ties go to the oldest pair.
    """
    units = len(weights)
    if units == 1:
        return np.empty((0, 2), np.int64)
    between = await _distances(weights)  # by cluster's seat: the sums of distances, and on the diagonal those within
    sizes, names, alive = np.ones(units, np.int64), np.arange(units), np.arange(units)
    newer, older = np.tril_indices(units, -1)
    pairs, order = _Pairs(older, newer, between[newer, older] * (_WHOLE // 2)), []
    for name in range(units, 2 * units - 1):
        seat, gone = await pairs.cheapest(alive, release)
        order.append((names[seat], names[gone]))
        joined = between[seat] + between[gone]
        joined[seat] = joined[seat] + between[gone, gone]
        between[seat] = between[:, seat] = joined
        sizes[seat], names[seat] = sizes[seat] + sizes[gone], name
        alive = alive[alive != gone]
        others = alive[alive != seat]
        pairs.replace(seat, gone, others, _costs(between, sizes, seat, others))
    return np.sort(order, axis=1)


class _Pairs:
    """The cost of merging each two seats. Its age is added to it, which breaks ties and is below a distance's rounding.

    The matrix of pairs is cut into square tiles, and each tile's least cost is kept until a merge touches that tile.
    """

    def __init__(self, older: Ints, newer: Ints, costs: Shared) -> None:
        self._ends, self._costs, self._made = np.stack([older, newer]), costs + np.arange(len(costs)), len(costs)
        self._bands, self._tiled_for, self._touched = np.arange(newer.max() + 1), math.inf, [0, 0]

    async def cheapest(self, alive: Ints, release: Release) -> Ints:
        """Its two seats. All learn its tile on the way, which follows from them."""
        anew = len(alive) <= _SHRINKING * self._tiled_for
        if anew:
            self._tile(alive)
        bands, touched = self._bands[self._ends], np.isin(self._bands, self._bands[self._touched]) | anew
        high = np.maximum(*bands)
        tiles = high * (high + 1) // 2 + np.minimum(*bands)
        await self._update(tiles, np.flatnonzero(np.logical_or(*touched[self._ends])))
        live = np.flatnonzero(np.bincount(tiles))
        within = np.flatnonzero(tiles == live[await _open_argmin(self._least[live], release)])
        return self._ends[:, within[await _open_argmin(self._costs[within], release)]]

    def replace(self, seat: int, gone: int, others: Ints, costs: Shared) -> None:
        """`costs` are those of the merged cluster in `seat` with the `others`."""
        kept = np.flatnonzero(np.logical_and(*((self._ends != seat) & (self._ends != gone))))
        self._ends = np.hstack([self._ends.take(kept, axis=1), [others, np.full_like(others, seat)]])
        self._costs = engine.concatenate([self._costs[kept], costs + (self._made + np.arange(len(costs)))])
        self._made, self._touched = self._made + len(costs), [seat, gone]

    def _tile(self, alive: Ints) -> None:
        """Tiles of more than one pair take two more tournaments, which must be worth their rounds."""
        count = len(alive)
        worth = count * count / 2 > _TILING_ROUNDS * self._costs.scheme.costs.round_cost
        side = round((count / 2) ** (1 / 3)) if worth else 1
        self._bands, self._tiled_for = np.searchsorted(alive, np.arange(len(self._bands))) // side, count
        self._least = self._costs.lift(np.zeros(math.comb(-(-count // side) + 1, 2), np.int64))

    async def _update(self, tiles: Ints, stale: Ints) -> None:
        """`stale` are the pairs of whole tiles. A tile that has few is filled up with its last."""
        stale = stale[np.argsort(tiles[stale], kind="stable")]
        numbers, starts, counts = np.unique(tiles[stale], return_index=True, return_counts=True)
        lines = stale[starts + np.minimum(np.arange(counts.max())[:, None], counts - 1)]
        self._least[numbers] = (await engine.min_and_one_hot(self._costs[lines], axis=0, bits=_COST_BITS))[0]


async def _open_argmin(costs: Shared, release: Release) -> int:
    return int(await release.open_argmin("clusters", costs, "som/merge", _COST_BITS)) if len(costs) > 1 else 0


def _costs(between: Shared, sizes: Ints, seat: int, others: Ints) -> Shared:
    def over(size: Ints) -> Ints:
        return (_WHOLE + size // 2) // size

    own, theirs, both = between[seat, [seat]], between[others, others], over(sizes[seat] + sizes[others])
    return between[seat, others] * both + own * (both - over(sizes[seat])) + theirs * (both - over(sizes[others]))


async def _distances(weights: Shared) -> Shared:
    """The squared distances, times a hidden power of two: the order of merges does not depend on their scale."""
    units = len(weights)
    gram = await (await PrivateMatrix.of_shared(weights, Workload(units))).times(weights.T)
    low, high = np.triu_indices(units, 1)
    distances = gram[low, low] + gram[high, high] - gram[low, high] * 2
    above = (await rescaled(distances, _distance_bits(units))).map(lambda part: upper(part, units))
    return above + above.T
