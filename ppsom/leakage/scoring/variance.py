"""The metric "r2": the share of each column's variance that a guess explains."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.leakage.attack import Guess
from ppsom.leakage.scoring.score import EXAMPLES, Score, check_shape, example, p_of_gain, positions, table
from ppsom.leakage.truth import Truth

FOLDS = 5
_RIDGE = 0.1

Floats = NDArray[np.float64]


def explained(guess: Guess, truth: Truth) -> Score:
    """R², averaged over the columns that vary, with a paired t-test of the rows' squared errors."""
    whole = table(truth.values)
    at = positions(guess.part, len(whole))
    true = whole[at]
    if len(true) < FOLDS or not (varies := np.ptp(true, axis=0) > 0).any():
        return Score(0.0, 0.0, 1.0, 0, len(whole))
    mean = np.broadcast_to(true.mean(axis=0), true.shape)

    def predicted(value: Any) -> Floats:
        guessed = table(value)
        if guess.fitted:
            check_shape(guessed.shape[:1], true.shape[:1])
            return _cross_validated(np.where(np.isfinite(guessed), guessed, 0), true)
        check_shape(guessed.shape, true.shape)
        return np.where(np.isfinite(guessed), guessed, mean)

    def errors(guessed: Floats) -> Floats:
        return np.mean((guessed - true)[:, varies] ** 2 / true[:, varies].var(axis=0), axis=1)

    guessed = predicted(guess.value)
    if guess.either_sign:
        guessed = min(guessed, predicted(-table(guess.value)), key=lambda each: errors(each).sum())
    ours, blind = errors(guessed), errors(mean)
    if guess.baseline is not None:
        blind = min(blind, errors(predicted(guess.baseline)), key=np.sum)
    examples = tuple(example(truth, int(at[i]), true[i], guessed[i]) for i in range(EXAMPLES))
    recovered, baseline = (float(max(1 - error.mean(), 0)) for error in (ours, blind))
    return Score(recovered, baseline, p_of_gain(blind - ours), len(true), len(whole), examples)


def _cross_validated(regressors: Floats, true: Floats) -> Floats:
    """Each row as predicted by a ridge regression that was fitted without it."""
    spread = regressors.std(axis=0)
    inputs, middle = (regressors - regressors.mean(axis=0)) / np.where(spread > 0, spread, 1), true.mean(axis=0)
    inputs = np.column_stack([np.ones(len(true)), inputs])  # the intercept, which has no penalty
    penalty = _RIDGE * np.diag(np.arange(inputs.shape[1]) > 0)
    gram, moments = inputs.T @ inputs + penalty, inputs.T @ (true - middle)
    fold = np.random.default_rng(0).permutation(len(true)) % FOLDS
    guessed = np.empty_like(true)
    for held_out in (fold == number for number in range(FOLDS)):
        own = inputs[held_out]
        weights = np.linalg.solve(gram - own.T @ own, moments - own.T @ (true[held_out] - middle))
        guessed[held_out] = middle + own @ weights
    return guessed
