"""How a block is tiled into ring-LWE ciphertexts, chosen from public sizes by a cost model."""

import math
from collections.abc import Iterator
from functools import lru_cache

import attrs

from ppsom.crypto.generator import KEY_BYTES
from ppsom.crypto.rlwe.packing import Packing
from ppsom.crypto.rlwe.parameters import (
    CIPHERTEXT_BYTES,
    DEGREE,
    PRIMES,
    REPLY_COEFFICIENT_BYTES,
    STATISTICAL_BITS,
    TERM_BUDGET,
)
from ppsom.engine.layout import Block, Layout, Span, Workload
from ppsom.errors import InputError

BATCH = 8
"""Ciphertexts that are made, sent or opened at a time; it bounds the scratch memory."""

QUEUED_BYTES = 1 << 20
"""The operands of a sum of products that may wait to be multiplied."""

EXPANDED_BYTES = 2 * 8 * len(PRIMES) * DEGREE
"""A ciphertext that is ready for arithmetic."""

_ROOM = 1 << 28
_SCRATCH_BYTES = 10 << 20  # of one party

# Relative costs, in units of one ciphertext times one factor. Bytes sent and kept are priced in.
_CIPHERTEXT_COST = 160
_REPLY_COST = 50
_FACTOR_COST = 8  # to transform a factor of full size


