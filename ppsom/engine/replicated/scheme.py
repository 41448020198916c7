"""Replicated shares and their products.

A value is x0 + x1 + x2, and server i holds x_i and x_(i+1). Each term of a product is then known to some server, so a
product takes no message and comes out as plain summands. An array stays so until a gate needs both components.

Learns: nothing, if no two servers collude. A summand reaches one neighbour under a mask shared with the other.
Breaks: any two servers together hold every value.
"""

import numpy as np
from attrs import define

from ppsom.engine import kernels
from ppsom.engine.arrays import Octets, Shared
from ppsom.engine.hidden import AnyShared, concatenate
from ppsom.engine.layout import Span, Workload
from ppsom.engine.servers import Server, Streams, one_at_a_time
from ppsom.engine.work import Array, run_kernel
from ppsom.errors import InputError
from ppsom.runtime import Party

REPLICATE = "engine/replicate"


class Replicated(Server):
    """The gates in which the three servers play the same part."""

    matmul = staticmethod(kernels.matmul)

    def __init__(self, me: Party, width: int = 64, streams: Streams | None = None) -> None:
        super().__init__(me, width, streams)
        if len(self.servers) != 3:
            raise InputError(f"replicated shares take 3 servers, not {len(self.servers)}")
        index = self.me.index
        self.previous, self.next = self.servers[index - 1], self.servers[index - 2]
        self.takes_public = (index == 0, index == 2)

    @one_at_a_time
    async def replicate(self, x: AnyShared) -> AnyShared:
        """`x` with both components."""
        if len(x.parts) == 2:
            return x
        self.observe(x.share)
        fresh = await self.refresh(x)
        await self.me.send(self.previous, REPLICATE, self.wire(fresh))
        return type(x)(self, [fresh.share, await self.receive_like(self.next, REPLICATE, x)])

    async def multiply(self, x: Shared, y: Shared) -> Shared:
        return (await self.scale(x, y[None]))[0]

    async def square(self, x: Shared) -> Shared:
        own, following = (await self.replicate(x)).parts
        return Shared(self, [np.asarray(own * (own + 2 * following))])

    async def scale(self, x: Shared, y: Shared) -> Shared:
        async def step(piece: slice) -> Shared:
            own, following = (await self.replicate(concatenate([left[:, piece], right[:, piece]]))).parts
            return Shared(self, [own[0] * (own[1:] + following[1:]) + following[0] * own[1:]])

        left, right, size = x.reshape(1, x.size), y.reshape(len(y), x.size), max(self.costs.chunk // len(y), 1)
        pieces = [await step(slice(start, start + size)) for start in range(0, max(x.size, 1), size)]
        return concatenate(pieces, axis=1).reshape(y.shape)

    async def and_octets(self, x: Octets, y: Octets) -> Octets:
        own, following = (await self.replicate(concatenate([x[None], y]))).parts
        return Octets(self, [(own[0] & (own[1:] ^ following[1:])) ^ (following[0] & own[1:])])

    async def shared_matrix(self, x: Shared, work: Workload) -> "_Factor":
        columns = x.shape[1]
        held, step = np.empty((2 * columns, len(x)), np.uint64), max(self.costs.chunk // max(columns, 1), 1)
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            held[:columns, rows], held[columns:, rows] = (await self.replicate(x[rows])).T.parts
        return _Factor(self, held)


@define
class _Factor:
    """`held` has both components of X, transposed, one above the other."""

    scheme: Replicated
    held: Array

    async def times(self, right: Shared, rows: Span) -> Shared:
        own, following = (await self.scheme.replicate(right)).T.parts
        product = await self.product(np.hstack([own + following, own]), self.held[:, rows.slice])
        return Shared(self.scheme, [product.T])

    def sums(self, units: int) -> "_Sums":
        return _Sums(self, np.zeros((len(self.held) // 2, units), np.uint64))

    async def product(self, left: Array, right: Array) -> Array:
        return await run_kernel(self.scheme.me, left.size * right.shape[1] // 4, kernels.matmul, left, right)


@define
class _Sums:
    factor: _Factor
    share: Array

    async def add(self, right: Shared, rows: Span) -> None:
        own, following = (await self.factor.scheme.replicate(right)).parts
        x_own, x_next = np.split(self.factor.held[:, rows.slice], 2)
        self.share += await self.factor.product(x_own + x_next, own) + await self.factor.product(x_own, following)

    async def total(self) -> Shared:
        return Shared(self.factor.scheme, [self.share])
