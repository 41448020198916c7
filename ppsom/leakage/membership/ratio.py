"""Scoring rows by likelihood ratio, and the rate of true positives at a low rate of false ones."""

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.leakage.scoring.score import p_of_gain

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

FALSE_POSITIVES = 0.01
_FOLDS = 8
_RESAMPLES = 200
_TELLING = 2.0  # standard errors between a statistic's two means, below which it is left out
_BEST_FEATURES = 3
_LEAST_VARIANCE = 1e-3  # of a statistic's variance over both cases


@attrs.frozen(eq=False)
class Rates:
    """`found` is the rate of true positives, with its 95% `interval`, and `by_row` that of each row."""

    found: float
    interval: tuple[float, float]
    p_value: float
    by_row: Floats


def scores(features: Floats, statistics: list[Floats], is_in: Flags) -> Floats:
    """For each trial and row, the log likelihood ratio of in to out, from models fitted to the other trials.

    Beside the given statistics there are a ridge regression on all features, and the few features that follow a row
    most closely.
    """
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    gram, signs = features @ features.T / max(features.shape[1], 1), np.where(is_in, 1.0, -1.0)
    fold, ratios = np.arange(len(is_in)) % _FOLDS, np.zeros(is_in.shape)
    for held_out in range(_FOLDS):
        tested, known = fold == held_out, fold != held_out
        fitted = [_ridge(gram, signs, known), *_closest_features(features, signs, known)]
        for statistic in (*statistics, *fitted):
            ratios[tested] += _log_ratio(statistic[known], is_in[known], statistic[tested])
    return ratios


def rates(ratios: Floats, is_in: Flags) -> Rates:
    """Rows of one trial are not independent, so the interval and the test are over trials."""
    random = np.random.default_rng(0)
    ratios = ratios + random.uniform(0, 1e-9, ratios.shape)  # ties then fall at chance
    ins, outs = ([own[chosen] for own, chosen in zip(ratios, case)] for case in (is_in, ~is_in))

    def threshold(trials: NDArray[np.intp]) -> float:
        return np.quantile(np.concatenate([outs[trial] for trial in trials]), 1 - FALSE_POSITIVES, overwrite_input=True)

    def found(trials: NDArray[np.intp]) -> float:
        return float(np.mean(np.concatenate([ins[trial] for trial in trials]) > threshold(trials)))

    every = np.arange(len(ratios))
    called = ratios > threshold(every)
    again = [found(trials) for trials in random.choice(every, (_RESAMPLES, len(every)))]
    low, high = np.quantile(again, [0.025, 0.975]).tolist()
    gain = _share(called, is_in, axis=1) - _share(called, ~is_in, axis=1)
    return Rates(float(called[is_in].mean()), (low, high), p_of_gain(gain), _share(called, is_in, 0))


def _share(called: Flags, among: Flags, axis: int) -> Floats:
    return (called & among).sum(axis=axis) / np.maximum(among.sum(axis=axis), 1)


def _ridge(gram: Floats, signs: Floats, known: Flags) -> Floats:
    """Each trial's prediction from the known trials, itself left out."""
    inverse = np.linalg.inv(gram[known][:, known] + 0.1 * np.eye(int(known.sum())))
    weights = inverse @ signs[known]
    predicted = gram[:, known] @ weights
    predicted[known] = signs[known] - weights / np.diag(inverse)[:, None]
    return predicted


def _closest_features(features: Floats, signs: Floats, known: Flags) -> list[Floats]:
    """Only those that follow the row more closely than the best of so many would by chance."""
    count = features.shape[1]
    if not count:
        return []
    strength = np.abs((signs[known] - signs[known].mean(axis=0)).T @ features[known]) / np.sqrt(known.sum())
    kept = min(_BEST_FEATURES, count)
    best = np.argpartition(strength, -kept, axis=1)[:, -kept:]
    real = np.take_along_axis(strength, best, axis=1) > np.sqrt(2 * np.log(count) + 6)
    return [features[:, places] * passes for places, passes in zip(best.T, real.T)]


def _log_ratio(known: Floats, is_in: Flags, tested: Floats) -> Floats:
    """Under a normal distribution for each row and case."""
    least = _LEAST_VARIANCE * known.var(axis=0) + 1e-30

    def fit(case: Flags) -> tuple[Floats, Floats, Floats]:
        count = np.maximum(case.sum(axis=0), 1)
        mean = (known * case).sum(axis=0) / count
        variance = ((known - mean) ** 2 * case).sum(axis=0) / count
        return mean, variance, count

    (mean_in, variance_in, ins), (mean_out, variance_out, outs) = fit(is_in), fit(~is_in)
    variance = (variance_in + variance_out) / 2 + least
    telling = np.abs(mean_in - mean_out) > _TELLING * np.sqrt(variance * (1 / ins + 1 / outs))
    return telling * (mean_in - mean_out) * (tested - (mean_in + mean_out) / 2) / variance
