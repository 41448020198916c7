"""What each gate sends, as a formula of public sizes, and so each operation. Tests hold these to transcripts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from attrs import frozen

from ppsom.engine import circuits
from ppsom.engine.layout import Layout, Workload
from ppsom.engine.tournament import group_sizes, rows_at_once
from ppsom.engine.work import CHUNK

RELAY_BYTES = 1 << 15

VALUE_BYTES = 64
"""What a server holds for each value in a tournament: its share, the copies that gates make, and messages."""


@frozen
class Price:
    """`rounds` and `bytes` are exact for the main phase: all parties' arrays, without the header of each message.

    `prepared` is the preprocessing that the operation uses up, in bytes, at bulk rates and without set-up.
    """

    rounds: int = 0
    bytes: int = 0
    prepared: float = 0

    @property
    def traffic(self) -> int:
        return self.bytes + math.ceil(self.prepared)

    def __add__(self, other: "Price") -> "Price":
        return Price(self.rounds + other.rounds, self.bytes + other.bytes, self.prepared + other.prepared)

    def __mul__(self, times: int) -> "Price":
        return Price(self.rounds * times, self.bytes * times, self.prepared * times)


class CostModel(ABC):
    """The prices of a scheme's gates among its servers, and of the operations that are made of them.

    `count` is the number of values, and at least 1.
    """

    chunk = CHUNK
    """The most values that go through a gate at once."""

    @property
    @abstractmethod
    def round_cost(self) -> int:
        """How many comparisons take as long as one round. Circuits trade rounds for work at this rate."""

    @abstractmethod
    def opening(self, size: int) -> Price:
        """Opening `size` bytes to all servers; so also `publish`."""

    @abstractmethod
    def multiply(self, count: int) -> Price: ...

    @abstractmethod
    def select(self, count: int, fan: int = 1) -> Price:
        """`where` with `count` conditions, each for `fan` additive values. With none, `to_shared`."""

    @abstractmethod
    def logical_and(self, count: int, fan: int = 1) -> Price:
        """`count` bits, each ANDed with `fan` others."""

    @abstractmethod
    def bit_range(self, count: int, low: int, high: int) -> Price:
        """Finding bits `low` to `high - 1`. `to_bits` is from 0."""

    @abstractmethod
    def equal(self, count: int, bits: int = 64) -> Price: ...

    @abstractmethod
    def truncate(self, count: int, shift: int) -> Price:
        """For a shift from 1 to 56."""

    @abstractmethod
    def product(self, layout: Layout, work: Workload) -> int:
        """The bytes that a private matrix takes over a whole workload."""

    @abstractmethod
    def shared_product(self, rows: int, columns: int, work: Workload) -> int:
        """The same for a shared matrix."""

    def set_up(self) -> int:
        """About the bytes that are sent once, before much work."""
        return 0

    def memory(self, count: int) -> int:
        """About the bytes that all servers hold while they compare `count` values. The default is for three."""
        return 3 * VALUE_BYTES * count

    def product_memory(self, layout: Layout, work: Workload) -> int:
        """The same for a private matrix, over a whole workload."""
        return 3 * 2 * 8 * layout.rows * layout.columns

    def has_wide_gates(self, count: int) -> bool:
        """Whether `count` ANDs of several bits each take a single round."""
        return False

    def square(self, count: int) -> Price:
        """`multiply(x, x)`."""
        return self.multiply(count)

    def scale(self, count: int, fan: int) -> Price:
        """`multiply` of `count` values, each broadcast to `fan` others."""
        return self.multiply(count * fan)

    def less(self, count: int, bits: int = 64) -> Price:
        """`negative`, and every comparison of order."""
        return self.bit_range(count, bits - 1, bits)

    def negative_part(self, count: int, bits: int) -> Price:
        return self.less(count, bits) + self.select(count)

    def all(self, count: int, width: int) -> Price:
        """`all` or `any` along an axis of `width`, with `count` results."""
        return self.logical_and(width // 2 * count) + self.all(count, width - width // 2) if width > 1 else Price()

    def first(self, count: int, width: int) -> Price:
        return self._scan(count, width, 1)

    def one_hot_min(self, rows: int, width: int, bits: int = 64, keep_least: bool = False) -> Price:
        """With `keep_least`, `min_and_one_hot`."""
        return in_pieces(
            rows, rows_at_once(width, self.chunk), lambda size: self._tournament(size, width, bits, keep_least)
        )

    def reveal_argmin(self, rows: int, width: int, bits: int = 64) -> Price:
        return in_pieces(
            rows, rows_at_once(width, self.chunk), lambda size: self._tournament(size, width, bits, opened=True)
        )

    def divide(
        self, count: int, divisor_bits: int, quotient_bits: int, fraction: int = 0, signed: bool = False
    ) -> Price:
        sizes = {"divisor_bits": divisor_bits, "quotient_bits": quotient_bits, "fraction": fraction, "signed": signed}
        return self._metered(count, lambda engine, x: engine.divide(x, x, **sizes))

    def normalise(self, count: int, bits: int) -> Price:
        return self._metered(count, lambda engine, x: engine.normalise(x, bits))

    def one_hot(self, count: int, size: int) -> Price:
        return self._metered(count, lambda engine, x: engine.one_hot(x, size))

    def lookup(self, count: int, entries: int) -> Price:
        """For a table of single words."""
        return self._metered(count, lambda engine, x: engine.lookup(np.zeros(entries, np.int64), x))

    def _metered(self, count: int, operation: Callable[[Any, Any], Any]) -> Price:
        """An operation that is written on gates is priced by running it. Its module imports this one."""
        from ppsom import engine
        from ppsom.engine.meter import price_of

        return price_of(self, partial(operation, engine), count)

    def _planes(self, count: int, planes: int, fan: int = 1) -> Price:
        return self.logical_and(8 * octets(count) * planes, fan)

    def _fold(self, count: int, width: int, fan: int) -> Price:
        if width <= 1:
            return Price()
        return self._planes(count, width // 2, fan) + self._fold(count, width - width // 2, fan)

    def _scan(self, count: int, width: int, fan: int) -> Price:
        levels = range((width - 1).bit_length())
        return _total([self._planes(count, sum((at >> level) & 1 for at in range(width)), fan) for level in levels])

    def _add(self, count: int, low: int, high: int) -> Price:
        if high == 1 or circuits.ripples(8 * octets(count), self.round_cost):
            return self._planes(count, 1) * (high - 1)
        return self._planes(count, high - 1) + self._fold(count, low, 2) + self._scan(count, high - low, 2)

    def _tournament(self, rows: int, width: int, bits: int, keep_least: bool = False, opened: bool = False) -> Price:
        price, before = self.opening(8 * rows) * opened, 0
        way_down: list[Price] = []
        for size in group_sizes(width, rows, self.round_cost):
            groups, others = width // size * rows, size - 1
            matches, goes_on = self.less(groups * math.comb(size, 2), bits), keep_least or width > size
            if not goes_on and before and self.has_wide_gates(before * rows):
                return price + matches + _total(way_down[:-1]) + self.all(before * rows, size)
            if size == 2 and goes_on:
                price += self.negative_part(groups, bits)
            else:
                price += matches + self.all(groups * others, others) + self.select(groups * others) * goes_on
            if width > size:
                way_down.append(self.opening(8 * rows) if opened else self.logical_and(groups, others))
            before, width = width, width // size + width % size
        return price + _total(way_down)


class Free(CostModel):
    """Computing in the clear."""

    round_cost = 0

    def _nothing(self, *_: object, **__: object) -> Price:
        return Price()

    def _no_bytes(self, *_: object, **__: object) -> int:
        return 0

    opening = multiply = select = logical_and = bit_range = equal = truncate = _nothing
    product = shared_product = _no_bytes


def is_relayed(servers: int, size: int) -> bool:
    """Whether opening `size` bytes goes through the first server: in two rounds, but 2(n - 1) messages for n(n - 1)."""
    return servers > 3 or (servers == 3 and size >= RELAY_BYTES)


def opening_among(servers: int, size: int) -> Price:
    return Price(2, 2 * (servers - 1) * size) if is_relayed(servers, size) else Price(1, math.perm(servers, 2) * size)


def page_bits(entries: int, entry_words: int) -> int:
    """The log of the page size at which picking a page of a table and halving it cost about the same."""
    return max(math.isqrt(entries // (2 * entry_words)).bit_length() - 1, 0)


def octets(bits: int) -> int:
    return -(-bits // 8)


def in_pieces(count: int, size: int, price: Callable[[int], Price]) -> Price:
    """The price of `count` values that go through `size` at a time."""
    pieces = [(size, count // size), (count % size, 1)]
    return _total([price(piece) * times for piece, times in pieces if piece and times])


def _total(prices: list[Price]) -> Price:
    return sum(prices, Price())
