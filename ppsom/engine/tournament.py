"""The least of many shared values, by knock-out. The lowest index wins ties.

At each level, neighbours form groups whose members are all compared with each other, and each
group's least goes on. Pairs take the fewest comparisons and large groups the fewest rounds, so the
group sizes follow from the public number of rows. Any two values in a row must differ by less
than 2**(bits - 1).

Learns: nothing, but for the index that `reveal_argmin` opens to all.
"""

import math
from functools import cache, lru_cache

import numpy as np

from ppsom.engine.arrays import Bits, Shared, Words, check_range
from ppsom.engine.convert import from_bits
from ppsom.engine.decompose import bit_range
from ppsom.engine.gates import Array, and_bits, multiply_bits
from ppsom.engine.logic import all_of
from ppsom.engine.sharing import publish
from ppsom.engine.state import Context
from ppsom.engine.work import CHUNK
from ppsom.errors import InputError

LEVEL_ROUNDS = 9
"""About what one level of pairs costs, in rounds, with its local work."""

LARGEST_GROUP = 17


async def min_and_one_hot(x: Shared, axis: int = -1, bits: int = 64) -> tuple[Shared, Bits]:
    """The least value along the axis, and an array like `x` that is true just there."""
    least, one_hot = await _run(x, axis, bits, keep_least=True)
    return least, one_hot.moveaxis(0, axis)


async def one_hot_min(x: Shared, axis: int = -1, bits: int = 64) -> Bits:
    """An array like `x` that is true just at the least value along the axis."""
    return (await _run(x, axis, bits, keep_least=False))[1].moveaxis(0, axis)


async def argmin(x: Shared, axis: int = -1, bits: int = 64) -> Shared:
    """The index of the least value along the axis."""
    index = await _index(x, axis, bits)
    return await from_bits(index.bits(max(x.shape[axis] - 1, 1).bit_length()))


async def reveal_argmin(x: Shared, axis: int = -1, bits: int = 64, tag: str = "engine/winner") -> Array:
    """The index of the least value along the axis, opened to all parties."""
    return (await publish(await _index(x, axis, bits), tag)).astype(np.int64)


@lru_cache(maxsize=4096)
def group_sizes(width: int, rows: int, round_cost: int) -> tuple[int, ...]:
    """The size of the groups at each level that makes `rows` tournaments cheapest, counting in comparisons."""

    @cache
    def best(width: int) -> tuple[int, tuple[int, ...]]:
        options = []
        for size in range(2, min(width, LARGEST_GROUP) + 1):
            groups, byes = divmod(width, size)
            cost, later = best(groups + byes)
            cost += rows * groups * math.comb(size, 2) + round_cost * (LEVEL_ROUNDS + (size - 2).bit_length())
            options.append((cost, (size, *later)))
        return min(options, default=(0, ()))

    return best(width)[1]


async def _index(x: Shared, axis: int, bits: int) -> Words:
    one_hot = (await _run(x, axis, bits, keep_least=False))[1].share
    places = np.arange(len(one_hot), dtype=np.min_scalar_type(len(one_hot))).reshape(-1, *[1] * (x.ndim - 1))
    return Words(x.context, np.asarray(np.bitwise_xor.reduce(one_hot * places), np.uint64))


async def _run(x: Shared, axis: int, bits: int, keep_least: bool) -> tuple[Shared, Bits]:
    """The least values, if they are kept, and the one-hot array with `axis` moved to the front."""
    bits = check_range("bits", bits, 1, 64)
    share = x.share if x.ndim == 1 and axis in (0, -1) else np.moveaxis(x.share, axis, 0)
    width, rows = len(share), math.prod(share.shape[1:])
    if not width:
        raise InputError("there is no least value along an empty axis")
    values = share.reshape(width, rows)
    least, one_hot = np.zeros(rows, np.uint64), np.empty((width, rows), bool)
    step = rows_at_once(width)
    for start in range(0, rows, step):
        piece = slice(start, start + step)
        least[piece], one_hot[:, piece] = await _play(x.context, values[:, piece].copy(), bits, keep_least)
    return x.like(least.reshape(share.shape[1:])), Bits(x.context, one_hot.reshape(share.shape))


def rows_at_once(width: int) -> int:
    return max(2 * CHUNK // width, 1)


async def _play(context: Context, values: Array, bits: int, keep_least: bool) -> tuple[Array, Array]:
    """One tournament for each column of shares: up to the least value, then back down to mark where it came from."""
    rows = values.shape[1]
    levels = []
    for size in group_sizes(len(values), rows, context.source.round_cost):
        seats = len(values) // size * size
        members = values[:seats].reshape(-1, size, rows).transpose(1, 0, 2)
        gaps, wins = await _winners(context, members, bits)
        levels.append(wins)
        if keep_least or len(values) > size:
            change = (await multiply_bits(context, wins, gaps[None]))[1].sum(axis=0)
            values = np.concatenate([members[0] + change, values[seats:]])
    one_hot = np.full((1, rows), context.first)
    for depth, wins in enumerate(reversed(levels)):
        champion, byes = one_hot[: wins.shape[1]], one_hot[wins.shape[1] :]
        later = await and_bits(context, champion, wins) if depth else wins
        seated = np.concatenate([(champion ^ np.bitwise_xor.reduce(later))[None], later])
        one_hot = np.concatenate([seated.transpose(1, 0, 2).reshape(-1, rows), byes])
    return values[0], one_hot


async def _winners(context: Context, members: Array, bits: int) -> tuple[Array, Array]:
    """For each member of a group but the first: its value less the first's, and whether it wins the group."""
    size = len(members)
    if size == 2:
        gaps = members[1:] - members[:1]
        return gaps, (await bit_range(context, gaps, bits - 1, bits))[0]
    earlier, later, matches, plays_earlier = _fixtures(size)
    gaps = members.take(later, axis=0) - members.take(earlier, axis=0)
    later_wins = (await bit_range(context, gaps, bits - 1, bits))[0].take(matches, axis=0)
    won = later_wins ^ plays_earlier if context.first else later_wins
    return gaps[: size - 1], (await all_of(Bits(context, won), axis=0)).share


@cache
def _fixtures(size: int) -> tuple[Array, ...]:
    """Every pair in a group, the first member's pairs first; and, in a column for each other member, its pairs."""
    earlier, later = np.triu_indices(size, 1)
    others = np.arange(1, size)
    matches = np.stack([np.flatnonzero((earlier == member) | (later == member)) for member in others], axis=1)
    return earlier, later, matches, (earlier[matches] == others)[..., None, None]
