"""What all schemes among servers have in common: how values get in and out, also for the parties that are not servers.

Input takes no message: a party's own value is its summand. That is safe because a summand only ever leaves its holder
under a fresh mask. A party that is not a server hands its summand in when a gate first needs it, as a seed for each
server but the last, and the rest for the last.

An opening goes through the first server when there are four or more, or three and at least 32 kB. That doubles its
rounds, but takes 2(n - 1) messages in place of n(n - 1).

Learns: those to whom a value is opened get the value, and nothing about how it was shared. All servers but one,
together with any other parties, see only uniform words.
"""

import math
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from functools import partial, wraps
from inspect import iscoroutinefunction
from typing import Any, TypeVar, cast

import numpy as np
import trio

from ppsom.crypto.bits import pack, unpack
from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.engine import circuits
from ppsom.engine.arrays import Bits, Octets, Shared
from ppsom.engine.costs import is_relayed, octets
from ppsom.engine.hidden import AnyShared, Shape, SharedArray, concatenate
from ppsom.engine.scheme import Scheme
from ppsom.engine.work import Array
from ppsom.errors import InputError, RunError
from ppsom.runtime import Party

Gate = TypeVar("Gate", bound=Callable[..., Awaitable[Any]])
Combine = Callable[[Array, Array], Array]
Streams = Mapping[str, Generator]

INPUT, INPUT_SEED, STORE, STORE_SEED = "engine/input", "engine/input-seed", "engine/store", "engine/store-seed"


class _AmongServers:
    """A server's `me`, for which the servers are the parties."""

    def __init__(self, me: Party, servers: tuple[str, ...]) -> None:
        self._me, self.parties, self.index = me, servers, servers.index(me.name)
        self.peers = tuple(name for name in servers if name != me.name)
        self._sessions: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._me, name)

    async def broadcast(self, tag: str, payload: Any, to: Iterable[str] | None = None) -> None:
        await self._me.broadcast(tag, payload, self.peers if to is None else to)

    gather, session = Party.gather, Party.session


def among(me: Party, members: tuple[str, ...]) -> Party:
    """A server's `me` for which only some of the servers are the parties. It has the sessions of `me`."""
    view = _AmongServers(me, members)
    view._sessions = me._sessions
    return cast(Party, view)


def draw_mask(me: Party, stream: Generator, shape: Shape, dtype: type[np.generic] = np.uint64) -> Array:
    """Uniform words, bytes or booleans from a stream that `me` has in common with others."""
    if dtype is np.uint64:
        mask: Array = stream.ring(shape)
    elif dtype is np.uint8:
        mask = np.frombuffer(stream.bytes(math.prod(shape)), np.uint8).reshape(shape)
    else:
        mask = stream.bits(shape).view(bool)
    me.observe("engine/pair-mask", mask)
    return mask


def one_at_a_time(gate: Gate) -> Gate:
    """Servers draw their common masks in step. A second task, or a gate that ends half-way, would upset that."""

    @wraps(gate)
    async def guarded(scheme: "Connected", *args: Any, **options: Any) -> Any:
        if not scheme.holds_shares:
            return await gate(scheme, *args, **options)
        task, before = trio.lowlevel.current_task(), scheme.holder
        if scheme.out_of_step:
            raise RunError(f"{scheme.name} cannot go on: an earlier operation on shares was cancelled or failed")
        if before not in (None, task):
            scheme.out_of_step = True
            raise RunError(f"two tasks of {scheme.name} compute on shares at once; await one call after the other")
        scheme.holder = task
        try:
            return await gate(scheme, *args, **options)
        except BaseException:
            scheme.out_of_step = True
            raise
        finally:
            scheme.holder = before

    return cast(Gate, guarded)


