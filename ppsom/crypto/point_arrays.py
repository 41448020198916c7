"""Arrays of curve points, for work that is nearly all additions: sums of many points, and multiples of fixed ones.

The last axis holds a point in libsecp256k1's own form, so nothing is converted between one operation and the next.
"""

import math
from collections.abc import Sequence

import numpy as np
from btclib_secp256k1 import ffi, lib
from btclib_secp256k1.context import ctx
from numpy.typing import NDArray

from ppsom.crypto import group
from ppsom.crypto.bits import unpack
from ppsom.errors import MalformedMessage

Points = NDArray[np.uint8]

_BYTES = ffi.sizeof("secp256k1_pubkey")
_COMPRESSED = 0x102  # SECP256K1_EC_COMPRESSED
_SCALAR_BITS = 256
_MOST_ENTRIES = 1 << 19  # 32 MB
_ENTRY_COST = 14  # to make an entry of a table takes as long as to add so many to a sum


def decode(rows: NDArray[np.uint8]) -> Points:
    """As `group.decode`, for an array of any shape whose last axis has `group.POINT_BYTES`."""
    points, data = np.empty((*rows.shape[:-1], _BYTES), np.uint8), rows.tobytes()
    out, size = _pointer(points), group.POINT_BYTES
    for at in range(len(data) // size):
        if not lib.secp256k1_ec_pubkey_parse(ctx, out + at, data[at * size : (at + 1) * size], size):
            raise MalformedMessage("received bytes that are not a point of the curve")
    return points


def encode(points: Points) -> NDArray[np.uint8]:
    """Invert `decode`."""
    points, rows = np.ascontiguousarray(points), np.empty((*points.shape[:-1], group.POINT_BYTES), np.uint8)
    given, out, size = _pointer(points), ffi.from_buffer("unsigned char[]", rows), ffi.new("size_t *", rows.shape[-1])
    for at in range(points.size // _BYTES):
        lib.secp256k1_ec_pubkey_serialize(ctx, out + at * group.POINT_BYTES, size, given + at, _COMPRESSED)
    return rows


def sums(terms: Points) -> Points:
    """Add along the last axis of points. Raises `ValueError` if a sum is the identity."""
    terms, (*shape, count, _) = np.ascontiguousarray(terms), terms.shape
    totals = np.empty((*shape, _BYTES), np.uint8)
    addresses = terms.ctypes.data + _BYTES * np.arange(terms.size // _BYTES, dtype=np.uintp)
    given, out = ffi.from_buffer("secp256k1_pubkey *[]", addresses), _pointer(totals)
    for at in range(math.prod(shape)):
        if not lib.secp256k1_ec_pubkey_combine(ctx, out + at, given + at * count, count):
            raise ValueError("the sum is the identity, which is not a point")
    return totals


class Multiples:
    """A table of multiples of some fixed points, with which a multiplication is a sum of one entry for each digit.

    `uses` is how often each point will be multiplied, and decides how wide a digit is. The identity can be no entry,
    so digits run from 1 to the radix.
    """

    def __init__(self, bases: Points, uses: int) -> None:
        widths = [1, *(bits for bits in range(2, 17) if (len(bases) * _places(bits) << bits) <= _MOST_ENTRIES)]
        self._bits = bits = min(widths, key=lambda bits: _places(bits) * (uses + (_ENTRY_COST << bits)))
        self._all_ones = sum(1 << (bits * place) for place in range(_places(bits)))
        self._table = np.empty((len(bases), _places(bits), 1 << bits, _BYTES), np.uint8)
        for row in self._table.swapaxes(0, 1):
            row[:, 0] = bases
            for known in 1 << np.arange(bits):
                pairs = np.broadcast_arrays(row[:, :known], row[:, known - 1, None])
                row[:, known : 2 * known] = sums(np.stack(pairs, axis=-2))
            bases = row[:, -1]

    def digits(self, scalars: Sequence[int]) -> NDArray[np.intp]:
        """A row for each scalar: its digits less one, lowest first."""
        data = b"".join(((scalar - self._all_ones) % group.ORDER).to_bytes(32, "little") for scalar in scalars)
        bits = unpack(np.frombuffer(data, np.uint8).reshape(len(scalars), 32), _places(self._bits) * self._bits)
        return bits.reshape(len(scalars), -1, self._bits) @ (1 << np.arange(self._bits))

    def terms(self, bases: NDArray[np.intp] | int, digits: NDArray[np.intp]) -> Points:
        """For each row of `digits`, points whose sum is that scalar times the base of that number."""
        _, places, radix, _ = self._table.shape
        entries = (np.asarray(bases)[..., None] * places + np.arange(places)) * radix + digits
        return self._table.reshape(-1, _BYTES).take(entries, axis=0)


def _places(bits: int) -> int:
    return -(-_SCALAR_BITS // bits)


def _pointer(points: Points) -> ffi.CData:
    return ffi.from_buffer("secp256k1_pubkey[]", points)
