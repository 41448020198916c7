"""An intersection on servers: each party hands in the sorted hashes of its items, and the servers merge the lists.

Learns: everybody gets the lists' lengths, and nothing else until a caller opens some marks. If the scheme resists
cheats, a list that is not strictly ascending stops the run. Any other list is that of some set.
"""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.servers import joint_seed
from ppsom.blocks.sets import SALT_BYTES, fingerprints
from ppsom.crypto.bits import unpack
from ppsom.engine import merging
from ppsom.engine.meter import Meter
from ppsom.errors import Cheating, RunError
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.tables import limits

_SAFETY = 41  # the chance that any two different items get one hash is below 2 to the minus this


@attrs.frozen
class Lists:
    """Each party's hidden list of hashes. `order` numbers the item at each place of this party's own."""

    of: dict[str, engine.Bits]
    order: NDArray[np.intp]

    async def are_equal(self, tag: str) -> bool:
        """Opened to all parties and all servers."""
        first, *others = self.of.values()
        if any(keys.shape != first.shape for keys in others):
            return False
        alike = engine.stack([~(first ^ keys) for keys in others])
        return bool(await engine.publish(await engine.all(alike, None), f"{tag}/equal"))

    async def marks(self, me: Party) -> dict[str, engine.Bits]:
        """For each place of each list, whether all lists have that hash."""
        if me.name not in me.public.servers:
            return {name: keys[0] for name, keys in self.of.items()}  # it holds only their shapes
        return dict(zip(self.of, await merging.in_all(list(self.of.values()))))


async def announce_sizes(me: Party, size: int, tag: str) -> dict[str, int]:
    """Every party's `size`, by way of the servers."""
    own = [await engine.hand_in(engine.private(me, name, [size], (1,))) for name in me.parties]
    sizes = dict(zip(me.parties, (await engine.publish(engine.concatenate(own), f"{tag}/sizes")).tolist()))
    for name, announced in sizes.items():
        if not 0 <= announced <= limits.ROWS:
            error = Cheating if me.public.is_active else RunError
            raise error(f"the size of {name}'s set is not a number from 0 to {limits.ROWS:,}")
    return sizes


async def hand_in_lists(me: Party, items: Sequence[str], sizes: dict[str, int], tag: str) -> Lists:
    """Share the hashes of distinct `items`, padded with random ones to the party's public size."""
    salt = await joint_seed(me, SALT_BYTES, f"{tag}/salt")
    hashes = fingerprints((item.encode() for item in items), salt)
    hashes = np.vstack([hashes, me.tape.ring((sizes.get(me.name, 0) - len(items), 2))])
    bits = hash_bits(sum(sizes.values()))
    hashes &= np.array(divmod((1 << bits) - 1, 1 << 64)[::-1], np.uint64)
    order = np.lexsort(hashes.T)
    own, lists = unpack(hashes[order].view(np.uint8), bits).T.view(bool), {}
    for name, size in sizes.items():
        lists[name] = await engine.hand_in(engine.private(me, name, own, (bits, size), engine.Bits))
        if me.public.is_active and size > 1:
            await engine.require(await merging.ascending(lists[name]), f"{name}'s hashes are not in strict order")
    return Lists(lists, order)


async def count(marks: dict[str, engine.Bits]) -> engine.Shared:
    """How many hashes all the lists have."""
    return (await engine.to_shared(min(marks.values(), key=len))).sum()


def hash_bits(items: int) -> int:
    """The width at which none of the pairs among `items` collides."""
    return _SAFETY + (items * items // 2).bit_length()


def traffic(public: Public, sizes: Sequence[int]) -> int:
    """About the bytes that it takes to hand in and mark lists of these sizes."""
    meter, bits = Meter(engine.costs_of(public), public.parties), hash_bits(sum(sizes))
    engine.evaluate(merging.in_all([engine.Bits(meter, (), (bits, size)) for size in sizes]))
    outside = sum(size for name, size in zip(public.parties, sizes) if name not in public.servers)
    return meter.costs.set_up() + meter.price.traffic + bits * outside // 8
