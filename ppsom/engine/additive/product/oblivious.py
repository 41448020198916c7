"""Products with no dealer for tiny blocks, by Gilboa's method: an oblivious transfer per bit.

For each bit of its block, an owner receives from each peer either a random row or that row plus the
peer's share, shifted to the bit's place. The random rows add up to the peer's share of the product.

Learns: nothing, even if all but one collude, if the transfers are secure.
Cost: 64 transfers of one row of the share for each entry of a block, peer and product.
"""

import numpy as np

from ppsom.engine.additive.product.method import Accumulator, EagerSums, Method, Words
from ppsom.engine.layout import Layout, Span, Workload
from ppsom.engine.ot import transfer

_PLACES = np.arange(64, dtype=np.uint64)
_TRANSFER_BYTES = 16  # the most that extending one transfer costs


def traffic(layout: Layout, work: Workload) -> int:
    """Return the bytes that this method sends, apart from the transfers' own set-up."""
    sweeps = len(work.directions) * work.passes
    transfers = sweeps * layout.rows * layout.columns * len(_PLACES) * (len(layout.blocks) - 1)
    return transfers * (8 * work.units + _TRANSFER_BYTES)


class Oblivious(Method):
    """One party's side of the products by oblivious transfer."""

    async def times(self, right: Words, rows: Span) -> Words:
        share = np.zeros((len(rows), right.shape[1]), np.uint64)
        for part in self.layout.parts(rows):
            left = self.block[part.rows.within(self.mine.rows)] if part.owner == self.me.index else None
            share[part.rows.within(rows)] += await self._one(
                part.owner, left, len(part.rows), right[part.columns.slice]
            )
        return share

    def sums(self, units: int) -> Accumulator:
        return EagerSums(self.layout, units, self._transposed_times)

    async def _transposed_times(self, right: Words, rows: Span) -> Words:
        share = np.zeros((self.layout.columns, right.shape[1]), np.uint64)
        for part in self.layout.parts(rows):
            left = self.block[part.rows.within(self.mine.rows)].T if part.owner == self.me.index else None
            share[part.columns.slice] += await self._one(
                part.owner, left, len(part.columns), right[part.rows.within(rows)]
            )
        return share

    async def _one(self, owner: int, left: Words | None, height: int, right: Words) -> Words:
        """Return a share of left @ right, where only the owner has `left`, of so many rows."""
        me, units = self.me, right.shape[1]
        if left is None:
            offsets = np.tile((right[:, None] << _PLACES[:, None]).reshape(-1, units), (height, 1))
            pads = await transfer.send_correlated(me, me.parties[owner], offsets)
            return -pads.reshape(height, -1, units).sum(axis=1)
        share, choices = left @ right, (left[:, :, None] >> _PLACES & np.uint64(1)).astype(np.uint8).ravel()
        for peer in me.peers:
            chosen = await transfer.receive_correlated(me, peer, choices, units)
            share += chosen.reshape(height, -1, units).sum(axis=1)
        return share
