"""Which keys are in every one of some sorted lists, by Batcher's bitonic merge on bit planes.

The lists are merged into one, in which a key that all k of them hold is a run of k. The runs are marked, and the marks
go back through the same swaps to where their keys came from. A list is a `Bits` matrix with a column for each key,
lowest bit first.

Learns: nothing. Every message is that of an AND gate.
Cost: for n keys of w bits in all, under 2 w n log2(n) ANDs for each of the ceil(log2(k)) levels of merges.
"""

from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate

import numpy as np

from ppsom.engine import circuits
from ppsom.engine.arrays import Bits, Octets
from ppsom.engine.hidden import concatenate
from ppsom.engine.work import Array

_BLOCK = 16  # keys are padded to a multiple of this, with the largest key
_LOWER_LANES = {4: 0x0F, 2: 0x33, 1: 0x55}
_REVERSED = np.array([int(f"{octet:08b}"[::-1], 2) for octet in range(256)], np.uint8)

Undo = Callable[[Octets], Awaitable[Octets]]


async def in_all(lists: Sequence[Bits]) -> list[Bits]:
    """For each key of each list, whether all the lists hold it. Each must be handed in and strictly ascending."""
    padded, others = [_planes(keys) for keys in lists], len(lists) - 1
    merged, undo = await _merged(padded)
    count, room = sum(keys.shape[1] for keys in lists), 8 * merged.shape[1]
    alike = ~(merged ^ merged.map(lambda part: _moved_down(part, others)))
    starts = (await circuits.fold(alike[None]))[0].unpacked(room) & (np.arange(room) < count - others)
    marks = (await undo(starts.map(lambda part: _runs(part, len(lists))).packed()))[0].unpacked(room)
    offsets = accumulate((8 * planes.shape[1] for planes in padded), initial=0)
    return [marks[offset : offset + keys.shape[1]] for offset, keys in zip(offsets, lists)]


async def ascending(keys: Bits) -> Bits:
    """For each key but the last, whether the next one is larger."""
    return (await _less(keys[:, :-1].packed(), keys[:, 1:].packed())).unpacked(max(keys.shape[1] - 1, 0))


def _planes(keys: Bits) -> Octets:
    spare = -keys.shape[1] % _BLOCK if keys.shape[1] else _BLOCK
    return concatenate([keys, keys.lift(np.ones((len(keys), spare), bool))], axis=1).packed()


async def _merged(lists: Sequence[Octets]) -> tuple[Octets, Undo]:
    """The keys in order, and a function that puts planes in that order back into the order of the lists."""

    async def leave(planes: Octets) -> Octets:
        return planes

    if len(lists) == 1:
        return lists[0], leave
    left, undo_left = await _merged(lists[: len(lists) // 2])
    right, undo_right = await _merged(lists[len(lists) // 2 :])
    keys, cut, swaps = concatenate([left.map(_reversed), right], axis=1), left.shape[1], []
    for level in reversed(range((8 * keys.shape[1] - 1).bit_length())):
        pairs = _Pairs(keys.shape[1], 1 << level)
        lower, upper = keys.map(pairs.lower), keys.map(pairs.upper)
        swaps.append((pairs, swap := await _less(upper, lower)))
        keys ^= (await keys.scheme.and_octets(swap, lower ^ upper)).map(pairs.at_both)

    async def undo(planes: Octets) -> Octets:
        for pairs, swap in reversed(swaps):
            differ = planes.map(pairs.lower) ^ planes.map(pairs.upper)
            planes ^= (await planes.scheme.and_octets(swap, differ)).map(pairs.at_both)
        return concatenate([await undo_left(planes[:, :cut].map(_reversed)), await undo_right(planes[:, cut:])], axis=1)

    return keys, undo


class _Pairs:
    """The keys that one level of the merge compares: each with the one `stride` further, if there is one.

    Pairs within an octet fill half its lanes, so those of the second half of a plane go into the gaps of the first.
    """

    def __init__(self, octets: int, stride: int) -> None:
        self.octets, self.stride, self.step = octets, stride, stride // 8
        places = np.arange(octets - self.step)
        self.places = places[places & self.step == 0]

    def lower(self, planes: Array) -> Array:
        if self.step:
            return planes.take(self.places, axis=1)
        first, second = np.split(planes & _LOWER_LANES[self.stride], 2, axis=1)
        return first ^ (second * (1 << self.stride))

    def upper(self, planes: Array) -> Array:
        return planes.take(self.places + self.step, axis=1) if self.step else self.lower(planes >> self.stride)

    def at_both(self, of_pairs: Array) -> Array:
        """Each pair's bits at the places of both its keys, and zeros at a key that has no pair."""
        if not self.step:
            lower = np.hstack([of_pairs, of_pairs >> self.stride]) & _LOWER_LANES[self.stride]
            return lower * (1 + (1 << self.stride))
        pair = np.full(self.octets, len(self.places))
        pair[self.places] = pair[self.places + self.step] = np.arange(len(self.places))
        return np.hstack([of_pairs, np.zeros((len(of_pairs), 1), np.uint8)]).take(pair, axis=1)


async def _less(x: Octets, y: Octets) -> Octets:
    """A plane of x < y, which is the carry out of ~x + y."""
    top = x[:1] & 0
    return (await circuits.add(concatenate([~x, top]), concatenate([y, top]), len(x)))[0]


def _reversed(planes: Array) -> Array:
    return _REVERSED[planes[:, ::-1]]


def _moved_down(planes: Array, places: int) -> Array:
    """At each place, the key that lies `places` further on, or zero."""
    octets, lanes = divmod(places, 8)
    longer = np.pad(planes, ((0, 0), (0, octets + 1)))[:, octets:]
    return (longer[:, :-1] >> lanes) ^ (longer[:, 1:] << 1 << (7 - lanes))


def _runs(starts: Array, length: int) -> Array:
    """Runs of `length` set bits from each start. They must not overlap."""
    edges = starts.copy()
    edges[:, length:] ^= starts[:, :-length]
    return np.bitwise_xor.accumulate(edges, axis=1)
