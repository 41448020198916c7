"""Counting customers' bits with additive ElGamal (Yang, Zhong and Wright).

For each count a customer makes keys x and y and publishes xG and yG. The miner announces their sums X and Y over all
customers. A customer with bit d then sends m = dG + yX and h = xY. The masks cancel in the sum of all m - h.

Learns: the miner gets the counts, and nothing more even with all customers but two (DDH). Customers get nothing.
Breaks: with `reuse_keys` one pair of keys serves every count, and the difference of two m shows that of their bits.
Cost: a message each way in set-up, then one from each customer; two points a count in each.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.wire import HEADER_BYTES
from ppsom.crypto import group, point_arrays
from ppsom.crypto.generator import Generator
from ppsom.crypto.point_arrays import Points
from ppsom.errors import MalformedMessage
from ppsom.runs.public import MINER
from ppsom.runtime import Party

KEYS, JOINT, ANSWER = "frequency/keys", "frequency/joint", "frequency/answer"

Rows = NDArray[np.uint8]  # (counts, points of each, POINT_BYTES)

_BATCH_POINTS = 20_000


async def answer(me: Party, bits: Sequence[int], reuse_keys: bool = False) -> None:
    """A customer's side: one bit for each count.

    It uses no worker thread: a curve operation is so short that many threads lose more to the GIL than they gain.
    """
    seed, pairs = me.tape.key(), 1 if reuse_keys else len(bits)
    with me.during("setup"):
        await me.send(MINER, KEYS, _public_keys(seed, pairs))
        joint = await me.receive_array(MINER, JOINT, np.uint8, (pairs, 2, group.POINT_BYTES))
    await me.send(MINER, ANSWER, _sealed(bits, seed, joint))


async def tally(me: Party, customers: Sequence[str], counts: int, reuse_keys: bool = False) -> list[int]:
    """The miner's side: how many customers have each of the `counts` bits set."""
    with me.during("setup"):
        joint = await summed(me, customers, KEYS, (1 if reuse_keys else counts, 2))
        await me.broadcast(JOINT, joint, customers)
    sums, one = await summed(me, customers, ANSWER, (counts, 2)), group.base_times(1)
    shifted = [group.add(m, group.negate(h), one) for m, h in map(group.decode, sums)]  # a count of 0 is the identity
    return await me.compute(logarithms, shifted, 1, len(customers) + 1)


def traffic(customers: int, counts: int, reuse_keys: bool) -> int:
    pairs = counts + 2 * (1 if reuse_keys else counts)
    return customers * (2 * group.POINT_BYTES * pairs + 3 * HEADER_BYTES)


def _secrets(seed: bytes, pairs: int) -> list[tuple[int, int]]:
    """Expanded when they are needed, so that a waiting customer holds only the seed."""
    stream = Generator(seed)
    return [(group.random_scalar(stream), group.random_scalar(stream)) for _ in range(pairs)]


def _public_keys(seed: bytes, pairs: int) -> Rows:
    return _pairs([group.base_times(secret) for pair in _secrets(seed, pairs) for secret in pair])


def _sealed(bits: Sequence[int], seed: bytes, joint: Rows) -> Rows:
    keys = zip(_secrets(seed, len(joint)), group.decode(joint[:, 0]), group.decode(joint[:, 1]))
    masks = [(group.times(sum_x, y), group.times(sum_y, x)) for (x, y), sum_x, sum_y in keys]
    one, points = group.base_times(1), []
    for count, bit in enumerate(bits):
        mask, h = masks[count % len(masks)]
        points += [group.add(mask, one) if bit else mask, h]
    return _pairs(points)


async def summed(me: Party, customers: Sequence[str], tag: str, points: tuple[int, int]) -> Rows:
    """The sums, point by point, of a matrix of `points` from each customer."""
    shape, step = (*points, group.POINT_BYTES), max(1, _BATCH_POINTS // math.prod(points))
    sums: list[Points] = []
    for start in range(0, len(customers), step):
        for name in customers[start : start + step]:
            sums.append(_decoded(name, tag, await me.receive_array(name, tag, np.uint8, shape)))
        sums = [point_arrays.sums(np.stack(sums, axis=2))]
    return point_arrays.encode(sums[0])


def _decoded(sender: str, tag: str, rows: Rows) -> Points:
    try:
        return point_arrays.decode(rows)
    except MalformedMessage as error:
        raise MalformedMessage(f"{sender} sent the miner a malformed {tag!r}: {error}", sender) from None


def baby_steps(points: int, limit: int) -> int:
    """As many as make the search for that many `logarithms` shortest."""
    return min(math.isqrt(limit * points) + 1, limit)


def logarithms(points: list[group.Point], shift: int, limit: int) -> list[int]:
    """For each point, the d below `limit` for which it is (d + `shift`) G: by baby steps and giant steps."""
    steps, known = baby_steps(len(points), limit), {}
    baby, one, giant = group.base_times(shift), group.base_times(1), group.base_times(-steps)
    for number in range(steps):
        known[baby] = number
        baby = group.add(baby, one)

    def logarithm(point: group.Point) -> int:
        for passed in range(0, limit, steps):
            if point in known and passed + known[point] < limit:
                return passed + known[point]
            point = group.add(point, giant)
        raise MalformedMessage("the answers add up to no counts that there can be: some customer sent a false one")

    return list(map(logarithm, points))


def _pairs(points: list[group.Point]) -> Rows:
    return group.encode(points).reshape(-1, 2, group.POINT_BYTES)
