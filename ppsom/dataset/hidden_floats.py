"""Hidden floats, for values whose size nobody may know: timestamps as well as tiny concentrations.

Each is an integer times 2**(exponent - BIAS). Learns: nothing.
"""

import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.scaling import Floats
from ppsom.engine import ROOM, Shared
from ppsom.engine.floating import EXPONENT_BITS, shift_down

BIAS = 2048
FLOAT_BITS = 53
_EXPONENTS = BIAS - 1200, BIAS + 1024  # those of float64 lie between


def as_floats(values: Floats, bits: int) -> NDArray[np.int64]:
    """Integers of so many bits, stacked on their exponents. Zero has the exponent 1, and NaN the exponent 0."""
    mantissas, exponents = np.frexp(np.nan_to_num(values))
    exponents = np.where(mantissas == 0, ~np.isnan(values), exponents - bits + BIAS)
    return np.stack([engine.encode(mantissas, bits), exponents])


async def check_floats(integers: Shared, exponents: Shared, bits: int, what: str) -> None:
    """Where parties may cheat, hold an input to the form that `as_floats` gives."""
    if not integers.scheme.resists_cheats:
        return
    await engine.within(integers, -(1 << bits), 1 << bits, what)
    await engine.within(exponents, 0, _EXPONENTS[1], what)
    sizes = await engine.absolute(integers)
    full, usual, zero, lowest = await engine.negative(
        engine.stack([(1 << (bits - 1)) - 1 - sizes, _EXPONENTS[0] - exponents, sizes - 1, exponents - 2])
    )
    valid = await engine.logical_and(engine.stack([full, zero]), engine.stack([usual, lowest]))
    await engine.require(valid.parity(axis=0), f"{what} is not a float")


async def greatest(exponents: Shared) -> Shared:
    """Along the first axis."""
    return -(await engine.min_and_one_hot(-exponents, axis=0, bits=EXPONENT_BITS + 1))[0]


def from_floats(integers: NDArray[np.int64] | Floats, exponents: NDArray[np.int64]) -> Floats:
    with np.errstate(over="ignore"):
        return np.ldexp(integers.astype(float), exponents - BIAS)


async def float_sum(integers: Shared, exponents: Shared) -> Shared:
    """The sum of at most 512 terms along the first axis, stacked on its exponent, which is 0 for zero.

    It is normalised, as a float64 is, so that opening it shows nothing of its terms.
    """
    mantissas, exponents = await _normalised(integers, exponents)
    largest = await greatest(exponents)
    return engine.stack(await _normalised((await shift_down(mantissas, largest - exponents)).sum(axis=0), largest))


async def _normalised(integers: Shared, exponents: Shared) -> tuple[Shared, Shared]:
    signs = await engine.negative(integers)
    size = await engine.normalise(await engine.where(signs, -integers, integers), ROOM)
    mantissas = await engine.truncate(size.mantissa, ROOM - FLOAT_BITS)
    moved = exponents + size.leading @ np.arange(ROOM) - (FLOAT_BITS - 1)
    return await engine.where(signs, -mantissas, mantissas), await engine.multiply(moved, size.leading.sum(axis=-1))
