"""Products modulo 2**64, each with a distributed proof (after Boyle, Gilboa, Ishai and Nof, 2019).

A term x_i y_i is known to both holders of component i, and takes no message. The other terms are *crossings*: server
i alone can work out x_i y_(i+1), and shares it between its neighbours. The previous server knows the left factor, and
the next one the right. So the two can check the result, with the help of the server that made it, the prover.

Crossings are shared and checked modulo 2**128. An error in the lower word, such as 2**63, then has 65 more bits to
pass before a random factor can turn it into zero.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from attrs import frozen

from ppsom.crypto.generator import Generator
from ppsom.engine.checked.circle import Circle, check_digest, send_digest
from ppsom.engine.checked.costs import BLOCKS
from ppsom.engine.checked.kernels import Wide, combined, dots, minus, products
from ppsom.engine.hidden import Shape
from ppsom.engine.work import Array, run_kernel
from ppsom.errors import Cheating

CROSSING, PROOF, FOLDED = "engine/crossing", "engine/proof", "engine/folded"

Parts = Sequence[Array]

_BOOKKEEPING = 64  # an entry of the log weighs as many terms


class Product(Protocol):
    """Crossings of a given `shape`, made of `terms` factors on each side. Its arrays must not change.

    Under random weights they add up to the inner product of `left` and `right`. Those take the place, among a server's
    two components, of the prover's first and second.
    """

    @property
    def shape(self) -> Shape: ...

    @property
    def terms(self) -> int: ...

    def crossings(self) -> Wide: ...

    def weights(self, coins: Generator) -> Sequence[Wide]: ...

    def left(self, place: int, weights: Sequence[Wide]) -> Sequence[Wide]: ...

    def right(self, place: int, weights: Sequence[Wide]) -> Sequence[Array]: ...

    def weighed(self, crossings: Wide, weights: Sequence[Wide]) -> int: ...


@frozen
class Entrywise:
    """For each column, the sum over the rows of x_i y_(i+1)."""

    x: Parts
    y: Parts

    @property
    def shape(self) -> Shape:
        return self.x[0].shape[1:]

    @property
    def terms(self) -> int:
        return self.x[0].size

    def crossings(self) -> Wide:
        return products(self.x[0], self.y[1])

    def weights(self, coins: Generator) -> Sequence[Wide]:
        return [coins.ring((*self.shape, 2))]

    def left(self, place: int, weights: Sequence[Wide]) -> Sequence[Wide]:
        return [products(weights[0][None], row[None]) for row in self.x[place]]

    def right(self, place: int, weights: Sequence[Wide]) -> Sequence[Array]:
        return [self.y[place].ravel()]

    def weighed(self, crossings: Wide, weights: Sequence[Wide]) -> int:
        return _inner(crossings, weights[0])


@frozen
class Matrices:
    """x_i @ y_(i+1).T + x_(i+1) @ y_i.T. Each row of x and of y has a weight."""

    x: Parts
    y: Parts

    @property
    def shape(self) -> Shape:
        return len(self.x[0]), len(self.y[0])

    @property
    def terms(self) -> int:
        return self.x[0].size + self.y[0].size

    def crossings(self) -> Wide:
        return dots(np.hstack(self.x), np.hstack(self.y[::-1]))

    def weights(self, coins: Generator) -> Sequence[Wide]:
        return [coins.ring((size, 2)) for size in self.shape]

    def left(self, place: int, weights: Sequence[Wide]) -> Sequence[Wide]:
        return [combined(weights[0], self.x[place]), combined(weights[1], self.y[place])]

    def right(self, place: int, weights: Sequence[Wide]) -> Sequence[Array]:
        return self.left(place, weights)[::-1]

    def weighed(self, crossings: Wide, weights: Sequence[Wide]) -> int:
        return _inner(combined(weights[0], crossings), weights[1])


@frozen
class _Entry:
    """A gate's products by the three servers, where they have one, and this server's shares of its neighbours'."""

    ours: Product | None
    of_next: tuple[Product, Wide] | None
    of_previous: tuple[Product, Wide] | None
    any: Product


@frozen
class _Claims:
    """Three inner products, each cut into blocks: this server's own, and its sides of its neighbours'."""

    left: Wide
    right: Wide
    left_of_next: Wide
    total_of_next: int
    right_of_previous: Wide
    total_of_previous: int


