"""A pseudorandom generator: AES-128 in counter mode, and the distributions drawn from it."""

import math
from typing import Any

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

KEY_BYTES = 32
"""A generator's key: an AES key, then the first counter."""

Shape = int | tuple[int, ...]
_Bytes = bytes

_ZEROS = memoryview(bytes(1 << 17))  # the stream is these, encrypted; small enough to stay in cache
_SLACK = 15  # `update_into` wants room for a block less one byte beyond what it writes


class Generator:
    """One stream of random bytes. Every draw takes the next part of it, so no position is used twice.

    The counter is as secret as the AES key. If all streams began at one counter, a guess at a key could be tested
    against every stream that shows a block. A key of 16 bytes does begin at zero: that is for public streams, and is
    how the streams of a format-1 run are read.
    """

    def __init__(self, key: _Bytes) -> None:
        self._stream = Cipher(algorithms.AES128(key[:16]), modes.CTR(key[16:] or bytes(16))).encryptor()
        self.position = 0

    def _take(self, count: int) -> NDArray[np.uint8]:
        out = np.empty(count + _SLACK, np.uint8)
        for start in range(0, count, len(_ZEROS)):
            self._stream.update_into(_ZEROS[: count - start], out.data[start:])
        self.position += count
        return out[:count]

    def _words(self, shape: Shape) -> NDArray[np.uint64]:
        return self._take(8 * _size(shape)).view(np.uint64).reshape(shape)

    def _unit(self, shape: Shape) -> NDArray[np.float64]:
        return np.asarray(((self._words(shape) >> np.uint64(12)) + 0.5) * 2.0**-52)

    def _drawn(self, kind: str, value: Any) -> Any:
        """Every draw passes through here, for a subclass to watch."""
        return value

    def ring(self, shape: Shape) -> NDArray[np.uint64]:
        """Uniform 64-bit words."""
        return self._drawn("ring", self._words(shape))

    def bytes(self, count: int) -> _Bytes:
        return self._drawn("bytes", self._take(count).tobytes())

    def key(self) -> _Bytes:
        """A key for another generator."""
        return self._drawn("key", self._take(KEY_BYTES).tobytes())

    def bits(self, shape: Shape) -> NDArray[np.uint8]:
        """Zeros and ones, one to a byte."""
        count = _size(shape)
        return self._drawn("bits", np.unpackbits(self._take(-(-count // 8)), count=count).reshape(shape))

    def below(self, limit: int) -> int:
        """A uniform integer in [0, limit), of any size."""
        if limit < 1:
            raise ValueError(f"there is no integer in [0, {limit})")
        width = int(limit - 1).bit_length()
        while (value := int.from_bytes(self._take(-(-width // 8)).data, "little") >> (-width % 8)) >= limit:
            pass
        return self._drawn("below", value)

    def integers(self, limit: int, shape: Shape) -> NDArray[np.int64]:
        """Uniform integers in [0, limit), for a limit up to 2**63."""
        if not 1 <= limit <= 1 << 63:
            raise ValueError(f"the limit must be from 1 to 2**63, not {limit}")
        mask = np.uint64((1 << int(limit - 1).bit_length()) - 1)
        values = self._words(_size(shape)) & mask
        rejected = np.flatnonzero(values >= np.uint64(limit))
        while rejected.size:
            values[rejected] = fresh = self._words(rejected.size) & mask
            rejected = rejected[fresh >= np.uint64(limit)]
        return self._drawn("integers", values.view(np.int64).reshape(shape))

    def uniform(self, shape: Shape) -> NDArray[np.float64]:
        """Uniform floats strictly between 0 and 1."""
        return self._drawn("uniform", self._unit(shape))

    def normal(self, shape: Shape) -> NDArray[np.float64]:
        """Standard normal floats (Box-Muller)."""
        radius, angle = np.sqrt(-2 * np.log(self._unit(shape))), 2 * np.pi * self._unit(shape)
        return self._drawn("normal", radius * np.cos(angle))

    def permutation(self, count: int) -> NDArray[np.int64]:
        """A uniform order of range(count): the order of random 128-bit keys."""
        return self._drawn("permutation", np.lexsort(self._words((2, count))))


def _size(shape: Shape) -> int:
    return int(math.prod(shape) if isinstance(shape, tuple | list) else shape)
