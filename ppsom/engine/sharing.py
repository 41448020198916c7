"""Turning values into shares, and shares back into values. `me` may be a party, or a scheme such as `Clear()`."""

from collections.abc import Iterable
from typing import Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine.arrays import Shared, Words
from ppsom.engine.choice import Holder, scheme_of
from ppsom.engine.clear import Clear
from ppsom.engine.hidden import AnyShared, Shape, SharedArray
from ppsom.engine.scheme import Scheme
from ppsom.engine.work import Array
from ppsom.errors import InputError


@overload
def summand(me: Holder, values: ArrayLike | None, *, shape: Shape | None = None) -> Shared: ...
@overload
def summand(
    me: Holder, values: ArrayLike | None, kind: type[AnyShared], *, shape: Shape | None = None
) -> AnyShared: ...
def summand(
    me: Holder, values: ArrayLike | None, kind: type[SharedArray] = Shared, *, shape: Shape | None = None
) -> SharedArray:
    """The sum of every party's private `values`, all of one shape; for `Bits` and `Words`, their XOR.

    A server with no data adds nothing, and needs only the `shape`.
    """
    scheme = scheme_of(me)
    if shape is None and values is None:
        raise InputError(f"{scheme.name} has no values for a summand, so it must be given their `shape`")
    return _input(scheme, scheme.parties, values, shape, kind)


@overload
def private(me: Holder, owner: str, values: ArrayLike | None, shape: Shape) -> Shared: ...
@overload
def private(me: Holder, owner: str, values: ArrayLike | None, shape: Shape, kind: type[AnyShared]) -> AnyShared: ...
def private(
    me: Holder, owner: str, values: ArrayLike | None, shape: Shape, kind: type[SharedArray] = Shared
) -> SharedArray:
    """The `values` of `owner`, whose shape is public. What the other parties pass is ignored."""
    scheme = scheme_of(me)
    return _input(scheme, _named(scheme, [owner]), values, shape, kind)


@overload
def constant(me: Holder, values: ArrayLike) -> Shared: ...
@overload
def constant(me: Holder, values: ArrayLike, kind: type[AnyShared]) -> AnyShared: ...
def constant(me: Holder, values: ArrayLike, kind: type[SharedArray] = Shared) -> SharedArray:
    """Public `values` as a shared array."""
    return scheme_of(me).constant(kind, kind.encode(values))


async def any_party(me: Holder, words: ArrayLike | None, count: int) -> Words:
    """The bitwise OR of every party's `count` private words."""
    scheme = scheme_of(me)
    return await scheme.any_party(Words.encode(words) if scheme.name in scheme.parties else None, count)


async def hand_in(x: AnyShared) -> AnyShared:
    """Give the servers an input now. Otherwise a party that is no server sends it anew for each operation on it."""
    return await x.scheme.hand_in(x)


async def refresh(x: AnyShared) -> AnyShared:
    """The same value under fresh uniform shares."""
    return await x.scheme.refresh(await hand_in(x))


async def reveal(x: SharedArray, to: str | Iterable[str] | None = None, tag: str = "engine/reveal") -> Array | None:
    """Open `x` to the parties in `to`, by default all. The others get None.

    Learns: those parties get the value and nothing about how it was shared; the others get no message.
    """
    scheme = x.scheme
    receivers = scheme.parties if to is None else _named(scheme, [to] if isinstance(to, str) else list(to))
    return await scheme.open(await hand_in(x), receivers, tag)


async def publish(x: SharedArray, tag: str = "engine/reveal") -> Array:
    """Open `x` to all parties and all servers, so that what they do next may depend on it."""
    return cast(Array, await x.scheme.open(await hand_in(x), x.scheme.actors, tag))


async def store(x: Shared) -> Array | None:
    """Uniform words for this party to keep, from which `restore` makes `x` again under any scheme.

    Those of all parties add up to `x`, and any fewer say nothing. A server with no data gets None.
    """
    return await x.scheme.store(await hand_in(x))


def restore(me: Holder, stored: ArrayLike | None, shape: Shape | None = None) -> Shared:
    """The array of which every party has kept what `store` gave it."""
    return summand(me, stored, shape=shape)


async def snapshot(x: Shared) -> Any:
    """This actor's side of `x` as a payload, for a checkpoint. It fits only a run among the same servers."""
    return await x.scheme.snapshot(x)


def from_snapshot(me: Holder, saved: Any) -> Shared:
    parts, shape, owed = saved
    return Shared(scheme_of(me), list(parts), tuple(shape), frozenset(owed))


def _input(
    scheme: Scheme, owners: tuple[str, ...], values: ArrayLike | None, shape: Shape | None, kind: type[AnyShared]
) -> AnyShared:
    if scheme.name not in owners:
        return scheme.input(kind, owners, None, np.shape(values) if shape is None else tuple(shape))  # type: ignore[arg-type]
    own = kind.encode(values)
    if shape is not None and own.shape != tuple(shape):
        raise InputError(f"{scheme.name}'s input has shape {own.shape}, not the agreed {tuple(shape)}")
    return scheme.input(kind, owners, own, own.shape)


def _named(scheme: Scheme, names: list[str]) -> tuple[str, ...]:
    """The parties of these names, in their own order. In the clear, one party stands for all."""
    if isinstance(scheme, Clear):
        return scheme.parties
    for name in names:
        if name not in scheme.parties:
            raise InputError(f"{name!r} is not one of the parties: {', '.join(scheme.parties)}")
    return tuple(sorted(set(names), key=scheme.parties.index))
