"""The scheme that computes nothing. Code written for shares, run on it, adds up its own price."""

import math
from collections.abc import Callable, Collection, Coroutine, Iterable
from typing import Any

import numpy as np

from ppsom.engine.arrays import Bits, Octets, Shared
from ppsom.engine.clear import evaluate
from ppsom.engine.costs import CostModel, Price, octets
from ppsom.engine.hidden import AnyShared, Shape, SharedArray
from ppsom.engine.layout import Workload
from ppsom.engine.outsider import Outsider
from ppsom.engine.scheme import Factor
from ppsom.engine.work import Array


def price_of(costs: CostModel, operation: Callable[[Shared], Coroutine[Any, Any, Any]], count: int) -> Price:
    """Of an operation on a vector of `count` values."""
    meter = Meter(costs, ())
    evaluate(operation(Shared(meter, (), (count,))))
    return meter.price


class Meter(Outsider):
    """It tracks shapes, as a party that is no server does, and opens zeros. Inputs are not charged."""

    name, actors = "meter", ()

    def __init__(self, costs: CostModel, parties: Iterable[str]) -> None:
        self.costs, self.parties, self.price = costs, tuple(parties), Price()

    def input(self, kind: type[AnyShared], owners: Collection[str], own: Array | None, shape: Shape) -> AnyShared:
        return kind(self, (), shape)

    async def open(self, x: SharedArray, to: Collection[str], tag: str) -> Array:
        self.price += self.costs.opening(octets(x.size) if isinstance(x, Bits) else 8 * x.size)
        return np.zeros(x.shape, np.int64)

    async def store(self, x: Shared) -> Array:
        return x.share

    async def multiply(self, x: Shared, y: Shared) -> Shared:
        self.price += self.costs.multiply(x.size)
        return x

    async def square(self, x: Shared) -> Shared:
        self.price += self.costs.square(x.size)
        return x

    async def scale(self, x: Shared, y: Shared) -> Shared:
        self.price += self.costs.scale(x.size, len(y))
        return y

    async def and_octets(self, x: Octets, y: Octets) -> Octets:
        self.price += self.costs.logical_and(8 * x.size, len(y))
        return y

    async def and_bits(self, x: Bits, y: Bits) -> Bits:
        self.price += self.costs.logical_and(x.size, len(y))
        return y

    async def all_rows(self, rows: Bits) -> Bits:
        self.price += self.costs.all(rows.shape[1], len(rows))
        return rows[0]

    async def select(self, bits: Bits, words: Shared) -> Shared:
        self.price += self.costs.select(bits.size, len(words))
        return await super().select(bits, words)

    async def bit_range(self, x: Shared, low: int, high: int) -> Bits:
        self.price += self.costs.bit_range(x.size, low, high)
        return await super().bit_range(x, low, high)

    async def negative(self, x: Shared, bits: int) -> Bits:
        self.price += self.costs.less(x.size, bits)
        return Bits(self, (), x.shape)

    async def all_ones(self, x: Shared, bits: int) -> Bits:
        self.price += self.costs.equal(x.size, bits)
        return await super().all_ones(x, bits)

    async def truncate(self, x: Shared, shift: int) -> Shared:
        self.price += self.costs.truncate(x.size, shift)
        return x

    async def least(self, x: Shared, bits: int, keep: bool) -> tuple[Shared, Bits]:
        self.price += self.costs.one_hot_min(math.prod(x.shape[1:]), len(x), bits, keep)
        return await super().least(x, bits, keep)

    async def open_argmin(self, x: Shared, bits: int, tag: str) -> Array:
        self.price += self.costs.reveal_argmin(math.prod(x.shape[1:]), len(x), bits)
        return np.zeros(x.shape[1:], np.int64)

    async def shared_matrix(self, x: Shared, work: Workload) -> Factor:
        self.price += Price(bytes=self.costs.shared_product(len(x), x.shape[1], work))
        return await super().shared_matrix(x, work)