@attrs.frozen
class Plan:
    """The tiling of a block for X @ W or, if `transposed`, for X.T @ H.

    The encrypted matrix is the block or its transpose. Tiles start at row `origin`, less than a tile
    before the block's first, so that they line up with the chunks in which rows are asked for.
    """

    block: Block
    transposed: bool
    packing: Packing
    origin: int

    @property
    def height(self) -> int:
        """The block's rows in one tile."""
        return self.packing.depth if self.transposed else self.packing.lanes

    @property
    def breadth(self) -> int:
        """The block's columns in one tile."""
        return self.packing.lanes if self.transposed else self.packing.depth

    @property
    def grid(self) -> tuple[int, int]:
        """The number of tiles down and across the block."""
        return self.place(self.block.rows).pieces(self.height), -(-len(self.block.columns) // self.breadth)

    def place(self, rows: Span) -> Span:
        """Count rows from the origin."""
        return Span(rows.start - self.origin, rows.stop - self.origin)

    def groups(self, units: int) -> int:
        """The ciphertexts in a reply for one tile."""
        return -(-units // self.packing.width)

    def terms(self, rows: int, units: int) -> int:
        """Count the noise terms in the coefficients returned for a product with so many rows."""
        return rows * len(self.block.columns) * units * self.packing.width

    def setup_bytes(self) -> int:
        """The size of the encrypted block."""
        count = math.prod(self.grid)
        return count * CIPHERTEXT_BYTES + -(-count // BATCH) * KEY_BYTES

    def reply_bytes(self, work: Workload) -> int:
        """What one peer sends the owner in one pass."""
        rows, columns = self.block.shape
        results = work.units * (self._totals(work) * columns if self.transposed else rows)
        return (self._replies(work) * DEGREE + results) * REPLY_COEFFICIENT_BYTES

    def cost(self, work: Workload) -> float:
        """Estimate the effort for one peer over the whole workload."""
        products = self._visits(work) * self.grid[1] * self.groups(work.units)
        each_pass = products * (1 + _FACTOR_COST / self.packing.lanes) + self._replies(work) * _REPLY_COST
        return math.prod(self.grid) * _CIPHERTEXT_COST + work.passes * each_pass

    def _visits(self, work: Workload) -> int:
        """Count the rows of tiles that one pass meets; a cut inside one makes it count again."""
        if work.chunk is None or self.block.rows.pieces(work.chunk) == 1:
            return self.grid[0]
        cuts = self.block.rows.pieces(work.chunk) - self.block.rows.pieces(math.lcm(work.chunk, self.height))
        return self.grid[0] + cuts

    def _totals(self, work: Workload) -> int:
        return 1 if work.span is None else self.block.rows.pieces(work.span)

    def _replies(self, work: Workload) -> int:
        tiles = self._totals(work) * self.grid[1] if self.transposed else self._visits(work)
        return tiles * self.groups(work.units)


def traffic(layout: Layout, work: Workload) -> int:
    """Return the bytes of array data that the ring-LWE method sends for the whole workload."""
    keys = len(layout.parts()) * (KEY_BYTES + CIPHERTEXT_BYTES)
    rest = sum(plan.setup_bytes() + work.passes * plan.reply_bytes(work) for plan in _chosen(layout, work))
    return (len(layout.blocks) - 1) * (keys + rest)


def memory(layout: Layout, work: Workload) -> int:
    """Return about the bytes that all parties hold: ciphertexts, replies on their way, and encrypted sums."""
    peers, plans = len(layout.blocks) - 1, _chosen(layout, work)
    kept = _ciphertexts(layout, work) * (peers * EXPANDED_BYTES if is_roomy(layout, work) else CIPHERTEXT_BYTES)
    chunks = -(-layout.rows // (work.chunk or layout.rows))
    replies = sum(plan.reply_bytes(work) // (1 if plan.transposed else chunks) for plan in plans)
    sums = [plan.grid[1] * plan.groups(work.units) * EXPANDED_BYTES for plan in plans if plan.transposed]
    queued = 8 * layout.rows * work.units <= QUEUED_BYTES
    return kept + peers * (replies + sum(sums) // (peers if queued else 1)) + (peers + 1) * _SCRATCH_BYTES


def is_roomy(layout: Layout, work: Workload) -> bool:
    """Whether peers keep the owners' ciphertexts expanded. Among many, all those copies could fill the memory."""
    parties = len(layout.blocks)
    return parties <= 5 or (parties - 1) * _ciphertexts(layout, work) * EXPANDED_BYTES <= _ROOM


def _ciphertexts(layout: Layout, work: Workload) -> int:
    """All owners' keys and tiles."""
    return len(layout.parts()) + sum(math.prod(plan.grid) for plan in _chosen(layout, work))


def check_budget(layout: Layout, work: Workload) -> None:
    """Refuse a workload whose noise the flooding could not hide."""
    each_pass = sum(plan.terms(len(plan.block.rows), work.units) for plan in _chosen(layout, work))
    terms = (len(layout.blocks) - 1) * work.passes * each_pass
    if terms > TERM_BUDGET:
        raise InputError(
            f"{work.passes} passes over {layout.rows} rows of {layout.columns} columns with {work.units} units are "
            f"{terms / TERM_BUDGET:.3g} times what ring-LWE can hide at {STATISTICAL_BITS} bits of statistical security"
        )


def _chosen(layout: Layout, work: Workload) -> list[Plan]:
    return [best_plan(block, transposed, work) for block in layout.parts() for transposed in work.directions]


@lru_cache(maxsize=256)
def best_plan(block: Block, transposed: bool, work: Workload) -> Plan:
    """Return the cheapest tiling of a block that is not empty."""
    return min(_plans(block, transposed, work), key=lambda plan: plan.cost(work))


def _plans(block: Block, transposed: bool, work: Workload) -> Iterator[Plan]:
    outer, inner = block.shape[::-1] if transposed else block.shape
    widths = sorted({-(-work.units // groups) for groups in range(1, work.units + 1)})
    is_cut = work.chunk is not None and block.rows.pieces(work.chunk) > 1
    for lanes in (1 << bits for bits in range(min(outer - 1, DEGREE - 1).bit_length() + 1)):
        for width in widths:
            if depth := min(DEGREE // (lanes * width), inner):
                overhang = block.rows.start % (depth if transposed else lanes) if is_cut else 0
                yield Plan(block, transposed, Packing(lanes, depth, width), block.rows.start - overhang)
