"""SoftSpokenOT (Roy, 2022), semi-honest: IKNP extension with a quarter of its traffic.

IKNP gives each of the 128 bits of delta two seeds, of which the sender knows one. Here each digit of
four bits has 16 seeds, the leaves of a GGM tree, and the sender knows all but the one that the
digit names. The receiver sends one bit for each OT and digit, where IKNP sends one for each bit.
"""

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.bits import from_planes
from ppsom.crypto.hashes import Blocks, TweakableHash

BASE_OTS = 128
DEPTH = 4
DIGITS = BASE_OTS // DEPTH
SUMS_SHAPE = (DEPTH - 1, 2, DIGITS, 2)


class Receiver:
    """The side that gets the choices. It was the sender of the base OTs.

    `keys` are the base OTs' pairs of blocks, shaped (BASE_OTS, 2, 2). `sums` goes to the sender, once.
    """

    def __init__(self, keys: Blocks, prg: TweakableHash) -> None:
        self._prg = prg
        # A base OT's key hides the side of a level that its choice does not name.
        pads = keys.reshape(DEPTH, DIGITS, 2, 2).transpose(0, 2, 1, 3)[:, ::-1]
        nodes, sums = pads[0], []
        for pad in pads[1:]:
            children = _children(prg, nodes)
            sums.append(np.bitwise_xor.reduce(children, axis=1) ^ pad)
            nodes = children.reshape(-1, DIGITS, 2)
        self._leaves = nodes.reshape(-1, 2)
        self.sums = np.stack(sums)

    def extend(self, count: int) -> tuple[Blocks, NDArray[np.uint64]]:
        """Make `count` OTs, a multiple of 64. Returns this side's blocks, and corrections for the sender."""
        totals, planes = _fold(self._prg, self._leaves, count)
        planes[0, 0] = totals[0]  # the choices
        return _transpose(planes), totals[1:] ^ totals[0]


class Sender:
    """The side that holds delta. Its bits, lowest first, were the `choices` that gave the base OTs' `keys`."""

    def __init__(self, choices: NDArray[np.uint8], keys: Blocks, sums: Blocks, prg: TweakableHash) -> None:
        self._prg = prg
        self.delta = np.packbits(choices, bitorder="little").view(np.uint64)
        path, pads = choices.reshape(DEPTH, DIGITS).astype(np.intp), keys.reshape(DEPTH, DIGITS, 2)
        self._masks = -path.astype(np.uint64)[..., None]
        # Each tree has one node a level that this side cannot know. It holds junk, which cancels in `extend`.
        nodes, unknown, trees = np.stack([pads[0], pads[0]]), path[0], np.arange(DIGITS)
        for bits, pad, masked in zip(path[1:], pads[1:], sums):
            children = _children(prg, nodes)
            errors = np.bitwise_xor.reduce(children, axis=1) ^ masked ^ pad
            children[1 - bits, unknown, trees] ^= errors[1 - bits, trees]
            nodes, unknown = children.reshape(-1, DIGITS, 2), unknown + bits * len(nodes)
        self._leaves = nodes.reshape(-1, 2)

    def extend(self, corrections: NDArray[np.uint64]) -> Blocks:
        """Return this side's blocks of the OTs that the receiver's `corrections` belong to."""
        totals, planes = _fold(self._prg, self._leaves, 64 * corrections.shape[1])
        totals[1:] ^= corrections
        planes ^= totals & self._masks
        planes[0, 0] = 0
        return _transpose(planes)


def _children(prg: TweakableHash, nodes: Blocks) -> Blocks:
    """Expand a level (nodes, DIGITS, 2) of every tree to (side, nodes, DIGITS, 2)."""
    parents = nodes.reshape(-1, 2)
    words = prg.words(parents, prg.reserve(len(parents)), 4)
    return np.ascontiguousarray(words.reshape(2, 2, -1, DIGITS).transpose(0, 2, 3, 1))


def _fold(prg: TweakableHash, leaves: Blocks, count: int) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Stretch every leaf to `count` fresh bits, and XOR them within each tree.

    Returns the XOR of all leaves, (DIGITS, words), and for each bit of a leaf's number the XOR of
    the leaves that have it set, (DEPTH, DIGITS, words).
    """
    words = count // 64
    streams = prg.words(leaves, prg.reserve(len(leaves)), words).reshape(words, -1, DIGITS)
    planes = np.empty((DEPTH, DIGITS, words), np.uint64)
    for bit in reversed(range(DEPTH)):
        clear, streams = streams[:, : 1 << bit], streams[:, 1 << bit :]
        planes[bit] = np.bitwise_xor.reduce(streams, axis=1).T
        streams ^= clear
    return np.ascontiguousarray(streams[:, 0].T), planes


def _transpose(planes: NDArray[np.uint64]) -> Blocks:
    halves = planes.reshape(2, 64, -1).view(np.uint8)
    return np.stack([from_planes(half, 8 * half.shape[1]) for half in halves], axis=1)
