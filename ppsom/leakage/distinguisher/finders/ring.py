"""Linear and quadratic relations modulo 2**64, or a lower power of two, with any coefficients."""

from collections.abc import Iterator

import numpy as np

from ppsom.leakage.distinguisher.finders.terms import Terms, solvable_windows
from ppsom.leakage.distinguisher.runs import Clue, Columns, Runs
from ppsom.leakage.distinguisher.snapshot import Words

_SPARE_SAMPLES = 2
_SPARE_BITS = 14


def ring_relations(runs: Runs) -> Iterator[Clue]:
    for degree in (1, 2):
        for window in solvable_windows(runs, ~runs.layout.real, degree, _SPARE_SAMPLES):
            yield from _solve(runs, window, degree)


def _solve(runs: Runs, window: Columns, degree: int) -> Iterator[Clue]:
    terms = Terms.of(window.shape[1], degree)
    a, b = (terms.values(views[:, window], np.multiply, 1) for views in (runs.a, runs.b))
    changes = (a[1:] - a[0]).reshape(-1, a.shape[2])
    relations = kernel(changes[: a.shape[2] + 2 * _SPARE_BITS])
    relations = relations[~(relations @ changes.T).any(axis=1)]
    broken = np.count_nonzero((b - a[0]) @ relations.T, axis=0)
    if not broken.any():
        return
    position, best = np.unravel_index(broken.argmax(), broken.shape)
    columns, weights = window[position], relations[best][relations[best] != 0]
    terms = terms.only(relations[best] != 0)

    def total(views: Words) -> Words:
        return np.asarray(terms.values(views[:, columns], np.multiply, 1) @ weights)

    kind = "ring-linear" if degree == 1 else "ring-quadratic"
    yield runs.constant(kind, columns[terms.used], total)


def kernel(samples: Words) -> Words:
    """Rows c with `samples @ c == 0` modulo 2**64, without those that chance would explain.

    Each pivot is an entry with the fewest factors of two, and so divides all that are left.
    A pivot with v of them leaves a relation modulo 2**v.
    """
    count, width = samples.shape
    rows = np.concatenate([samples.T, np.eye(width, dtype=np.uint64)], axis=1)
    partial = []
    while present := int(np.bitwise_or.reduce(rows[:, :count], axis=None)):
        lowest = present & -present
        twos = lowest.bit_length() - 1
        row, sample = divmod(int((rows[:, :count] & np.uint64(lowest)).argmax()), count)
        pivot = rows[row] * np.uint64(pow(int(rows[row, sample]) >> twos, -1, 1 << 64))
        if twos * (count - width + len(rows)) >= _SPARE_BITS:
            partial.append(pivot[count:] << np.uint64(64 - twos))
        rows[row] = rows[0]
        rows = rows[1:]
        rows -= (rows[:, sample, None] >> np.uint64(twos)) * pivot
    return np.vstack([rows[:, count:], *partial])
