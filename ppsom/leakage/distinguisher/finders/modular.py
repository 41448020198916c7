"""Linear and quadratic relations modulo any number that a tape draws below, and divisors that nobody names."""

import math
from collections.abc import Iterator

import numpy as np

from ppsom.leakage.distinguisher.finders.integers import Integers, integer_columns, reader, residues
from ppsom.leakage.distinguisher.finders.terms import MOST_TERMS, Terms, solvable_windows
from ppsom.leakage.distinguisher.runs import Clue, Columns, Runs
from ppsom.leakage.distinguisher.snapshot import Words

_SPARE_BITS = 14
_WIDE_WINDOWS = 3
_TRIAL_RUNS = 24
_DIVIDED_COLUMNS = 256
_MACHINE_MODULUS = 1 << 24  # below this, a thousand products of residues add up within an int64


def modular_relations(runs: Runs) -> Iterator[Clue]:
    for modulus, usable in residues(runs):
        spare, most = 1 + math.ceil(_SPARE_BITS / math.log2(modulus)), most_terms(modulus)
        for degree in (1, 2):
            for window in list(solvable_windows(runs, usable, degree, spare, most, _WIDE_WINDOWS)):
                search = _Search(runs, window, degree, modulus, spare)
                if clue := search.broken_relation():
                    yield clue
                    return
                if degree == 1:
                    usable[window[:, search.redundant()]] = False


def most_terms(modulus: int) -> int:
    """As many terms as elimination can handle in about the same time, whatever the width of the modulus."""
    if modulus < _MACHINE_MODULUS:
        return MOST_TERMS // 2
    return int(190 * (128 / max(128, modulus.bit_length())) ** 0.5)


class _Search:
    """The relations that hold among a window's terms throughout the first world."""

    def __init__(self, runs: Runs, window: Columns, degree: int, modulus: int, spare: int) -> None:
        self._runs, self._window, self._degree, self._modulus = runs, window, degree, modulus
        self._terms = Terms.of(window.shape[1], degree)
        self._read = reader(runs, window)
        values = self._values(runs.a[: 1 + -(-(len(self._terms.left) + 4 * spare) // len(window))])
        self._first = values[0]
        self._relations = kernel((values[1:] - values[0]).reshape(-1, values.shape[2]), modulus)

    def redundant(self) -> Columns:
        """The terms that follow from earlier ones. Their products would only crowd a quadratic search."""
        lasts = [(relation, np.flatnonzero(relation)[-1]) for relation in self._relations]
        return np.array([last for relation, last in lasts if relation[last] == 1], np.intp)

    def broken_relation(self) -> Clue | None:
        """The relation that fails most often in the second world, if any does."""
        if not len(self._relations):
            return None
        changes = self._values(self._runs.b[:_TRIAL_RUNS]) - self._first
        broken = np.count_nonzero(changes @ self._relations.T % self._modulus, axis=0)
        if not broken.any():
            return None
        position, best = np.unravel_index(broken.argmax(), broken.shape)
        columns, used = self._window[position], self._relations[best] != 0
        read, terms, weights = reader(self._runs, columns), self._terms.only(used), self._relations[best][used]
        modulus = self._modulus

        def total(views: Words) -> Integers:
            return np.asarray(terms.values(read(views), np.multiply, 1) @ weights.astype(object) % modulus)

        kind = "modular-linear" if self._degree == 1 else "modular-quadratic"
        return self._runs.constant(kind, columns[terms.used], total)

    def _values(self, views: Words) -> Integers:
        numbers = _reduced(self._read(views), self._modulus)
        return np.asarray(self._terms.values(numbers, np.multiply, 1) % self._modulus)


def kernel(samples: Integers, modulus: int) -> Integers:
    """Rows that generate every c with `samples @ c == 0` modulo `modulus`, which need not be prime.

    Each sample is cleared from all rows but one by Euclid's algorithm. That row is multiplied until it is clear too,
    which modulo a prime makes it zero.
    """
    count, width = samples.shape
    rows = _reduced(np.concatenate([samples.T, np.eye(width, dtype=samples.dtype)], axis=1), modulus)
    for _ in range(count):
        while (column := rows[:, 0] % modulus).any():
            divisors = np.gcd(column, np.array(modulus, column.dtype))
            at = int(divisors.argmin())
            divisor, pivot = int(divisors[at]), rows[at] % modulus
            order = modulus // divisor
            factors = column // divisor * pow(int(column[at]) // divisor, -1, order) % order
            filled = np.flatnonzero(pivot)
            rows[:, filled] -= factors[:, None] * pivot[filled]
            if divisor == 1:
                rows = np.delete(rows, at, axis=0)
            else:
                rows %= modulus
                rows[at] = pivot if (column % divisor).any() else pivot * order % modulus
        rows = rows[:, 1:]
    rows = rows % modulus
    return np.asarray(rows[(rows != 0).any(axis=1)])


def _reduced(numbers: Integers, modulus: int) -> Integers:
    return (numbers.astype(object) % modulus).astype(np.int64 if modulus < _MACHINE_MODULUS else object)


def divisors(runs: Runs) -> Iterator[Clue]:
    """Integers that keep their remainder by some number in one world, as a multiple of a secret does."""

    def clue(column: Columns, divisor: int, remainder: int) -> Clue:
        read = reader(runs, column)
        return Clue("divisor", column, lambda views: read(views)[:, 0] % divisor == remainder)

    columns = runs.targets[(integer_columns(runs.layout) & runs.varying)[runs.targets]][:_DIVIDED_COLUMNS]
    read = reader(runs, columns)
    a = read(runs.a[:_TRIAL_RUNS])
    for place, changes in enumerate((a[1:] - a[0]).T.tolist()):
        divisor = math.gcd(*changes)
        if divisor > 1 and len(set(changes)) * math.log2(divisor) >= _SPARE_BITS and len(set(changes)) > 2:
            yield clue(columns[[place]], divisor, a[0, place] % divisor)
