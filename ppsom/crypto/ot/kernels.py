"""The compiled inner loops of bulk OT. Importing this module imports numba, so small jobs never do."""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ppsom.crypto.compiled import kernel

Words = NDArray[np.uint64]
Shorts = NDArray[np.uint16]

PICKS = 10
"""The secret OTs that each output adds up: the locality of the LPN code."""

_ROW = 64
_TILE = 32  # the words of each plane that are transposed at a time
_PREFETCHED = 128  # how many blocks ahead


@kernel
def split_level(left: Words, right: Words, permuted: Words, sums: Words) -> None:
    """Replace each node x of `left` by H(x), put x ^ H(x) in `right`, and XOR each tree's H(x) into `sums`.

    A row holds one node of every tree. H(x) = s(P(x) ^ x), given P(x) in `permuted`, where the linear
    orthomorphism s takes the halves (a, b) of each word to (a ^ b, a). Writing every node as s(y)
    shows this to be the half-tree on y with the circular correlation-robust hash P(s(y)) ^ s(y).
    """
    half, high = np.uint64(32), np.uint64(0xFFFFFFFF00000000)
    for row in range(left.shape[0]):
        for at in range(left.shape[1]):
            node = left[row, at]
            word = node ^ permuted[row, at]
            child = (word << half) ^ (word >> half) ^ (word & high)
            left[row, at] = child
            right[row, at] = child ^ node
            sums[at] ^= child


@kernel
def mend_level(left: Words, right: Words, errors: Words, unknown: NDArray[np.intp]) -> None:
    """XOR each tree's block of `errors` into both children of its `unknown` node."""
    for at in range(len(errors)):
        row = unknown[at >> 1]
        left[row, at] ^= errors[at]
        right[row, at] ^= errors[at]


@kernel
def pad_then_add(blocks: Words, permuted: Words, pads: Shorts, low_bits: NDArray[np.uint8], delta: Words) -> None:
    """Fill `pads` from the digests `blocks` ^ `permuted`, and `low_bits` from the blocks. Then XOR `delta` into those.

    A pad is the lowest 16 bits of the XOR of a digest's two words: a loop that skipped one would not vectorise.
    """
    words, images, low, high = blocks.reshape(-1), permuted.reshape(-1), delta[0], delta[1]
    for block in range(len(pads)):
        first, second = np.uint64(2 * block), np.uint64(2 * block + 1)  # unsigned, to spare the test for a negative
        one, other = words[first], words[second]
        pads[block], low_bits[block] = one ^ other ^ images[first] ^ images[second], one & np.uint64(1)
        words[first], words[second] = one ^ low, other ^ high


