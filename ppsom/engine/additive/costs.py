"""What the additive scheme's gates send."""

import math

import numpy as np
from attrs import Factory, evolve, frozen

from ppsom.engine.additive import carry_chain, recipes, subgroups, wide
from ppsom.engine.additive.digits import digit_count
from ppsom.engine.additive.product.choice import memory, side_by_side, traffic
from ppsom.engine.costs import VALUE_BYTES, CostModel, Price, in_pieces, octets, opening_among
from ppsom.engine.layout import Layout, Workload
from ppsom.engine.ot.sizes import link_memory, ot_bytes
from ppsom.engine.work import CHUNK

MOST_FAN = 32
"""The most products that share the oblivious transfers on one factor's bits."""

_OT_SET_UP = 2_000_000  # for each pair of parties


@frozen
class Costs(CostModel):
    """Prices among `parties` who hold additive shares, with or without a dealer. They may be a subgroup `of` more."""

    parties: int
    dealer: bool
    of: int = Factory(lambda self: self.parties, takes_self=True)

    @property
    def round_cost(self) -> int:
        """Without a dealer a comparison's work grows with the pairs, though two servers have a cheaper way."""
        if self.dealer:
            return 600
        return 12 if self.of == 2 else max(270 // self.of**2, 2)

    def shapes_triples(self, count: int) -> bool:
        """Whether so many squares, or products with a common factor, get triples of their own shape."""
        return not self.dealer and count >= 64

    def chains(self, count: int) -> bool:
        """Whether the carries of so many sums come from the chain of look-ups."""
        return not self.dealer and carry_chain.suits(self.parties, count, self.round_cost)

    def packs_sums(self, count: int, shift: int) -> bool:
        """Whether a truncation puts its narrow sum above its wide one. That spares bits, and takes two more rounds."""
        return count * (shift - 2 * (self.parties - 1).bit_length() - 1) >= 2 * 64 * self.round_cost

    def set_up(self) -> int:
        return 0 if self.dealer else _OT_SET_UP * math.comb(self.parties, 2)

    def opening(self, size: int, prepared: float = 0) -> Price:
        return evolve(opening_among(self.parties, size), prepared=prepared)

    def multiply(self, count: int) -> Price:
        each = 8 if self.dealer else self._gilboa(1)
        return in_pieces(count, CHUNK, lambda size: self.opening(16 * size, each * size))

    def square(self, count: int) -> Price:
        if not self.shapes_triples(count):
            return self.multiply(count)
        return in_pieces(count, CHUNK, lambda size: self.opening(8 * size, self._gilboa(1) * size / 2))

    def scale(self, count: int, fan: int) -> Price:
        def band(rows: int) -> Price:
            each = self._gilboa(rows)
            return in_pieces(count, CHUNK // MOST_FAN, lambda size: self.opening(8 * (1 + rows) * size, each * size))

        return in_pieces(fan, MOST_FAN, band) if self.shapes_triples(count * fan) else self.multiply(count * fan)

    def select(self, count: int, fan: int = 1) -> Price:
        sent = 8 if self.parties == 2 else self._pairs * (8 + 8 * fan + 1 / 8)
        each = 8 + 8 * fan if self.dealer else self._pairs * ot_bytes(self.of, words=True) + sent
        step = max(2 * CHUNK // (fan + 1), 1)
        return in_pieces(count, step, lambda size: self.opening(8 * fan * size + octets(size), each * size))

    def logical_and(self, count: int, fan: int = 1) -> Price:
        fixes = self.parties * (self.parties - 2) * (1 + fan)
        each = fan if self.dealer else 8 * self._pairs * ot_bytes(self.of) + fixes
        return self.opening((1 + fan) * octets(count), each * octets(count))

    def has_wide_gates(self, count: int) -> bool:
        return self.dealer and count < wide.WORTH_ROUNDS * self.round_cost

    def all(self, count: int, width: int) -> Price:
        if width == 1 or not self.has_wide_gates(count):
            return super().all(count, width)
        gates = -(-width // wide.MOST_BITS)
        table = max(2 ** -(-width // gates) // 8, 1)
        return self.opening(gates * count, table * gates * count) + self.all(count, gates)

    def bit_range(self, count: int, low: int, high: int) -> Price:
        return in_pieces(count, CHUNK, lambda size: self._bit_range(size, low, high))

    def equal(self, count: int, bits: int = 64) -> Price:
        def piece(size: int) -> Price:
            if self.dealer:
                return self._unmask(size, bits, bits)
            return self._two_addends(size, bits) + self._fold(size, bits, 1)

        return in_pieces(count, CHUNK, piece)

    def truncate(self, count: int, shift: int) -> Price:
        extra = (self.parties - 1).bit_length()
        lead = extra + 1
        if self.chains(count):
            sums = in_pieces(count, CHUNK, lambda size: self._chain(size, shift) + self._chain(size, lead))
        elif (top := shift + 2 * extra + lead) <= 64 and self.packs_sums(count, shift):
            sums = self.bit_range(count, shift, top)
        else:
            sums = self.bit_range(2 * count, max(shift, lead), max(shift, lead) + extra)
        return sums + self.select(2 * count * extra, 0)

    def product(self, layout: Layout, work: Workload) -> int:
        return traffic(layout, work, self.dealer)

    def memory(self, count: int) -> int:
        return self.parties * VALUE_BYTES * count + (0 if self.dealer else link_memory(self.parties))

    def product_memory(self, layout: Layout, work: Workload) -> int:
        return memory(layout, work, self.dealer)

    def shared_product(self, rows: int, columns: int, work: Workload) -> int:
        return traffic(side_by_side(rows, columns, self.parties), work, self.dealer)

    @property
    def _pairs(self) -> int:
        return self.parties * (self.parties - 1)

    def _gilboa(self, fan: int) -> float:
        """The bytes of a triple whose first factor serves `fan` products."""
        return self._pairs * (64 * ot_bytes(self.of, words=True) + 8 + 264 * fan)

    def _two_addends(self, count: int, bits: int) -> Price:
        return self._addends(count, bits, subgroups.resolves(self.parties, count, self.round_cost))

    def _addends(self, count: int, bits: int, resolved: bool) -> Price:
        """The halves of a group work side by side, and the first takes at least as many rounds."""
        if self.parties <= 3:
            size = -(-(bits - 1) * octets(count) // 2)
            return Price(1, 12 * size, 48 * size * ot_bytes(self.of)) * (self.parties == 3)
        cut, prices, addends = subgroups.first_half(self.parties, resolved), [], 0
        for half in (evolve(self, parties=cut), evolve(self, parties=self.parties - cut)):
            ripple = half._add(count, 0, bits) if resolved else Price()
            prices.append(half._addends(count, bits, resolved) + ripple)
            addends += subgroups.addends_from(half.parties, resolved)
        return prices[0] + evolve(prices[1], rounds=0) + self._planes(count, bits - 1) * (addends - 2)

    def _unmask(self, count: int, low: int, high: int) -> Price:
        spans = digit_count(low)
        dealt = sum(field.nbytes for field in recipes.masks(count, low, high).derived)
        price = self.opening(count * np.min_scalar_type(2**high - 1).itemsize, dealt)
        if not self.has_wide_gates(count):
            return price + self._fold(count, spans, 2)
        while spans > 1:
            spans = -(-spans // 4)
            price += self.opening(spans * count, 8 * spans * count)
        return price

    def _bit_range(self, count: int, low: int, high: int) -> Price:
        if self.dealer:
            return self._unmask(count, low, high) + self._scan(count, high - low, 2)
        if high - low == 1 and self.chains(count):
            return self._chain(count, low)
        return self._two_addends(count, high) + self._add(count, low, high)

    def _chain(self, count: int, position: int) -> Price:
        """In a step, each sends each other a bit for each transfer, and tables. Three also send rotations and swaps."""
        size = carry_chain.part_size(self.parties, count)
        rounds, transfers, sent = (2, 4, 2) if self.parties == 2 else (4, 14, 8 + 2 + 4)
        each = transfers * octets(size) + sent * size
        step = Price(rounds, self._pairs * each, self._pairs * transfers * size * ot_bytes(self.of))
        return step * -(-position // carry_chain.DIGIT_BITS)
