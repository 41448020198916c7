import numpy as np
import pytest

import ppsom
from ppsom import engine
from ppsom.engine import Fixed, functions
from ppsom.engine.functions import Float

RNG = np.random.default_rng(0)


def hidden(holder, values, fraction):
    return Fixed(engine.constant(holder, engine.encode(values, fraction)), fraction)


def test_the_exponential_is_numpys():
    x = np.concatenate([[0, 15.999, 16, 1e9], RNG.uniform(0, 20, 5000)]).round(3)
    found = engine.evaluate(functions.exp_of_minus(hidden(engine.Clear(), x, 24), 1e9))
    np.testing.assert_allclose(engine.evaluate(found.reveal()), np.exp(-x), atol=1e-5, rtol=0)


@pytest.mark.parametrize("most", [1, 3, 4, 1000])
def test_the_reciprocal_is_numpys(most):
    x = np.concatenate([[15 / 16, 1, most, most + 0.02], RNG.uniform(15 / 16, most, 5000)])
    found = engine.evaluate(functions.reciprocal(hidden(engine.Clear(), x, 30), most))
    np.testing.assert_allclose(engine.evaluate(found.reveal()), 1 / x, atol=2e-6, rtol=0)


def floats(words, bits):
    return engine.evaluate(Float.of(engine.constant(engine.Clear(), words), 8, bits))


@pytest.mark.parametrize("bits", [12, 27, 50, 62])
def test_the_logarithm_is_numpys(bits):
    words = np.array([1, 2**bits - 1, *map(int, 2 ** RNG.uniform(0, bits, 5000))])
    found = floats(words, bits).log
    np.testing.assert_allclose(engine.evaluate(found.reveal()), np.log(words / 2**8), atol=1e-6, rtol=0)


def test_a_quotient_has_22_bits_at_any_size():
    divisors = np.array([1, 1, 2**40 - 1, *map(int, 2 ** RNG.uniform(0, 40, 5000))])
    words = np.array([1, 2**39 - 1, 2**20, *map(int, divisors[3:] * 2 ** RNG.uniform(-20, 20, 5000) + 1)])
    digits = engine.evaluate(floats(words, 62).over(floats(divisors, 40), 20, 59))
    found = engine.evaluate(engine.publish(engine.evaluate(engine.from_bits(digits))))
    np.testing.assert_allclose(found, words / divisors * 2**20, rtol=2**-22, atol=1)


def test_shares_give_the_same_bits():
    async def every(holder, value):
        x = hidden(holder, [1, 1.25, 7.5, 30], 20)
        parts = await Float.of(x.words, x.fraction, 30)
        quotients = Fixed(await engine.from_bits(await parts.over(parts[::-1], 10, 16)), 10)
        found = await functions.exp_of_minus(x, 30), await functions.reciprocal(x, 30), parts.log, quotients
        return [(await y.reveal()).tolist() for y in found]

    run = ppsom.simulate(every, dict.fromkeys("abc"), tolerate=1)
    assert run.outputs["a"] == engine.evaluate(every(engine.Clear(), None))
