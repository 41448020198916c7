"""Bits packed eight to a byte, lowest first, and words sliced into planes of such bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BIT_MASKS = (1 << np.arange(8, dtype=np.uint8))[:, None]


def pack(bits: NDArray[Any]) -> NDArray[np.uint8]:
    """Pack the last axis; anything but zero is a one."""
    return np.packbits(bits, axis=-1, bitorder="little")


def unpack(packed: NDArray[np.uint8], count: int) -> NDArray[np.uint8]:
    """The first `count` bits of the last axis, as zeros and ones."""
    return np.unpackbits(packed, axis=-1, count=count, bitorder="little")


def padded_words(data: bytes) -> NDArray[np.uint64]:
    """`data` as read-only 64-bit words, the last of them filled up with zeros."""
    return np.frombuffer(data + bytes(-len(data) % 8), "<u8")


def from_words(rows: NDArray[np.unsignedinteger[Any]]) -> list[int]:
    """Read each row as one non-negative integer, lowest word first."""
    strings = np.frombuffer(rows.tobytes(), f"V{rows.itemsize * rows.shape[1]}").tolist()
    return [int.from_bytes(string, "little") for string in strings]


def to_planes(words: NDArray[Any], bits: int = 64) -> NDArray[np.uint8]:
    """Slice n unsigned words into `bits` planes: plane j packs bit j of every word."""
    octets = np.ascontiguousarray(words).view(np.uint8).reshape(len(words), words.itemsize)
    octets = np.ascontiguousarray(octets.T[: -(-bits // 8)])
    planes = pack(octets[:, None] & _BIT_MASKS[:bits])
    return planes.reshape(len(planes) * planes.shape[1], planes.shape[2])[:bits]


def from_planes(planes: NDArray[np.uint8], count: int) -> NDArray[np.uint64]:
    """The `count` words whose lowest bits are these planes."""
    octets = np.zeros((8, count), np.uint8)
    for bit in range(min(8, len(planes))):
        rows = unpack(planes[bit::8], count)
        octets[: len(rows)] |= rows * _BIT_MASKS[bit]
    return np.ascontiguousarray(octets.T).view(np.uint64).reshape(count)
