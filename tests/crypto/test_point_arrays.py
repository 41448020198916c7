"""Arrays of points, held to the library's own multiplication and addition of single ones."""

import numpy as np
import pytest

from ppsom.crypto import group, point_arrays
from ppsom.crypto.generator import Generator
from ppsom.errors import MalformedMessage

TAPE = Generator(bytes(16))
POINTS = [group.base_times(group.random_scalar(TAPE)) for _ in range(6)]
SCALARS = [1, 2, -1, 2**255, group.ORDER - 2, 2**256 + 5, *(group.random_scalar(TAPE) for _ in range(20))]


def test_sums_run_along_the_last_axis_of_points():
    terms = point_arrays.decode(group.encode(POINTS).reshape(2, 3, -1))
    assert group.decode(point_arrays.encode(point_arrays.sums(terms))) == [
        group.add(*POINTS[:3]),
        group.add(*POINTS[3:]),
    ]
    across = point_arrays.encode(point_arrays.sums(terms.swapaxes(0, 1)))
    assert group.decode(across) == list(map(group.add, POINTS[:3], POINTS[3:]))


def test_the_identity_is_no_sum():
    with pytest.raises(ValueError, match="identity"):
        point_arrays.sums(point_arrays.decode(group.encode([POINTS[0], group.negate(POINTS[0])])))


@pytest.mark.parametrize("bad", [bytes(33), b"\2" + (5).to_bytes(32, "big"), b"\4" + POINTS[0][1:33]])
def test_what_is_no_point_is_refused(bad):
    with pytest.raises(MalformedMessage, match="not a point"):
        point_arrays.decode(np.vstack([group.encode(POINTS), np.frombuffer(bad, np.uint8)]))


@pytest.mark.parametrize("uses", [1, 100, 3000, 50_000])
def test_a_table_multiplies_at_any_width_of_digit(uses):
    table = point_arrays.Multiples(point_arrays.decode(group.encode(POINTS[:2])), uses)
    bases = np.arange(len(SCALARS)) % 2
    products = point_arrays.encode(point_arrays.sums(table.terms(bases, table.digits(SCALARS))))
    assert group.decode(products) == [group.times(POINTS[base], scalar) for base, scalar in zip(bases, SCALARS)]
