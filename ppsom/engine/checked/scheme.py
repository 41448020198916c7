"""A server's side of the checked scheme. Gates run unchecked, and are checked in batches and before any opening.

Every array has both components. One that is still owed has a third: this server's own summand of the input.

Learns: nothing, if at most one server cheats, with any parties that are not servers.
Breaks: any two servers together hold every value.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ppsom.crypto.generator import Generator
from ppsom.engine import circuits, kernels
from ppsom.engine.arrays import Bits, Octets, Shared, Words
from ppsom.engine.checked.ands import Ands
from ppsom.engine.checked.circle import Circle, check_digest, send_digest
from ppsom.engine.checked.costs import AND_BATCH, PRODUCT_BATCH, CheckedCosts
from ppsom.engine.checked.ends import LAST, Careful
from ppsom.engine.checked.products import Entrywise, Matrices, Products
from ppsom.engine.hidden import AnyShared, Shape, SharedArray, concatenate, stack
from ppsom.engine.layout import Workload
from ppsom.engine.scheme import Factor, PlainFactor
from ppsom.engine.servers import INPUT, INPUT_SEED, Server
from ppsom.engine.work import Array
from ppsom.runtime import Party

PHASE = "checking"


class Checked(Careful, Server):
    costs = CheckedCosts()
    matmul = staticmethod(kernels.matmul)
    keeps_inputs_apart = True

    def __init__(self, me: Party) -> None:
        super().__init__(me)
        self.takes_public = (self.me.index == 0, self.me.index == 2)
        self._common: Generator | None = None

    async def circle(self) -> Circle:
        if self.streams is None:
            self._circle = Circle(self.me, await self.pair_streams())
            self._ands, self._products = Ands(self._circle), Products(self._circle)
        return self._circle

    async def check(self) -> None:
        """Return once every gate so far is checked, and the other servers have found no fault either."""
        circle = await self.circle()
        with self.me.during(PHASE):
            await self._ands.check()
            await self._products.check()
            await circle.meet()

    def input(self, kind: type[AnyShared], owners: Collection[str], own: Array | None, shape: Shape) -> AnyShared:
        parts = [np.zeros(shape, kind.dtype) for _ in range(3 if owners else 2)]
        return kind(self, parts if own is None else [*parts[:2], own], owed=frozenset(owners))

    async def hand_in(self, x: AnyShared) -> AnyShared:
        if not x.owed:
            return x
        circle, total = await self.circle(), list(x.parts[:2])
        with self.handing_in():
            for owner in sorted(x.owed):
                parts = await (self._from_server if owner in self.servers else self._from_outsider)(circle, owner, x)
                total = [np.asarray(x.combine(*pair)) for pair in zip(total, parts)]
        return type(x)(self, total)

    async def random(self, shape: Shape) -> Shared:
        return Shared(self, (await self.circle()).random(shape))

    async def open(self, x: SharedArray, to: Collection[str], tag: str) -> Array | None:
        await self.check()
        circle, wires = self._circle, self._wires(x, x.parts)
        await circle.offer(tag, wires, list(to))
        if outsiders := sorted(self.outsiders.intersection(to)):
            own, following = self._wires(x, await self._reshared(x))
            for outsider in outsiders:
                await self.me.send(outsider, tag, own)
                await send_digest(self.me, outsider, tag, following)
        if self.name not in to:
            return None
        third = self.unwired(x, await circle.lacking(tag, wires[0]))
        return self.plain(type(x), x.combine.reduce([*x.parts, third], dtype=x.dtype))

    async def snapshot(self, x: Shared) -> tuple[list[Array], Shape, list[str]]:
        await self.check()
        return await super().snapshot(x)

    async def refresh(self, x: AnyShared) -> AnyShared:
        """A product with one."""
        if isinstance(x, Shared):
            return await self.multiply(x, x.lift(np.ones(x.shape, np.uint64)))  # type: ignore[return-value]
        flat: Any = x.ravel()
        fresh = (await self.and_octets(packed := flat.packed(), ~(packed & 0)[None]))[0]
        return (fresh.unpacked(x.size) if isinstance(x, Bits) else fresh.words()).reshape(x.shape)  # type: ignore[return-value]

    async def and_octets(self, x: Octets, y: Octets) -> Octets:
        await self.circle()
        product = Octets(self, await self._ands.gate(x.parts, y.parts))
        if self._ands.unchecked >= AND_BATCH:
            with self.me.during(PHASE):
                await self._ands.check()
        return product

    async def multiply(self, x: Shared, y: Shared) -> Shared:
        async def step(x: Shared, y: Shared) -> Shared:
            crossing = Entrywise(stack([x, y]).parts, stack([y, x]).parts)
            local = Shared(self, [left * right for left, right in zip(x.parts, y.parts)])
            return local + await self._crossed(dict.fromkeys(range(3), crossing))

        return (await self.in_chunks(step, x, y)).reshape(x.shape)

    async def _matrix_product(self, x: Shared, y: Shared) -> Shared:
        x, y = (factor.map(lambda part: np.array(part, order="C")) for factor in (x, y.T))
        local = Shared(self, [self.matmul(left, right.T) for left, right in zip(x.parts, y.parts)])
        return local + await self._crossed(dict.fromkeys(range(3), Matrices(x.parts, y.parts)))

    async def to_shared(self, bits: Bits) -> Shared:
        """The XOR of two bits is u + v - 2uv. Join the first two components, then their result and the third."""

        async def step(bits: Bits) -> Shared:
            b = bits[None].convert(Shared, lambda part: part.astype(np.uint64))
            u = self._component(b, 0) + self._component(b, 1)
            u -= await self._crossed({0: Entrywise(b.parts, b.parts)}) * 2
            crossed = await self._crossed({1: Entrywise(u.parts, b.parts), 2: Entrywise(b.parts, u.parts)})
            return (u + self._component(b, 2))[0] - crossed * 2

        return (await self.in_chunks(step, bits)).reshape(bits.shape)

    async def select(self, bits: Bits, words: Shared) -> Shared:
        numbers = (await self.to_shared(bits))[None]
        return concatenate([numbers, await self.scale(numbers, words)]) if words.size else concatenate([numbers, words])

    async def truncate(self, x: Shared, shift: int) -> Shared:
        """Shift each component, add the carries out of the dropped bits, and take off the times that the sum wraps.

        An offset clears the value's top bit, so a + b wraps just when a or b has it set.
        """

        async def step(x: Shared) -> Shared:
            a, b = await self.addends(x, 65)
            carry = (await circuits.add(a[: shift + 1], b[: shift + 1], shift))[0] ^ a[shift] ^ b[shift]
            wrap = ~(await self.and_octets(~a[63], ~b[None, 63]))[0]
            ones = await self.to_shared(stack([b[shift], carry, b[64], wrap]).unpacked(len(x)))
            shifted = Shared(self, [part >> np.uint64(shift) for part in x.parts])
            return shifted + ones[0] + ones[1] - ((ones[2] + ones[3]) << (64 - shift))

        offset = 1 << 62
        return (await self.in_chunks(step, x + offset)).reshape(x.shape) - (offset >> shift)

    async def shared_matrix(self, x: Shared, work: Workload) -> Factor:
        return PlainFactor(x.copy(), self._matrix_product)

    async def _reshared(self, x: SharedArray) -> list[Array]:
        """Components that show an outsider only their sum. Those of servers' inputs are related across openings.

        All servers know the masks: with a server's help, the value gives away the old components in any case.
        """
        if self._common is None:
            with self.me.during(PHASE):
                self._common = await self._circle.coins()
        first, second = (self.mask(self._common, x).share for _ in range(2))
        masks = first, second, x.remove(x.remove(np.zeros_like(first), first), second)
        return [np.asarray(x.combine(part, masks[(self.me.index + at) % 3])) for at, part in enumerate(x.parts)]

    async def addends(self, x: Shared, bits: int) -> Octets:
        """The three components, after one carry-save step."""
        planes = Words(self, x.parts).planes()[:bits]
        addends = self.constant(Octets, np.zeros((3, bits, planes.shape[1]), np.uint8))
        for place, (target, part) in enumerate(zip(addends.parts, planes.parts)):
            target[(self.me.index + place) % 3, : len(part)] = part
        return await circuits.carry_save(addends)

    def _component(self, x: Shared, number: int) -> Shared:
        """One component of `x`, as a value of its own."""
        place = (number - self.me.index) % 3
        return Shared(self, [part if at == place else np.zeros_like(part) for at, part in enumerate(x.parts)])

    async def _crossed(self, by_prover: dict[int, Any]) -> Shared:
        await self.circle()
        total = Shared(self, await self._products.share(by_prover))
        if self._products.unchecked >= PRODUCT_BATCH:
            with self.me.during(PHASE):
                await self._products.check()
        return total

    async def _from_server(self, circle: Circle, owner: str, x: SharedArray) -> Sequence[Array]:
        """Its two neighbours get one component each, so there is nothing for them to disagree on."""
        zeros = np.zeros(x.shape, x.dtype)
        if owner == circle.previous:
            return circle.draw(owner, x.shape, x.dtype), zeros
        if owner == circle.next:
            return zeros, await self.receive_like(owner, INPUT, x)
        mask = circle.draw(circle.next, x.shape, x.dtype)
        rest = np.asarray(x.remove(x.parts[2], mask))
        await self.me.send(circle.previous, INPUT, self._wires(x, [rest])[0])
        return rest, mask

    async def _from_outsider(self, circle: Circle, owner: str, x: SharedArray) -> Sequence[Array]:
        held = {}
        for component in sorted((circle.index + place) % 3 for place in range(2)):
            if component == LAST:
                held[component] = await self.receive_like(owner, INPUT, x)
            else:
                held[component] = self.mask(await self.receive_seed(owner, INPUT_SEED), x).share
        parts = held[circle.index], held[(circle.index + 1) % 3]
        with self.me.during(PHASE):
            await send_digest(self.me, circle.previous, INPUT, parts[0])
            await check_digest(self.me, circle.next, INPUT, parts[1])
        return parts

    def _wires(self, x: SharedArray, parts: Sequence[Array]) -> list[Array]:
        return [self.wire(type(x)(self, [part])) for part in parts]
