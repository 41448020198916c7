"""What servers and other parties do alike in the checked scheme, and the side of a party that is not a server.

Such a party gives each component of an input to both its holders, who compare it. It takes each component of an
output, shared afresh, from one holder, and its digest from the other. Learns: its outputs.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np

from ppsom.crypto.generator import Generator
from ppsom.engine.arrays import Shared
from ppsom.engine.checked.circle import check_digest
from ppsom.engine.hidden import AnyShared, Shape, SharedArray
from ppsom.engine.outsider import Outsider
from ppsom.engine.servers import INPUT, INPUT_SEED, STORE, Connected
from ppsom.engine.tournament import marked
from ppsom.engine.work import Array
from ppsom.errors import RunError

LAST = 2
"""The component of an outsider's input that is sent in full. The others come from seeds."""


class Careful(Connected):
    resists_cheats = True

    @contextmanager
    def handing_in(self) -> Iterator[None]:
        """An input is its owner's to choose, which the phase of its messages says."""
        if not self.takes_inputs:
            raise RunError('a step takes a private input after the set-up, which adversary = "active" cannot check')
        with self.me.during("matching" if self.me.phase == "matching" else "setup"):
            yield

    async def open_argmin(self, x: Shared, bits: int, tag: str) -> Array:
        """In one piece, since every opening waits for a check."""
        places = marked((await self.least(x, bits, False))[1])
        return cast(Array, await self.open(places, self.actors, tag)).view(np.int64)

    async def store(self, x: Shared) -> Array | None:
        """Each party but the last is opened a random array, and the last what is left."""
        own = None
        for party in self.parties:
            summand = x if party == self.parties[-1] else await self.random(x.shape)
            if (opened := await self.open(summand, [party], STORE)) is not None:
                own = opened.view(np.uint64)
            x = x - summand
        return own


class Client(Careful, Outsider):
    def input(self, kind: type[AnyShared], owners: Collection[str], own: Array | None, shape: Shape) -> AnyShared:
        return kind(self, [] if own is None else [own], shape, frozenset(owners))

    async def random(self, shape: Shape) -> Shared:
        return Shared(self, (), shape)

    async def hand_in(self, x: AnyShared) -> AnyShared:
        if x.owed:
            with self.handing_in():
                if self.name in x.owed:
                    await self._deal(x)
        return type(x)(self, (), x.shape)

    async def open(self, x: SharedArray, to: Collection[str], tag: str) -> Array | None:
        if self.name not in to:
            return None
        parts = [await self.receive_like(server, tag, x) for server in self.servers]
        for index, part in enumerate(parts):
            await check_digest(self.me, self.servers[index - 1], tag, self.wire(type(x)(self, [part])))
        return self.plain(type(x), x.combine.reduce(parts, dtype=x.dtype))

    async def _deal(self, x: SharedArray) -> None:
        rest = x.share
        for component in range(LAST):
            key = self.me.tape.key()
            await self.me.broadcast(INPUT_SEED, np.frombuffer(key, np.uint8), self._holders(component))
            rest = x.remove(rest, self.mask(Generator(key), x).share)
        await self.me.broadcast(INPUT, self.wire(type(x)(self, [np.asarray(rest)])), self._holders(LAST))

    def _holders(self, component: int) -> tuple[str, str]:
        return self.servers[component], self.servers[component - 1]
