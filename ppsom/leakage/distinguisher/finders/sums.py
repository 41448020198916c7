"""Sums and XORs of a few words, anywhere in the view, that are constant within a world.

A linear hash over the runs gives each word a print of how it varies and a shift that says how it
differs between the worlds. Two combinations with the same print and different shifts are a leak,
and sorting finds them. Wide words need only a handful of runs for this.
"""

from collections.abc import Iterator

import numpy as np

from ppsom.leakage.distinguisher.runs import ALL_BITS, Clue, Columns, Runs, first_of_each, odd_words, set_bits
from ppsom.leakage.distinguisher.snapshot import Words

_COMBINATIONS_PER_RUN = 1 << 14
_MOST_COMBINATIONS = 1 << 20
_PRINT_BITS = 44
_BEST = 4
_FOLDED_AT_ONCE = 1 << 11


def short_sums(runs: Runs) -> Iterator[Clue]:
    def clue(columns: Columns, signs: Columns) -> Clue:
        weights = signs.astype(np.uint64)
        return runs.constant("sum", columns, lambda views: views[:, columns] @ weights)

    columns = _wide_words(runs)
    a, b = runs.a[:, columns], runs.b[:, columns]
    weights = odd_words(len(runs))
    for terms in _meet(weights @ (a - a[0]), weights @ (b - a), _budget(runs), signed=True):
        yield clue(columns[np.abs(terms) - 1], np.sign(terms))


def short_xors(runs: Runs) -> Iterator[Clue]:
    columns = _wide_words(runs)
    yield from _xors(runs, columns, np.zeros(len(columns), np.uint64), ALL_BITS, _budget(runs))


def short_parities(runs: Runs) -> Iterator[Clue]:
    """The same over single bits, however they are packed. A bit's print has one bit per run."""
    budget = min(_budget(runs), 1 << (min(len(runs), 64) - 3) // 2)
    columns = _live_words(runs)[:budget]
    lanes = runs.lanes(columns)
    kept = np.cumsum(np.bitwise_count(lanes)) <= budget // 2
    word, shifts = set_bits(lanes[kept])
    yield from _xors(runs, columns[word], shifts, np.uint64(1), budget)


def _xors(runs: Runs, columns: Columns, shifts: Words, mask: np.uint64, budget: int) -> Iterator[Clue]:
    def clue(at: Columns) -> Clue:
        def total(views: Words) -> Words:
            return np.asarray(np.bitwise_xor.reduce(views[:, columns[at]] >> shifts[at], 1) & mask)

        return runs.constant("xor", columns[at], total)

    prints, gaps = np.empty((2, len(columns)), np.uint64)
    for start in range(0, len(columns), _FOLDED_AT_ONCE):
        at = slice(start, start + _FOLDED_AT_ONCE)
        a, b = (np.asarray(views[:64].take(columns[at], axis=1) >> shifts[at] & mask) for views in (runs.a, runs.b))
        prints[at], gaps[at] = _folded(a ^ a[0]), _folded(a ^ b)
    for terms in _meet(prints, gaps, budget, signed=False):
        yield clue(terms - 1)


def _folded(rows: Words) -> Words:
    """The XOR of the rows, each rotated by its own amount."""
    turns = (np.arange(len(rows), dtype=np.uint64) * np.uint64(23) % np.uint64(64))[:, None]
    return np.asarray(np.bitwise_xor.reduce(rows << turns | rows >> (-turns % np.uint64(64)), 0))


def _budget(runs: Runs) -> int:
    return min(_MOST_COMBINATIONS, _COMBINATIONS_PER_RUN * max(8, len(runs)))


def _live_words(runs: Runs) -> Columns:
    """The varying words, with the dependent ones first."""
    columns = np.concatenate([runs.targets, np.flatnonzero(~runs.dependent)])
    return columns[(runs.varying & ~runs.layout.real)[columns]]


def _wide_words(runs: Runs) -> Columns:
    """The live words that vary enough for their prints not to meet by chance."""
    columns = _live_words(runs)
    changes = runs.a[:, columns] ^ runs.a[0, columns]
    lanes = np.bitwise_or.reduce(changes, axis=0)
    two_valued = ((changes == 0) | (changes == lanes)).all(axis=0)
    bits = np.where(two_valued, 1, np.bitwise_count(lanes).astype(np.intp))
    return columns[bits * (min(len(runs), 64) - 1) >= _PRINT_BITS]


def _meet(prints: Words, shifts: Words, budget: int, signed: bool) -> Iterator[Columns]:
    """Yield terms whose prints cancel and whose shifts do not: +i or -i for word i, from 1."""
    if not shifts.any():
        return
    words = first_of_each(prints + shifts * odd_words(1)) + 1
    combinations = _combinations(words, int(np.count_nonzero(shifts[words - 1])), budget, signed)

    def totals(values: Words) -> Words:
        table = np.concatenate([np.zeros(1, np.uint64), values, -values[::-1]])
        return np.asarray((np.add if signed else np.bitwise_xor).reduce(table.take(combinations)))

    prints, shifts = totals(prints), totals(shifts)
    flipped = (prints.view(np.int64) < 0) & signed
    if signed:
        signs = (prints.view(np.int64) >> 63 | 1).view(np.uint64)
        prints *= signs
        shifts *= signs
    if _distinct(prints) >= _distinct(prints + shifts * odd_words(1)):
        return
    order = np.argsort(prints, kind="stable")
    before, after = order[:-1], order[1:]
    met = (prints[before] == prints[after]) & (shifts[before] != shifts[after])
    one, other = (combinations[:, at] * np.where(flipped[at], -1, 1) for at in (before[met], after[met]))
    relations = np.concatenate([one, -other if signed else other]).T
    for terms in relations[np.argsort(np.count_nonzero(relations, axis=1), kind="stable")[:_BEST]]:
        yield terms[terms != 0]


def _distinct(values: Words) -> int:
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def _combinations(words: Columns, targets: int, budget: int, signed: bool) -> Columns:
    """Columns of three terms, with 0 for none: every word, then pairs and triples within budget.

    When not all of them fit, those that start with one of the first words are kept.
    """
    terms = np.concatenate([words, -words]) if signed else words
    heads = words[: max(1, budget // len(terms))]
    blocks = [
        np.zeros((3, 1), np.intp),
        np.stack(np.broadcast_arrays(words, 0, 0)),
        np.stack(np.broadcast_arrays(heads[:, None], terms, 0)).reshape(3, -1),
    ]
    heads = words[: min(targets, 2 * (budget - blocks[-1].shape[1]) // len(terms) ** 2)]
    if len(terms) ** 2 <= budget and len(heads):
        second, third = (terms[at] for at in np.triu_indices(len(terms), 1))
        blocks.append(np.stack(np.broadcast_arrays(heads[:, None], second, third)).reshape(3, -1))
    return np.concatenate(blocks, axis=1)