class Connected(Scheme):
    """A scheme whose parties exchange messages. `outsiders` are the parties that are not servers."""

    holds_shares = True
    holder: trio.lowlevel.Task | None = None
    out_of_step = False

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if iscoroutinefunction(method) and hasattr(Scheme, name):
                setattr(cls, name, one_at_a_time(method))

    def __init__(self, me: Party, width: int = 64) -> None:
        self.me, self.width, self.name, self.parties, self.servers = me, width, me.name, me.parties, me.public.servers
        if len(self.servers) < 2:
            raise InputError("computing on shares needs at least 2 parties")
        self.actors = me.public.members
        self.outsiders = frozenset(self.parties).difference(self.servers)

    async def random(self, shape: Shape) -> Shared:
        own = self.me.tape.ring(shape) if self.name in self.servers else None
        return await self.hand_in(self.input(Shared, self.servers, own, shape))

    def wire(self, x: SharedArray) -> Array:
        """A summand as it is sent."""
        flat = x.share.ravel()
        return pack(flat) if isinstance(x, Bits) else self.reduced(flat) if isinstance(x, Shared) else flat

    def unwired(self, x: SharedArray, wire: Array) -> Array:
        return (unpack(wire, x.size).view(bool) if isinstance(x, Bits) else wire).reshape(x.shape)

    async def receive_like(self, sender: str, tag: str, x: SharedArray) -> Array:
        """A summand or a value of the kind and shape of `x`."""
        dtype, size = (np.uint8, octets(x.size)) if isinstance(x, Bits) else (x.dtype, x.size)
        return self.unwired(x, await self.me.receive_array(sender, tag, dtype, (size,)))

    async def send_seed(self, receiver: str, tag: str) -> Generator:
        key = self.me.tape.key()
        await self.me.send(receiver, tag, np.frombuffer(key, np.uint8))
        return Generator(key)

    async def receive_seed(self, sender: str, tag: str) -> Generator:
        return Generator((await self.me.receive_array(sender, tag, np.uint8, (KEY_BYTES,))).tobytes())

    def mask(self, stream: Generator, x: AnyShared) -> AnyShared:
        """A uniform summand of the kind and shape of `x`."""
        return type(x)(self, [draw_mask(self.me, stream, x.shape, x.dtype)])


