"""Ward's clustering of many units, whose pairs are searched by tiles."""

import numpy as np
from scipy.cluster.hierarchy import linkage

import ppsom
from ppsom import engine
from ppsom.som.secure import ward
from ppsom.task import Audience, Disclosure, Release
from tests.planting import assert_hides
from tests.som.cases import own

RANDOM = np.random.default_rng(0)


async def merges(holder, weights):
    release = Release([Disclosure("clusters", Audience.ALL, "")])
    return await ward.merges(engine.constant(holder, weights), release)


def test_the_merges_are_scipys():
    weights = RANDOM.integers(-(2**20), 2**20, (150, 4))
    np.testing.assert_array_equal(engine.evaluate(merges(engine.Clear(), weights)), linkage(weights, "ward")[:, :2])


def test_ties_fall_the_same_way_with_and_without_tiles():
    """In the clear there are tiles from four units on; among three servers, only on far larger maps."""
    weights = RANDOM.integers(3, size=(40, 2))
    run = ppsom.simulate(merges, dict.fromkeys("abc", weights), tolerate=1)
    np.testing.assert_array_equal(run.outputs["a"], engine.evaluate(merges(engine.Clear(), weights)))


def test_tiles_show_no_more_than_the_merges(monkeypatch):
    monkeypatch.setattr(ward, "_TILING_ROUNDS", 0)
    keys = {"protocol": "secure", "scale": "none", "shape": [2, 4], "epochs": 0, "partition": "vertical"}
    starts = [0, 7, 0.1, 3, 7.3, 3.9, 12, 14], [0, 6.8, 0.3, 3, 7.2, 3.5, 12, 13.5]
    pair = [
        own({"x": [1.0, 2]}, {"y": [1.0, 2]}, init={"x": [0] * 8, "y": start}, open=["clusters"], **keys)
        for start in starts
    ]
    assert_hides(None, [scenario | {"preprocessing": "dealer"} for scenario in pair], ["p1"], runs=6)
