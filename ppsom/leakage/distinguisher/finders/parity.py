"""Linear and quadratic relations over bits: XORs of words or bits, and of their ANDs."""

from collections.abc import Callable, Iterator

import numpy as np

from ppsom.leakage.distinguisher.finders.terms import Terms, variables_for, window_count
from ppsom.leakage.distinguisher.finders.windows import windows
from ppsom.leakage.distinguisher.runs import ALL_BITS, Clue, Columns, Runs, set_bits
from ppsom.leakage.distinguisher.snapshot import Words

_TERMS = 120
_SPARE_BITS = 10


def bit_relations(runs: Runs) -> Iterator[Clue]:
    words, count = ~runs.layout.real, window_count(len(runs))
    for degree in (1, 2):
        width = variables_for(max(_TERMS, len(runs)), degree)
        for positions in (1, max(2, 2 * _TERMS // len(runs))):
            for window in windows(runs, words, width, count, positions):
                yield from _solve(runs, window, lambda values: values, degree)
    bits = len(runs) - 1 - _SPARE_BITS
    for window in windows(runs, words, bits, count):
        yield from _across_lanes(runs, window[0], bits)


def _across_lanes(runs: Runs, columns: Columns, most: int) -> Iterator[Clue]:
    """Take each bit of the first words as a variable of its own."""
    word, shifts = set_bits(runs.lanes(columns))
    yield from _solve(runs, columns[None, word[:most]], lambda values: values >> shifts[:most] & np.uint64(1), 1)


def _solve(runs: Runs, window: Columns, read: Callable[[Words], Words], degree: int) -> Iterator[Clue]:
    terms = Terms.of(window.shape[1], degree)
    a, b = (terms.values(read(v[:, window]), np.bitwise_and, ALL_BITS) for v in (runs.a, runs.b))
    chosen = _broken_relation(a ^ a[0], b ^ a[0])
    if chosen is None:
        return
    broken = np.count_nonzero(np.bitwise_xor.reduce((b ^ a[0])[..., chosen], axis=2), axis=0)
    columns, terms = window[broken.argmax()], terms.only(chosen)

    def total(views: Words) -> Words:
        values = terms.values(read(views[:, columns]), np.bitwise_and, ALL_BITS)
        return np.asarray(np.bitwise_xor.reduce(values, axis=1))

    kind = "xor" if degree == 1 else "bit-quadratic"
    yield runs.constant(kind, columns[terms.used], total)


def _broken_relation(a: Words, b: Words) -> Columns | None:
    """Terms whose XOR is zero throughout `a` and not in `b`, by elimination on long integers.

    Both are shaped (runs, positions, terms). Each varying bit of a term is a sample in each run.
    """
    count = a.shape[2]
    extra = 64 * b[..., 0].size + count
    lanes = _integers(np.bitwise_or.reduce(a, axis=0, keepdims=True))
    basis: dict[int, int] = {}
    basis_lanes = []
    for term, (in_a, in_b) in enumerate(zip(_integers(a), _integers(b), strict=True)):
        row = in_a << extra | in_b << count | 1 << term
        while (top := row.bit_length()) in basis:
            row ^= basis[top]
        if top > extra:
            basis[top] = row
            basis_lanes.append(lanes[term])
        elif top > count:
            rivals = sum(1 for other in basis_lanes if other & lanes[term])
            samples = (len(a) - 1) * lanes[term].bit_count()
            if samples - rivals >= _SPARE_BITS:
                return np.flatnonzero([row >> at & 1 for at in range(count)])
    return None


def _integers(values: Words) -> list[int]:
    """All the bits of each term as one integer."""
    rows = np.ascontiguousarray(values.reshape(-1, values.shape[2]).T)
    return [int.from_bytes(row.tobytes(), "little") for row in rows]
