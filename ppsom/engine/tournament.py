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

from ppsom.engine import wide
from ppsom.engine.arrays import Bits, Shared, Words, check_range
from ppsom.engine.convert import from_bits
from ppsom.engine.dealer import DealerSource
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
    one_hot = (await _run(x, axis, bits, keep_least=False))[1]
    index = Words(x.context, _marked(one_hot.share.reshape(len(one_hot), one_hot[0].size))).reshape(one_hot.shape[1:])
    return await from_bits(index.bits(max(len(one_hot) - 1, 1).bit_length()))


async def reveal_argmin(x: Shared, axis: int = -1, bits: int = 64, tag: str = "engine/winner") -> Array:
    """The index of the least value along the axis, opened to all parties.

    It is opened from the top, a level at a time. That takes no ANDs, and each part follows from the whole index.
    """
    values, shape, pieces = _columns(x, axis)
    winners = np.empty(values.shape[1], np.int64)
    for piece in pieces:
        _, one_hot, levels = await _climb(x.context, values[:, piece], bits, keep_least=False)
        place = (await publish(Words(x.context, _marked(one_hot)), tag)).view(np.int64)
        for wins in reversed(levels):
            others, groups, rows = wins.shape
            group = np.minimum(place, groups)  # for a bye, one past the last
            marks = wins[:, group % groups, np.arange(rows)] & (group < groups)
            member = await publish(Words(x.context, _marked(marks, 1)), tag)
            place = place + group * others + member.view(np.int64)
        winners[piece] = place
    return winners.reshape(shape)


def group_sizes(width: int, rows: int, round_cost: int) -> tuple[int, ...]:
    """The size of the groups at each level that makes `rows` tournaments cheapest."""
    return _cheapest(width, rows, round_cost)[1]


@lru_cache(maxsize=1 << 14)
def _cheapest(width: int, rows: int, round_cost: int) -> tuple[int, tuple[int, ...]]:
    """The least cost, counted in comparisons, and the group sizes that have it."""
    options = []
    for size in range(2, min(width, LARGEST_GROUP) + 1):
        groups, byes = divmod(width, size)
        cost, later = _cheapest(groups + byes, rows, round_cost)
        cost += rows * groups * math.comb(size, 2) + round_cost * (LEVEL_ROUNDS + (size - 2).bit_length())
        options.append((cost, (size, *later)))
    return min(options, default=(0, ()))


def _marked(one_hot: Array, start: int = 0) -> Array:
    """XOR shares of the place of each column's mark, counting from `start`."""
    return np.bitwise_xor.reduce(one_hot * _places(start, start + len(one_hot))).astype(np.uint64)


async def _run(x: Shared, axis: int, bits: int, keep_least: bool) -> tuple[Shared, Bits]:
    """The least values, if they are kept, and the one-hot array with `axis` moved to the front."""
    values, shape, pieces = _columns(x, axis)
    least, one_hot = np.zeros(values.shape[1], np.uint64), np.empty(values.shape, bool)
    for piece in pieces:
        least[piece], marks, levels = await _climb(x.context, values[:, piece], bits, keep_least)
        for wins in reversed(levels):
            marks = _seated(marks, await and_bits(x.context, marks[: wins.shape[1]], wins))
        one_hot[:, piece] = marks
    return x.like(least.reshape(shape)), Bits(x.context, one_hot.reshape(len(values), *shape))


def _columns(x: Shared, axis: int) -> tuple[Array, tuple[int, ...], list[slice]]:
    """The shares with a column for each tournament, the shape of the results, and the columns to play at once."""
    share = x.share.T if x.ndim in (1, 2) and axis == -1 else np.moveaxis(x.share, axis, 0)
    if not len(share):
        raise InputError("there is no least value along an empty axis")
    rows, step = math.prod(share.shape[1:]), rows_at_once(len(share))
    return share.reshape(len(share), rows), share.shape[1:], [slice(at, at + step) for at in range(0, rows, step)]


