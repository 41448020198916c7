"""The least of many shared values, by knock-out. The lowest index wins ties.

At each level, neighbours form groups whose members are all compared with each other, and each
group's least goes on. Pairs take the fewest comparisons and large groups the fewest rounds, so the
group sizes follow from the public number of rows. Any two values in a row must differ by less
than 2**(bits - 1).

Learns: nothing, but for the index that `open_argmin` opens to all.
"""

import math
from functools import cache, lru_cache
from typing import cast

import numpy as np

from ppsom.engine.arrays import Bits, Shared, Words
from ppsom.engine.hidden import concatenate
from ppsom.engine.work import Array

LEVEL_ROUNDS = 9
"""About what one level of pairs costs, in rounds, with its local work."""

LARGEST_GROUP = 17


async def least(x: Shared, bits: int, keep: bool) -> tuple[Shared | None, Bits]:
    """The least value of each column if it is to be kept, and an array like `x` that is true just there."""
    values, one_hots = [], []
    for piece in _pieces(x):
        value, marks, levels = await _climb(piece, bits, keep)
        for wins in reversed(levels):
            marks = _seated(marks, await x.scheme.and_bits(marks[: wins.shape[1]], wins))
        values.append(value)
        one_hots.append(marks)
    return concatenate(values) if keep else None, concatenate(one_hots, axis=1)


async def open_argmin(x: Shared, bits: int, tag: str) -> Array:
    """The index is opened from the top, a level at a time. That takes no ANDs, and each part follows from the whole."""

    async def opened(marks: Bits, start: int) -> Array:
        return cast(Array, await x.scheme.open(marked(marks, start), x.scheme.servers, tag)).view(np.int64)

    winners = []
    for piece in _pieces(x):
        _, marks, levels = await _climb(piece, bits, keep=False)
        place = await opened(marks, 0)
        for wins in reversed(levels):
            others, groups, rows = wins.shape
            group = np.minimum(place, groups)  # for a bye, one past the last
            place = (
                place + group * others + await opened(wins[:, group % groups, np.arange(rows)] & (group < groups), 1)
            )
        winners.append(place)
    return np.concatenate(winners)


def marked(one_hot: Bits, start: int = 0) -> Words:
    """The place of each column's mark, counting from `start`."""
    stop = start + len(one_hot)
    places = np.arange(start, stop, dtype=np.min_scalar_type(stop))[:, None]
    return one_hot.convert(Words, lambda part: np.bitwise_xor.reduce(part * places).astype(np.uint64))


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


def rows_at_once(width: int, chunk: int) -> int:
    return max(2 * chunk // width, 1)


def _pieces(x: Shared) -> list[Shared]:
    step = rows_at_once(len(x), x.scheme.costs.chunk)
    return [x[:, at : at + step] for at in range(0, x.shape[1], step)]


async def _climb(values: Shared, bits: int, keep: bool) -> tuple[Shared, Bits, list[Bits]]:
    """Play each column. Return the least if it is kept, the top's one-hot array, and the wins on each lower level."""
    costs, rows, width = values.scheme.costs, values.shape[1], 0
    values = values.map(_along_rows)
    levels: list[Bits] = []
    for size in group_sizes(len(values), rows, costs.round_cost):
        if len(values) == size and not keep and levels and costs.has_wide_gates(width * rows):
            return values[0], await _short_final(values, bits, levels[-1]), levels[:-1]
        width = len(values)
        playing = width // size * size
        members = values[:playing].reshape(-1, size, rows).transpose(1, 0, 2)
        wins, change = await _play(members, bits, keep or width > size)
        levels.append(wins)
        if change is not None:
            values = members[0] + change if playing == width else concatenate([members[0] + change, values[playing:]])
    champion = values.scheme.constant(Bits, np.ones((1, rows), bool))
    return values[0], _seated(champion, levels[-1]) if levels else champion, levels[:-1]


def _along_rows(part: Array) -> Array:
    return part if part.strides[1] <= part.itemsize else np.ascontiguousarray(part)


async def _play(members: Shared, bits: int, goes_on: bool) -> tuple[Bits, Shared | None]:
    """Whether each member but the first wins its group; and, if the least goes on, that less the first's value."""
    scheme = members.scheme
    if len(members) == 2:
        gaps = members[1:] - members[:1]
        if not goes_on:
            return await scheme.negative(gaps, bits), None
        wins, change = await scheme.negative_part(gaps, bits)
        return wins, change[0]
    gaps, won = await _matches(members, bits, 1)
    wins = (await scheme.all_rows(won.reshape(len(won), -1))).reshape(won.shape[1:])
    return wins, (await scheme.select(wins, gaps[None]))[1].sum(axis=0) if goes_on else None


async def _short_final(values: Shared, bits: int, wins: Bits) -> Bits:
    """Mark the entry of the level before that won its group, if that wins the final: one AND, which saves a round."""
    final = (await _matches(values[:, None], bits, 0))[1][:, :, 0]
    seated = _seated(wins.lift(np.ones(values.shape, bool)), wins)
    won = concatenate([final.take(_groups(len(seated), len(wins) + 1), axis=1), seated[None]])
    return (await values.scheme.all_rows(won.reshape(len(won), -1))).reshape(seated.shape)


def _seated(marks: Bits, later: Bits) -> Bits:
    """A mark for each entry of a level, from those of its groups and byes and those of all members but the first."""
    groups = later.shape[1]
    seated = concatenate([(marks[:groups] ^ later.parity(0))[None], later])
    return concatenate([seated.transpose(1, 0, 2).reshape(-1, marks.shape[1]), marks[groups:]])


async def _matches(members: Shared, bits: int, start: int) -> tuple[Shared, Bits]:
    """The gaps to the first member and, in a column for each member from `start` on, which of its matches it wins."""
    earlier, later, matches, plays_earlier = _fixtures(len(members), start)
    gaps = members.take(later) - members.take(earlier)
    later_wins = (await members.scheme.negative(gaps, bits)).take(matches)
    return gaps[: len(members) - 1], later_wins ^ plays_earlier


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
