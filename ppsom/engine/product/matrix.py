"""A matrix whose blocks are private to their owners, as a factor of shared matrices."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine.arrays import Shared
from ppsom.engine.product import dealt, oblivious, plan
from ppsom.engine.product.layout import Layout, Span, Workload
from ppsom.engine.product.method import Accumulator, Method
from ppsom.engine.product.words import Words
from ppsom.errors import InputError
from ppsom.runs.public import DEALER
from ppsom.runtime import Party

MethodName = Literal["dealer", "ot", "ring-lwe"]

_ALL = slice(None)
_TRAFFIC = {"dealer": dealt.traffic, "ot": oblivious.traffic, "ring-lwe": plan.traffic}


def choose_method(layout: Layout, work: Workload, dealer: bool) -> MethodName:
    """Use the dealer if there is one, and otherwise the method that sends less."""
    if dealer:
        return "dealer"
    return "ot" if oblivious.traffic(layout, work) <= plan.traffic(layout, work) else "ring-lwe"


def traffic(layout: Layout, work: Workload, dealer: bool) -> int:
    """Return the bytes that all actors send for a workload, apart from the framing of messages."""
    return _TRAFFIC[choose_method(layout, work, dealer)](layout, work)


class PrivateMatrix:
    """One party's handle on a matrix X. All parties make the same calls in the same order.

    Learns: nothing but the layout, the operands' shapes and the ranges of rows. Each method's module
    says on what that rests.
    """

    def __init__(self, method: Method) -> None:
        self._method, self.layout = method, method.layout

    @classmethod
    async def of(
        cls, me: Party, layout: Layout, block: ArrayLike, work: Workload, method: MethodName | None = None
    ) -> "PrivateMatrix":
        """Register this party's block of integers, read modulo 2**64. `method` overrides the choice."""
        words = _own_words(me, layout, block)
        method = method or choose_method(layout, work, DEALER in me.helpers)
        if method == "ot":
            return cls(oblivious.Oblivious(me, layout, words, work))
        if method == "ring-lwe":
            plan.check_budget(layout, work)
            from ppsom.engine.product.lattice import Lattice  # loads numba, which only this method needs

            return cls(Lattice(me, layout, words, work))
        if method != "dealer" or DEALER not in me.helpers:
            raise InputError(f"this run has no product method {method!r}")
        with_dealer = dealt.Dealt(me, layout, words, work)
        await with_dealer.start()
        return cls(with_dealer)

    async def times(self, right: Shared, rows: slice = _ALL) -> Shared:
        """Return X[rows] @ right."""
        span = _span(self.layout, rows)
        return right.like(await self._method.times(_operand(right, self.layout.columns), span))

    def sums(self) -> "Sums":
        """Start a sum of products X[rows].T @ right."""
        return Sums(self._method)

    async def transposed_times(self, right: Shared, rows: slice = _ALL) -> Shared:
        """Return X[rows].T @ right."""
        sums = self.sums()
        await sums.add(right, rows)
        return await sums.total()


class Sums:
    """X.T @ H, with H given a chunk of rows at a time."""

    def __init__(self, method: Method) -> None:
        self._method = method
        self._open: tuple[Accumulator, Shared] | None = None

    async def add(self, right: Shared, rows: slice = _ALL) -> None:
        """Add X[rows].T @ right."""
        span = _span(self._method.layout, rows)
        words = _operand(right, len(span))
        if self._open is None:
            self._open = self._method.sums(words.shape[1]), right.like(words[:0].copy())
        accumulator, template = self._open
        if words.shape[1] != template.shape[1]:
            raise InputError(f"cannot add a product of {words.shape[1]} columns to sums of {template.shape[1]}")
        await accumulator.add(words, span)

    async def total(self) -> Shared:
        """Return the sum of what was added, and start again from nothing."""
        if self._open is None:
            raise InputError("there is no total before a product is added")
        (accumulator, template), self._open = self._open, None
        return template.like(await accumulator.total())


def _own_words(me: Party, layout: Layout, block: ArrayLike) -> Words:
    if len(layout.blocks) != len(me.parties):
        raise InputError(f"the layout has {len(layout.blocks)} blocks for {len(me.parties)} parties")
    values, shape = np.asarray(block), layout.blocks[me.index].shape
    if values.shape != shape or (values.size and values.dtype.kind not in "biu"):
        raise InputError(f"{me.name}'s block must hold integers in shape {shape}, not {values.dtype} in {values.shape}")
    return values.astype(np.uint64)


def _span(layout: Layout, rows: slice) -> Span:
    start, stop, step = rows.indices(layout.rows)
    if step != 1:
        raise InputError(f"a product's rows must be consecutive, not in steps of {step}")
    return Span(start, max(start, stop))


def _operand(right: Shared, height: int) -> Words:
    if right.ndim != 2 or right.shape[0] != height or right.shape[1] == 0:
        raise InputError(f"the shared factor must have {height} rows and at least one column, not shape {right.shape}")
    return right.share
