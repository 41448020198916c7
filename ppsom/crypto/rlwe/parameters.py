"""The one parameter set. docs/block-product.md gives each value's source and the budgets."""

import math

DEGREE = 8192
"""Polynomials are taken modulo x**DEGREE + 1."""

PRIMES = (7657443721217, 7657443459073, 7657442967553, 7657442541569, 7657442344961)
"""The five largest primes that are 1 modulo 2 * DEGREE and below 2**(214 / 5)."""

MODULUS = math.prod(PRIMES)
"""Just below 2**214, the limit for 128-bit security at this degree with a ternary secret."""

ERROR_BOUND = 21
"""An error is the difference of two sums of this many coins: its spread is 3.24."""

FLOOD_BITS = 149
"""Flooding noise is uniform over 2**FLOOD_BITS consecutive integers around zero."""

STATISTICAL_BITS = 40

TERM_NOISE = (ERROR_BOUND + 1) << 63
"""The most noise that one encrypted coefficient times one 64-bit word adds to a reply."""

TERM_BUDGET = (1 << (FLOOD_BITS - STATISTICAL_BITS)) // TERM_NOISE
"""How many such terms the flooding hides, summed over all coefficients that are returned."""

CIPHERTEXT_BYTES = 6 * len(PRIMES) * DEGREE
"""A fresh ciphertext on the wire: 48 bits per residue of its body. A seed gives the rest."""

REPLY_COEFFICIENT_BYTES = 10
"""A reply keeps the top 80 bits of each coefficient."""
