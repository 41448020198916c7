"""Additive shares with a trusted dealer, whose correlations shorten comparisons.

To find bits of a value, the servers open it less a mask whose digits they share, and add the two.

Learns: nothing, even if all servers but one collude. The opened difference is uniform.
Breaks: the dealer together with any one server.
"""

from functools import cached_property

import numpy as np

from ppsom.crypto.bits import pack, to_planes, unpack
from ppsom.engine import circuits
from ppsom.engine.additive import digits, wide
from ppsom.engine.additive.dealer import DealerSource
from ppsom.engine.additive.scheme import Additive
from ppsom.engine.arrays import Bits, Octets, Shared
from ppsom.engine.work import Array, run_kernel

_GENERATES_PROPAGATES = np.array([2, 1], np.uint8)[:, None, None]


class WithDealer(Additive):
    has_dealer = True

    @cached_property
    def source(self) -> DealerSource:
        return self.me.session(DealerSource)

    async def all_rows(self, rows: Bits) -> Bits:
        if not self.costs.has_wide_gates(rows.shape[1]):
            return await super().all_rows(rows)
        return Bits(self, [(await wide.all_rows(self, rows.share.view(np.uint8))).astype(bool)])

    async def _bit_range(self, x: Shared, low: int, high: int) -> Bits:
        below, public, mask = await self._unmask(x.share, low, high)
        propagate = mask ^ public if self.first else mask
        if high - low == 1:
            return Bits(self, [((propagate ^ (below >> 1)) & 1).view(bool)[None]])
        planes = pack(below > 1)[None], to_planes(mask & public, high - low)[:-1], to_planes(propagate, high - low)
        return (await circuits.sum_bits(*(Octets(self, [part]) for part in planes))).unpacked(len(x))

    async def _all_ones(self, x: Shared, bits: int) -> Bits:
        return Bits(self, [((await self._unmask(x.share, bits, bits))[0] & 1).view(bool)])

    async def _unmask(self, words: Array, low: int, high: int) -> tuple[Array, Array, Array]:
        """Write the values as public + mask. Return the span of their sum below `low`, and both terms from there up."""
        mask, tables, top = await self.source.take(self.source.masks, len(words), low, high)
        self.observe(words)
        wire = self.reduced(words - mask).astype(np.min_scalar_type((1 << high) - 1), copy=False)
        public = (await self.exchange("engine/mask", wire, self.add)).astype(np.uint64, copy=False)
        spans = await run_kernel(self.me, 2 * tables.nbytes, digits.spans, tables, public, low)
        if not low:
            below = np.zeros(len(words), np.uint8)
        elif self.costs.has_wide_gates(len(words)):
            below = await wide.fold_spans(self, spans)
        else:
            folded = await circuits.fold(Octets(self, [pack(spans & _GENERATES_PROPAGATES)]))
            generates, propagates = unpack(folded.share, len(words))
            below = 2 * generates[0] + propagates[0]
        return below, (public >> low).astype(top.dtype), top
