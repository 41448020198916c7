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
    index = await _index(x, axis, bits)
    return await from_bits(index.bits(max(x.shape[axis] - 1, 1).bit_length()))


async def reveal_argmin(x: Shared, axis: int = -1, bits: int = 64, tag: str = "engine/winner") -> Array:
    """The index of the least value along the axis, opened to all parties."""
    return (await publish(await _index(x, axis, bits), tag)).astype(np.int64)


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


async def _index(x: Shared, axis: int, bits: int) -> Words:
    share = _front(x, axis)
    one_hot = (await _in_pieces(x.context, share, bits, keep_least=False))[1]
    index = np.bitwise_xor.reduce(one_hot * _places(len(share)))
    return Words(x.context, index.astype(np.uint64).reshape(share.shape[1:]))


async def _run(x: Shared, axis: int, bits: int, keep_least: bool) -> tuple[Shared, Bits]:
    """The least values, if they are kept, and the one-hot array with `axis` moved to the front."""
    share = _front(x, axis)
    least, one_hot = await _in_pieces(x.context, share, bits, keep_least)
    return x.like(least.reshape(share.shape[1:])), Bits(x.context, one_hot.reshape(share.shape))


def _front(x: Shared, axis: int) -> Array:
    return x.share.T if x.ndim in (1, 2) and axis == -1 else np.moveaxis(x.share, axis, 0)


async def _in_pieces(context: Context, share: Array, bits: int, keep_least: bool) -> tuple[Array, Array]:
    """`_play` on a bounded number of rows at a time, with all axes but the first flattened."""
    bits = check_range("bits", bits, 1, 64)
    width, rows = len(share), math.prod(share.shape[1:])
    if not width:
        raise InputError("there is no least value along an empty axis")
    values = share.reshape(width, rows)
    least, one_hot = np.zeros(rows, np.uint64), np.empty((width, rows), bool)
    step = rows_at_once(width)
    for start in range(0, rows, step):
        piece = slice(start, start + step)
        least[piece], one_hot[:, piece] = await _play(context, values[:, piece].copy(), bits, keep_least)
    return least, one_hot


def rows_at_once(width: int) -> int:
    return max(2 * CHUNK // width, 1)


async def _play(context: Context, values: Array, bits: int, keep_least: bool) -> tuple[Array, Array]:
    """One tournament for each column of shares: up to the least value, then back down to mark where it came from."""
    rows, dealer = values.shape[1], isinstance(context.source, DealerSource)
    levels: list[Array] = []
    one_hot, width = np.full((1, rows), context.first), 0
    for size in group_sizes(len(values), rows, context.source.round_cost):
        if len(values) == size and not keep_least and has_short_final(dealer, width * rows):
            one_hot = await _short_final(context, values, bits, levels.pop())
            break
        width = len(values)
        members = values[: width // size * size].reshape(-1, size, rows).transpose(1, 0, 2)
        gaps, wins = await _winners(context, members, bits)
        levels.append(wins)
        if keep_least or width > size:
            change = (await multiply_bits(context, wins, gaps[None]))[1].sum(axis=0)
            values = np.concatenate([members[0] + change, values[width // size * size :]])
    for wins in reversed(levels):
        later = await and_bits(context, one_hot[: wins.shape[1]], wins) if len(one_hot) > 1 else wins
        one_hot = _seated(one_hot, later)
    return values[0], one_hot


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
def _places(width: int) -> Array:
    return np.arange(width, dtype=np.min_scalar_type(width))[:, None]
