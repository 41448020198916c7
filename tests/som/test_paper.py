"""The published protocols give the plain run's result, with the messages that the paper describes."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest

from tests.som.cases import assert_equals_plain, job_of, own, split

TABLES = {"iris": 4, "wine": 13, "breast_cancer": 30}


@pytest.mark.parametrize(
    ("table", "parties", "params"),
    [
        ("iris", 3, {"epochs": 2}),
        ("wine", 2, {"degree": 1, "topology": "hexagonal", "neighborhood": "bubble", "shape": [3, 5]}),
        ("breast_cancer", 7, {"degree": 3, "rows": [0, 20]}),
        ("breast_cancer", 7, {"mode": "batch", "epochs": 3}),
        ("penguins", 4, {"mode": "batch", "epochs": 3, "dot": "ideal"}),
        ("iris", 2, {"shape": [1, 1]}),
    ],
)
def test_vertical_equals_plain(table, parties, params):
    assert_equals_plain(job_of(split(table, parties, protocol="paper", **{"epochs": 1} | params)))


@pytest.mark.parametrize(
    ("table", "params"),
    [
        ("iris", {"epochs": 2}),
        ("wine", {"dot": "ideal", "degree": 2, "order": "sequential", "shape": [3, 5]}),
        ("penguins", {"rows": [0, 40], "mask_bits": 0}),  # half of all draws must be repeated
        ("iris", {"shape": [1, 1]}),
    ],
)
def test_horizontal_equals_plain(table, params):
    assert_equals_plain(
        job_of(split(table, 2, "horizontal", "paper", **{"epochs": 1} | params), preprocessing="dealer")
    )


@pytest.mark.slow
@pytest.mark.parametrize(("table", "parties", "degree"), list(product(TABLES, (2, 3, 7), (1, 2, 3))))
def test_vertical_equals_plain_on_the_whole_grid(table, parties, degree):
    assert_equals_plain(job_of(split(table, min(parties, TABLES[table]), protocol="paper", degree=degree, epochs=1)))


@pytest.mark.slow
@pytest.mark.parametrize(("table", "epochs"), [("iris", 10), ("wine", 10), ("breast_cancer", 2)])
def test_horizontal_equals_plain_on_every_table(table, epochs):
    assert_equals_plain(job_of(split(table, 2, "horizontal", "paper", epochs=epochs)))


def test_vertical_messages_follow_the_formula():
    parties, rows, units = 4, 10, 35
    job = job_of(split("wine", parties, protocol="paper", open=["cells"], rows=[0, rows], shape=[5, 7], epochs=1))
    sent = [message for message in job.simulate().transcript if message.phase in ("train", "place")]
    dots = rows * math.ceil(math.log2(units)) * math.comb(parties, 2)
    tags = Counter(message.tag for message in sent if message.phase == "train")
    assert tags == {"dot/query": dots, "dot/reply": dots, "som/sign": 2 * dots}
    assert sum(message.payload.nbytes for message in sent) == job.protocol.traffic(job.public)


def test_horizontal_traffic_follows_the_formula():
    job = job_of(split("wine", 2, "horizontal", "paper", open=["codebook", "scale"], rows=[0, 20], epochs=1))
    sent = sum(message.payload.nbytes for message in job.simulate().transcript if message.phase == "train")
    assert sent == pytest.approx(job.protocol.traffic(job.public), rel=0.05)


def test_horizontal_placing_tells_the_other_party_no_outcome():
    job = job_of(split("iris", 2, "horizontal", "paper", open=["cells", "scale"], rows=[0, 10], epochs=1))
    tags = {message.tag for message in job.simulate().transcript if message.phase in ("place", "open")}
    assert tags == {"dot/query", "dot/reply"}


def test_masks_too_wide_for_float64_change_the_map_and_the_comparison_says_so():
    job = job_of(split("wine", 5, protocol="paper", mode="batch", epochs=2, mask_bits=40))
    assert not job.compare(job.simulate(tape_seed=1)).matches


def test_one_row_for_each_party():
    assert_equals_plain(job_of(own({"x": [1.5], "y": [2]}, {"x": [3], "y": [np.nan]}, protocol="paper")))
