"""What each operation sends, as a formula of public sizes. Tests hold these to transcripts."""

import math

import numpy as np
from attrs import frozen

from ppsom.engine import carry_chain, circuits, recipes, wide
from ppsom.engine.dealer import DealerSource
from ppsom.engine.digits import digit_count
from ppsom.engine.division import digit_bits
from ppsom.engine.indexing import page_bits
from ppsom.engine.source import Source
from ppsom.engine.state import is_relayed
from ppsom.engine.tournament import group_sizes, has_short_final, rows_at_once
from ppsom.engine.work import CHUNK

OT_BYTES = 0.303
"""The traffic of one oblivious transfer by Ferret."""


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


@frozen
class Costs:
    """Prices among `parties`, with or without a dealer. `count` is the number of values, and at least 1."""

    parties: int
    dealer: bool

    def opening(self, size: int, prepared: float = 0) -> Price:
        """Opening `size` bytes to all; so also `publish`."""
        if is_relayed(self.parties, size):
            return Price(2, 2 * (self.parties - 1) * size, prepared)
        return Price(1, self._pairs * size, prepared)

    def multiply(self, count: int) -> Price:
        each = 8 if self.dealer else self._pairs * (64 * OT_BYTES + 272)
        return _total([self.opening(16 * size, each * size) * times for size, times in _pieces(count, CHUNK)])

    def select(self, count: int, fan: int = 1) -> Price:
        """`where` with `count` conditions, each for `fan` additive values. With none, `to_shared`."""
        sent = 8 if self.parties == 2 else self._pairs * (8 + 8 * fan + 1 / 8)
        each = 8 + 8 * fan if self.dealer else self._pairs * OT_BYTES + sent
        pieces = _pieces(count, max(2 * CHUNK // (fan + 1), 1))
        return _total([self.opening(8 * fan * size + _octets(size), each * size) * times for size, times in pieces])

    def logical_and(self, count: int, fan: int = 1) -> Price:
        """`count` bits, each ANDed with `fan` others."""
        fixes = self.parties * (self.parties - 2) * (1 + fan)
        each = fan if self.dealer else 8 * self._pairs * OT_BYTES + fixes
        return self.opening((1 + fan) * _octets(count), each * _octets(count))

    def all(self, count: int, width: int) -> Price:
        """`all` or `any` along an axis of `width`, with `count` results."""
        if width == 1:
            return Price()
        if not self._wide(count):
            return self.logical_and(width // 2 * count) + self.all(count, width - width // 2)
        gates = -(-width // wide.MOST_BITS)
        table = max(2 ** -(-width // gates) // 8, 1)
        return self.opening(gates * count, table * gates * count) + self.all(count, gates)

    def first(self, count: int, width: int) -> Price:
        return self._scan(count, width, 1)

    def bit_range(self, count: int, low: int, high: int) -> Price:
        """Finding bits `low` to `high - 1`. `to_bits` is from 0."""
        return _total([self._bit_range(size, low, high) * times for size, times in _pieces(count, CHUNK)])

    def less(self, count: int, bits: int = 64) -> Price:
        """`negative`, and every comparison of order."""
        return self.bit_range(count, bits - 1, bits)

    def equal(self, count: int, bits: int = 64) -> Price:
        def piece(size: int) -> Price:
            if self.dealer:
                return self._unmask(size, bits, bits)
            return self._two_addends(size, bits) + self._fold(size, bits, 1)

        return _total([piece(size) * times for size, times in _pieces(count, CHUNK)])

    def one_hot_min(self, rows: int, width: int, bits: int = 64, keep_least: bool = False) -> Price:
        """With `keep_least`, `min_and_one_hot`."""
        pieces = _pieces(rows, rows_at_once(width))
        return _total([self._tournament(size, width, bits, keep_least) * times for size, times in pieces])

    def reveal_argmin(self, rows: int, width: int, bits: int = 64) -> Price:
        pieces = _pieces(rows, rows_at_once(width))
        return _total([self._tournament(size, width, bits, opened=True) * times for size, times in pieces])

    def truncate(self, count: int, shift: int) -> Price:
        """For a shift from 1 to 56."""
        extra = (self.parties - 1).bit_length()
        point = max(shift, extra + 1)
        return self.bit_range(2 * count, point, point + extra) + self.select(2 * count * extra, 0)

    def divide(
        self, count: int, divisor_bits: int, quotient_bits: int, fraction: int = 0, signed: bool = False
    ) -> Price:
        step, price = digit_bits(count, self._round_cost, 63 - divisor_bits), Price()
        for place in range(quotient_bits + signed, 0, -step):
            width = min(step, place)
            trials = count * (2**width - 1)
            price += self.less(trials, divisor_bits + max(place - fraction, width) + 1) + self.select(trials)
        return price

    def normalise(self, count: int, bits: int) -> Price:
        leading = self.bit_range(count, 0, bits) + self.first(count, bits) + self.select(count * bits, 0)
        return leading + self.multiply(count)

    def one_hot(self, count: int, size: int) -> Price:
        return self.bit_range(count, 0, max(size - 1, 1).bit_length()) + self._decode(count, size)

    def lookup(self, count: int, entries: int) -> Price:
        """For a table of single words."""
        low = page_bits(entries, 1)
        pages = -(-entries >> low)

        def piece(size: int) -> Price:
            page = self._decode(size, pages) + self.select(size * pages, 0)
            halvings = _total([self.select(size, 2**level) for level in range(low)])
            return self.bit_range(size, 0, max(entries - 1, 1).bit_length()) + page + halvings

        return _total([piece(size) * times for size, times in _pieces(count, max(8 * CHUNK // pages, 1))])

    @property
    def _pairs(self) -> int:
        return self.parties * (self.parties - 1)

    @property
    def _round_cost(self) -> int:
        return (DealerSource if self.dealer else Source).round_cost

    def _wide(self, count: int) -> bool:
        return self.dealer and count < wide.WORTH_ROUNDS * self._round_cost

    def _planes(self, count: int, planes: int, fan: int = 1) -> Price:
        return self.logical_and(8 * _octets(count) * planes, fan)

    def _fold(self, count: int, width: int, fan: int) -> Price:
        if width <= 1:
            return Price()
        return self._planes(count, width // 2, fan) + self._fold(count, width - width // 2, fan)

    def _scan(self, count: int, width: int, fan: int) -> Price:
        levels = range((width - 1).bit_length())
        return _total([self._planes(count, sum(at >> level & 1 for at in range(width)), fan) for level in levels])

    def _add(self, count: int, low: int, high: int) -> Price:
        if high == 1 or circuits.ripples(8 * _octets(count), self._round_cost):
            return self._planes(count, 1) * (high - 1)
        return self._planes(count, high - 1) + self._fold(count, low, 2) + self._scan(count, high - low, 2)

    def _two_addends(self, count: int, bits: int) -> Price:
        trios, half = self.parties // 3, -(-(bits - 1) * _octets(count) // 2)
        price, addends = Price(min(trios, 1), 12 * half * trios, 48 * half * trios * OT_BYTES), self.parties - trios
        while third := addends // 3:
            price, addends = price + self._planes(count, third * (bits - 1)), addends - third
        return price

    def _unmask(self, count: int, low: int, high: int) -> Price:
        spans = digit_count(low)
        dealt = sum(field.nbytes for field in recipes.masks(count, low, high).derived)
        price = self.opening(count * np.min_scalar_type(2**high - 1).itemsize, dealt)
        if not self._wide(count):
            return price + self._fold(count, spans, 2)
        while spans > 1:
            spans = -(-spans // 4)
            price += self.opening(spans * count, 8 * spans * count)
        return price

    def _bit_range(self, count: int, low: int, high: int) -> Price:
        if self.dealer:
            return self._unmask(count, low, high) + self._scan(count, high - low, 2)
        if carry_chain.suits(self.parties, count, high - low):
            half = carry_chain.half_size(count)
            return Price(2, 5 * half, 2 * carry_chain.INDEX_BITS * half * OT_BYTES) * -(-low // carry_chain.DIGIT_BITS)
        return self._two_addends(count, high) + self._add(count, low, high)

    def _tournament(self, rows: int, width: int, bits: int, keep_least: bool = False, opened: bool = False) -> Price:
        price, before = self.opening(8 * rows) * opened, 0
        way_down: list[Price] = []
        for size in group_sizes(width, rows, self._round_cost):
            groups, others = width // size * rows, size - 1
            price += self.less(groups * math.comb(size, 2), bits)
            if width == size and not keep_least and has_short_final(self.dealer, before * rows):
                way_down[-1] = self.all(before * rows, size)
                break
            price += self.all(groups * others, others)
            if keep_least or width > size:
                price += self.select(groups * others)
            if width > size:
                way_down.append(self.opening(8 * rows) if opened else self.logical_and(groups, others))
            before, width = width, width // size + width % size
        return price + _total(way_down)

    def _decode(self, count: int, size: int) -> Price:
        places = [2**level for level in range(1, (size - 1).bit_length())]
        return _total([self.logical_and(count, min(known, size - known)) for known in places])


def _octets(bits: int) -> int:
    return -(-bits // 8)


def _pieces(count: int, size: int) -> list[tuple[int, int]]:
    """The sizes of the pieces that `count` values are cut into, each with how many there are."""
    return [(piece, times) for piece, times in [(size, count // size), (count % size, 1)] if piece and times]


def _total(prices: list[Price]) -> Price:
    return sum(prices, Price())
