import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ppsom.crypto.generator import Generator
from ppsom.crypto.hashes import Permutation, TweakableHash
from ppsom.crypto.ot.bit_hash import short_digests

KEY = bytes(range(16))


def aes(number):
    block = Cipher(algorithms.AES(KEY), modes.ECB()).encryptor().update(number.to_bytes(16, "little"))
    return int.from_bytes(block, "little")


def test_the_permutation_gives_the_fips_197_vector():
    block = np.frombuffer(bytes.fromhex("00112233445566778899aabbccddeeff"), np.uint64)[None]
    assert Permutation(KEY)(block).tobytes().hex() == "69c4e0d86a7b0430d8cdb78070b4c55a"


@pytest.mark.parametrize(("count", "words"), [(1, 1), (3, 2), (200, 1501), (70_000, 3)])
def test_digests_follow_the_formula(count, words):
    hasher, blocks = TweakableHash(KEY), Generator(KEY).ring((count, 2))
    hasher.reserve(11)
    first = hasher.reserve(count)
    digests = hasher.words(blocks, first, words)
    for row in (0, count // 2, count - 1):
        inner = aes(int.from_bytes(blocks[row].tobytes(), "little"))
        for word in (0, words // 2, words - 1):
            number = word // 2
            expected = aes(inner ^ number ^ (number ^ (11 + row)) << 64) ^ inner
            assert digests[word, row] == (expected >> 64 * (word % 2)) % 2**64


@pytest.mark.parametrize("count", [0, 8, 70_000])
def test_the_compiled_bits_are_those_of_the_digests(count):
    hasher, blocks = TweakableHash(KEY), Generator(KEY).ring((count, 2))
    assert np.array_equal(short_digests(hasher, blocks, 2**40 - 3), hasher.words(blocks, 2**40 - 3, 1)[0] % 2**16)


def test_equal_blocks_get_unrelated_digests():
    hasher, blocks = TweakableHash(KEY), np.zeros((50, 2), np.uint64)
    digests = [hasher.words(blocks, hasher.reserve(50), 40) for _ in range(3)]
    assert len(np.unique(digests)) == 3 * 50 * 40
