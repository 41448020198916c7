"""The side of a party that is not a server. It hands in its inputs, gets its outputs, and otherwise tracks shapes.

Learns: its outputs. It talks to servers only.
"""

from collections.abc import Collection

import numpy as np

from ppsom.engine.arrays import Bits, Octets, Shared
from ppsom.engine.costs import CostModel
from ppsom.engine.hidden import AnyShared, Shape, SharedArray
from ppsom.engine.layout import Workload
from ppsom.engine.scheme import Factor, PlainFactor
from ppsom.engine.servers import INPUT, INPUT_SEED, STORE_SEED, Connected, from_helpers
from ppsom.engine.work import Array
from ppsom.runtime import Party


class Outsider(Connected):
    """`costs` are those of the servers' scheme, by which some operations choose their steps."""

    holds_shares = False
    takes_public = ()

    def __init__(self, me: Party, costs: CostModel, width: int = 64) -> None:
        super().__init__(me, width)
        self.costs = costs

    def input(self, kind: type[AnyShared], owners: Collection[str], own: Array | None, shape: Shape) -> AnyShared:
        return kind(self, [] if own is None else [own], shape, self.outsiders.intersection(owners))

    async def hand_in(self, x: AnyShared) -> AnyShared:
        if not x.owed:
            return x
        if self.name in x.owed:
            rest = x.share
            for server in self.servers[:-1]:
                rest = x.remove(rest, self.mask(await self.send_seed(server, INPUT_SEED), x).share)
            await self.me.send(self.servers[-1], INPUT, self.wire(type(x)(self, [np.asarray(rest)])))
        return type(x)(self, (), x.shape)

    async def open(self, x: SharedArray, to: Collection[str], tag: str) -> Array | None:
        if self.name not in to:
            return None
        senders = self.servers[:1] if all(server in to for server in self.servers) else self.servers
        parts = [await self.receive_like(server, tag, x) for server in senders]
        return self.plain(type(x), x.combine.reduce(parts, dtype=x.dtype))

    async def open_argmin(self, x: Shared, bits: int, tag: str) -> Array:
        return (await self.me.receive_array(self.servers[0], tag, np.int64, x.shape[1:])).copy()

    async def store(self, x: Shared) -> Array | None:
        for server in self.servers:
            x += self.mask(await self.receive_seed(server, STORE_SEED), x)
        return await from_helpers(self, x)

    async def refresh(self, x: AnyShared) -> AnyShared:
        return x.copy()

    async def multiply(self, x: Shared, y: Shared) -> Shared:
        return Shared(self, (), x.shape)

    async def and_octets(self, x: Octets, y: Octets) -> Octets:
        return Octets(self, (), y.shape)

    async def and_bits(self, x: Bits, y: Bits) -> Bits:
        return Bits(self, (), y.shape)

    async def select(self, bits: Bits, words: Shared) -> Shared:
        return Shared(self, (), (len(words) + 1, *bits.shape))

    async def bit_range(self, x: Shared, low: int, high: int) -> Bits:
        return Bits(self, (), (high - low, *x.shape))

    async def all_ones(self, x: Shared, bits: int) -> Bits:
        return Bits(self, (), x.shape)

    async def truncate(self, x: Shared, shift: int) -> Shared:
        return Shared(self, (), x.shape)

    async def least(self, x: Shared, bits: int, keep: bool) -> tuple[Shared, Bits]:
        return Shared(self, (), x.shape[1:]), Bits(self, (), x.shape)

    async def shared_matrix(self, x: Shared, work: Workload) -> Factor:
        return PlainFactor(x, _product)


async def _product(x: Shared, y: Shared) -> Shared:
    return Shared(x.scheme, (), (len(x), y.shape[1]))
