"""The scheme that hides nothing. Code written for shares, run on it, is its own twin.

It holds the caller to every range that the other schemes rely on and cannot check.
"""

from collections.abc import Collection, Coroutine
from typing import Any, TypeVar

import numpy as np

from ppsom.engine.arrays import Bits, Octets, Shared
from ppsom.engine.costs import Free
from ppsom.engine.hidden import AnyShared, Shape, SharedArray
from ppsom.engine.layout import Workload
from ppsom.engine.scheme import Factor, PlainFactor, Scheme
from ppsom.engine.work import Array
from ppsom.errors import RunError

T = TypeVar("T")


def evaluate(work: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that computes in the clear, and so never waits."""
    try:
        work.send(None)
    except StopIteration as done:
        return done.value
    work.close()
    raise RunError("a computation in the clear waited for a message")


class Clear(Scheme):
    """One party that holds every value and gets every result. Unless `wraps`, a product must fit 64 bits."""

    name = "pooled"
    parties = servers = actors = (name,)
    takes_public = (True,)
    costs = Free()

    def __init__(self, wraps: bool = False) -> None:
        self._wraps = wraps

    def input(self, kind: type[AnyShared], owners: Collection[str], own: Array | None, shape: Shape) -> AnyShared:
        return kind(self, [np.zeros(shape, kind.dtype) if own is None else own])

    async def open(self, x: SharedArray, to: Collection[str], tag: str) -> Array:
        return self.plain(type(x), x.share)

    async def refresh(self, x: AnyShared) -> AnyShared:
        return x.copy()

    async def store(self, x: Shared) -> Array:
        return x.share.copy()

    async def multiply(self, x: Shared, y: Shared) -> Shared:
        if not self._wraps:
            _within(np.multiply(_signed(x), _signed(y), dtype=float), 63)
        return x * y.share

    async def and_octets(self, x: Octets, y: Octets) -> Octets:
        return y & x.share

    async def select(self, bits: Bits, words: Shared) -> Shared:
        return Shared(self, [np.concatenate([bits.share[None], words.share * bits.share], dtype=np.uint64)])

    async def bit_range(self, x: Shared, low: int, high: int) -> Bits:
        return Bits(self, [np.stack([(x.share >> place) & 1 == 1 for place in range(low, high)])])

    async def negative(self, x: Shared, bits: int) -> Bits:
        return Bits(self, [np.asarray(_within(_signed(x), bits - 1) < 0)])

    async def all_ones(self, x: Shared, bits: int) -> Bits:
        return Bits(self, [np.asarray(~x.share << (64 - bits) == 0)])

    async def truncate(self, x: Shared, shift: int) -> Shared:
        return Shared(self, [Shared.encode(_within(_signed(x), 62) >> shift)])

    async def least(self, x: Shared, bits: int, keep: bool) -> tuple[Shared, Bits]:
        places = await self.open_argmin(x, bits, "")
        return x[places, np.arange(len(places))], Bits(self, [(places[:, None] == np.arange(len(x))).T])

    async def open_argmin(self, x: Shared, bits: int, tag: str) -> Array:
        spread = np.ptp(_signed(x), axis=0).view(np.uint64)
        _within(spread, bits - 1)
        return _signed(x).argmin(axis=0)

    async def shared_matrix(self, x: Shared, work: Workload) -> Factor:
        return PlainFactor(x, _product)


async def _product(x: Shared, y: Shared) -> Shared:
    return x @ y.share


def _signed(x: Shared) -> Array:
    return x.share.view(np.int64)


def _within(values: Array, bits: int) -> Array:
    if values.size and not -(1 << bits) <= int(values.min()) <= int(values.max()) < 1 << bits:
        raise RunError(f"a fixed-point value passes the {bits} bits that were set aside for it")
    return values
