from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ppsom
from ppsom.blocks.exact import COUNTS, FLOATS, Range, exact_squares, exact_sum
from ppsom.blocks.sums import ring_pass, ring_sum, secure_sum
from ppsom.blocks.sums.paper import layout
from tests.blocks.support import agreed, named, seeded
from tests.support import names

floats = st.floats(allow_nan=False, allow_infinity=False)
numbers = floats | st.integers(-(10**300), 10**300)
PROTOCOLS = ["secure", "paper", "plain"]


@seeded(max_examples=60)
@given(st.lists(floats, max_size=30))
def test_float_sums_have_no_rounding(values):
    assert exact_sum(np.array(values)) == sum(map(Fraction, values))
    assert exact_squares(np.array(values)) == sum(Fraction(value) ** 2 for value in values)


def test_float_sums_do_not_overflow_their_limbs():
    value, count = np.nextafter(-2.0, 0), 1_100_000
    assert exact_squares(np.full(count, value)) == count * Fraction(value) ** 2


@seeded(max_examples=25)
@given(st.integers(0, 3).flatmap(lambda n: st.lists(st.lists(numbers, min_size=n, max_size=n), min_size=2, max_size=7)))
def test_sums_are_exact(inputs):
    expected = [sum(map(Fraction, column)) for column in zip(*inputs)]
    assert agreed(secure_sum, inputs, within=FLOATS) == expected
    assert agreed(ring_sum, inputs, rings=max(1, (len(inputs) - 1) // 2)) == expected


@pytest.mark.parametrize("block", [secure_sum, ring_sum])
@pytest.mark.parametrize("limit", [2**61, 2**62 - 1, 2**62, 2**63])
def test_totals_at_the_limit_do_not_wrap(block, limit):
    assert agreed(block, [[limit, -limit]] * 2, within=Range(limit)) == [2 * limit, -2 * limit]


@pytest.mark.parametrize(
    ("value", "why"), [(2**63 + 1, "large"), (0.5, "fine"), (np.inf, "finite"), (np.nan, "finite")]
)
def test_a_value_out_of_range_is_refused(value, why):
    with pytest.raises(ppsom.InputError, match=why):
        agreed(secure_sum, [[1], [value]], within=COUNTS)


@pytest.mark.parametrize("parties", [3, 4, 7])
def test_the_mean_does_not_depend_on_the_masks(parties):
    inputs = named([[-1.5], [1.5]] + [[0]] * (parties - 2))
    for seed in range(20):
        assert ppsom.simulate(secure_sum, inputs, tape_seed=seed).outputs["p1"] == [0]


def test_a_ring_of_four_costs_seven_equal_messages_in_five_rounds():
    run = ppsom.simulate(partial(ring_sum, within=Range(100)), named([[5], [8], [2], [1]]))
    assert (run.cost.messages, run.cost.rounds) == (7, 5)
    assert {message.payload.nbytes for message in run.transcript} == {8}


@pytest.mark.parametrize("parties", range(3, 16))
def test_rings_visit_everybody_and_share_no_edge(parties):
    orders = layout(names(parties), (parties - 1) // 2)
    assert all(sorted(order) == sorted(names(parties)) for order in orders)
    assert (
        len({frozenset((order[i - 1], order[i])) for order in orders for i in range(parties)}) == len(orders) * parties
    )


def test_half_a_ring_leaves_the_total_between_its_ends():
    out = ppsom.simulate(partial(ring_pass, modulus=2**70 + 1), named([[5, -9], [8, 1], [2, 3]])).outputs
    assert [(last - first) % (2**70 + 1) for first, last in zip(out["p1"], out["p3"])] == [15, 2**70 - 4]
    assert out["p2"] is None


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_task_adds_decimals_as_written(run_task, protocol):
    inputs = [[0.000004, 0.1, 10**30, 7], [0.000004, 0.2, "0.5", -9], [0.000004, 0, 1, 0]]
    result = run_task("sum", inputs, protocol).results["p3"]
    assert result["sum"] == [0.000012, 0.3, 10**30 + 2, -2]
    assert result["exact"] == ["0.000012", "0.3", "1000000000000000000000000000001.5", "-2"]


def test_the_task_reads_a_column_with_decimal_commas(run_task, tmp_path):
    (tmp_path / "a.csv").write_text("name;cost\na;1.234,5\nb;12345678901234567890\n")
    own = {"data": str(tmp_path / "a.csv"), "columns": ["cost"]}
    assert run_task("sum", [own, [0.5, 1]]).results["p1"]["sum"] == [1235, 12345678901234567891]


def test_the_range_can_be_widened(run_task):
    assert run_task("sum", [1e300, -1e300, 1e-300], digits=301, decimals=300).results["p1"]["sum"] == 1e-300


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([5], {}, "part"),
        ([1, 1e40], {}, "params.digits"),
        ([1, "1e999999999"], {}, "params.digits"),
        ([1, 1e-31], {}, "params.decimals"),
        ([1, 0.125], {"decimals": 2}, "params.decimals"),
        ([[1, 2], [1, float("nan")]], {}, "item 2 of input is nan"),
        ([1, True], {}, "not a finite number"),
        ([1, "one"], {}, "not a finite number"),
        ([[], []], {}, "no numbers"),
        ([[1, 2], 3], {}, "p1 has a list of 2, p2 has a number"),
        ([1, 2, 3, 4], {"protocol": "paper", "rings": 2}, "at most 1"),
    ],
)
def test_bad_input_is_refused(run_task, inputs, options, message):
    with pytest.raises(ppsom.InputError, match=message):
        run_task("sum", inputs, **options)
