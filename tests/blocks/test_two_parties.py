from fractions import Fraction
from functools import partial

import gmpy2
import numpy as np
import phe
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import ppsom
from ppsom.blocks import limbs
from ppsom.blocks.exact import Range
from ppsom.blocks.polynomial import evaluate_polynomials, offer_polynomials
from ppsom.blocks.scalar_product import secure_product
from ppsom.blocks.scalar_product.paillier import paillier_product
from ppsom.blocks.scalar_product.paper import vaidya_clifton
from ppsom.blocks.scalar_product.secure import serve_product
from ppsom.blocks.transfer import choose, offer
from ppsom.crypto.generator import Generator
from ppsom.crypto.paillier import PrivateKey
from ppsom.errors import InputError
from tests.blocks.support import agreed, named, scenario, seeded

LIMIT = 10**40
values = st.integers(-LIMIT, LIMIT) | st.integers(-(10**9), 10**9).map(lambda n: n / 8)
WAYS = {
    "ot": partial(agreed, secure_product),
    "dealer": partial(agreed, secure_product, preprocessing="dealer"),
    "paper": partial(agreed, vaidya_clifton, blocks=2),
    "paillier": partial(agreed, paillier_product, key_bits=512),
}


@pytest.mark.parametrize("way", WAYS)
@seeded(max_examples=10)
@given(st.lists(st.tuples(values, values), max_size=9))
@example([])
@example([(LIMIT, -LIMIT)] * 70)
def test_scalar_products_are_exact(way, pairs):
    vectors = [[x for x, _ in pairs], [y for _, y in pairs]]
    assert WAYS[way](vectors, within=Range(LIMIT, 8)) == sum(Fraction(x) * Fraction(y) for x, y in pairs)


@pytest.mark.parametrize("limit", [1, 2**15 - 1, 2**15, 2**31 - 1, 2**47 - 1])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_product_at_the_ends_of_its_limbs(limit, sign):
    assert agreed(secure_product, [[-limit] * 300, [sign * limit] * 300], within=Range(limit)) == -sign * 300 * limit**2


@pytest.mark.parametrize("servers", [None, ["p1", "helper"], ["p1", "p2", "helper"]])
def test_vectors_of_two_lengths_are_refused(servers):
    """Ring-LWE pads a vector, so the messages of these two have the same shapes."""

    async def product(me, values):
        if me.name == "helper":
            return await serve_product(me, 5001, Range(9))
        return await secure_product(me, values, Range(9))

    with pytest.raises(InputError, match="one length, but p1 has 5000 and p2 5001"):
        ppsom.simulate(product, {"p1": [1] * 5000, "p2": [1] * 5001}, servers=servers)


def test_a_product_of_several_chunks(monkeypatch):
    monkeypatch.setattr(limbs, "_CHUNK_LIMBS", 9000)
    x, y = np.random.default_rng(0).integers(-(10**6), 10**6, (2, 2500))
    assert agreed(secure_product, [x, y], within=Range(LIMIT)) == x @ y


def test_the_product_does_not_depend_on_the_masks(tmp_path):
    job = scenario("scalar-product", [[0.1, 0.7], [0.3, 0.9]])
    for seed in range(20):
        assert ppsom.run(job | {"tape_seed": seed}, out=tmp_path / str(seed)).results["p1"]["product"] == 0.66


@pytest.mark.parametrize("protocol", ["secure", "paper", "paillier", "plain"])
def test_the_task_does_not_overflow(run_task, protocol):
    run = run_task("scalar-product", [[50000, 0.5, 0.1], [60000, 2, -0.3]], protocol)
    assert run.results["p1"] == {"product": 3_000_000_000.97, "exact": "3000000000.97"}


@pytest.mark.parametrize("extra", ["", "u9,5\n"])
def test_the_task_pairs_by_id(run_task, tmp_path, extra):
    (tmp_path / "a.csv").write_text("id,x\nu1,1\nu2,2\nu3,3\n")
    (tmp_path / "b.csv").write_text(f"id,y\nu3,10\n{extra}u1,20\nu2,30\n")
    parties = [{"data": str(tmp_path / name), "id": "id"} for name in ("a.csv", "b.csv")]
    assert run_task("scalar-product", parties).results["p2"]["product"] == 110


