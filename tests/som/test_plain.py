"""The plain SOM, against MiniSom and against small cases worked by hand."""

import tracemalloc

import numpy as np
import pytest
from minisom import MiniSom

from ppsom.prototypes import floats
from ppsom.prototypes.plan import pool
from ppsom.runs import Public
from ppsom.som import training
from ppsom.som.grid import Grid
from ppsom.som.params import Params
from ppsom.som.plan import Plan
from ppsom.som.quality import quality, umatrix
from tests.som.cases import job_of, outputs, own, pooled, split

DISTANCES = {1: "manhattan", 2: "euclidean", 3: lambda x, w: (np.abs(x - w) ** 3).sum(axis=-1)}


def plan_of(rows, **params):
    return Plan.of(Public(parties=(), params=Params(**params)), rows)


def column(*values):
    return np.array(values, float)[:, None]


def minisom_like(plan, weights):
    """MiniSom's first axis runs along our columns. Its batch rule is ours at a learning rate of 1."""
    rows, cols = plan.grid.shape
    sigma, rate = (np.geomspace(*ends, plan.steps) for ends in (plan.sigma, plan.learning_rate))
    som = MiniSom(
        cols,
        rows,
        weights.shape[1],
        decay_function=lambda _, step, steps: rate[step] if plan.online else 1.0,
        neighborhood_function=plan.neighborhood,
        topology=plan.grid.topology,
        activation_distance=DISTANCES[plan.degree],
    )
    som._sigma_decay_function = lambda _, step, steps: sigma[step]
    som.get_weights()[:] = weights.reshape(rows, cols, -1).swapaxes(0, 1)
    return som


@pytest.mark.parametrize("mode", ["online", "batch"])
@pytest.mark.parametrize(
    ("table", "params"),
    [
        ("iris", {}),
        ("wine", {"degree": 1, "shape": [4, 7]}),
        ("wine", {"degree": 3, "shape": [6, 2], "order": "sequential"}),
        ("breast_cancer", {"topology": "hexagonal", "shape": [5, 6]}),
        ("wine", {"neighborhood": "bubble", "sigma": 1.5, "shape": [5, 5], "epochs": 1}),  # both are 3 x 3 cells
    ],
)
def test_training_equals_minisom(table, params, mode):
    blocks, weights, _ = pooled(job_of(split(table, 2, mode=mode, **{"epochs": 3} | params)))
    plan, (rows, start) = blocks["p1"].plan, pool(blocks)
    som = minisom_like(plan, start)
    if plan.online:
        som.train(np.concatenate([rows[plan.visits(epoch)] for epoch in range(plan.epochs)]), plan.steps)
    else:
        som.train_batch_offline(rows, plan.epochs)
    np.testing.assert_allclose(weights, som.get_weights().swapaxes(0, 1).reshape(weights.shape), rtol=0, atol=1e-9)


def test_quality_and_umatrix_equal_minisom():
    blocks, weights, _ = pooled(job_of(split("wine", 2, shape=[5, 7], sigma=[2, 0.4])))
    plan, (rows, _) = blocks["p1"].plan, pool(blocks)
    som, ours = minisom_like(plan, weights), quality(rows, weights, plan.grid, 2)
    assert ours.topographic_error == pytest.approx(som.topographic_error(rows)) != 0
    assert ours.quantization_error == pytest.approx(((rows - som.quantization(rows)) ** 2).sum(axis=1).mean())
    sheet = weights.reshape(5, 7, -1)
    sides = np.concatenate([np.linalg.norm(np.diff(sheet, axis=axis), axis=-1).ravel() for axis in (0, 1)])
    np.testing.assert_allclose(np.sort(umatrix(weights, plan.grid, 2)), np.sort(sides))


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_fast_search_is_the_direct_one_with_ties_and_far_from_the_origin(offset):
    random = np.random.default_rng(0)
    rows, weights = (random.integers(0, 4, (count, 3)) / 10 + offset for count in (500, 90))
    np.testing.assert_array_equal(floats.nearest(rows, weights, 2), floats.distances(rows, weights, 2).argmin(1))


def test_one_unit_and_one_epoch_give_the_mean():
    scenario = own({"x": [1, 2]}, {"x": [6]}, open=["codebook", "quality", "umatrix", "scale"], shape=[1, 1], epochs=1)
    out = outputs(scenario)["p1"]
    assert out.tables["codebook"]["x"] == pytest.approx([3])
    assert (out.result["quantization_error"], out.result["topographic_error"]) == pytest.approx((1, 0))


def test_schedules_are_geometric_from_first_to_last():
    plan = plan_of(1, shape=[1, 2], mode="online", epochs=3, sigma=[4, 1], learning_rate=[0.4, 0.1])
    pulls = [plan.influence(step, np.array(0)) for step in range(3)]
    np.testing.assert_allclose(pulls, [[r, r * np.exp(-0.5 / s**2)] for r, s in [(0.4, 4), (0.2, 2), (0.1, 1)]])


def test_a_hexagonal_bubble_moves_seven_units_and_the_rest_stay():
    plan = plan_of(1, shape=[3, 3], topology="hexagonal", neighborhood="bubble", sigma=1, epochs=1)
    start = column(9, 9, 9, 9, 1, 9, 9, 9, 9)
    weights, _ = training.train(column(0), start, plan)
    assert weights.ravel().tolist() == [9, 0, 0, 0, 0, 0, 9, 0, 0]


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 2), (4, 5)])
def test_edges_are_the_pairs_at_distance_one(shape, topology):
    grid = Grid(shape, topology)
    apart = np.linalg.norm(grid.positions[:, None] - grid.positions, axis=-1)
    np.testing.assert_array_equal(grid.edges, np.argwhere(np.triu(np.isclose(apart, 1))))


def test_topographic_error_on_a_hexagonal_grid_that_is_not_square():
    weights = column(50, 50, 50, 50, 0, -3, 50, 50, 50, 3)
    assert quality(column(1, -1), weights, Grid((2, 5), "hexagonal"), 2).topographic_error == 0.5


def test_ties_go_to_the_lowest_unit():
    weights = column(0, 2, 9, -2)
    assert quality(column(0), weights, Grid((1, 4)), 2).topographic_error == 0
    for degree in (1, 2, 3):
        assert floats.nearest(column(1, -1), weights, degree).tolist() == [0, 0]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_quality_does_not_depend_on_chunks(size, monkeypatch):
    monkeypatch.setattr(floats, "chunks", lambda count, width, chunks=floats.chunks: chunks(count, 1, size))
    assert quality(column(0, 1, 4), column(0, 3), Grid((1, 2)), 2).quantization_error == pytest.approx(2 / 3)


def test_distances_are_never_held_all_at_once():
    plan = plan_of(5_000, shape=[50, 50], epochs=1)
    rows = np.random.default_rng(0).normal(size=(plan.rows, 2))
    tracemalloc.start()
    weights, _ = training.train(rows, plan.start(2), plan)
    quality(rows, weights, plan.grid, 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < plan.rows * plan.grid.units * 8 / 10


def test_both_partitions_train_the_same_map():
    by_columns, by_rows = (pooled(job_of(split("penguins", 3, way)))[1] for way in ("vertical", "horizontal"))
    np.testing.assert_array_equal(by_columns, by_rows)
