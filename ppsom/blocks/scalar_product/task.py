"""The `scalar-product` task: two parties have a vector each, paired by position or by id."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from operator import mul
from typing import Annotated

import attrs
import msgspec

from ppsom.blocks import matching
from ppsom.blocks.decimals import DecimalParams, nearest, read_numbers, scaled_range, written
from ppsom.blocks.exact import Range
from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Coroutine, Party
from ppsom.task import Audience, Disclosure, Holding, Prepared, Release

Product = Callable[[Party, Sequence[int], Range], Awaitable[Fraction]]


@attrs.frozen(kw_only=True)
class Params(DecimalParams):
    """`blocks` is the number of masks on the second party's reply under `paper`."""

    blocks: Annotated[int, msgspec.Meta(ge=1)] = 1


@attrs.frozen
class Vector:
    """`keys` are what the `ids` are matched by, where those are not the ids as written."""

    values: list[int]
    ids: list[str] | None
    keys: list[str] | None = None

    @property
    def matched_by(self) -> list[str]:
        return self.keys or self.ids or []


@attrs.frozen
class Sizes:
    length: int
    by_id: int | bool  # the columns of the id


def dot(left: Sequence[int], right: Sequence[int]) -> int:
    return sum(map(mul, left, right))


def product_bound(within: Range, length: int) -> int:
    """A modulus above this holds any signed scalar product of scaled vectors."""
    return 2 * length * within.largest**2


def paired(prepared: Vector, ids: Sequence[str] | None) -> list[int]:
    """A prepared input's values: all of them, or those of `ids` in that order."""
    if ids is None:
        return list(prepared.values)
    by_id = dict(zip(prepared.matched_by, prepared.values))
    return [by_id[name] for name in ids]


def common_ids(inputs: Mapping[str, Vector]) -> list[str] | None:
    """What id matching gives, from the pooled inputs."""
    if any(value.ids is None for value in inputs.values()):
        return None
    return matching.common_keys({party: value.matched_by for party, value in inputs.items()})


def running(product: Product) -> Coroutine:
    """The task's coroutine around one way to multiply."""

    async def run(me: Party, prepared: Vector) -> Outcome:
        release, ids = Release.of(me), None
        if prepared.ids is not None:
            release.permit("ids")
            release.record("ids", ids := await matching.match_keys(me, prepared.matched_by, lengths(me.public)))
        release.permit("product")
        return _outcome(me.public, ids, await product(me, paired(prepared, ids), scaled_range(me.public)))

    return run


def discloses(public: Public[Params, Sizes]) -> Iterator[Disclosure]:
    yield Disclosure("product", Audience.ALL, "Both parties learn the product and the vectors' length.")
    if public.sizes[public.parties[0]].by_id:
        yield Disclosure("ids", Audience.ALL, matching.DISCLOSES)


def lengths(public: Public[Params, Sizes]) -> dict[str, int]:
    return {name: public.sizes[name].length for name in public.parties}


def longest(public: Public[Params, Sizes]) -> int:
    """The most values that can be paired."""
    return min(lengths(public).values())


def _outcome(public: Public[Params, Sizes], ids: Sequence[str] | None, scaled: int | Fraction) -> Outcome:
    decimals = 2 * public.params.decimals
    (number,), (text,) = nearest([int(scaled)], decimals), written([int(scaled)], decimals)
    matched = None if ids is None else {name: [len(ids), public.sizes[name].length] for name in public.parties}
    return Outcome(result={"product": number, "exact": text}, matched=matched)


def prepare(holding: Holding, public: Public[Params, Sizes]) -> Prepared:
    values = read_numbers(holding, public)
    vector = Vector(values, None)
    if holding.id:
        ids = holding.row_ids()
        vector = Vector(values, ids.written, None if ids.keys is ids.written else ids.keys)
    return Prepared(vector, Sizes(len(values), len(holding.id)))


def settle(public: Public[Params, Sizes]) -> Params:
    first, second = public.parties
    a, b = public.sizes[first], public.sizes[second]
    matching.refuse_unlike_ids([(first, a.by_id), (second, b.by_id)])
    if not a.by_id:
        refuse_unlike_lengths(lengths(public))
    return public.params


def refuse_unlike_lengths(held: Mapping[str, int]) -> None:
    (first, ours), *others = held.items()
    for name, theirs in others:
        if ours != theirs:
            raise InputError(f"the vectors must have one length, but {first} has {ours} and {name} {theirs}")


def reference(public: Public[Params, Sizes], inputs: Mapping[str, Vector]) -> dict[str, Outcome]:
    ids = common_ids(inputs)
    product = dot(*(paired(value, ids) for value in inputs.values()))
    return dict.fromkeys(public.parties, _outcome(public, ids, product))