def test_the_task_refuses_repeated_ids_with_their_lines(run_task, tmp_path):
    (tmp_path / "a.csv").write_text("id,v\nx,1\nx,2\ny,3\n")
    with pytest.raises(ppsom.InputError, match="line 3.*'x' repeats.*line 2"):
        run_task("scalar-product", [{"data": str(tmp_path / "a.csv"), "id": "id"}] * 2)


def test_paillier_agrees_with_python_paillier():
    tape = Generator(bytes(16))
    private = PrivateKey.generate(tape, 512)
    key, messages = private.public, [0, 1, -5, 2**400]
    theirs = phe.PaillierPrivateKey(phe.PaillierPublicKey(key.modulus), private.p, private.q)
    assert key.modulus.bit_length() == 512
    for ciphertexts in (key.encrypt(messages, tape), private.encrypt(messages, tape)):
        assert [theirs.raw_decrypt(c) for c in ciphertexts] == [m % key.modulus for m in messages]
    assert private.decrypt(key.combine([theirs.public_key.raw_encrypt(m) for m in (3, 4)], [10, -2])) == 22
    assert len(set(private.encrypt([7] * 5, tape))) == 5


def test_a_short_paillier_key_is_refused():
    with pytest.raises(ppsom.InputError, match="too short"):
        WAYS["paillier"]([[1], [1]], within=Range(2**256))


@seeded(max_examples=10)
@given(st.tuples(st.binary(max_size=300), st.binary(max_size=300)), st.integers(0, 1))
@example((b"\1\0\0", b""), 0)
@example((b"", b"\0" * 256), 1)
def test_a_transfer_gives_the_chosen_string(pair, bit):
    async def protocol(me, value):
        return await (choose(me, "p1", value) if me.index else offer(me, "p2", value))

    assert ppsom.simulate(protocol, named([pair, bit])).outputs == {"p1": None, "p2": pair[bit]}


@seeded(max_examples=10)
@given(st.lists(st.integers(), min_size=1, max_size=5), st.integers(), st.sampled_from([1, 100, 2**64, 2**200]))
def test_polynomials_equal_their_definition(coefficients, z, floor):
    modulus, polynomials, points = int(gmpy2.next_prime(floor)), [coefficients, coefficients[::-1]], [z, 0]

    async def protocol(me, value):
        if me.index:
            return await evaluate_polynomials(me, "p1", value, len(coefficients) - 1, modulus)
        return await offer_polynomials(me, "p2", value, modulus)

    expected = [sum(c * x**power for power, c in enumerate(p)) % modulus for p, x in zip(polynomials, points)]
    assert ppsom.simulate(protocol, named([polynomials, points])).outputs["p2"] == expected


def test_only_the_second_party_gets_a_value(run_task):
    assert run_task("oblivious-transfer", [["ja", "いいえ"], 1]).results == {"p1": {}, "p2": {"value": "いいえ"}}
    run = run_task("polynomial", [[7, 0, -1], 3], modulus=str(2**127 - 1))
    assert run.results == {"p1": {}, "p2": {"value": 2**127 - 3}}


@pytest.mark.parametrize(
    ("task", "inputs", "options", "message"),
    [
        ("scalar-product", [[1, 2], [1]], {}, "p1 has 2 and p2 1"),
        ("scalar-product", [[1] * 5001] * 2, {"protocol": "paper"}, "up to 5,000"),
        ("scalar-product", [[1], [2]], {"protocol": "paillier", "digits": 400, "decimals": 99}, "lower params.digits"),
        ("scalar-product", [{"input": {3, 200}}, [1, 2]], {}, "a set, which has no order"),
        ("oblivious-transfer", [{"input": {"a", "b"}}, 1], {}, "a set, which has no order"),
        ("oblivious-transfer", [["a", "b"], 2], {}, "0 or 1"),
        ("oblivious-transfer", [["a"], 0], {}, "two strings"),
        ("polynomial", [[1, 2], 3], {"modulus": 91}, "must be a prime"),
        ("polynomial", [[1, 2.5], 3], {}, "item 2 of input must be a whole number"),
        ("polynomial", [[], 3], {}, "list of coefficients"),
    ],
)
def test_bad_input_is_refused(run_task, task, inputs, options, message):
    with pytest.raises(ppsom.InputError, match=message):
        run_task(task, inputs, **options)