def rows_at_once(width: int) -> int:
    return max(2 * CHUNK // width, 1)


async def _climb(context: Context, values: Array, bits: int, keep_least: bool) -> tuple[Array, Array, list[Array]]:
    """Play each column. Return the least if it is kept, the top's one-hot array, and the wins on each lower level."""
    bits, values = check_range("bits", bits, 1, 64), np.ascontiguousarray(values)
    rows, dealer, width = values.shape[1], isinstance(context.source, DealerSource), 0
    levels: list[Array] = []
    for size in group_sizes(len(values), rows, context.source.round_cost):
        if len(values) == size and not keep_least and has_short_final(dealer, width * rows):
            return values[0], await _short_final(context, values, bits, levels[-1]), levels[:-1]
        width = len(values)
        members = values[: width // size * size].reshape(-1, size, rows).transpose(1, 0, 2)
        gaps, wins = await _winners(context, members, bits)
        levels.append(wins)
        if keep_least or width > size:
            change = (await multiply_bits(context, wins, gaps[None]))[1].sum(axis=0)
            values = np.concatenate([members[0] + change, values[width // size * size :]])
    champion = np.full((1, rows), context.first)
    return values[0], _seated(champion, levels[-1]) if levels else champion, levels[:-1]


def has_short_final(dealer: bool, entries: int) -> bool:
    """Whether wide gates suit the `entries` of the level before the final, if there is one."""
    return dealer and 0 < entries < wide.WORTH_ROUNDS * DealerSource.round_cost


async def _short_final(context: Context, values: Array, bits: int, wins: Array) -> Array:
    """Mark the entry of the level before that won its group, if that wins the final: one AND, which saves a round."""
    final = (await _matches(context, values[:, None], bits, 0))[1][:, :, 0]
    seated = _seated(np.full(values.shape, context.first), wins)
    won = np.concatenate([final.take(_groups(len(seated), len(wins) + 1), axis=1), seated[None]])
    return (await wide.all_rows(context, won.view(np.uint8))).view(bool)


def _seated(marks: Array, later: Array) -> Array:
    """A mark for each entry of a level, from those of its groups and byes and those of all members but the first."""
    groups = later.shape[1]
    seated = np.concatenate([(marks[:groups] ^ np.bitwise_xor.reduce(later))[None], later])
    return np.concatenate([seated.transpose(1, 0, 2).reshape(-1, marks.shape[1]), marks[groups:]])


async def _winners(context: Context, members: Array, bits: int) -> tuple[Array, Array]:
    """For each member of a group but the first: its value less the first's, and whether it wins the group."""
    if len(members) == 2:
        gaps = members[1:] - members[:1]
        return gaps, (await bit_range(context, gaps, bits - 1, bits))[0]
    gaps, won = await _matches(context, members, bits, 1)
    return gaps, (await all_of(Bits(context, won), axis=0)).share


async def _matches(context: Context, members: Array, bits: int, start: int) -> tuple[Array, Array]:
    """The gaps to the first member and, in a column for each member from `start` on, which of its matches it wins."""
    earlier, later, matches, plays_earlier = _fixtures(len(members), start)
    gaps = members.take(later, axis=0) - members.take(earlier, axis=0)
    later_wins = (await bit_range(context, gaps, bits - 1, bits))[0].take(matches, axis=0)
    return gaps[: len(members) - 1], later_wins ^ plays_earlier if context.first else later_wins


@cache
def _fixtures(size: int, start: int) -> tuple[Array, ...]:
    """Every pair in a group, the first member's first; and, in a column for each member from `start` on, its pairs."""
    earlier, later = np.triu_indices(size, 1)
    members = np.arange(start, size)
    matches = np.stack([np.flatnonzero((earlier == member) | (later == member)) for member in members], axis=1)
    return earlier, later, matches, (earlier[matches] == members)[..., None, None]


@cache
def _groups(width: int, size: int) -> Array:
    """For each entry, the place of its group at the next level. A bye is a group of its own."""
    groups, byes = divmod(width, size)
    return np.repeat(np.arange(groups + byes), [size] * groups + [1] * byes)


@lru_cache(maxsize=16)
def _places(start: int, stop: int) -> Array:
    return np.arange(start, stop, dtype=np.min_scalar_type(stop))[:, None]
