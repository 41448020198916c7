"""Words that are not masked, or not always, and masks that skip some values."""

import math
from collections.abc import Iterator

import numpy as np

from ppsom.leakage.distinguisher.runs import Clue, Runs, first_of_each, surprise
from ppsom.leakage.distinguisher.snapshot import Words

_COUNTED_FROM = 32
_COUNTED_COLUMNS = 64


def repeated_values(runs: Runs) -> Iterator[Clue]:
    columns = np.flatnonzero(runs.dependent)
    a, b = runs.a[:, columns], runs.b[:, columns]
    ordered = np.sort(a, axis=0)
    repeats = ordered[1:] == ordered[:-1]
    some = repeats.any(axis=0)
    columns, a, b, ordered = columns[some], a[:, some], b[:, some], ordered[1:, some]
    rows = np.arange(1, len(runs))[:, None]
    streak = rows - np.maximum.accumulate(np.where(repeats[:, some], 0, rows), axis=0)
    modes = ordered[streak.argmax(axis=0), np.arange(len(columns))]

    strength = surprise(a == modes, b == modes)
    always = (a == modes).all(axis=0) & (b != modes).all(axis=0)
    strong = np.flatnonzero(always | (strength >= np.log(50 * max(1, len(columns)))))
    # An item's size or presence explains most. A bit may well have been constant by chance, so it comes last.
    strong = strong[np.lexsort(((modes | b[0])[strong] <= 1, ~runs.layout.form[columns[strong]], -strength[strong]))]
    for found in strong[first_of_each(runs.layout.item_of[columns[strong]])]:
        yield _among("value", columns[found], modes[[found]])


def skewed_values(runs: Runs) -> Iterator[Clue]:
    """Words of few values, some of which are rarer in the second world or never occur there."""
    if len(runs) < _COUNTED_FROM:
        return
    columns, half = runs.targets[:_COUNTED_COLUMNS], len(runs) // 2
    for column in columns:
        values, ranks = np.unique(np.stack([runs.a[:, column], runs.b[:, column]]), return_inverse=True)
        if not 2 < len(values) <= len(runs):
            continue
        a, b = ranks.reshape(2, -1)
        in_a, in_b = (np.bincount(seen, minlength=len(values)) for seen in (a, b))
        absent = (in_b == 0) & (in_a >= math.log2(len(values) * len(columns)))
        if absent.any():
            yield _among("missing-value", column, values[absent])
        rarer = np.bincount(a[:half], minlength=len(values)) > np.bincount(b[:half], minlength=len(values))
        held_out = rarer[a[half:]], rarer[b[half:]]
        if held_out[0].sum() > held_out[1].sum() and surprise(*held_out) >= math.log(50 * len(columns)):
            yield _among("bias", column, values[in_a > in_b])


def _among(kind: str, column: int, values: Words) -> Clue:
    return Clue(kind, column, lambda views: np.isin(views[:, column], values))
