from fractions import Fraction

import numpy as np
import pytest

from ppsom.blocks.exact import MOMENTS
from ppsom.blocks.scaling import moments, power_sums


def sums_of(*values):
    return power_sums(np.array(values, float)[:, None])


def test_columns_with_one_mean_and_spread_have_the_same_sums():
    one, other = (0.1, 0.5, 0.6), (0.2, 0.3, 0.7)
    assert sum(Fraction(x) ** 2 for x in one) != sum(Fraction(x) ** 2 for x in other)
    assert sums_of(*one) == sums_of(*other) == [3, Fraction("1.2"), Fraction("0.62")]


def test_a_short_decimal_counts_as_written():
    chance = np.random.default_rng(0)
    texts = [f"{chance.integers(-(10**digits), 10**digits)}e-{chance.integers(23)}" for digits in [*range(1, 16)] * 40]
    for text in [*texts, "0", "1000", "0.001", "999999999999999"]:
        assert sums_of(float(text)) == [1, Fraction(text), Fraction(text) ** 2]


@pytest.mark.parametrize("size", [1e-300, 1, 1e300])
def test_moments_are_numpys_and_fit_the_agreed_range(size):
    column = np.random.default_rng(1).normal(size=50)
    sums = sums_of(*column * size, np.nan)
    found = moments(sums)
    assert len(MOMENTS.scale(sums)) == 3 and found["count"] == 50
    assert [found["mean"] / size, found["spread"] / size] == pytest.approx([column.mean(), column.std()], rel=1e-12)


@pytest.mark.parametrize(("digits", "places"), [(9, 0), (9, 4), (9, 9), (10, 0), (10, 10), (3, 12), (15, 3)])
def test_long_columns_add_up_as_the_decimals_that_they_were_written_as(digits, places):
    whole = np.random.default_rng(digits).integers(1 - 10**digits, 10**digits, 40_000).tolist()
    whole[:20_000] = [10**digits - 1] * 20_000
    column = np.array([[float(f"{number}e-{places}")] for number in whole] + [[np.nan]])
    expected = [len(whole), Fraction(sum(whole), 10**places), Fraction(sum(n * n for n in whole), 100**places)]
    assert power_sums(column) == expected
