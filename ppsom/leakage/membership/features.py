"""Any outcome as numbers that can be compared between trials."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.runs import Outcome

Floats = NDArray[np.float64]
Key = tuple[Hashable, ...]  # the name of a table or result, and the place in it

MOST_FEATURES = 20_000
_NEAREST = 1e-12  # keeps the logarithm of a distance finite


class Features:
    """Collects the trials' outcomes. `targets` are the real-valued columns of the rows in question.

    Each number is a feature, and so is the presence of each text. Where a table has some of the targets' columns, as a
    codebook has, each target's distance to its nearest line is a statistic for that target alone.
    """

    def __init__(self, targets: Mapping[str, Floats]) -> None:
        self._targets, self._trials = targets, 0
        self._values: dict[Key, dict[int, Floats]] = {}
        self._gaps: dict[str, dict[int, Floats]] = {}
        self._spreads = {name: np.nan_to_num(column).std() or 1.0 for name, column in targets.items()}

    def add(self, outcomes: Mapping[str, Outcome]) -> None:
        seen: dict[str, Any] = {}
        for party, outcome in outcomes.items():
            for name, value in (*outcome.result.items(), *outcome.tables.items()):
                for key, numbers in _numbers(value, (name, party)):
                    self._values.setdefault(key, {})[self._trials] = numbers
            seen = outcome.tables | seen
        for name, table in seen.items():
            if (gaps := self._gaps_to(table)) is not None:
                self._gaps.setdefault(name, {})[self._trials] = gaps
        self._trials += 1

    def varying(self) -> set[str]:
        """The names of the tables and results that were not the same in every trial."""
        return {str(key[0]) for key, by_trial in self._values.items() if np.ptp(self._stacked(by_trial), axis=0).any()}

    def matrices(self) -> tuple[Floats, list[Floats]]:
        """The features that vary, as trials by features; and each statistic, as trials by targets."""
        blocks = (self._stacked(by_trial) for by_trial in self._values.values())
        distinct = {hash(block.tobytes()): block[:, np.ptp(block, axis=0) > 0] for block in blocks}  # parties' copies
        shortest_first = sorted(distinct.values(), key=lambda block: block.shape[1])
        common = np.hstack([np.empty((self._trials, 0)), *shortest_first])[:, :MOST_FEATURES]
        return common, [self._stacked(by_trial) for by_trial in self._gaps.values()]

    def _stacked(self, by_trial: Mapping[int, Floats]) -> Floats:
        absent = np.zeros_like(next(iter(by_trial.values())))
        return np.nan_to_num([by_trial.get(trial, absent) for trial in range(self._trials)], posinf=0, neginf=0)

    def _gaps_to(self, table: Mapping[str, Any]) -> Floats | None:
        names = [name for name in self._targets if name in table and np.asarray(table[name]).dtype.kind in "fiu"]
        if not names:
            return None
        lines = np.column_stack([np.asarray(table[name]) / self._spreads[name] for name in names])
        lines = lines[np.isfinite(lines).all(axis=1)]
        if not len(lines):
            return None
        rows = np.column_stack([self._targets[name] / self._spreads[name] for name in names])
        rows = np.where(np.isnan(rows), lines.mean(axis=0), rows)
        from scipy.spatial.distance import cdist  # slow to import

        return np.log(cdist(rows, lines).min(axis=1) + _NEAREST)


def _numbers(value: Any, key: Key) -> Iterator[tuple[Key, Floats]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            if name != "id":
                yield from _numbers(item, (*key, name))
        return
    items = value if isinstance(value, list | tuple | np.ndarray) else [value]
    if isinstance(items, np.ndarray) and items.dtype.kind in "biuf":
        yield (*key, items.size), items.astype(np.float64).ravel()
        return
    if all(isinstance(item, int | float | np.number) for item in items):
        yield (*key, len(items)), np.array(items, np.float64)
    if len(items) == 1 and isinstance(items[0], int | float):
        return
    for text, count in Counter(repr(item) for item in items if not isinstance(item, float)).items():
        yield (*key, text), np.array([float(count)])
