"""The map as a way of fitting prototypes: its steps on shares and in float64."""

import math
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import attrs
import numpy as np

from ppsom import engine
from ppsom.prototypes.floats import Floats, Ints, nearest
from ppsom.prototypes.method import Learned, Method
from ppsom.prototypes.precision import Precision
from ppsom.som import results
from ppsom.som.plan import Plan
from ppsom.som.quality import quality, umatrix
from ppsom.som.secure import readout, segments, steps, ward
from ppsom.som.training import train
from ppsom.task import Audience, Disclosure, Release


def _learn_in_floats(rows: Floats, weights: Floats, plan: Plan, items: Collection[str]) -> Learned:
    cells = cache(lambda: nearest(rows, weights, plan.degree))
    ways: dict[str, Callable[[], Any]] = {
        "cells": cells,
        "codebook": lambda: weights,
        "umatrix": lambda: umatrix(weights, plan.grid, plan.degree),
        "hits": lambda: np.bincount(plan.counted_of(cells()), minlength=plan.units),
        "quality": lambda: np.array(attrs.astuple(quality(plan.counted_of(rows), weights, plan.grid, plan.degree))),
        "clusters": lambda: _merges(weights),
    }
    return {item: way() for item, way in ways.items() if item in items}


def _merges(weights: Floats) -> Ints:
    """By the protocols' code, so that ties fall the same way. Neither place nor scale changes the order."""
    moved = weights - weights[0]
    within_one = np.ldexp(moved, -math.frexp(np.abs(moved).max())[1])
    fixed = engine.constant(engine.Clear(), Precision.finest(weights.shape[1], 1).encode(within_one))
    return engine.evaluate(ward.merges(fixed, Release([Disclosure("clusters", Audience.ALL, "")])))


def _passes(plan: Plan, items: Collection[str]) -> int:
    return (0 if plan.online else plan.epochs) + readout.passes(plan, items)


METHOD = Method(
    plan=Plan,
    items=results.items,
    weights_item="codebook",
    epoch=steps.epoch,
    learn=readout.learn,
    passes=_passes,
    searches=lambda plan, items: plan.epochs + readout.places_rows(plan, items) + segments.sums(plan),
    train_in_floats=lambda rows, start, plan: train(rows, start, plan)[0],
    learn_in_floats=_learn_in_floats,
    describe=results.describe,
)
