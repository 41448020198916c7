"""One party's state in the engine, and the one way in which masked values are opened."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.engine.dealer import DealerSource
from ppsom.engine.source import Source
from ppsom.errors import InputError
from ppsom.runs.public import DEALER
from ppsom.runtime import Party

Combine = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]

RELAY_BYTES = 1 << 15


def is_relayed(parties: int, size: int) -> bool:
    """Whether opening `size` bytes goes through the first party: in two rounds, but 2(n - 1) messages for n(n - 1)."""
    return parties > 3 or (parties == 3 and size >= RELAY_BYTES)


class Context:
    """`first` marks the party whose share takes public terms."""

    def __init__(self, me: Party) -> None:
        if len(me.parties) < 2:
            raise InputError("computing on shares needs at least 2 parties")
        self.me = me
        self.first = me.index == 0
        self._streams: dict[str, Generator] = {}

    @cached_property
    def source(self) -> Source:
        if DEALER in self.me.helpers:
            return DealerSource(self.me)
        from ppsom.engine.ot.source import OtSource  # its kernels are slow to import

        return OtSource(self.me)

    async def open(self, tag: str, share: NDArray[Any], combine: Combine) -> NDArray[Any]:
        """Combine every party's `share`, which must carry a fresh mask, and give all of them the result."""
        me = self.me
        relayed = is_relayed(len(me.parties), share.nbytes)
        if relayed and not self.first:
            await me.send(me.parties[0], tag, share)
            return await me.receive_array(me.parties[0], tag, share.dtype, share.shape)
        if not relayed:
            await me.broadcast(tag, share)
        total = await self.collect(tag, share, combine)
        if relayed:
            await me.broadcast(tag, total)
        return total

    def observe(self, *operands: NDArray[Any]) -> None:
        """Show the leak test this party's shares of what a gate masks, so that a peer's bare share would stand out."""
        if self.me.observed:
            for operand in operands:
                self.me.observe("engine/operand", operand)

    async def collect(self, tag: str, share: NDArray[Any], combine: Combine) -> NDArray[Any]:
        """Combine `share` with the one that each peer sent."""
        me, dtype, shape = self.me, share.dtype, share.shape
        for peer in me.peers:
            share = combine(share, await me.receive_array(peer, tag, dtype, shape))
        return share

    async def pair_streams(self) -> dict[str, Generator]:
        """A generator in common with each peer. The earlier party of each pair picks the key."""
        me = self.me
        if not self._streams:
            with me.during("preprocessing"):
                for peer in me.parties[me.index + 1 :]:
                    key = me.tape.key()
                    await me.send(peer, "engine/pair-key", np.frombuffer(key, np.uint8))
                    self._streams[peer] = Generator(key)
            for peer in me.parties[: me.index]:
                received = await me.receive_array(peer, "engine/pair-key", np.uint8, (KEY_BYTES,))
                self._streams[peer] = Generator(received.tobytes())
        return self._streams


def context(me: Party) -> Context:
    """This party's engine, made on first use."""
    return me.session(Context)