class Server(Connected):
    """One server's side. In `me`, the servers are the parties. `first` marks the one that relays openings.

    `streams` replaces the generators that this server would agree on with each of the others.
    """

    def __init__(self, me: Party, width: int = 64, streams: Streams | None = None) -> None:
        super().__init__(me, width)
        if self.servers != me.parties:
            self.me = cast(Party, _AmongServers(me, self.servers))
        self.first, self.streams = self.me.index == 0, streams

    def input(self, kind: type[AnyShared], owners: Collection[str], own: Array | None, shape: Shape) -> AnyShared:
        summand = np.zeros(shape, kind.dtype) if own is None else own
        return kind(self, [summand], owed=self.outsiders.intersection(owners))

    async def hand_in(self, x: AnyShared) -> AnyShared:
        if not x.owed:
            return x
        total = x.share
        for owner in sorted(x.owed):
            if self.name == self.servers[-1]:
                part = await self.receive_like(owner, INPUT, x)
            else:
                part = self.mask(await self.receive_seed(owner, INPUT_SEED), x).share
            total = x.combine(total, part)
        return type(x)(self, [np.asarray(total)])

    async def refresh(self, x: AnyShared) -> AnyShared:
        """Each pair of servers adds and removes a common mask."""
        share = x.share
        for peer, stream in (await self.pair_streams()).items():
            share = (x.combine if self.name < peer else x.remove)(share, self.mask(stream, x).share)
        return type(x)(self, [np.asarray(share)])

    async def open(self, x: SharedArray, to: Collection[str], tag: str) -> Array | None:
        me, wire = self.me, self.wire(await self.refresh(x))
        combine = self.add if isinstance(x, Shared) else x.combine
        if all(server in to for server in self.servers):
            total = await self.exchange(tag, wire, combine)
            if self.first and self.outsiders:
                await me.broadcast(tag, total, [name for name in to if name in self.outsiders])
        else:
            await me.broadcast(tag, wire, [name for name in to if name != self.name])
            if self.name not in to:
                return None
            total = await self.collect(tag, wire, combine)
        return self.plain(type(x), self.unwired(x, total))

    async def open_argmin(self, x: Shared, bits: int, tag: str) -> Array:
        places = await super().open_argmin(x, bits, tag)
        if self.first:
            await self.me.broadcast(tag, places, sorted(self.outsiders))
        return places

    async def store(self, x: Shared) -> Array | None:
        """An outsider's summand comes from a seed of each server's. The first party takes those of the helpers."""
        x = await self.refresh(x)
        for outsider in sorted(self.outsiders):
            x -= self.mask(await self.send_seed(outsider, STORE_SEED), x)
        if self.name not in self.parties:
            await self.me.send(self.parties[0], STORE, self.wire(x))
            return None
        return await from_helpers(self, x)

    async def bit_range(self, x: Shared, low: int, high: int) -> Bits:
        found = await self.in_chunks(partial(self._bit_range, low=low, high=high), x)
        return found.reshape(high - low, *x.shape)

    async def all_ones(self, x: Shared, bits: int) -> Bits:
        return (await self.in_chunks(partial(self._all_ones, bits=bits), x)).reshape(x.shape)

    async def _bit_range(self, x: Shared, low: int, high: int) -> Bits:
        a, b = await self.addends(x, high)
        return (await circuits.add(a, b, low)).unpacked(len(x))

    async def _all_ones(self, x: Shared, bits: int) -> Bits:
        """A sum is all ones just when every position propagates."""
        a, b = await self.addends(x, bits)
        return (await circuits.fold((a ^ b)[None]))[0, 0].unpacked(len(x))

    @abstractmethod
    async def addends(self, x: Shared, bits: int) -> Octets:
        """For a vector: the planes of two numbers that add up to it, modulo 2**bits."""

    async def in_chunks(self, step: Callable[..., Awaitable[AnyShared]], *arrays: SharedArray) -> AnyShared:
        """Run `step` on pieces of the flattened arrays, and join the results along their last axis."""
        flat, size = [x.ravel() for x in arrays], self.costs.chunk
        if arrays[0].size <= size:
            return await step(*flat)
        pieces = [await step(*(x[at : at + size] for x in flat)) for at in range(0, arrays[0].size, size)]
        return concatenate(pieces, axis=-1)

    async def exchange(self, tag: str, share: Array, combine: Combine) -> Array:
        """Combine every server's `share`, which must carry a fresh mask, and give all of them the result."""
        me = self.me
        relayed = is_relayed(len(self.servers), share.nbytes)
        if relayed and not self.first:
            await me.send(self.servers[0], tag, share)
            return await me.receive_array(self.servers[0], tag, share.dtype, share.shape)
        if not relayed:
            await me.broadcast(tag, share)
        total = await self.collect(tag, share, combine)
        if relayed:
            await me.broadcast(tag, total)
        return total

    async def collect(self, tag: str, share: Array, combine: Combine) -> Array:
        """Combine `share` with the one that each other server sent."""
        me, dtype, shape = self.me, share.dtype, share.shape
        for peer in me.peers:
            share = combine(share, await me.receive_array(peer, tag, dtype, shape))
        return share

    def add(self, left: Array, right: Array) -> Array:
        return self.reduced(left + right)

    def observe(self, *operands: Array) -> None:
        """Show the leak test this party's shares of what a gate masks, so that a peer's bare share would stand out."""
        if self.me.observed:
            for operand in operands:
                self.me.observe("engine/operand", operand)

    async def pair_streams(self) -> Streams:
        """A generator in common with each other server. The earlier one of each pair picks the key."""
        if self.streams is None:
            index = self.me.index
            with self.me.during("preprocessing"):
                streams = {peer: await self.send_seed(peer, "engine/pair-key") for peer in self.servers[index + 1 :]}
            for peer in self.servers[:index]:
                streams[peer] = await self.receive_seed(peer, "engine/pair-key")
            self.streams = streams
        return self.streams


async def from_helpers(scheme: Connected, kept: Shared) -> Array:
    """The summand that a party stores: its own and, at the first party, those of the servers with no data."""
    share = kept.share
    if scheme.name == scheme.parties[0]:
        for helper in scheme.actors[len(scheme.parties) :]:
            share = share + await scheme.receive_like(helper, STORE, kept)
    return share
