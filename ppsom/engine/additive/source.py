"""The interface to correlated randomness: what the engine consumes, whoever makes it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import define
from numpy.typing import NDArray

from ppsom.runtime import Party

if TYPE_CHECKING:
    from ppsom.engine.ot.pads import Pads

Parts = tuple[NDArray[Any], ...]
"""One party's shares of a batch of correlations. The last axis of each part runs over the batch."""

POOL_BYTES = 1 << 18


@define
class _Pool:
    """Correlations of one kind that were made ahead of need."""

    parts: Parts = ()
    start: int = 0
    stop: int = 0
    served: int = 0
    capacity: int = 0


class Source(ABC):
    """One party's supply of correlations. All parties make the same requests in the same order.

    Learns: a party's shares are uniform, and all parties but one learn nothing of the random
    values (`a`, `b`, `s`, `r`) behind them.
    """

    def __init__(self, me: Party) -> None:
        self.me, self.thrift = me, 2
        self._pools: dict[tuple[object, ...], _Pool] = {}

    @abstractmethod
    async def and_triples(self, size: int, fan: int) -> Parts:
        """Make XOR shares of random `a` and `b`, and of `c = a & b`, eight bits to a byte.

        All are uint8: `a` has shape (size,), `b` and `c` have shape (fan, size), with fan >= 1.
        """

    @abstractmethod
    async def bit_triples(self, count: int, fan: int) -> Parts:
        """Make shares of a random bit `s` and random words `r`: (s, s again, r, s * r).

        The first is an XOR share, uint8 0 or 1, of shape (count,). The others are additive
        uint64 shares, of shapes (count,), (fan, count) and (fan, count), with fan >= 0.
        """

    @abstractmethod
    async def triples(self, count: int) -> Parts:
        """Make additive uint64 shares of random `a` and `b` and of `a * b`, each (count,)."""

    async def bit_pads(self, peers: Sequence[str], size: int) -> dict[str, "Pads"]:
        """8 * `size` random OTs of one bit each way with each of `peers`, for gates that only some servers join."""
        from ppsom.engine.ot import pads  # with all of oblivious transfer, which a dealer's run never needs

        with self.me.during("preprocessing"):
            return await pads.bit_pads(self.me, peers, size, 1)

    async def short_pads(self, peers: Sequence[str], count: int) -> list["Pads"]:
        """`count` random OTs of 16 bits each way with each of `peers`, for look-ups in a table."""
        from ppsom.engine.ot import pads

        with self.me.during("preprocessing"):
            return await pads.short_pads(self.me, peers, count)

    def pool_bytes(self, kind: str) -> int:
        """The most that is made ahead of need by the method named `kind`."""
        return POOL_BYTES

    async def take(self, make: Callable[..., Awaitable[Parts]], count: int, *kind: int) -> Parts:
        """Return `count` unused correlations of the sort that `make(count, *kind)` makes.

        Small requests share a batch, which grows with use: a job makes at most a `thrift`th more than it needs.
        """
        key = (make.__name__, *kind)
        pool = self._pools.get(key) or self._pools.setdefault(key, _Pool())
        missing = count - (pool.stop - pool.start)
        if missing > 0 or not pool.parts:
            if 0 < pool.capacity <= count:
                return await self._make(make, count, kind)
            size = max(missing + min(pool.served // self.thrift, pool.capacity), 1)
            parts = await self._make(make, size, kind)
            pool.capacity = max(self.pool_bytes(make.__name__) * size // sum(part.nbytes for part in parts), 1)
            if pool.start < pool.stop:
                parts = tuple(
                    np.concatenate([old[..., pool.start :], new], axis=-1)
                    for old, new in zip(pool.parts, parts, strict=True)
                )
            pool.parts, pool.start, pool.stop = parts, 0, parts[0].shape[-1]
        batch = (..., slice(pool.start, pool.start + count))
        pool.start += count
        pool.served += count
        return tuple([part[batch] for part in pool.parts])

    async def _make(self, make: Callable[..., Awaitable[Parts]], count: int, kind: tuple[int, ...]) -> Parts:
        with self.me.during("preprocessing"):
            parts = await make(count, *kind)
        for number, part in enumerate(parts):
            self.me.observe(f"{make.__name__}/{number}", part)
        return parts
