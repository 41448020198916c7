"""The interface between the engine's operations and a way of hiding values.

The operations check their arguments, broadcast them and have them handed in. Only a scheme touches raw shares.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection
from typing import Protocol

import numpy as np
from attrs import define

from ppsom.engine import tournament
from ppsom.engine.arrays import Bits, Octets, Shared, Words
from ppsom.engine.costs import CostModel
from ppsom.engine.hidden import AnyShared, Shape, SharedArray, concatenate, stack
from ppsom.engine.layout import Layout, Span, Workload
from ppsom.engine.work import Array, matmul
from ppsom.errors import RunError


class Accumulator(Protocol):
    """A running sum of products X[rows].T @ right."""

    async def add(self, right: Shared, rows: Span) -> None: ...

    async def total(self) -> Shared: ...


class Factor(Protocol):
    """A matrix X that is ready for many products."""

    async def times(self, right: Shared, rows: Span) -> Shared:
        """X[rows] @ right."""

    def sums(self, units: int) -> Accumulator:
        """Start a sum of products with operands of `units` columns."""


@define
class PlainFactor:
    """A factor that needs no preparing, for a scheme whose `product` multiplies any two matrices."""

    matrix: Shared
    product: Callable[[Shared, Shared], Awaitable[Shared]]

    async def times(self, right: Shared, rows: Span) -> Shared:
        return await self.product(self.matrix[rows.slice], right)

    def sums(self, units: int) -> Accumulator:
        return _PlainSums(self, self.matrix.lift(np.zeros((self.matrix.shape[1], units), np.uint64)))


@define
class _PlainSums:
    factor: PlainFactor
    sum: Shared

    async def add(self, right: Shared, rows: Span) -> None:
        self.sum += await self.factor.product(self.factor.matrix[rows.slice].T, right)

    async def total(self) -> Shared:
        return self.sum


class Scheme(ABC):
    """One party's side of a scheme. The abstract methods are its gates; it may replace the others by cheaper ones.

    parties: those who have inputs.
    servers: those who compute.
    actors: the parties, then the other servers.
    name: which of them this is.
    takes_public: for each component that this party holds of a public value, whether it is the value or zero.
    keeps_inputs_apart: whether an array that is still owed has a further component, for this party's input.
    resists_cheats: whether it checks its gates, and its inputs if asked. It refuses new ones unless it `takes_inputs`.
    width: the bits of the ring. Only a proof by enumeration wants fewer than 64.
    matmul: the local product of two matrices.
    """

    parties: tuple[str, ...]
    servers: tuple[str, ...]
    actors: tuple[str, ...]
    name: str
    takes_public: tuple[bool, ...]
    costs: CostModel
    keeps_inputs_apart = False
    resists_cheats = False
    takes_inputs = True
    width = 64
    matmul = staticmethod(matmul)

    def constant(self, kind: type[AnyShared], values: Array) -> AnyShared:
        parts = [values if takes else np.zeros(values.shape, values.dtype) for takes in self.takes_public]
        return kind(self, parts, values.shape)

    @abstractmethod
    def input(self, kind: type[AnyShared], owners: Collection[str], own: Array | None, shape: Shape) -> AnyShared:
        """The sum of the owners' arrays, with no message. `own` is None at the other parties."""

    async def random(self, shape: Shape) -> Shared:
        """Uniform words that no tolerated coalition knows."""
        raise RunError("there is nothing random in the clear")

    async def hand_in(self, x: AnyShared) -> AnyShared:
        """`x` as the gates take it, with no part left at a party that is not a server."""
        return x

    @abstractmethod
    async def open(self, x: SharedArray, to: Collection[str], tag: str) -> Array | None:
        """The value at the actors in `to`, and None at the others."""

    @abstractmethod
    async def refresh(self, x: AnyShared) -> AnyShared:
        """The same value under fresh uniform shares."""

    @abstractmethod
    async def store(self, x: Shared) -> Array | None:
        """A fresh summand of `x` for each party, whether or not it is a server."""

    async def snapshot(self, x: Shared) -> tuple[list[Array], Shape, list[str]]:
        """What this actor holds of `x`. A scheme that puts off checks must make them first: a resumed run will not."""
        return list(x.parts), x.shape, sorted(x.owed)

    @abstractmethod
    async def multiply(self, x: Shared, y: Shared) -> Shared:
        """`x * y`, for arrays of one shape."""

    @abstractmethod
    async def and_octets(self, x: Octets, y: Octets) -> Octets:
        """`x & y`. `y` has one more axis, in front, and `x` is masked once for all of it."""

    @abstractmethod
    async def select(self, bits: Bits, words: Shared) -> Shared:
        """`bits` as numbers, followed on the first axis by `bits * words`. `words` may be empty on that axis."""

    @abstractmethod
    async def bit_range(self, x: Shared, low: int, high: int) -> Bits:
        """Bits `low` to `high - 1` of each value, along a new first axis."""

    @abstractmethod
    async def all_ones(self, x: Shared, bits: int) -> Bits:
        """Whether the lowest `bits` of each value are all set."""

    @abstractmethod
    async def truncate(self, x: Shared, shift: int) -> Shared:
        """`x >> shift`, for 0 < shift <= width - 2 and -2**(width - 2) <= x < 2**(width - 2)."""

    @abstractmethod
    async def shared_matrix(self, x: Shared, work: Workload) -> Factor:
        """A hidden matrix as a factor."""

    async def private_matrix(self, layout: Layout, own: Array | None, work: Workload, method: str | None) -> Factor:
        """The parties' private blocks as a factor. `method` names one of the scheme's, if it has several."""
        x = self.input(Shared, (), None, (layout.rows, layout.columns))
        for block in layout.parts():
            owner = self.parties[block.owner]
            part = self.input(Shared, [owner], own if owner == self.name else None, block.shape)
            x[block.rows.slice, block.columns.slice] = await self.hand_in(part)
        return await self.shared_matrix(await self.hand_in(x), work)

    async def square(self, x: Shared) -> Shared:
        return await self.multiply(x, x)

    async def scale(self, x: Shared, y: Shared) -> Shared:
        """`x * y`, where `y` has one more axis, in front."""
        return await self.multiply(x.broadcast_to(y.shape), y)

    async def and_bits(self, x: Bits, y: Bits) -> Bits:
        """`and_octets` for booleans."""
        size = x.size
        product = await self.and_octets(x.ravel().packed(), y.reshape(len(y), size).packed())
        return product.unpacked(size).reshape(y.shape)

    async def all_rows(self, rows: Bits) -> Bits:
        """The AND of the rows of a matrix, of which there is at least one."""
        while half := len(rows) // 2:
            rows = concatenate([(await self.and_bits(rows[:half], rows[None, half : 2 * half]))[0], rows[2 * half :]])
        return rows[0].copy()

    async def any_party(self, own: Array | None, count: int) -> Words:
        """The bitwise OR of every party's `count` words."""
        inputs = [self.input(Words, [owner], own if owner == self.name else None, (count,)) for owner in self.parties]
        rows = stack([await self.hand_in(words) for words in inputs]).packed()
        while half := len(rows) // 2:
            left, right = rows[:half], rows[half : 2 * half]
            rows = concatenate([left ^ right ^ (await self.and_octets(left, right[None]))[0], rows[2 * half :]])
        return rows[0].words()

    async def to_shared(self, bits: Bits) -> Shared:
        return (await self.select(bits, self.constant(Shared, np.empty((0, *bits.shape), np.uint64))))[0]

    async def negative(self, x: Shared, bits: int) -> Bits:
        """`x < 0`, for -2**(bits - 1) <= x < 2**(bits - 1)."""
        return (await self.bit_range(x, bits - 1, bits))[0]

    async def negative_part(self, x: Shared, bits: int) -> tuple[Bits, Shared]:
        """`negative`, and `min(x, 0)`."""
        signs = await self.negative(x, bits)
        return signs, (await self.select(signs, x[None]))[1]

    async def least(self, x: Shared, bits: int, keep: bool) -> tuple[Shared | None, Bits]:
        """For a matrix: the least value of each column if it is to be kept, and a one-hot mark on its first place."""
        return await tournament.least(x, bits, keep)

    async def open_argmin(self, x: Shared, bits: int, tag: str) -> Array:
        """For a matrix: the first place of each column's least value, opened to all actors."""
        return await tournament.open_argmin(x, bits, tag)

    def reduced(self, words: Array) -> Array:
        """Modulo the ring's size."""
        return words if self.width == 64 else words & ((1 << self.width) - 1)

    def plain(self, kind: type[SharedArray], total: Array) -> Array:
        """An opened array as the caller gets it: signed, if it holds numbers."""
        spare = 64 - self.width
        return np.array((total << np.uint64(spare)).view(np.int64) >> spare if kind is Shared else total)
