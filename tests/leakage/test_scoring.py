import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import r2_score

from ppsom.leakage.attack import Guess
from ppsom.leakage.scoring import score
from ppsom.leakage.truth import Truth

TABLE = np.random.default_rng(1).normal(size=(200, 3))


def scored(value, truth, metric="rows", **options):
    return score(Guess("victim", value, metric, **options), truth)


@pytest.mark.parametrize("metric", ["rows", "exact"])
@pytest.mark.parametrize("number", [5, 0, -4e-6, 2**70])
def test_one_exact_number_is_a_leak_and_a_near_one_is_not(metric, number):
    assert scored(number, number, metric).leak
    assert not scored(number * 1.001 + 1e-9, number, metric).leak


def test_a_row_counts_only_if_every_column_is_within_one_percent_of_its_range():
    guess, ranges = TABLE.copy(), np.ptp(TABLE, axis=0)
    guess[:100] += 0.0099 * ranges
    guess[100:150, 1] += 0.0101 * ranges[1]
    guess[150:] = np.nan
    assert scored(guess, TABLE).recovered == 0.5


def test_a_constant_column_does_not_demand_more_than_the_others():
    table = np.column_stack([TABLE, np.zeros(200)])
    assert scored(table + 1e-4, table).recovered == 1
    assert scored(table + [0, 0, 0, 1], table).recovered == 0


def test_the_p_value_is_the_binomial_tail_at_the_baseline():
    bits = np.arange(40) % 2
    found = scored(np.where(np.arange(40) < 30, bits, 1 - bits), bits, "exact", choices=2)
    assert (found.recovered, found.baseline) == (0.75, 0.5)
    assert found.p_value == pytest.approx(binomtest(30, 40, 0.5, alternative="greater").pvalue)
    assert not found.leak


def test_one_bit_is_no_leak_and_twelve_are():
    assert not scored([1], [1], "exact", choices=2).leak
    assert scored([0, 1] * 6, np.array([0, 1] * 6), "exact", choices=2).leak


@pytest.mark.parametrize("metric", ["rows", "exact"])
def test_always_guessing_the_commonest_value_is_no_leak(metric):
    found = scored([0] * 1000, [0] * 900 + [1] * 100, metric)
    assert (found.recovered, found.baseline, found.leak) == (0.9, 0.9, False)


def test_an_outlier_does_not_make_a_constant_guess_a_leak():
    column = np.append(TABLE[:, 0], 1e6)
    assert not scored(np.zeros(201), column).leak


def test_a_gain_under_the_margin_is_no_leak_however_sure():
    truth = np.arange(10_000)
    found = scored([*range(300), *[None] * 9700], truth, "exact")
    assert found.p_value < 1e-9 and not found.leak


def test_blind_guesses_raise_no_alarm():
    random = np.random.default_rng(2)
    for _ in range(100):
        truth, guess = random.normal(size=(2, 60, 1))
        assert not scored(guess, truth).leak
        assert not scored(guess, truth, ordered=False).leak
        assert not scored(guess, truth, "r2", fitted=True).leak
        assert not scored(guess > 0, truth > 0, "exact", choices=2).leak


def test_unordered_rows_are_matched_to_their_nearest():
    found = scored(TABLE[149:99:-1], TABLE, ordered=False)
    assert found.recovered == 0.25 and found.leak
    assert found.examples[0].position == 100
    assert scored(np.empty((0, 3)), TABLE, ordered=False).recovered == 0


def test_records_compare_whatever_their_container():
    assert scored([("a", 1), None], [["a", np.int64(1)], ["b", 2]], "exact").recovered == 0.5


def test_a_set_is_scored_by_intersection_over_union():
    assert scored({"a", "b", "x"}, ["a", "b", "c"], "set").recovered == 0.5
    assert not scored([], [], "set").leak
    assert not scored(["abc"], ["abc"], "set", baseline=["abc"]).leak


def test_r2_is_scikit_learns():
    guess = TABLE + np.random.default_rng(3).normal(0, 0.5, TABLE.shape)
    found = scored(guess, TABLE, "r2")
    assert found.recovered == pytest.approx(r2_score(TABLE, guess)) and found.leak
    assert not scored(guess, TABLE, "r2", baseline=guess).leak


def test_a_fitted_guess_may_be_turned_but_cannot_overfit():
    random = np.random.default_rng(4)
    assert scored(TABLE @ random.normal(size=(3, 6)), TABLE, "r2", fitted=True).recovered > 0.99
    assert scored(random.normal(size=(200, 150)), TABLE, "r2", fitted=True).recovered == 0


def test_a_part_is_scored_at_its_positions_against_the_given_ranges():
    found = scored(TABLE[[7, 3]] + 0.5, Truth(TABLE, ranges=100.0), part=[7, 3])
    assert (found.recovered, found.items, found.total) == (1, 2, 200)


def test_a_guess_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"\(200, 2\)"):
        scored(TABLE[:, :2], TABLE)


@pytest.mark.parametrize("candidates", [[], [7, -3, 7, 2**62, 40], [-9], [2**63 - 1]])
def test_arrays_of_words_in_no_order_score_as_lists_do(candidates):
    true = [40, -3, 5, 2**62 + 1, 40]
    as_lists = score(Guess("b", candidates, "exact", ordered=False), true)
    assert score(Guess("b", np.array(candidates, np.int64), "exact", ordered=False), np.array(true)) == as_lists
    assert as_lists.recovered == sum(word in candidates for word in true) / len(true)
