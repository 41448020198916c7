"""The kinds of hidden array, and the arithmetic on each that takes no message."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from ppsom.crypto.bits import from_planes, pack, to_planes, unpack
from ppsom.engine.hidden import Axes, SharedArray
from ppsom.errors import InputError

AnyXor = TypeVar("AnyXor", bound="XorShared")


class Shared(SharedArray):
    """Signed 64-bit integers, as shares that add up modulo 2**64."""

    __slots__ = ()
    combine, remove = np.add, np.subtract

    def __add__(self, other: "Shared | ArrayLike") -> "Shared":
        return self._joined(np.add, other)

    def __sub__(self, other: "Shared | ArrayLike") -> "Shared":
        return self._joined(np.subtract, other)

    def __rsub__(self, other: ArrayLike) -> "Shared":
        return self.lift(other) - self

    def __neg__(self) -> "Shared":
        return self._arranged(np.negative) if self.parts else self.copy()

    def __mul__(self, public: ArrayLike) -> "Shared":
        return self._scaled(np.multiply, public)

    def __lshift__(self, public: ArrayLike) -> "Shared":
        return self._scaled(np.left_shift, public)

    def __matmul__(self, public: ArrayLike) -> "Shared":
        right = self._public(public)
        if not self.parts and self.ndim == right.ndim == 2:
            return self._blank((len(self), right.shape[1]))
        return self.map(lambda part: self.scheme.matmul(part, right))

    def __rmatmul__(self, public: ArrayLike) -> "Shared":
        left = self._public(public)
        if not self.parts and self.ndim == left.ndim == 2:
            return self._blank((len(left), self.shape[1]))
        return self.map(lambda part: self.scheme.matmul(left, part))

    __radd__, __rmul__ = __add__, __mul__

    def sum(self, axis: Axes = None, keepdims: bool = False) -> "Shared":
        return self._reduced(axis, keepdims)

    def cumsum(self, axis: int | None = None) -> "Shared":
        return self.map(lambda part: part.cumsum(axis))


class XorShared(SharedArray):
    """Shares that XOR to the value."""

    __slots__ = ()
    combine = remove = np.bitwise_xor

    def __xor__(self, other: "Self | ArrayLike") -> Self:
        return self._joined(np.bitwise_xor, other)

    def __invert__(self) -> Self:
        return self ^ np.invert(self.dtype(0))

    def __and__(self, public: ArrayLike) -> Self:
        return self._scaled(np.bitwise_and, public)

    def __or__(self, public: ArrayLike) -> Self:
        return ~(~self & ~self._public(public))

    __rxor__, __rand__, __ror__ = __xor__, __and__, __or__

    def parity(self, axis: Axes = None, keepdims: bool = False) -> Self:
        """The XOR along an axis; where at most one bit is set, the OR."""
        return self._reduced(axis, keepdims)


class Bits(XorShared):
    """Booleans. Operations that send them pack eight to a byte."""

    __slots__ = ()
    dtype = np.bool_

    @staticmethod
    def encode(values: Any) -> NDArray[Any]:
        array = np.asarray(values)
        if array.dtype != bool and (SharedArray.encode(array) > 1).any():
            raise InputError("shared bits must be 0 or 1")
        return array.astype(bool, order="C")

    def words(self) -> "Words":
        """The words whose bits, lowest first, run along the last axis."""
        weights = np.uint64(1) << np.arange(self.shape[-1], dtype=np.uint64)
        return self.convert(Words, lambda part: part @ weights)

    def packed(self) -> "Octets":
        return self.convert(Octets, pack)


class Words(XorShared):
    """Unsigned 64-bit words, shared bit by bit."""

    __slots__ = ()

    def __lshift__(self, public: ArrayLike) -> "Words":
        return self._scaled(np.left_shift, public)

    def __rshift__(self, public: ArrayLike) -> "Words":
        return self._scaled(np.right_shift, public)

    def bits(self, count: int = 64) -> Bits:
        """The lowest `count` bits of each word along a new last axis, lowest first."""
        return self[..., None].packed().unpacked(count)

    def packed(self) -> "Octets":
        return self.convert(Octets, lambda part: np.ascontiguousarray(part).view(np.uint8))

    def planes(self) -> "Octets":
        """For a vector: row j packs bit j of every word."""
        return self.convert(Octets, to_planes)


class Octets(XorShared):
    """Bits packed eight to a byte along the last axis, lowest first: what AND gates and circuits work on."""

    __slots__ = ()
    dtype = np.uint8

    @staticmethod
    def encode(values: Any) -> NDArray[Any]:
        return np.array(values, np.uint8)

    def unpacked(self, count: int) -> Bits:
        return self.convert(Bits, lambda part: unpack(part, count).view(bool))

    def words(self) -> Words:
        """The inverse of `Words.packed`."""
        return self.convert(Words, lambda part: np.ascontiguousarray(part).view(np.uint64))

    def sliced_words(self, count: int) -> Words:
        """The inverse of `Words.planes`."""
        return self.convert(Words, lambda part: from_planes(part, count))
