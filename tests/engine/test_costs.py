"""The cost formulas against transcripts."""

from collections import Counter
from functools import partial

import numpy as np
import pytest

from ppsom import engine
from ppsom.engine.additive.source import POOL_BYTES
from ppsom.engine.costs import is_relayed
from tests.engine.harness import SETTINGS, costs, run


def priced(costs, n):
    """(operation, operands, price) for every operation, on `n` values."""
    x, b, grid = np.zeros(n, int), np.zeros(n, bool), np.zeros((n, 11), int)
    divide = partial(engine.divide, divisor_bits=20, quotient_bits=7, fraction=3, signed=True)
    return [
        (engine.publish, [x], costs.opening(8 * n)),
        (engine.refresh, [x], costs.opening(0) * 0),
        (engine.multiply, [x, x], costs.multiply(n)),
        (lambda x: engine.multiply(x, x), [np.zeros(20 * n, int)], costs.square(20 * n)),
        (engine.multiply, [np.zeros((n, 40), int), x[:, None]], costs.scale(n, 40)),
        (engine.matmul, [x[:, None], x[None, :1]], costs.scale(1, n)),
        (engine.to_shared, [b], costs.select(n, 0)),
        (partial(engine.to_bits, bits=13), [x], costs.bit_range(n, 0, 13)),
        (engine.logical_or, [b, b], costs.logical_and(n)),
        (engine.logical_and, [grid > 0, b[:, None]], costs.logical_and(n, 11)),
        (engine.any, [grid > 0], costs.all(n, 11)),
        (engine.first, [grid > 0], costs.first(n, 11)),
        (engine.where, [b[:, None], grid, grid], costs.select(n, 11)),
        (engine.less, [x, x], costs.less(n)),
        (partial(engine.absolute, bits=9), [x], costs.less(n, 9) + costs.select(n)),
        (partial(engine.equal, bits=30), [x, x], costs.equal(n, 30)),
        (partial(engine.one_hot_min, bits=12), [grid], costs.one_hot_min(n, 11, 12)),
        (partial(engine.min_and_one_hot, bits=5), [grid], costs.one_hot_min(n, 11, 5, keep_least=True)),
        (partial(engine.argmin, bits=5), [grid], costs.one_hot_min(n, 11, 5) + costs.select(4 * n, 0)),
        (engine.reveal_argmin, [np.zeros(100, int)], costs.reveal_argmin(1, 100)),
        (partial(engine.reveal_argmin, bits=5), [grid], costs.reveal_argmin(n, 11, 5)),
        (engine.reveal_argmin, [np.zeros(700, int)], costs.reveal_argmin(1, 700)),
        (engine.one_hot_min, [np.zeros(700, int)], costs.one_hot_min(1, 700)),
        (partial(engine.truncate, shift=20), [x], costs.truncate(n, 20)),
        (divide, [x, x + 1], costs.divide(n, 20, 7, 3, signed=True)),
        (partial(engine.normalise, bits=10), [x], costs.normalise(n, 10)),
        (partial(engine.one_hot, size=11), [x], costs.one_hot(n, 11)),
        (partial(engine.lookup, np.arange(300)), [x], costs.lookup(n, 300)),
    ]


SLOW = [
    (2, "ot", 1300),
    (3, "ot", 3100),
    (5, "ot", 5),
    (6, "ot", 3),
    (4, "ot", 1700),
    (7, "ot", 1300),
    (2, "dealer", 61_000),
]


@pytest.mark.parametrize(
    ("parties", "source", "count"),
    [(*setting, 5) for setting in SETTINGS[:-1]]
    + [(3, "dealer", 5000), (3, "replicated", 5), (3, "replicated", 5000)]
    + [*(pytest.param(*setting, marks=pytest.mark.slow) for setting in SLOW)],
)
def test_rounds_and_bytes_follow_their_formulas(parties, source, count):
    jobs = priced(costs(parties, source), count)
    transcript = run([job[:2] for job in jobs], parties, source, opened=False).transcript
    main = [message for message in transcript if message.phase == "main"]
    for step, (operation, _, price) in enumerate(jobs):
        messages = [message for message in main if message.step == step]
        assert sum(message.payload.nbytes for message in messages) == price.bytes, operation
        sent = Counter((m.sender, m.receiver) for m in messages)
        if source == "replicated":
            relayed = sum(is_relayed(3, m.payload.nbytes) for m in messages if (m.sender, m.receiver) == ("p1", "p2"))
            assert sent["p3", "p2"] + 2 * relayed == price.rounds, operation
        else:
            # An opening that p1 relays takes two rounds, and p2 sends p3 nothing. Any other round crosses every link
            # of its subgroup once.
            relayed = sent["p1", "p3"] - sent["p2", "p3"]
            assert sent["p1", "p2"] + relayed == price.rounds, operation


@pytest.mark.parametrize(
    ("parties", "source", "allowance"),
    [(3, "dealer", 6 * POOL_BYTES), pytest.param(2, "ot", 2_500_000, marks=pytest.mark.slow)],
)
def test_preprocessing_in_bulk_is_its_price_plus_set_up(parties, source, allowance):
    transcript = run([(engine.one_hot_min, [np.zeros((2000, 100), int)])], parties, source, opened=False).transcript
    price = costs(parties, source).one_hot_min(2000, 100)
    assert price.prepared <= transcript.costs("phase")["preprocessing"].bytes <= price.prepared + allowance
    assert source == "dealer" or transcript.cost().bytes <= 11_600 * 2000
