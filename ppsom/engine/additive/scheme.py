"""Additive shares with no helper. Products go by Beaver's method, each in one opening.

To find bits of a value, the servers add up their own shares in binary circuits, up a tree of subgroups or, if they are
two or three, by a chain of look-ups.

Learns: nothing, even if all servers but one collude. Every opened value is masked by a correlation that is used once.
"""

import copy
from functools import cached_property, partial
from typing import Any

import numpy as np

from ppsom.crypto.bits import pack, to_planes, unpack
from ppsom.engine import circuits
from ppsom.engine.additive import carry_chain, pairwise, subgroups
from ppsom.engine.additive.costs import MOST_FAN, Costs
from ppsom.engine.additive.product.choice import factor, side_by_side
from ppsom.engine.additive.source import Source
from ppsom.engine.arrays import Bits, Octets, Shared, Words
from ppsom.engine.hidden import stack
from ppsom.engine.layout import Layout, Workload
from ppsom.engine.scheme import Factor
from ppsom.engine.servers import Server, Streams, among
from ppsom.engine.work import CHUNK, Array, in_chunks
from ppsom.runtime import Party


class Additive(Server):
    """`source` replaces the correlations that oblivious transfer would make."""

    has_dealer = False
    costs: Costs

    def __init__(
        self, me: Party, source: Source | None = None, width: int = 64, streams: Streams | None = None
    ) -> None:
        super().__init__(me, width, streams)
        self.takes_public, self.costs = (self.first,), Costs(len(self.servers), self.has_dealer)
        self._subgroups: dict[tuple[str, ...], Additive] = {}
        if source:
            self.source = source

    @cached_property
    def source(self) -> Source:
        from ppsom.engine.ot.source import OtSource  # its kernels are slow to import

        return OtSource(self.me)

    async def multiply(self, x: Shared, y: Shared) -> Shared:
        async def step(x: Array, y: Array) -> Array:
            a, b, c = await self.source.take(self.source.triples, len(x))
            self.observe(x, y)
            epsilon, delta = await self.exchange("engine/multiply", self.reduced(np.stack([x - a, y - b])), self.add)
            return epsilon * y + delta * a + c

        return Shared(self, [(await in_chunks(step, x.share.ravel(), y.share.ravel())).reshape(x.shape)])

    async def square(self, x: Shared) -> Shared:
        source: Any = self.source
        if not self.costs.shapes_triples(x.size):
            return await super().square(x)

        async def step(x: Array) -> Array:
            a, c = await source.take(source.squares, len(x))
            self.observe(x)
            return await self.exchange("engine/multiply", self.reduced(x - a), self.add) * (x + a) + c

        return Shared(self, [(await in_chunks(step, x.share.ravel())).reshape(x.shape)])

    async def scale(self, x: Shared, y: Shared) -> Shared:
        source: Any = self.source
        if not self.costs.shapes_triples(y.size):
            return await super().scale(x, y)

        async def step(x: Array, y: Array) -> Array:
            a, b, c = await source.take(source.fan_triples, len(x), len(y))
            self.observe(x, y)
            opened = await self.exchange("engine/multiply", self.reduced(np.vstack([x - a, y - b])), self.add)
            return opened[0] * y + opened[1:] * a + c

        rows = y.share.reshape(len(y), x.size)
        bands = [
            await in_chunks(step, x.share.ravel(), rows[at : at + MOST_FAN], size=CHUNK // MOST_FAN)
            for at in range(0, len(rows), MOST_FAN)
        ]
        return Shared(self, [np.concatenate(bands).reshape(y.shape)])

    async def and_octets(self, x: Octets, y: Octets) -> Octets:
        a, b, c = await self.source.take(self.source.and_triples, x.size, len(y))
        flat = y.share.reshape(b.shape)
        self.observe(x.share, flat)
        masked = np.empty((len(b) + 1, len(a)), np.uint8)
        np.bitwise_xor(x.share.ravel(), a, out=masked[0])
        np.bitwise_xor(flat, b, out=masked[1:])
        opened = await self.exchange("engine/and", masked, np.bitwise_xor)
        epsilon, delta = opened[0], opened[1:]
        result = epsilon & flat
        result ^= delta & a
        result ^= c
        return Octets(self, [result.reshape(y.shape)])

    async def select(self, bits: Bits, words: Shared) -> Shared:
        fan = len(words)

        async def step(bits: Array, words: Array) -> Array:
            s_bit, s, r, sr = await self.source.take(self.source.bit_triples, len(bits), fan)
            packed = pack(bits)
            self.observe(packed, words)
            masked = np.concatenate([self.reduced(words - r).view(np.uint8).ravel(), packed ^ pack(s_bit)])
            opened = await self.exchange("engine/select", masked, partial(self._add_then_xor, words.nbytes))
            flipped = unpack(opened[words.nbytes :], len(bits)).astype(np.uint64)
            result = np.empty((fan + 1, len(bits)), np.uint64)
            result[0] = s
            np.multiply(opened[: words.nbytes].view(np.uint64).reshape(words.shape), s, out=result[1:])
            result[1:] += sr
            # That is s * (1, words). Where the bit is not s, it is 1 - s.
            result *= 1 - 2 * flipped
            result[1:] += flipped * words
            if self.first:
                result[0] += flipped
            return result

        flat = np.ascontiguousarray(words.share).reshape(fan, bits.size)
        result = await in_chunks(step, bits.share.ravel(), flat, size=max(2 * CHUNK // (fan + 1), 1))
        return Shared(self, [result.reshape(fan + 1, *bits.shape)])

    async def truncate(self, x: Shared, shift: int) -> Shared:
        """Shifting each share alone is off by two small counts: the carries out of the dropped bits, and the times that
        the shares wrap round the ring. The spare top bit lets a few leading bits of each share settle the second, so
        one short addition finds both.
        """
        servers, width, offset = len(self.servers), self.width, 1 << (self.width - 2)
        count_bits = (servers - 1).bit_length()
        if shift + count_bits > width:
            return await self.truncate(await self.truncate(x, width // 2), shift - width // 2)
        share = self.reduced((x + offset).share.ravel())
        lead = count_bits + 1
        dropped, leading = share & ((1 << shift) - 1), (share >> (width - lead)) + self.first * (servers - 1)
        carries, wraps = await self._two_carries(dropped, shift, leading, lead)
        shifted = Shared(self, [share >> shift]) + carries - (wraps << (width - shift))
        return (shifted - (offset >> shift)).reshape(x.shape)

    async def any_party(self, own: Array | None, count: int) -> Words:
        """The usual tree of gates, with each value shared only among the group of parties whose bits it covers.

        Where two groups merge, each member of one multiplies its share with each of the other's. So a pair of parties
        spends one oblivious transfer on a bit, where gates among all n would take 2(n - 1).
        """
        if self.has_dealer or own is None or self.servers != self.parties:
            return await super().any_party(own, count)
        me, unset, size = self.me, ~own.view(np.uint8), 1
        while size < len(me.parties):
            start = ((me.index // size) ^ 1) * size
            if others := me.parties[start : start + size]:
                unset = await pairwise.products(self.source, others, unset)
            size *= 2
        return ~Words(self, [unset.view(np.uint64)])

    async def private_matrix(self, layout: Layout, own: Array | None, work: Workload, method: str | None) -> Factor:
        if self.outsiders:
            return await super().private_matrix(layout, own, work, method)
        block = np.zeros((0, 0), np.uint64) if own is None else own
        return await factor(self, layout.among(self.parties, self.servers), block, work, method)

    async def shared_matrix(self, x: Shared, work: Workload) -> Factor:
        layout = side_by_side(len(x), x.shape[1], len(self.servers))
        return await factor(self, layout, x.share.copy(), work, None, copies=len(self.servers))

    async def _bit_range(self, x: Shared, low: int, high: int) -> Bits:
        if high - low == 1 and self.costs.chains(len(x)):
            return Bits(self, [(await carry_chain.sum_bit(self.source, x.share, low)).view(bool)[None]])
        return await super()._bit_range(x, low, high)

    async def _two_carries(self, dropped: Array, shift: int, leading: Array, lead: int) -> Shared:
        """The sum of the servers' `dropped` >> `shift`, and that of their `leading` >> `lead`: both below `servers`."""
        count_bits = lead - 1
        if self.costs.chains(len(dropped)):
            rows = [
                await in_chunks(partial(carry_chain.carry_bits, self.source, position=position), words)
                for words, position in ((dropped, shift), (leading, lead))
            ]
            own = Shared(self, [np.stack([dropped >> shift, leading >> lead])])
            return (await self.to_shared(Bits(self, [np.stack(rows).view(bool)]))).sum(axis=1) + own
        if (top := shift + 2 * count_bits + lead) <= self.width and self.costs.packs_sums(len(dropped), shift):
            bits = await self.bit_range(Shared(self, [dropped | leading << (shift + count_bits)]), shift, top)
            counts = stack([bits[:count_bits], bits[-count_bits:]], axis=1)
        else:
            point = max(shift, lead)
            both = Shared(self, [np.stack([dropped << (point - shift), leading << (point - lead)])])
            counts = await self.bit_range(both, point, point + count_bits)
        return await self.to_shared(counts.moveaxis(0, -1)) @ (1 << np.arange(count_bits))

    async def addends(self, x: Shared, bits: int) -> Octets:
        own = to_planes(x.share, bits)
        return await self._addends(own, subgroups.resolves(len(self.servers), len(x), self.costs.round_cost))

    async def _addends(self, own: Array, resolved: bool) -> Octets:
        """Two addends, shared among these servers, whose sum is that of their `own` planes. A lone server has one."""
        size, index = len(self.servers), self.me.index
        if size == 3:
            return Octets(self, [await pairwise.trio_addends(self.source, own)])
        if size < 3:
            addends = np.zeros((size, *own.shape), np.uint8)
            addends[index] = own
            return Octets(self, [addends])
        cut = subgroups.first_half(size, resolved)
        halves = self.servers[:cut], self.servers[cut:]
        mine = await self._among(halves[index >= cut])._addends(own, resolved)
        if resolved and len(mine) == 2:
            mine = (await circuits.add(mine[0], mine[1], 0))[None]
        theirs = np.zeros((subgroups.addends_from(len(halves[index < cut]), resolved), *own.shape), np.uint8)
        both = [mine.share, theirs] if index < cut else [theirs, mine.share]
        return await circuits.carry_save(Octets(self, [np.concatenate(both)]))

    def _among(self, members: tuple[str, ...]) -> "Additive":
        """This scheme among some of its servers, on the same links but with correlations of their own."""
        if members not in self._subgroups:
            group = self._subgroups[members] = copy.copy(self)
            group.servers, group.me = members, among(self.me, members)
            group.first = group.me.index == 0
            group.takes_public, group.source = (group.first,), type(self.source)(group.me)
        return self._subgroups[members]

    def _add_then_xor(self, split: int, left: Array, right: Array) -> Array:
        """Combine two messages whose first `split` bytes are additive words and whose rest is XOR-shared."""
        words = self.add(left[:split].view(np.uint64), right[:split].view(np.uint64))
        return np.concatenate([words.view(np.uint8), left[split:] ^ right[split:]])
