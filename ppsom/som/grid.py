"""Where the units lie on the map. Unit = row * cols + col."""

import math
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.prototypes.floats import Floats, Ints

_MOST_TABULATED = 1024  # units; a table of their distances takes 8 MB


@attrs.frozen
class Grid:
    """On a hexagonal grid odd rows lie half a unit to the right, so that six neighbours are at distance 1."""

    shape: tuple[int, int]
    topology: str = "rectangular"

    @property
    def units(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def _hexagonal(self) -> bool:
        return self.topology == "hexagonal"

    @cached_property
    def _lattice(self) -> tuple[Floats, Floats, float]:
        """Each unit's x and row, and the squared height of a row. All are exact in float64."""
        row, col = np.divmod(np.arange(self.units, dtype=float), self.shape[1])
        return (col + row % 2 / 2, row, 0.75) if self._hexagonal else (col, row, 1.0)

    @cached_property
    def positions(self) -> Floats:
        """Each unit's x and y."""
        x, row, height = self._lattice
        return np.column_stack([x, row * math.sqrt(height)])

    @cached_property
    def edges(self) -> Ints:
        """The pairs of units at distance 1, lower unit first, in order."""
        cols = self.shape[1]
        offsets = sorted({1, cols - 1, cols, cols + 1} - {0})
        low = np.repeat(np.arange(self.units), len(offsets))
        pairs = np.column_stack([low, low + np.tile(offsets, self.units)])
        pairs = pairs[pairs[:, 1] < self.units]
        return pairs[self._between(pairs[:, 0], pairs[:, 1]) == 1]

    @cached_property
    def spans(self) -> Floats:
        """The distinct squared distances, in order. Seen from both ends of the first two rows, they all occur."""
        cols = self.shape[1]
        return np.unique(self.squared_distances(np.array([0, cols - 1, cols, 2 * cols - 1]) % self.units))

    @cached_property
    def _table(self) -> Floats:
        table = self._between(np.arange(self.units)[:, None], slice(None))
        table.flags.writeable = False
        return table

    @cached_property
    def _ranks(self) -> Ints:
        return np.searchsorted(self.spans, self._table)

    def ranks(self, units: Ints | int) -> Ints:
        """The place among `spans` of that from each of `units` to every unit."""
        if self.units <= _MOST_TABULATED:
            return self._ranks[units]
        return np.searchsorted(self.spans, self.squared_distances(units))

    def cells(self, units: Ints) -> dict[str, Ints]:
        """The columns that name `units` in a table."""
        return {"unit": units, "row": units // self.shape[1], "col": units % self.shape[1]}

    def squared_distances(self, units: Ints | int) -> Floats:
        """From each of `units` to every unit."""
        if self.units <= _MOST_TABULATED:
            return self._table[units]
        return self._between(np.asarray(units)[..., None], slice(None))

    def touching(self, a: Ints, b: Ints) -> NDArray[np.bool_]:
        """Whether cells share a side or a corner, which is what the topographic error asks."""
        return self._between(a, b) <= (1 if self._hexagonal else 2)

    def _between(self, a: Ints, b: Ints | slice) -> Floats:
        x, row, height = self._lattice
        return (x[a] - x[b]) ** 2 + height * (row[a] - row[b]) ** 2
