"""The metrics that count right items, each tested against a binomial at the baseline's rate."""

from collections import Counter
from collections.abc import Hashable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.leakage.attack import Guess
from ppsom.leakage.findings import Example
from ppsom.leakage.scoring.score import EXAMPLES, Score, check_shape, example, id_of, positions, table
from ppsom.leakage.truth import Truth

WITHIN = 0.01  # of a column's range
LUCK = 1e-6  # of naming a number or a string exactly
ENOUGH = 20  # items, for the commonest one to mean something
_CONSTANTS_TRIED = 64

Floats = NDArray[np.float64]


def rows(guess: Guess, truth: Truth) -> Score:
    """The share of rows whose every value is within 1% of its column's range."""
    whole = table(truth.values)
    at = positions(guess.part, len(whole))
    true = whole[at]
    if not true.size:
        return Score(0.0, 0.0, 1.0, 0, len(whole))
    ranges = np.ptp(whole, axis=0) if truth.ranges is None else np.broadcast_to(truth.ranges, whole.shape[1:])
    tolerance = _tolerance(whole, ranges, exactly := 10.0**-truth.digits)

    def paired(value: Any) -> Floats:
        guessed = table(value)
        if not guess.ordered:
            return _nearest(guessed, true, tolerance)
        check_shape(guessed.shape, true.shape)
        return guessed

    def right(guessed: Floats) -> NDArray[np.bool_]:
        return np.all(np.abs(guessed - true) <= tolerance, axis=1)

    blind = [] if guess.baseline is None else [paired(guess.baseline)]
    if len(true) >= ENOUGH or guess.choices:
        blind += [np.median(true, axis=0), *true[:: -(-len(true) // _CONSTANTS_TRIED)]]
    if not guess.ordered and len(table(guess.value)) > 1:
        blind.append(paired(np.random.default_rng(0).permuted(table(guess.value), axis=0)))
    varying = int((ranges > 0).sum())
    luck = 1 / guess.choices if guess.choices else (2 * WITHIN) ** varying if varying else exactly
    guessed = paired(guess.value)
    found = right(guessed)
    examples = [example(truth, int(at[i]), true[i], guessed[i]) for i in _telling(found)]
    rates = [max(luck, LUCK), *(right(other).mean() for other in blind)]
    return _tested(int(found.sum()), len(true), len(whole), rates, examples)


def exact(guess: Guess, truth: Truth) -> Score:
    """The share of items that are equal, position by position; or, if the guess has no order, that are in it."""
    whole = _items(truth.values)
    at = positions(guess.part, len(whole))
    true = [whole[i] for i in at]
    if not true:
        return Score(0.0, 0.0, 1.0, 0, len(whole))

    def paired(value: Any) -> list[Hashable]:
        if guess.ordered:
            return _items(value)
        candidates = set(_items(_narrowed(value, truth.values)))
        return [item if item in candidates else None for item in true]

    def right(guessed: list[Hashable]) -> NDArray[np.bool_]:
        check_shape((len(guessed),), (len(true),))
        return np.array([ours is not None and ours == theirs for ours, theirs in zip(guessed, true)])

    rates = [1 / guess.choices if guess.choices else LUCK]
    if guess.baseline is not None:
        rates.append(right(paired(guess.baseline)).mean())
    if len(true) >= ENOUGH or guess.choices:
        rates.append(max(Counter(true).values()) / len(true))
    found = right(guessed := paired(guess.value))
    examples = [Example(int(at[i]), true[i], guessed[i], id_of(truth, at[i])) for i in _telling(found)]
    return _tested(int(found.sum()), len(true), len(whole), rates, examples)


def members(guess: Guess, truth: Truth) -> Score:
    """The size of the intersection over the size of the union, so that guessing everything does not pay."""
    true, guessed = set(_items(truth.values)), set(_items(guess.value))
    rates = [1 / guess.choices if guess.choices else LUCK]
    if guess.baseline is not None:
        other = set(_items(guess.baseline))
        rates.append(len(other & true) / max(len(other | true), 1))
    shown = sorted(true, key=lambda item: (item not in guessed, repr(item)))[:EXAMPLES]
    examples = [Example(None, item, item if item in guessed else None) for item in shown]
    either = len(guessed | true)
    return _tested(len(guessed & true), either, either, rates, examples)


def _narrowed(candidates: Any, true: Any) -> Any:
    """Of an array of candidate words, which may be most of a transcript, only the true ones."""
    if not (_is_words(candidates) and _is_words(true) and candidates.size):
        return candidates
    ordered = np.sort(candidates)
    return true[ordered.take(np.searchsorted(ordered, true), mode="clip") == true]


def _is_words(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == np.int64


def _tolerance(true: Floats, ranges: Floats, exactly: float) -> Floats:
    """A constant column is held to the narrowest other one. If all are constant, the relative error counts."""
    if (varies := ranges > 0).any():
        return WITHIN * np.where(varies, ranges, ranges[varies].min())
    return exactly * np.maximum(np.abs(true).max(axis=0), exactly)


def _tested(right: int, items: int, total: int, rates: list[Any], examples: list[Example]) -> Score:
    from scipy.special import bdtrc  # slow to import

    baseline = float(max(rates))
    p_value = float(bdtrc(right - 1, items, baseline)) if right else 1.0
    return Score(right / max(items, 1), baseline, p_value, items, total, tuple(examples))


def _telling(found: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The first few items, the right ones before the others."""
    return np.argsort(~found, kind="stable")[:EXAMPLES]


def _nearest(candidates: Floats, true: Floats, tolerance: Floats) -> Floats:
    """For each true row, the candidate nearest to it."""
    from scipy.spatial import KDTree

    candidates = candidates[np.isfinite(candidates).all(axis=1)]
    if not len(candidates):
        return np.full_like(true, np.nan)
    check_shape(candidates.shape[1:], true.shape[1:])
    return candidates[KDTree(candidates / tolerance).query(true / tolerance, p=np.inf)[1]]


def _items(values: Any) -> list[Hashable]:
    """A collection's items, or one lone item, in a form that can be compared and counted."""
    if _is_words(values):
        return values.tolist()
    frozen = _frozen(values)
    return list(frozen) if isinstance(frozen, tuple | frozenset) and not isinstance(values, Mapping) else [frozen]


def _frozen(value: Any) -> Any:
    if type(value) in (int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return tuple(sorted(((key, _frozen(item)) for key, item in value.items()), key=lambda pair: repr(pair[0])))
    if isinstance(value, Set):
        return frozenset(map(_frozen, value))
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
