"""Turning values into shares, and shares back into values.

Input takes no message: a party's own value is its share. That is safe because a share only ever
leaves its holder under a fresh mask.
"""

from collections.abc import Iterable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsom.crypto.bits import pack, unpack
from ppsom.engine.arrays import AnyShared, Bits, Shared, SharedArray
from ppsom.engine.state import context
from ppsom.errors import InputError
from ppsom.runtime import Party


@overload
def summand(me: Party, values: ArrayLike) -> Shared: ...
@overload
def summand(me: Party, values: ArrayLike, kind: type[AnyShared]) -> AnyShared: ...
def summand(me: Party, values: ArrayLike, kind: type[SharedArray] = Shared) -> SharedArray:
    """The sum of every party's private `values`, all of one shape; for `Bits` and `Words`, their XOR."""
    return kind(context(me), kind.encode(values))


@overload
def private(me: Party, owner: str, values: ArrayLike | None, shape: tuple[int, ...]) -> Shared: ...
@overload
def private(
    me: Party, owner: str, values: ArrayLike | None, shape: tuple[int, ...], kind: type[AnyShared]
) -> AnyShared: ...
def private(
    me: Party, owner: str, values: ArrayLike | None, shape: tuple[int, ...], kind: type[SharedArray] = Shared
) -> SharedArray:
    """The `values` of `owner`, whose shape is public. What the other parties pass is ignored."""
    _check_parties(me, [owner])
    shared = kind(context(me), kind.encode(values if me.name == owner else np.zeros(shape, bool)))
    if shared.shape != tuple(shape):
        raise InputError(f"{owner}'s input has shape {shared.shape}, not the agreed {tuple(shape)}")
    return shared


@overload
def constant(me: Party, values: ArrayLike) -> Shared: ...
@overload
def constant(me: Party, values: ArrayLike, kind: type[AnyShared]) -> AnyShared: ...
def constant(me: Party, values: ArrayLike, kind: type[SharedArray] = Shared) -> SharedArray:
    """Public `values` as a shared array."""
    return private(me, me.parties[0], values, np.shape(values), kind)


async def refresh(x: AnyShared) -> AnyShared:
    """The same value under fresh uniform shares. Each pair of parties adds and removes a common mask."""
    me, share = x.context.me, x.share
    for peer, stream in (await x.context.pair_streams()).items():
        mask = stream.bits(x.shape).view(bool) if isinstance(x, Bits) else stream.ring(x.shape)
        me.observe("engine/pair-mask", mask)
        share = (x.combine if me.name < peer else x.remove)(share, mask)
    return x.like(share)


async def reveal(
    x: SharedArray, to: str | Iterable[str] | None = None, tag: str = "engine/reveal"
) -> NDArray[Any] | None:
    """Open `x` to the parties in `to`, by default all. The others get None.

    Learns: those parties get the value and nothing about how it was shared; the others get no message.
    """
    me = x.context.me
    receivers = me.parties if to is None else [to] if isinstance(to, str) else list(to)
    _check_parties(me, receivers)
    if set(receivers) == set(me.parties):
        return await publish(x, tag)
    wire = await _to_wire(x)
    await me.broadcast(tag, wire, [peer for peer in me.peers if peer in receivers])
    return _from_wire(x, await x.context.collect(tag, wire, x.combine)) if me.name in receivers else None


async def publish(x: SharedArray, tag: str = "engine/reveal") -> NDArray[Any]:
    """Open `x` to all parties."""
    return _from_wire(x, await x.context.open(tag, await _to_wire(x), x.combine))


async def _to_wire(x: SharedArray) -> NDArray[Any]:
    share = (await refresh(x)).share.ravel()
    return pack(share) if isinstance(x, Bits) else share


def _from_wire(x: SharedArray, wire: NDArray[Any]) -> NDArray[Any]:
    return (unpack(wire, x.size) if isinstance(x, Bits) else wire).astype(x.opened).reshape(x.shape)


def _check_parties(me: Party, names: Iterable[str]) -> None:
    for name in names:
        if name not in me.parties:
            raise InputError(f"{name!r} is not one of the parties: {', '.join(me.parties)}")
