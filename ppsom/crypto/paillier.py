"""Paillier's additively homomorphic encryption, with generator N + 1, on GMP's integers. Not constant time."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import attrs
import gmpy2

from ppsom.crypto.generator import Generator

KEY_BITS = 3072
"""The size of modulus that matches the 128-bit security of the other primitives."""


@attrs.frozen
class PublicKey:
    """Plaintexts are integers modulo `modulus`; ciphertexts, modulo its square."""

    modulus: int

    @cached_property
    def square(self) -> int:
        return self.modulus**2

    def encrypt(self, values: Sequence[int], tape: Generator) -> list[int]:
        """A fresh encryption of each value."""
        return self.seal(values, gmpy2.powmod_base_list(self.nonces(len(values), tape), self.modulus, self.square))

    def nonces(self, count: int, tape: Generator) -> list[int]:
        """Random units. A draw that is not one would factor the modulus."""
        return [1 + tape.below(self.modulus - 1) for _ in range(count)]

    def seal(self, values: Iterable[int], zeros: Iterable[int]) -> list[int]:
        """Add each value to an encryption of zero."""
        return [int((1 + gmpy2.mpz(value) * self.modulus) * zero % self.square) for value, zero in zip(values, zeros)]

    def combine(self, ciphertexts: Iterable[int], weights: Iterable[int]) -> int:
        """An encryption of the weighted sum of the plaintexts. It hides the weights only if one term is fresh."""
        total, square = gmpy2.mpz(1), gmpy2.mpz(self.square)
        for ciphertext, weight in zip(ciphertexts, weights, strict=True):
            total = total * gmpy2.powmod(ciphertext, weight, square) % square
        return int(total)


@attrs.frozen(repr=False)
class PrivateKey:
    """The two primes."""

    p: int
    q: int

    @classmethod
    def generate(cls, tape: Generator, bits: int = KEY_BITS) -> "PrivateKey":
        """A key whose modulus has exactly `bits` bits, an even number."""
        return cls(_prime(tape, bits // 2), _prime(tape, bits // 2))

    @cached_property
    def public(self) -> PublicKey:
        return PublicKey(self.p * self.q)

    def encrypt(self, values: Sequence[int], tape: Generator) -> list[int]:
        """Like the public key's, and faster: modulo p squared, the N-th powers are just the p-th powers."""
        p2, q2 = gmpy2.mpz(self.p) ** 2, gmpy2.mpz(self.q) ** 2
        nonces, inverse = self.public.nonces(len(values), tape), gmpy2.invert(p2, q2)
        halves = zip(gmpy2.powmod_base_list(nonces, self.p, p2), gmpy2.powmod_base_list(nonces, self.q, q2))
        return self.public.seal(values, (a + (b - a) * inverse % q2 * p2 for a, b in halves))

    def decrypt(self, ciphertext: int) -> int:
        """The plaintext, from 0 to the modulus."""
        modulus, totient = self.public.modulus, (self.p - 1) * (self.q - 1)
        power = int(gmpy2.powmod(ciphertext, totient, self.public.square))
        return (power - 1) // modulus * pow(totient, -1, modulus) % modulus


def _prime(tape: Generator, bits: int) -> int:
    """A prime with its top two bits set, so that the product of two has full length."""
    return int(gmpy2.next_prime(3 << bits - 2 | tape.below(1 << bits - 2)))
