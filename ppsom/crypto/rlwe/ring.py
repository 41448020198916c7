"""Polynomials modulo x**DEGREE + 1 and MODULUS, as residues of shape (..., prime, coefficient).

Coefficients are stored in bit-reversed order. A shorter array of size d stands for a polynomial in
x**(DEGREE / d): its transform is the full one's, which has period d.
"""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.rlwe import kernels
from ppsom.crypto.rlwe.kernels import Residues
from ppsom.crypto.rlwe.packing import bit_reversal
from ppsom.crypto.rlwe.parameters import DEGREE, MODULUS, PRIMES

SHORTEST = kernels.SEGMENT
"""Shorter factors are repeated to this length before they are multiplied."""

_PRIMES = np.array(PRIMES, dtype=np.float64)
_COFACTORS = np.array([pow(MODULUS // p, -1, p) for p in PRIMES], dtype=np.float64)


def zeros(*shape: int, size: int = DEGREE) -> Residues:
    """Return an array of zero polynomials."""
    return np.zeros((*shape, len(PRIMES), size))


def add_digits(polynomials: Residues, digits: NDArray[np.int32], weights: Sequence[int]) -> None:
    """Add the sum over k of digits[c, k] * weights[k] to polynomials[c]."""
    residues = np.array([[weight % p for weight in weights] for p in PRIMES], dtype=np.float64)
    kernels.add_digits(polynomials, digits, residues, _PRIMES)


def forward(polynomials: Residues) -> Residues:
    """Turn coefficients into values in place, and return the array."""
    kernels.forward(_stacked(polynomials), _twiddles(polynomials.shape[-1]), _PRIMES)
    return polynomials


def inverse(polynomials: Residues) -> Residues:
    """Turn values into coefficients in place, and return the array."""
    kernels.inverse(_stacked(polynomials), *_inverse_tables(), _PRIMES)
    return polynomials


def multiply_add(sums: Residues, left: Residues, right: Residues) -> None:
    """Add the sum over j of left[j, part] * right[j, g] to sums[g, part]; all are values."""
    if right.shape[-1] < SHORTEST:
        right = np.tile(right, SHORTEST // right.shape[-1])
    kernels.multiply_add(sums, left, right, _PRIMES)


def top_bits(polynomials: Residues) -> tuple[NDArray[np.uint64], NDArray[np.uint16]]:
    """Scale coefficients by 2**80 / MODULUS, to within 0.51; return the top 64 and low 16 bits."""
    stacked = _stacked(polynomials)
    high = np.empty((len(stacked), DEGREE), np.int64)
    low = np.empty(high.shape, np.uint16)
    kernels.top_bits(stacked, _COFACTORS, _PRIMES, high, low)
    shape = (*polynomials.shape[:-2], DEGREE)
    return high.view(np.uint64).reshape(shape), low.reshape(shape)


def _stacked(polynomials: Residues) -> Residues:
    return polynomials.reshape((-1, *polynomials.shape[-2:]), copy=False)


@cache
def _twiddles(size: int, step: int = 2, offset: int = 1) -> Residues:
    """Return each butterfly's root of unity, by stage, to evaluate at root**(step * k + offset)."""
    stages = size.bit_length() - 1
    stage = np.arange(stages)[:, None]
    point = step * (np.arange(size // 2) >> (stages - 1 - stage)) + offset
    return _root_powers().take(point * (DEGREE >> (stage + 1)), axis=1, mode="wrap")


@cache
def _inverse_tables() -> tuple[Residues, Residues, NDArray[np.uint32]]:
    """Coefficient j is root**-j / DEGREE times the sum over k of value k times root**(-2 * k * j)."""
    powers = _root_powers().take(-np.arange(DEGREE), axis=1).astype(np.int64)
    primes = np.array(PRIMES)[:, None]
    scales = (powers - powers % DEGREE * primes) // DEGREE  # exact, as a prime is 1 modulo DEGREE
    return _twiddles(DEGREE, -2, 0), scales.astype(np.float64), bit_reversal(DEGREE).astype(np.uint32)


@cache
def _root_powers() -> Residues:
    """Return, for each prime, all powers of a root of unity of order 2 * DEGREE."""
    table = []
    for p in PRIMES:
        nonsquare = next(g for g in itertools.count(2) if pow(g, p // 2, p) != 1)
        root = pow(nonsquare, p // (2 * DEGREE), p)
        powers = [1]
        for _ in range(DEGREE - 1):
            powers.append(powers[-1] * root % p)
        table.append(powers)
    half = np.array(table, dtype=np.float64)
    return np.hstack([half, -half])
