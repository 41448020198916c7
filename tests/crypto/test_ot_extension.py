"""SoftSpoken and Ferret, with both ends in one test and no messages."""

import numpy as np
import pytest

from ppsom.crypto.generator import Generator
from ppsom.crypto.hashes import Hash, low_bits
from ppsom.crypto.ot import ferret, softspoken


def generator(number):
    return Generator(bytes([number]) * 16)


def assert_correlated(delta, sent, received):
    assert not low_bits(sent).any()
    assert np.array_equal(received, sent ^ low_bits(received)[:, None] * delta)


def assert_balanced(bits):
    assert abs(int(bits.sum()) - len(bits) / 2) < 3 * len(bits) ** 0.5  # six standard deviations


def softspoken_pair(tape, choices):
    keys = tape.ring((128, 2, 2))
    receiver = softspoken.Receiver(keys, generator(0))
    return softspoken.Sender(choices, keys[np.arange(128), choices], receiver.sums, generator(0)), receiver


@pytest.mark.parametrize("bits", [np.zeros(128, np.uint8), np.ones(128, np.uint8), generator(1).bits(128)])
def test_softspoken_makes_fresh_correlated_ots(bits):
    sender, receiver = softspoken_pair(generator(2), np.concatenate([np.ones(1, np.uint8), bits[1:]]))
    batches = []
    for number, count in enumerate((128, 128, 20_608, 20_608)):  # one end is compiled, and the other is not
        received, corrections = receiver.extend(count, compiled=number % 2 == 0)
        assert corrections.nbytes == count * 31 // 8
        assert_correlated(sender.delta, sender.extend(corrections, compiled=number % 2 == 1), received)
        batches.append(received)
    received = np.concatenate(batches)
    assert len(np.unique(received)) == received.size
    assert_balanced(low_bits(received))


def test_the_softspoken_sender_lacks_exactly_the_leaf_that_each_digit_names():
    choices = generator(3).bits(128)
    sender, receiver = softspoken_pair(generator(4), choices)
    differs = (sender._leaves != receiver._leaves).any(axis=1).reshape(16, 32)
    digits = (choices.reshape(4, 32) << np.arange(4)[:, None]).sum(axis=0)
    assert np.array_equal(differs, np.arange(16)[:, None] == digits)


def ferret_pair(batches, secret=True):
    tape = generator(5)
    deltas = tape.ring((2, 2)) | np.array([1, 0], np.uint64)
    sent = tape.ring((2, ferret.BASE_OTS, 2)) & ~np.array([1, 0], np.uint64)
    choices = tape.bits((2, ferret.BASE_OTS, 1))
    if not secret:
        sent[:, : ferret.SECRET] = choices[:, : ferret.SECRET] = 0
    received = sent ^ choices * deltas[:, None]
    ends = [ferret.Ferret(deltas[i], sent[i], received[1 - i], generator(6 + i), generator(8), batches) for i in (0, 1)]
    return deltas, sent, choices, ends


def next_batch(ends):
    offers = [end.offer() for end in ends]
    for end, offer in zip(ends, offers[::-1]):
        end.accept(offer)
        end.encode()
    return offers, [end.finish() for end in ends]


def test_ferret_has_the_rated_parameters():
    assert (ferret.TREES * ferret.LEAVES, ferret.SECRET, ferret.TREES, ferret.kernels.PICKS) == (
        1228800,
        65536,
        2400,
        10,
    )


@pytest.mark.parametrize("batches", [3, 10])
def test_ferret_makes_fresh_correlated_ots_into_a_second_round(batches):
    deltas, _, _, ends = ferret_pair(batches)
    words = []
    for _ in range(batches + 1):
        _, outputs = next_batch(ends)
        for i in (0, 1):
            assert_correlated(deltas[i], outputs[i][0], outputs[1 - i][1])
            assert_balanced(low_bits(outputs[i][1]))
        assert_balanced(low_bits(outputs[0][1]) ^ low_bits(outputs[1][1]))
        words.append(outputs[0][0][:, 1].copy())
    assert sum(map(len, words[:batches])) == 1_141_664
    base = [ends[0]._secret[:, 0, 1], ends[0]._masks[..., 1::2].ravel()]
    assert np.diff(np.sort(np.concatenate(words + base))).all()  # nor is an output kept as a base OT


def test_without_its_secret_ferret_gives_half_trees_with_one_noisy_leaf_each():
    deltas, sent, choices, ends = ferret_pair(10, secret=False)
    offers, outputs = next_batch(ends)
    masks = sent[0, ferret.SECRET :].reshape(10, 9, 240, 2)[0]
    path = 1 - choices[0, ferret.SECRET :].reshape(10, 9, 240)[0].astype(int)
    noise = low_bits(outputs[1][1]).reshape(512, 240)
    assert np.array_equal(noise, np.arange(512)[:, None] == (path << np.arange(9)[:, None]).sum(axis=0))

    # One tree as Guo et al. define it, on y, where the implementation holds sigma(y).
    def sigma(blocks):
        high, low = blocks >> 32, blocks & 0xFFFFFFFF
        return (high ^ low) << 32 | high

    def permute(depth, nodes):
        """The tree's nodes stand in column 7 of 240."""
        rows, permuted = np.zeros((2, len(nodes), 240, 2), np.uint64)
        rows[:, 7] = nodes
        Hash(generator(8).key()).permutation(depth)(rows, permuted)
        return permuted[:, 7]

    first = offers[0][0, 7] ^ masks[0, 7]
    level = sigma(sigma(np.stack([first, first ^ deltas[0]])))  # sigma has order 3
    for depth in range(1, 9):
        left = permute(depth, sigma(level)) ^ sigma(level)
        assert np.array_equal(offers[0][depth, 7] ^ masks[depth, 7], sigma(np.bitwise_xor.reduce(left)))
        level = np.concatenate([left, left ^ level])
    assert np.array_equal(outputs[0][0].reshape(512, 240, 2)[:, 7], sigma(level) & ~np.array([1, 0], np.uint64))


def test_each_output_adds_its_ten_picks():
    tape = generator(9)
    secret, blocks = tape.ring((ferret.SECRET, 2, 2)), tape.ring((2, 100, 2))
    picks = tape.ring(250).view(np.uint16).reshape(100, 10)
    picks[0] = 0, 65535, *range(8)
    expected = blocks & ~np.array([1, 0], np.uint64) ^ np.bitwise_xor.reduce(secret[picks], axis=1).transpose(1, 0, 2)
    ferret.kernels.add_picks(blocks[0], blocks[1], secret, picks)
    assert np.array_equal(blocks, expected)


def test_picks_that_would_cancel_still_add_secret_ots():
    secret = generator(9).ring((ferret.SECRET, 2, 2))
    picks = np.array([[6, 6, 3, 9, 3, 9, 5, 5, 5, 5], [0] * 10], np.uint16)
    blocks = np.zeros((2, 2, 2), np.uint64)
    ferret.kernels.add_picks(blocks[0], blocks[1], secret, picks)
    assert np.array_equal(blocks.transpose(1, 0, 2), [secret[6] ^ secret[7], secret[0] ^ secret[1]])
