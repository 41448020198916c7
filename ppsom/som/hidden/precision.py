"""How many bits the fixed-point numbers have. It follows from public sizes, so that nothing can overflow."""

import math

import attrs
import numpy as np

from ppsom.errors import InputError
from ppsom.som.grid import Floats, Ints

ROOM = 62
"""Every value that is truncated stays below 2**ROOM."""

VALUE_BITS = 25
"""The size of a value at the bound, unless that leaves fewer than USUAL_FRACTION bits after the point."""

USUAL_FRACTION = 12
LEAST_FRACTION = 10


@attrs.frozen
class Precision:
    """Data and weights are integers times 2**-fraction. A weight is an average, so it too is within the bound."""

    columns: int
    bound: float
    fraction: int

    @classmethod
    def of(cls, columns: int, bound: float) -> "Precision":
        """For training, which leaves the other bits to the kernel, and pays for each bit that it compares."""
        return cls._fitting(columns, bound, max(VALUE_BITS - math.frexp(bound)[1], USUAL_FRACTION))

    @classmethod
    def finest(cls, columns: int, bound: float) -> "Precision":
        return cls._fitting(columns, bound, ROOM // 2 - math.frexp(bound)[1])

    @classmethod
    def _fitting(cls, columns: int, bound: float, wanted: int) -> "Precision":
        for fraction in range(wanted, LEAST_FRACTION - 1, -1):
            precision = cls(columns, bound, fraction)
            if precision.largest(2) < 1 << (ROOM - 1):
                return precision
        raise InputError(
            f"squared distances over {columns} columns within params.bound = {bound:g} do not fit 64 bits with "
            f"{LEAST_FRACTION} bits after the point; lower the bound, and bring large values within it by params.scale"
        )

    @property
    def limit(self) -> int:
        """No value's size passes this. It leaves room for the rounding in an average."""
        return math.ceil(math.ldexp(self.bound * (1 + 2**-16), self.fraction)) + 1

    @property
    def value_bits(self) -> int:
        return (self.limit + 1).bit_length()

    def largest(self, degree: float) -> int:
        """No distance, without its root, passes this."""
        return self.columns * (2 * self.limit) ** int(degree)

    def comparison_bits(self, degree: float) -> int:
        """The width of a signed difference of two distances."""
        return self.largest(degree).bit_length() + 1

    def encode(self, values: Floats) -> Ints:
        return np.rint(np.ldexp(values, self.fraction)).astype(np.int64)

    def decode(self, values: Ints, degree: float = 1) -> Floats:
        """Values, or distances of this degree with their root taken."""
        return np.ldexp(values ** (1 / degree), -self.fraction)
