"""Comparisons among three servers: the first deals, and the other two compute.

A value is split as a + b, where the first server knows a and both others know b; likewise a bit, as u ^ v. Whatever is
linear in products of a's bits then takes no round: the first server shares those products between the other two. So
they find the carries of a + b three bits at a time, and join them in a tree, with Beaver triples that it also deals.

Learns: nothing, if no two servers collude. The first server receives nothing here. What it sends the third is masked by
its stream with the second, and what those two send each other is masked by the sender's stream with the first.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from ppsom.engine.arrays import Bits, Octets, Shared, Words
from ppsom.engine.hidden import Shape, concatenate, stack
from ppsom.engine.replicated import kernels
from ppsom.engine.replicated.costs import DIGIT_BITS, MONOMIALS, ReplicatedCosts, digit_count
from ppsom.engine.replicated.scheme import Replicated
from ppsom.engine.servers import Streams, draw_mask
from ppsom.engine.work import Array, in_chunks, run_kernel

T = TypeVar("T")

SPLIT, DEAL, JOIN = "engine/split", "engine/deal", "engine/join"

_ONES = ~np.uint64(0)


class Dealing(Replicated):
    """Every gate begins with a split. For the first server, `next` is the second and `previous` the third."""

    costs = ReplicatedCosts()

    @cached_property
    def one(self) -> np.uint64:
        """This server's share of 1, which the second holds."""
        return np.uint64(self.name == self.servers[1])

    async def negative(self, x: Shared, bits: int) -> Bits:
        async def step(share: Array) -> Array:
            return kernels.bits_of(await self._sum_bit(await self._split(share), bits - 1), len(share))

        signs = await in_chunks(step, x.share.ravel(), size=self.costs.chunk)
        return Bits(self, [signs.view(bool).reshape(x.shape)])

    async def negative_part(self, x: Shared, bits: int) -> tuple[Bits, Shared]:
        """One split serves both the comparison and the selection."""
        signs: list[Array] = []

        async def step(share: Array) -> Array:
            addend = await self._split(share)
            plane = await self._sum_bit(addend, bits - 1)
            signs.append(kernels.bits_of(plane, len(share)))
            return (await self._select(plane, addend[None]))[1]

        part = await in_chunks(step, x.share.ravel(), size=self.costs.chunk)
        return Bits(self, [np.concatenate(signs).view(bool).reshape(x.shape)]), Shared(self, [part.reshape(x.shape)])

    async def select(self, bits: Bits, words: Shared) -> Shared:
        async def step(bits: Array, words: Array) -> Array:
            return await self._select(kernels.plane_of(bits), await self._split(words) if len(words) else words)

        flat = words.share.reshape(len(words), bits.size)
        result = await in_chunks(step, _as_bytes(bits), flat, size=self.costs.selections_at_once(len(words)))
        return Shared(self, [result.reshape(len(result), *bits.shape)])

    async def to_shared(self, bits: Bits) -> Shared:
        """The first server's summand is zero, so a split leaves both components: its two masks, and b."""

        async def step(flat: Array) -> Shared:
            shape, own = flat.shape, await self._split_bits(kernels.plane_of(flat), len(flat))
            if self.first:
                await self._deal(await self._work(own.size, lambda: self._less_mask(own, self.next)))
                masks = await self._work(own.size, lambda: [self._mask(s, shape) for s in (self.previous, self.next)])
                return Shared(self, masks)
            received = await self._dealt(shape)

            def masked() -> tuple[Array, Array]:
                u, mask = self._share(received, shape), self._mask(self.servers[0], shape)
                return mask, self.reduced(kernels.masked_bits(own, u, self.one, mask))

            mask, b = await self._work(own.size, masked)
            b += await self._swap(SPLIT, b)
            return Shared(self, [mask, b] if self.one else [b, mask])

        flat, size = _as_bytes(bits), self.costs.selections_at_once(0)
        pieces = [await step(flat[start : start + size]) for start in range(0, max(len(flat), 1), size)]
        return (concatenate(pieces) if pieces[1:] else pieces[0]).reshape(bits.shape)

    async def truncate(self, x: Shared, shift: int) -> Shared:
        """(a >> shift) + (b >> shift) lacks the carry out of the dropped bits, and is too large if a + b wraps.

        An offset clears the value's top bit, so the sum wraps just when a or b has it set.
        """
        offset = 1 << (self.width - 2)

        async def step(share: Array) -> Array:
            addend = self.reduced(await self._split(share))
            plane, top = await self._sum_bit(addend & ((1 << shift) - 1), shift), addend >> (self.width - 1)
            (carries,) = await self._select(plane, np.empty((0, len(share)), np.uint64))
            if self.first:
                await self._deal(self._less_mask(top, self.next))
                return (addend >> shift) + carries
            wraps = np.where(top, self.one, self._share(await self._dealt(top.shape), top.shape))
            return (addend >> shift) * self.one + carries - (wraps << (self.width - shift))

        shifted = await in_chunks(step, (x + offset).share.ravel(), size=self.costs.chunk)
        return Shared(self, [shifted.reshape(x.shape)]) - (offset >> shift)

    async def addends(self, x: Shared, bits: int) -> Octets:
        """The planes of a and of b."""
        own = Words(self, [await self._split(x.share)]).planes()[:bits]
        return stack([own & (255 * self.first), own & (255 * self.one)])

    async def _split(self, share: Array) -> Array:
        """From summands: a at the first server, and b at the others."""
        await self.pair_streams()
        self.observe(share)

        def plus_masks() -> Array:
            a = self._mask(self.next, share.shape)
            a += self._mask(self.previous, share.shape)
            return np.add(a, share, out=a)

        if self.first:
            return await self._work(share.size, plus_masks)
        b = self.reduced(await self._work(share.size, lambda: self._less_mask(share, self.servers[0])))
        return np.add(b, await self._swap(SPLIT, b), out=b)

    async def _split_bits(self, plane: Array, count: int) -> Array:
        """From a plane of XOR summands: u at the first server, and v at the others, as zeros and ones."""
        await self.pair_streams()
        self.observe(plane)
        if self.first:
            u = plane ^ self._mask(self.next, plane.shape) ^ self._mask(self.previous, plane.shape)
            return kernels.bits_of(u, count)
        masked = plane ^ self._mask(self.servers[0], plane.shape)
        return kernels.bits_of(masked ^ await self._swap(SPLIT, masked), count)

    async def _select(self, plane: Array, addends: Array) -> Array:
        """Summands of (bit, bit * words), from a plane of XOR summands and words that are split."""
        shape = len(addends) + 1, addends.shape[1]
        own = await self._split_bits(plane, shape[1])
        if self.first:
            dealt = await self._work(addends.size, lambda: self._mask(self.next, shape))
            share = await self._work(addends.size, lambda: kernels.dealt_selection(own, addends, dealt))
            await self._deal(dealt)
            return share
        received = await self._dealt(shape)
        return await self._work(
            addends.size, lambda: kernels.selection(own, addends, self._share(received, shape), self.one)
        )

    async def _sum_bit(self, addend: Array, position: int) -> Array:
        """A plane of XOR summands of the bit at `position` in a + b. Zeros below fill the lowest digit."""
        padding = -position % DIGIT_BITS
        planes = await self._work(addend.size, lambda: kernels.planes(addend, padding))
        own = planes[position + padding] if self.first or self.one else np.zeros_like(planes[0])
        if not position:
            return own
        if self.first:
            dealt = await self._work(addend.size, lambda: self._for_carry(planes, position))
            await self.me.send(self.previous, DEAL, dealt)
            return own
        return own ^ await self._carry(planes, position)

    def _for_carry(self, a: Array, bits: int) -> Array:
        """The third server's shares of each digit's monomials, and then of the two products that each join takes."""
        digits, words = digit_count(bits), a.shape[1]
        joins, cut = digits - 1, MONOMIALS * digits
        masks = self._mask(self.next, (joins, 3, words))
        masks ^= self._mask(self.previous, masks.shape)
        dealt = np.empty((cut + 2 * joins, words), np.uint64)
        kernels.monomials(a, dealt[:cut].reshape(digits, MONOMIALS, words))
        np.bitwise_and(masks[:, :2], masks[:, 2:], out=dealt[cut:].reshape(joins, 2, words))
        dealt ^= self._mask(self.next, dealt.shape)
        return dealt

    async def _carry(self, b: Array, bits: int) -> Array:
        """A plane of the carry out of the lowest `bits`, shared between the second server and the third."""
        digits, words = digit_count(bits), b.shape[1]
        joins, cut = digits - 1, MONOMIALS * digits
        shape = cut + 2 * joins, words
        received = await self._dealt(shape)

        def of_digits() -> tuple[Array, Array, Array]:
            masks, dealt = self._mask(self.servers[0], (joins, 3, words)), self._share(received, shape)
            spans = kernels.digit_spans(dealt[:cut].reshape(digits, MONOMIALS, words), b, _ONES * self.one)
            return spans, masks, dealt[cut:].reshape(joins, 2, words)

        spans, masks, products = await self._work(b.size, of_digits)
        while pairs := len(spans) // 2:
            self.observe(spans)
            own = kernels.masked_spans(spans, masks[:pairs])
            spans = kernels.joined_spans(spans, own, await self._swap(JOIN, own), masks[:pairs], products[:pairs])
            masks, products = masks[pairs:], products[pairs:]
        return spans[0, 0]

    def _mask(self, peer: str, shape: Shape) -> Array:
        """Words that this server and `peer` know, and the remaining one does not."""
        return draw_mask(self.me, cast(Streams, self.streams)[peer], shape)

    def _less_mask(self, words: Array, peer: str) -> Array:
        mask = self._mask(peer, words.shape)
        return np.subtract(words, mask, out=mask)

    async def _deal(self, rest: Array) -> None:
        """Send the third server what is left of some words after the second's share."""
        await self.me.send(self.previous, DEAL, self.reduced(rest))

    async def _dealt(self, shape: Shape) -> Array | None:
        return None if self.one else await self.me.receive_array(self.servers[0], DEAL, np.uint64, shape)

    def _share(self, received: Array | None, shape: Shape) -> Array:
        """Of what the first server deals: the third has `received` its share, and the second draws its own."""
        share = self._mask(self.servers[0], shape) if received is None else received
        share.flags.writeable = False  # as what is received is, so that a kernel is compiled only once for both
        return share

    async def _swap(self, tag: str, masked: Array) -> Array:
        """Between the second server and the third."""
        other = self.next if self.one else self.previous
        await self.me.send(other, tag, masked)
        return await self.me.receive_array(other, tag, np.uint64, masked.shape)

    async def _work(self, values: int, local: Callable[[], T]) -> T:
        return await run_kernel(self.me, 32 * values, local)


def _as_bytes(bits: Bits) -> Array:
    return bits.share.ravel().view(np.uint8)
