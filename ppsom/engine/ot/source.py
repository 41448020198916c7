"""The engine's correlated randomness with no helper, from oblivious transfer between every two parties.

For each ordered pair, an AND triple or a bit triple takes one OT, a triple modulo 2**64 takes 64 (Gilboa, 1999), and
a square 32. `engine.additive.costs` has the bytes.
"""

from collections.abc import Awaitable, Callable

import numpy as np

from ppsom.engine.additive.source import POOL_BYTES, Parts, Source
from ppsom.engine.ot import products, transfer
from ppsom.engine.ot.pads import KEPT_PLANES, bit_pads, word_pads
from ppsom.engine.ot.sizes import ots_at_once
from ppsom.engine.ot.turns import turn
from ppsom.runtime import Party


class OtSource(Source):
    """Each party draws its own shares of the random values; OT shares the products between two parties' shares.

    Learns: nothing but its own shares, even together with all other parties but one.
    Cost, beyond the links': each method gives its own, for n parties.
    """

    def __init__(self, me: Party) -> None:
        super().__init__(me)
        self.thrift = len(me.parties)  # the more pairs, the more an unused correlation costs beside a round

    async def and_triples(self, size: int, fan: int) -> Parts:
        """One OT for each triple and ordered pair, and n * (n - 2) * (1 + fan) bits in one round."""
        return await self._in_chunks(self._and_triples, size, 1 if fan <= KEPT_PLANES else 8 + fan // 8, fan)

    async def bit_triples(self, count: int, fan: int) -> Parts:
        """One OT for each triple and ordered pair.

        Two parties send a word, in one round. More send n * (n - 1) * (1 + fan) words and as many
        bits as OTs, in n + 1 rounds.
        """
        make = self._bit_triples_of_two if len(self.me.peers) == 1 else self._bit_triples
        return await self._in_chunks(make, count, 1 + fan, fan)

    async def triples(self, count: int) -> Parts:
        """64 OTs and 272 bytes for each triple and ordered pair, in two rounds."""
        a, b, c = await self.fan_triples(count, 1)
        return a, b[0], c[0]

    async def fan_triples(self, count: int, fan: int) -> Parts:
        """`triples` with `fan` rows of `b` and of `a * b`. A further row takes 264 bytes, and no OT."""
        return await self._in_chunks(self._fan_triples, count, 64 * fan, fan)

    async def squares(self, count: int) -> Parts:
        """Additive shares of a random `a` and of its square, at half the cost of a triple."""
        return await self._in_chunks(self._squares, count, 32)

    def pool_bytes(self, kind: str) -> int:
        """Every pair works for a correlation, so the more they are, the less is made on the chance that it is used."""
        return POOL_BYTES // (2 if kind == "and_triples" else len(self.me.parties) ** 2)

    async def _in_chunks(self, make: Callable[..., Awaitable[Parts]], count: int, words: int, *kind: int) -> Parts:
        """Make `count` correlations that take `words` of pads each, in chunks that bound the memory."""
        chunk = max(ots_at_once(len(self.me.public.servers)) // words, 1)
        async with turn(self.me, self.me.peers):
            chunks = [await make(min(chunk, count - start), *kind) for start in range(0, max(count, 1), chunk)]
        return chunks[0] if len(chunks) == 1 else tuple(np.concatenate(arrays, axis=-1) for arrays in zip(*chunks))

    async def _and_triples(self, size: int, fan: int) -> Parts:
        """A random OT shares the product of its choice and the difference of its pads.

        A party takes those of its OTs with the next party as its a and b, and tells each other peer
        how theirs differ from them.
        """
        me = self.me
        pads = await bit_pads(me, me.peers, size, fan)
        following, preceding = me.parties[(me.index + 1) % len(me.parties)], me.parties[me.index - 1]
        a, b = pads[following].choices, pads[following].zero ^ pads[following].one
        c = a & b
        for peer, (zero, one, choices, chosen) in pads.items():
            c ^= zero ^ chosen
            if peer != following:
                await me.send(peer, "ot/and", np.vstack([a ^ choices, b ^ zero ^ one]))
        for peer, (zero, one, _, _) in pads.items():
            if peer != preceding:
                differences = await me.receive_array(peer, "ot/and", np.uint8, (1 + fan, size))
                c ^= differences[0] & (zero ^ one) ^ a & differences[1:]
        return a, b, c

    async def _bit_triples_of_two(self, count: int, fan: int) -> Parts:
        """With s = mine ^ theirs, s * x = mine * x + theirs * (1 - 2 * mine) * x for an x that I hold.

        My share of r is whatever makes that last factor the difference of my pads. Only x = 1, which
        the first party holds, needs a correction.
        """
        me, (peer,) = self.me, self.me.peers
        zero, one, bit, chosen = (await word_pads(me, me.peers, count, 1 + fan))[peer]
        sign = 1 - 2 * bit.astype(np.uint64)
        r = sign * (one[1:] - zero[1:])
        if me.index == 0:
            await me.send(peer, "ot/bit", zero[0] + sign - one[0])
            s = bit - zero[0]
        else:
            s = chosen[0] + bit * await me.receive_array(peer, "ot/bit", np.uint64, (count,))
        return bit, s, r, bit * r + chosen[1:] - zero[1:]

    async def _bit_triples(self, count: int, fan: int) -> Parts:
        """Shares of y = s * x, for x = (1, r), take in each party's bit in turn: y += bit * (x - 2 * y)."""
        me = self.me
        pads = await word_pads(me, me.peers, count, 1 + fan)
        bit, r = me.tape.bits(count), me.tape.ring((fan, count))
        for peer in me.peers:
            await transfer.choose(me, peer, pads[peer], bit)
        x = np.vstack([np.full(count, me.index == 0, np.uint64), r])
        y = np.zeros_like(x)
        for chooser in me.parties:
            offset = x - 2 * y
            if chooser == me.name:
                for peer in me.peers:
                    offset += await me.receive_array(peer, "ot/bit", np.uint64, x.shape)
                    y += pads[peer].chosen
                y += bit * offset
            else:
                zero, one = await transfer.aligned_pads(me, chooser, pads[chooser])
                await me.send(chooser, "ot/bit", zero + offset - one)
                y -= zero
        return bit, y[0], r, y[1:]

    async def _fan_triples(self, count: int, fan: int) -> Parts:
        a, b = self.me.tape.ring(count), self.me.tape.ring((fan, count))
        c = a * b
        for mine, theirs in (await products.cross_products(self.me, dict.fromkeys(self.me.peers, (a, b)))).values():
            c += mine + theirs
        return a, b, c

    async def _squares(self, count: int) -> Parts:
        a = self.me.tape.ring(count)
        return a, a * a + 2 * await products.pair_products(self.me, self.me.peers, a)