@kernel
def fold_leaves(leaves: Words, permuted: Words, planes: Words, start: int, stop: int) -> None:
    """Blocks `start` to `stop` of SoftSpoken's planes, from those of the 16 streams `leaves` ^ `permuted`.

    Both are flat, with `_ROW` words for each leaf number: a block of every tree. Plane b sums the leaves whose number
    has bit b, and plane 4 sums all. This overwrites `permuted`.
    """
    folded = np.empty((5, _ROW // 2, 2 * (stop - start)), np.uint64)  # rows of `planes` would evict each other
    for block in range(stop - start):
        rows = permuted[block * len(leaves) :]
        _xor_into(rows, 0, leaves, 0, len(leaves))
        for bit in (3, 2, 1, 0):  # fold the upper half onto the lower, and then onto its own first row
            half = _ROW << bit
            _xor_into(rows, 0, rows, half, half)
            for lower in range(bit - 1, -1, -1):
                _xor_into(rows, half, rows, half + (_ROW << lower), _ROW << lower)
        for plane in range(5):
            row, column = np.uint64(_ROW << plane if plane < 4 else 0), np.uint64(2 * block)
            for tree in range(np.uint64(_ROW // 2)):
                folded[plane, tree, column] = rows[row + tree + tree]
                folded[plane, tree, column + np.uint64(1)] = rows[row + tree + tree + np.uint64(1)]
    for plane in range(5):
        for tree in range(_ROW // 2):
            source, target = folded[plane, tree], planes[plane, tree, 2 * start :]
            for at in range(len(source)):
                target[at] = source[at]


@kernel(inline="always")
def _xor_into(target: Words, at: int, source: Words, start: int, count: int) -> None:
    for word in range(np.uint64(count)):
        target[np.uint64(at) + word] ^= source[np.uint64(start) + word]


@kernel
def transpose(planes: Words) -> Words:
    """A block for each bit of 128 planes: first for bit 0 of every word, then for bit 1, and so on."""
    words = planes.shape[1]
    blocks, tile = np.empty((64, words, 2), np.uint64), np.zeros((128, _TILE), np.uint64)
    for start in range(0, words, _TILE):
        length = min(_TILE, words - start)
        for row in range(128):
            source = planes[row, start:]
            for at in range(length):
                tile[row, at] = source[at]
        for width in (32, 16, 8, 4, 2, 1):
            shift, low = np.uint64(width), ~np.uint64(0) // np.uint64((1 << width) + 1)
            for first in range(0, 128, 2 * width):
                upper = tile[first : first + width].reshape(-1)
                lower = tile[first + width : first + 2 * width].reshape(-1)
                for at in range(len(upper)):
                    swapped = ((upper[at] >> shift) ^ lower[at]) & low
                    lower[at] ^= swapped
                    upper[at] ^= swapped << shift
        for row in range(64):
            target = blocks[row, start:]
            for at in range(length):
                target[at, 0], target[at, 1] = tile[row, at], tile[64 + row, at]
    return blocks.reshape(-1, 2)


@kernel
def add_picks(sent: Words, received: Words, secret: Words, picks: NDArray[np.uint16]) -> np.uint64:
    """Clear the lowest bit of every block, then XOR in the rows of `secret` that its row of `picks` names.

    `secret` has 2**16 rows, each a block for `sent` and then one for `received`. Picks that cancel in pairs would
    add nothing, and leave a choice bare. They XOR to zero, so in such a row the first pick has its lowest bit flipped.

    A first read in order brings the secret into the cache far faster than the picks would. The result only keeps the
    compiler from dropping that read.
    """
    words, read = secret.reshape(-1), np.uint64(0)
    for line in range(len(words) // 8):
        read ^= words[np.uint64(8 * line)]
    for row in range(len(picks)):
        _add_row(sent, received, secret, picks, row)  # type: ignore[call-arg]
    return read


@intrinsic
def _add_row(typing: Any, sent: Any, received: Any, secret: Any, picks: Any, row: Any) -> Any:
    """One row of `add_picks`, on portable vector types: numba would load each pick as four separate words."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        word, lane = ir.IntType(64), ir.IntType(32)
        block, pair = ir.VectorType(word, 2), ir.VectorType(word, 4)
        address = ir.IntType(8).as_pointer()
        prefetch = builder.module.declare_intrinsic(
            "llvm.prefetch", [address], ir.FunctionType(ir.VoidType(), [address, lane, lane, lane])
        )

        def item(argument: int, kind: Any, index: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, args[argument])
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [index])

        places = [builder.add(builder.mul(args[4], word(PICKS)), word(number)) for number in range(PICKS)]
        named = [builder.zext(builder.load(item(3, ir.IntType(16), at)), word) for at in places]
        may_cancel = builder.icmp_unsigned("==", reduce(builder.xor, named), word(0))
        named[0] = builder.xor(named[0], builder.zext(may_cancel, word))
        total = pair(None)
        for pick in named:
            total = builder.xor(total, builder.load(item(2, pair, pick), align=8))
        for side in range(2):
            target = item(side, block, args[4])
            ahead = builder.bitcast(builder.gep(target, [word(_PREFETCHED)]), address)
            builder.call(prefetch, [ahead, lane(0), lane(3), lane(1)])  # to read, and to keep
            leaf = builder.and_(builder.load(target, align=8), block([word(-2), word(-1)]))
            lanes = ir.VectorType(lane, 2)([lane(2 * side), lane(2 * side + 1)])
            builder.store(builder.xor(leaf, builder.shuffle_vector(total, total, lanes)), target, align=8)

    return types.void(sent, received, secret, picks, row), generate
