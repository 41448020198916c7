"""Stored shares that no holder can falsify. Only a scheme that resists cheats makes or checks a MAC.

Beside x, the parties store shares of two random keys, of the first key's tags on x, and of the second's on the first.
A tag is a window of the key times the vector. A change of any size passes each of them with a chance of a half at
most, and each window has a key word that the last one lacks. Without the second key, a change to the first would pass
or fail according to x.

Learns: whether all tags fit, and nothing else.
"""

import math

import numpy as np

from ppsom.engine.arrays import Shared
from ppsom.engine.choice import Holder, scheme_of
from ppsom.engine.compare import equal
from ppsom.engine.guards import require
from ppsom.engine.hidden import Shape, concatenate
from ppsom.engine.product import PrivateMatrix, Workload
from ppsom.engine.sharing import hand_in, restore, store
from ppsom.engine.work import Array

TAGS = 48

_STRETCH = 1 << 13  # of a vector at a time


async def store_mac(x: Shared) -> Array | None:
    """What this party keeps beside `store(x)`."""
    if not x.scheme.resists_cheats:
        return None
    key, outer = [await x.scheme.random((size,)) for size in _key_sizes(x.size)]
    return await store(concatenate([key, outer, await _tags(key, x.ravel()), await _tags(outer, key)]))


async def restore_with_mac(me: Holder, stored: Array | None, mac: Array | None, shape: Shape, what: str) -> Shared:
    """`restore`, handed in. Since nobody can choose its result, it may come after `close_inputs`."""
    scheme = scheme_of(me)
    if not scheme.resists_cheats:
        return await hand_in(restore(me, stored, shape))
    inner, outer = _key_sizes(math.prod(shape))
    was_open, scheme.takes_inputs = scheme.takes_inputs, True
    x, kept = await hand_in(restore(me, stored, shape)), await hand_in(restore(me, mac, (inner + outer + 2 * TAGS,)))
    scheme.takes_inputs = was_open
    key = kept[:inner]
    tags = concatenate([await _tags(key, x.ravel()), await _tags(kept[inner : inner + outer], key)])
    await require(await equal(tags, kept[inner + outer :]), f"a share of {what} is not the one that was kept")
    return x


def _key_sizes(count: int) -> tuple[int, int]:
    return count + TAGS - 1, count + 2 * (TAGS - 1)


async def _tags(key: Shared, vector: Shared) -> Shared:
    tags = key.lift(np.zeros(TAGS, np.uint64))
    for start in range(0, len(vector), _STRETCH):
        piece = vector[start : start + _STRETCH]
        windows = key[np.add.outer(np.arange(TAGS), np.arange(start, start + len(piece)))]
        tags += (await (await PrivateMatrix.of_shared(windows, Workload(1))).times(piece[:, None]))[:, 0]
    return tags
