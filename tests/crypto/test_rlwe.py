"""The ring-LWE scheme, against Python's integers."""

import math

import gmpy2
import numpy as np
import pytest
from scipy import stats

from ppsom.crypto.generator import Generator
from ppsom.crypto.rlwe import parameters, ring, scheme
from ppsom.crypto.rlwe.parameters import DEGREE, MODULUS, PRIMES

EDGES = np.array([0, 1, 2**31, 2**32 - 1, 2**63 - 2**31, 2**63 - 1, 2**63, 2**64 - 1], np.uint64)


@pytest.fixture
def tape():
    return Generator(bytes(range(16)))


def in_order(stored):
    """Undo the bit-reversed order of coefficients."""
    bits = len(stored).bit_length() - 1
    return [int(stored[int(f"{i:0{bits}b}"[::-1], 2)]) for i in range(len(stored))]


def negacyclic(a, b, modulus):
    """The product of two stored polynomials by one big multiplication; b may be in a subring."""
    spread = [0] * DEGREE
    spread[:: DEGREE // len(b)] = in_order(b)
    slot = 2 * modulus.bit_length() + 14
    first, second = (gmpy2.pack([x % modulus for x in factor], slot) for factor in (in_order(a), spread))
    full = gmpy2.unpack(first * second, slot) + [0] * (2 * DEGREE)
    return [int(full[i] - full[i + DEGREE]) % modulus for i in range(DEGREE)]


def integers(residues):
    """Coefficients modulo q, by the Chinese remainder theorem."""
    weights = np.array([MODULUS // p * pow(MODULUS // p, -1, p) for p in PRIMES], object)
    return weights @ residues.astype(np.int64).astype(object) % MODULUS


def centred(values, modulus):
    return (values + modulus // 2) % modulus - modulus // 2


def encrypted(key, tape, messages):
    ciphertexts = ring.zeros(len(messages), 2)
    scheme.expand(key.encrypt(tape, messages), ciphertexts)
    return ciphertexts


def concealed(key, tape, messages, factors):
    sums = ring.zeros(factors.shape[1], 2)
    scheme.multiply_add(sums, encrypted(key, tape, messages), factors)
    return scheme.conceal(tape, sums, encrypted(key, tape, np.zeros((1, DEGREE), np.uint64)))


def secret_of(key):
    return ring.inverse(key._values.copy())[0, 0, 0].astype(np.int64)


def test_parameters_meet_the_standard_and_always_decrypt():
    assert all(gmpy2.is_prime(p) and p % (2 * DEGREE) == 1 and p < 2**44 for p in set(PRIMES))
    assert len(set(PRIMES)) == 5 and DEGREE == 8192 and MODULUS < 2**214
    assert math.sqrt(parameters.ERROR_BOUND / 2) >= 3.2
    flood = 2 ** (parameters.FLOOD_BITS - 1) + 2**128
    noise = parameters.TERM_BUDGET * parameters.TERM_NOISE
    assert noise * 2**40 <= 2**parameters.FLOOD_BITS
    assert (flood + noise) * 2**80 / MODULUS + 0.51 * (DEGREE + 1) < 2**15
    assert PRIMES[0] / 4 > DEGREE << scheme._LIMB_BITS


@pytest.mark.parametrize("size", [2, 64, 512, DEGREE])
def test_products_of_polynomials_are_exact(tape, size):
    a, b = (np.stack([tape.integers(p, n) for p in PRIMES]).astype(float) for n in (DEGREE, size))
    a[0], b[0] = PRIMES[0] - 1, PRIMES[0] // 2
    product = ring.zeros(1, 1)
    ring.multiply_add(product, ring.forward(a.copy())[None, None], ring.forward(b.copy())[None, None])
    ring.inverse(product)
    for r in (0, 4):
        assert [x % PRIMES[r] for x in in_order(product[0, 0, r])] == negacyclic(a[r], b[r], PRIMES[r])


def test_long_sums_of_the_largest_residues_stay_exact():
    terms, p = 1501, PRIMES[0]
    total = np.zeros((1, 1, 1, 256))
    ring.multiply_add(total, np.full((terms, 1, 1, 256), float(p // 2 - 1)), np.ones((terms, 1, 1, 256)))
    assert {int(x) % p for x in total.ravel()} == {terms * (p // 2 - 1) % p}


def test_top_bits_round_correctly_and_ignore_the_representative(tape):
    residues = np.stack([tape.integers(p, DEGREE) for p in PRIMES]).astype(float)
    residues[:, :3] = [-1, 0, 1]
    high, low = ring.top_bits(residues)
    found = high.astype(object) * 2**16 + low.astype(object)
    assert max(abs(centred(found * MODULUS - integers(residues) * 2**80, MODULUS << 80))) < 0.51 * MODULUS
    again = ring.top_bits(residues - 7.0 * np.array(PRIMES)[:, None])
    assert np.array_equal(again[0], high) and np.array_equal(again[1], low)


def test_a_fresh_ciphertext_has_a_ternary_secret_and_the_stated_error(tape):
    key, message = scheme.SecretKey(tape), tape.ring((1, DEGREE))
    a, b = map(integers, ring.inverse(encrypted(key, tape, message))[0])
    secret = secret_of(key)
    assert stats.chisquare(np.bincount(secret + 1, minlength=3)).pvalue > 1e-4 and max(secret) == 1
    phase = np.array(in_order(b), object) - np.array(negacyclic(a, secret, MODULUS), object)
    errors = centred(phase - (np.array(in_order(message[0]), object) * MODULUS + 2**63) // 2**64, MODULUS)
    assert max(abs(errors)) <= parameters.ERROR_BOUND
    assert np.std(errors.astype(float)) == pytest.approx(3.24, abs=0.1)
    assert stats.kstest((a / MODULUS).astype(float), "uniform").pvalue > 1e-4


@pytest.mark.parametrize("size", [4, DEGREE])
def test_a_reply_decrypts_to_the_masked_sum_of_products(tape, size):
    key = scheme.SecretKey(tape)
    messages = np.stack([tape.ring(DEGREE), EDGES[tape.integers(8, DEGREE)]])
    factors = np.stack([tape.ring((1, size)), EDGES[tape.integers(8, (1, size))]])
    a, b, masks = concealed(key, tape, messages, factors)
    words, _ = scheme.decrypt(b, key.pads(a))
    products = [negacyclic(message, factor[0], 2**64) for message, factor in zip(messages, factors)]
    assert in_order((words - masks)[0]) == [sum(terms) % 2**64 for terms in zip(*products)]


def test_the_flood_is_uniform_in_all_its_bits(tape):
    flood = np.array(scheme._FLOOD_WEIGHTS, object) @ scheme._flood(tape, 1)[0].astype(object)
    assert max(abs(flood)) <= 2 ** (parameters.FLOOD_BITS - 1) + 2**128
    for bit in range(parameters.FLOOD_BITS):
        assert abs(np.mean(flood >> bit & 1) - 0.5) < 0.03


def exact_noise(tape, monkeypatch, factor):
    """The noise in a reply before it is rounded to 80 bits, which is more than its owner can see."""
    seen, top_bits, key = [], ring.top_bits, scheme.SecretKey(tape)
    monkeypatch.setattr(ring, "top_bits", lambda sums: seen.append(sums.copy()) or top_bits(sums))
    concealed(key, tape, tape.ring((1, DEGREE)), np.full((1, 1, 2), factor, np.uint64))
    a, b = map(integers, seen[0][0])
    phase = np.array(in_order(b), object) - np.array(negacyclic(a, secret_of(key), MODULUS), object)
    return (centred(phase * 2**64, MODULUS) / 2**64).astype(float)


def test_decrypted_noise_is_flooded_whatever_the_factor(tape, monkeypatch):
    width = 2.0**parameters.FLOOD_BITS
    for factor in (0, 2**63):
        assert stats.kstest(exact_noise(tape, monkeypatch, factor), "uniform", (-width / 2, width)).pvalue > 1e-4


def test_without_flooding_the_noise_tells_the_factor(tape, monkeypatch):
    flood = scheme._flood
    monkeypatch.setattr(scheme, "_flood", lambda tape, count: 0 * flood(tape, count))
    small, large = (abs(exact_noise(tape, monkeypatch, factor)).max() for factor in (0, 2**63))
    assert small < 2**19 and 2**63 < large <= 2 * parameters.TERM_NOISE


def test_a_reply_is_rerandomised_with_a_secret_and_an_error(tape, monkeypatch):
    """With factor 0, a is u * key + error. Were the error missing, dividing by the key would give u."""
    seen, top_bits = [], ring.top_bits
    monkeypatch.setattr(ring, "top_bits", lambda sums: seen.append(sums.copy()) or top_bits(sums))
    public_key = encrypted(scheme.SecretKey(tape), tape, np.zeros((1, DEGREE), np.uint64))
    scheme.conceal(tape, ring.zeros(1, 2), public_key)
    assert stats.kstest((integers(seen[0][0, 0]) / MODULUS).astype(float), "uniform").pvalue > 1e-4
    p, values = PRIMES[0], ring.forward(seen[0])[0, 0, 0]
    quotient = np.array([[int(x) * pow(int(y), -1, p) % p for x, y in zip(values, public_key[0, 0, 0])]], float)
    assert abs(ring.inverse(quotient)).mean() > p / 8