class Products:
    """`unchecked` measures the products since the last check. It is the same at all servers."""

    def __init__(self, circle: Circle) -> None:
        self._circle, self.unchecked = circle, 0
        self._log: list[_Entry] = []

    async def share(self, by_prover: Mapping[int, Product]) -> list[Array]:
        """Both components of the sum of these servers' crossings, which have one shape."""
        circle, me, first = self._circle, self._circle.me, next(iter(by_prover.values()))
        ours, of_next, of_previous = (by_prover.get((circle.index + step) % 3) for step in range(3))
        shape, (own, following) = (*first.shape, 2), np.zeros((2, *first.shape), np.uint64)
        sent = mask = None
        if ours:
            hiding = circle.draw(circle.next, shape)
            rest = minus(await run_kernel(me, 32 * ours.terms + 64 * own.size, ours.crossings), hiding)
            await me.send(circle.previous, CROSSING, rest)
            own += rest[..., 0]
            following += hiding[..., 0]
        if of_previous:
            mask = circle.draw(circle.previous, shape)
            own += mask[..., 0]
        if of_next:
            sent = await me.receive_array(circle.next, CROSSING, np.uint64, shape)
            following += sent[..., 0]
        self._log.append(_Entry(ours, of_next and (of_next, sent), of_previous and (of_previous, mask), first))  # type: ignore[arg-type]
        self.unchecked += len(by_prover) * (first.terms + own.size) + _BOOKKEEPING
        return [own, following]

    async def check(self) -> None:
        """The prover shares the inner product of every left block with every right one, and with a block of masks.

        The verifiers check that the diagonal adds up to the claim. They then fold each side's blocks under random
        factors, and check the one inner product that is left. The masks let the left side be shown for that.
        """
        if not self._log:
            return
        circle, me, log, size = self._circle, self._circle.me, self._log, 32 * self.unchecked
        self._log, self.unchecked = [], 0
        claims = await run_kernel(me, size, _claims, log, await circle.coins())
        left, left_of_next = claims.left, claims.left_of_next
        left[-1] = circle.draw(circle.previous, left[-1].shape)
        left_of_next[-1] = circle.draw(circle.next, left_of_next[-1].shape)

        table_of_previous, hiding = circle.random((BLOCKS + 1, BLOCKS, 2))
        table = await run_kernel(me, size, dots, left, claims.right)
        table_of_next = await circle.pass_on(PROOF, minus(table, hiding))

        alpha, beta = (await circle.coins()).ring((2, BLOCKS, 2))
        alpha = np.concatenate([alpha, _wide(1)])

        def shares(table: Wide, total: int) -> list[int]:
            diagonal = sum(_number(table[block, block]) for block in range(BLOCKS))
            return [diagonal - total, _inner(combined(alpha, table), beta)]

        await send_digest(me, circle.next, FOLDED, combined(alpha, left))
        ours = np.concatenate([_wide(*shares(table_of_next, claims.total_of_next)), combined(alpha, left_of_next)])
        right = combined(beta, claims.right_of_previous)
        theirs = await circle.pass_on(FOLDED, ours, (2 + len(right), 2))
        await check_digest(me, circle.previous, FOLDED, theirs[2:])
        gap, folded = shares(table_of_previous, claims.total_of_previous)
        _check_zero(gap + _number(theirs[0]), "a proof is not about the products that were shared")
        _check_zero(folded + _number(theirs[1]) - _inner(theirs[2:], right), "a proof of products fails")


def _check_zero(number: int, otherwise: str) -> None:
    if number % 2**128:
        raise Cheating(otherwise)


def _claims(log: Sequence[_Entry], coins: Generator) -> _Claims:
    left, right, left_of_next, right_of_previous = (list[Array]() for _ in range(4))
    total_of_next = total_of_previous = 0
    for entry in log:
        weights = entry.any.weights(coins)
        if entry.ours:
            left += entry.ours.left(0, weights)
            right += entry.ours.right(1, weights)
        if entry.of_next:
            product, share = entry.of_next
            left_of_next += product.left(1, weights)
            total_of_next += product.weighed(share, weights)
        if entry.of_previous:
            product, share = entry.of_previous
            right_of_previous += product.right(0, weights)
            total_of_previous += product.weighed(share, weights)
    return _Claims(
        _blocks(left, spare=1),
        _blocks(right),
        _blocks(left_of_next, spare=1),
        total_of_next,
        _blocks(right_of_previous),
        total_of_previous,
    )


def _blocks(pieces: Sequence[Array], spare: int = 0) -> Wide:
    """Vectors of words or of wide numbers, joined, padded with zeros and cut into blocks."""
    length, start = -(-sum(map(len, pieces)) // BLOCKS), 0
    joined = np.zeros(((BLOCKS + spare) * length, 2), np.uint64)
    for piece in pieces:
        (joined if piece.ndim == 2 else joined[:, 0])[start : start + len(piece)] = piece
        start += len(piece)
    return joined.reshape(BLOCKS + spare, length, 2)


def _inner(one: Wide, other: Wide) -> int:
    return _number(dots(one[None], other[None])[0, 0])


def _number(wide: Wide) -> int:
    return int(wide[0]) + (int(wide[1]) << 64)


def _wide(*numbers: int) -> Wide:
    return np.array([(number % 2**64, (number >> 64) % 2**64) for number in numbers], np.uint64)
