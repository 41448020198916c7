"""Many counts among customers at once, at a fraction of the curve operations that one protocol for each would take.

A customer makes k keys x_1 ... x_k, and the miner announces the sums X_a of all customers' x_a G. Each pair a < b gives
a mask x_a X_b - x_b X_a, and these cancel over all customers as those of Yang, Zhong and Wright do. Several counts
share one mask, as the digits of a number that the miner finds by baby steps and giant steps.

Learns: the miner gets the counts, and nothing more even with all customers but two, if all follow the protocol. Two
honest customers with keys x and y have (x_a y_b - x_b y_a) G in their masks, with opposite signs. Under DDH, one key
x_a at a time, all the points x_a y_b G can be replaced by uniform ones, and each is in one mask only. Doing that for
each honest customer and the next leaves their answers uniform but for their sum.
Cost: a message of k points each way in set-up, then a point and two curve multiplications for each mask. All multiply
the same public points, so simulated customers share one table of their multiples, which makes that four times as fast.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.wire import HEADER_BYTES
from ppsom.crypto import group, point_arrays
from ppsom.crypto.generator import Generator
from ppsom.crypto.point_arrays import Multiples, Points
from ppsom.mining.frequency.counting import ANSWER, JOINT, KEYS, Rows, baby_steps, logarithms, summed
from ppsom.runs.public import MINER
from ppsom.runtime import Party

_GENERATOR = group.compressed(group.base_times(1))
_STEPS_PER_MASK = 3  # a customer's mask takes as long as so many steps of the miner's search
_MASKS_AT_ONCE = 256  # each has up to 513 terms of 64 bytes


@attrs.frozen
class Packing:
    """How `counts` counts of up to `customers` go into points, `digits` in each."""

    customers: int
    counts: int
    digits: int

    @staticmethod
    @lru_cache(maxsize=16)  # every customer asks
    def cheapest(customers: int, counts: int) -> "Packing":
        choices = (Packing(customers, counts, digits) for digits in range(1, 17))
        return min(
            choices, key=lambda it: _STEPS_PER_MASK * customers * it.points + 2 * baby_steps(it.points, it.limit)
        )

    @property
    def points(self) -> int:
        return -(-self.counts // self.digits)

    @property
    def keys(self) -> int:
        """The fewest that have a pair for each point."""
        return (math.isqrt(8 * self.points - 7) + 3) // 2

    @property
    def limit(self) -> int:
        """A point's number is below this."""
        return (self.customers + 1) ** self.digits

    @property
    def traffic(self) -> int:
        return self.customers * (group.POINT_BYTES * (2 * self.keys + self.points) + 3 * HEADER_BYTES)

    def packed(self, bits: Sequence[int]) -> list[int]:
        numbers = [0] * self.points
        for count in np.flatnonzero(bits).tolist():
            numbers[count // self.digits] += (self.customers + 1) ** (count % self.digits)
        return numbers

    def unpacked(self, numbers: Sequence[int]) -> list[int]:
        base = self.customers + 1
        return [numbers[count // self.digits] // base ** (count % self.digits) % base for count in range(self.counts)]


async def answer(me: Party, bits: Sequence[int], packing: Packing) -> None:
    """A customer's side: one bit for each count."""
    stream = Generator(me.tape.key())
    secrets = [group.random_scalar(stream) for _ in range(packing.keys)]
    with me.during("setup"):
        await me.send(MINER, KEYS, _public_keys(secrets, packing))
        joint = await me.receive_array(MINER, JOINT, np.uint8, (packing.keys, 1, group.POINT_BYTES))
    await me.send(MINER, ANSWER, _sealed(bits, secrets, _multiples(joint.tobytes(), packing), packing))


async def tally(me: Party, customers: Sequence[str], packing: Packing) -> list[int]:
    """The miner's side: how many customers have each bit set."""
    with me.during("setup"):
        await me.broadcast(JOINT, await summed(me, customers, KEYS, (packing.keys, 1)), customers)
    sums = group.decode((await summed(me, customers, ANSWER, (packing.points, 1)))[:, 0])
    return packing.unpacked(await me.compute(logarithms, sums, packing.customers, packing.limit))


def _public_keys(secrets: list[int], packing: Packing) -> Rows:
    generator = _multiples(_GENERATOR, packing)
    return point_arrays.encode(point_arrays.sums(generator.terms(0, generator.digits(secrets))))[:, None]


def _sealed(bits: Sequence[int], secrets: list[int], joint: Multiples, packing: Packing) -> Rows:
    """Each mask, plus G times one more than its number: 0 would give the identity."""
    plus, minus = np.split(joint.digits([*secrets, *(-secret for secret in secrets)]), 2)
    numbers, sealed = np.array([_multiple(number + 1) for number in packing.packed(bits)]), []
    for start in range(0, packing.points, _MASKS_AT_ONCE):
        part = slice(start, start + _MASKS_AT_ONCE)
        a, b = _pairs(packing)[:, part]
        terms = np.concatenate([joint.terms(b, plus[a]), joint.terms(a, minus[b]), numbers[part]], axis=1)
        sealed.append(point_arrays.sums(terms))
    return point_arrays.encode(np.concatenate(sealed))[:, None]


@lru_cache(maxsize=2)
def _multiples(encoded: bytes, packing: Packing) -> Multiples:
    """Of G or of the joint keys, which are public."""
    bases = point_arrays.decode(np.frombuffer(encoded, np.uint8).reshape(-1, group.POINT_BYTES))
    return Multiples(bases, packing.customers * packing.keys)


@lru_cache(maxsize=1)
def _pairs(packing: Packing) -> NDArray[np.intp]:
    return np.array(np.triu_indices(packing.keys, 1))[:, : packing.points]


@lru_cache(maxsize=1024)
def _multiple(number: int) -> Points:
    return point_arrays.decode(group.encode([group.base_times(number)]))
