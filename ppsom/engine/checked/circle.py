"""Three servers in a circle. Server i holds components i and i + 1 of every value, so each is held twice.

Any two servers hold all three components. What the two honest ones hold therefore defines every value, and the
third can neither change it nor open it to something else.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.engine.hidden import Shape
from ppsom.engine.servers import Streams, draw_mask
from ppsom.engine.work import Array
from ppsom.errors import Cheating
from ppsom.runtime import Party

READY, COIN = "engine/ready", "engine/coin"

_YES = np.ones(1, np.uint8)


async def send_digest(me: Party, receiver: str, tag: str, values: Array) -> None:
    await me.send(receiver, f"{tag}/digest", _digest(values))


async def check_digest(me: Party, sender: str, tag: str, values: Array) -> None:
    ours = _digest(values)
    if not np.array_equal(await me.receive_array(sender, f"{tag}/digest", ours.dtype, ours.shape), ours):
        raise Cheating(f"the check of {tag!r} has failed, which does not show who cheated")


def _digest(values: Array) -> Array:
    return np.frombuffer(hashlib.sha256(np.ascontiguousarray(values).data).digest(), np.uint8)


class Circle:
    """In `me`, the servers are the parties. Both ends of a stream must draw the same from it, in the same order."""

    def __init__(self, me: Party, streams: Streams) -> None:
        self.me, self.index, self._streams = me, me.index, streams
        self.previous, self.next = me.parties[me.index - 1], me.parties[me.index - 2]

    def draw(self, peer: str, shape: Shape, dtype: type[np.generic] = np.uint64) -> Array:
        """What this server and `peer` know, and the third does not."""
        return draw_mask(self.me, self._streams[peer], shape, dtype)

    def random(self, shape: Shape, dtype: type[np.generic] = np.uint64) -> list[Array]:
        """Both components of a uniform array."""
        return [self.draw(self.previous, shape, dtype), self.draw(self.next, shape, dtype)]

    async def pass_on(self, tag: str, values: Array, shape: Shape | None = None) -> Array:
        """Send `values` to the previous server, and return what the next one sent: by default, of the same shape."""
        await self.me.send(self.previous, tag, values)
        return await self.me.receive_array(self.next, tag, values.dtype, values.shape if shape is None else shape)

    async def offer(self, tag: str, parts: Sequence[Array], to: Sequence[str]) -> None:
        """Give each server in `to` the component that it lacks: one holder sends it, and the other its digest."""
        if self.next in to:
            await self.me.send(self.next, tag, parts[0])
        if self.previous in to:
            await send_digest(self.me, self.previous, tag, parts[1])

    async def lacking(self, tag: str, like: Array) -> Array:
        """The other end of `offer`."""
        part = await self.me.receive_array(self.previous, tag, like.dtype, like.shape)
        await check_digest(self.me, self.next, tag, part)
        return part

    async def open_bits(self, tag: str, parts: Sequence[Array]) -> Array:
        """Open an XOR sharing to all servers, with no regard to unchecked gates: it must be uniform."""
        await self.offer(tag, parts, self.me.peers)
        return parts[0] ^ parts[1] ^ await self.lacking(tag, parts[0])

    async def meet(self) -> None:
        """Return once both others have come this far, and so have taken all earlier messages and found no fault."""
        await self.me.broadcast(READY, _YES)
        for peer in self.me.peers:
            if await self.me.receive_array(peer, READY, np.uint8, (1,)) != _YES:
                raise Cheating(f"{peer} has not confirmed its checks")

    async def coins(self) -> Generator:
        """Public randomness, which no server knows until all that it has sent so far has been received."""
        await self.meet()
        return Generator((await self.open_bits(COIN, self.random((KEY_BYTES // 8,)))).tobytes())
