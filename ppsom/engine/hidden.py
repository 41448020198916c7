"""What every kind of hidden array has: its components, and their indexing, reshaping and joining."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

import numpy as np
from attrs import define
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from ppsom.engine.work import Array
from ppsom.errors import InputError

if TYPE_CHECKING:
    from ppsom.engine.scheme import Scheme

Axes = int | tuple[int, ...] | None
Shape = tuple[int, ...]
AnyShared = TypeVar("AnyShared", bound="SharedArray")

NOBODY: frozenset[str] = frozenset()
_EMPTY = np.dtype([])  # an array of these has a shape and takes no memory


@define
class _Memory:
    """What an array and its views have in common, so that an assignment to one of them holds for all.

    single: an assignment has left only the first component right.
    abandoned: an assignment has moved one of them to new memory, where the others cannot follow.
    """

    single: bool = False
    abandoned: bool = False


class SharedArray:
    """What one party holds of a hidden array. Indexing and reshaping follow numpy.

    parts: this party's components, each of the array's shape. The first components of all holders make up the value. A
        replicated sharing has a second one, and a party that holds no share has none.
    owed: the parties that are not servers and have yet to hand in their part.
    """

    __slots__ = ("_memory", "_parts", "owed", "scheme", "shape")
    __array_ufunc__ = None  # makes `ndarray + shared` call our reflected operators

    dtype: ClassVar[type[np.generic]] = np.uint64
    combine: ClassVar[np.ufunc]
    remove: ClassVar[np.ufunc]

    def __init__(
        self, scheme: "Scheme", parts: Sequence[Array], shape: Shape = (), owed: frozenset[str] = NOBODY
    ) -> None:
        self.scheme, self._parts, self.owed = scheme, parts, owed
        self.shape: Shape = parts[0].shape if parts else shape
        self._memory: _Memory | None = None

    @property
    def parts(self) -> Sequence[Array]:
        if self._memory is None:
            return self._parts
        if self._memory.abandoned:
            raise InputError(
                "this array shares memory with one that was assigned a private input, which only that one has; "
                "assign as in x[0, 1] = y and take views afterwards, or assign `await engine.hand_in(y)`"
            )
        return self._parts[:1] if self._memory.single else self._parts

    @staticmethod
    def encode(values: Any) -> NDArray[Any]:
        """Integers as a new array of 64-bit words. It is in C order, so a reshape is a view at all parties or none."""
        array = np.asarray(values)
        if array.dtype.kind in "iub":
            return array.astype(np.uint64, order="C")
        items = np.asarray(values, object)
        if not all(isinstance(item, int | np.integer) and -(2**63) <= int(item) < 2**64 for item in items.flat):
            raise InputError("shares hold integers of at most 64 bits: scale and round other numbers first")
        return np.array([int(item) % 2**64 for item in items.flat], np.uint64).reshape(items.shape)

    @property
    def share(self) -> Array:
        """This party's summand of the value."""
        return self.parts[0] if self._parts else np.broadcast_to(self.dtype(0), self.shape)

    @property
    def is_blank(self) -> bool:
        """Whether this party holds nothing of it. It may then skip any steps that take no input and open nothing."""
        return not self.parts

    def lift(self, value: "Self | ArrayLike") -> Self:
        """`value` as an array of this kind: itself, or shares of a public value."""
        return value if isinstance(value, type(self)) else self.scheme.constant(type(self), self._public(value))

    def map(self, linear: Callable[[Array], Any]) -> Self:
        """Apply a linear function, such as any rearrangement, to the hidden array."""
        return self.convert(type(self), linear)

    def convert(self, kind: type[AnyShared], linear: Callable[[Array], Any]) -> AnyShared:
        """`map`, for a function whose result is of another kind."""
        shape = () if self.parts else np.shape(linear(self.share))
        return self._related(kind(self.scheme, [np.asarray(linear(part)) for part in self.parts], shape, self.owed))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Self:
        return self._arranged(np.ndarray.transpose)

    def reshape(self, *shape: Any) -> Self:
        return self._arranged(np.ndarray.reshape, *shape)

    def ravel(self) -> Self:
        return self._arranged(np.ndarray.ravel)

    def transpose(self, *axes: Any) -> Self:
        return self._arranged(np.ndarray.transpose, *axes)

    def moveaxis(self, source: int, destination: int) -> Self:
        return self._arranged(np.moveaxis, source, destination)

    def broadcast_to(self, shape: Shape) -> Self:
        return self if shape == self.shape else self._arranged(np.broadcast_to, shape)

    def take(self, indices: ArrayLike, axis: int = 0) -> Self:
        return self._arranged(np.ndarray.take, indices, axis)

    def copy(self) -> Self:
        return self._arranged(np.ndarray.copy)

    def __len__(self) -> int:
        return len(self.parts[0] if self.parts else np.empty(self.shape, _EMPTY))

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Self:
        return self._arranged(np.ndarray.__getitem__, index)

    def __setitem__(self, index: Any, value: "Self | ArrayLike") -> None:
        new = self.lift(value)
        targets, sources = _aligned([self, new])
        if not new.owed <= self.owed:
            if not self.scheme.keeps_inputs_apart:
                targets = [self.share.copy()] if targets or sources else []
            if self._memory:
                self._memory.abandoned = True
            self._memory, self.owed = None, self.owed | new.owed
        elif 0 < len(sources) < len(targets):
            targets = targets[:1]
            if self._memory:
                self._memory.single = True
        self._parts = targets
        for target, source in zip(targets, sources or [new.share]):
            target[index] = source

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape})"

    def _hidden(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a shared value is hidden: await engine.less, equal, where or reveal")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __array__ = _hidden

    def _public(self, value: Any) -> Array:
        if isinstance(value, SharedArray):
            raise TypeError(
                f"this operation on {type(self).__name__} and {type(value).__name__} takes messages: "
                "await engine.multiply, matmul, logical_and, where or a conversion"
            )
        return self.encode(value)

    def _blank(self, shape: Shape) -> Self:
        return type(self)(self.scheme, (), shape, self.owed)

    def _arranged(self, move: Callable[..., Any], *args: Any) -> Self:
        if not self._parts:
            return self._blank(move(np.empty(self.shape, _EMPTY), *args).shape)
        parts = [np.asarray(move(part, *args)) for part in self.parts]
        return self._related(type(self)(self.scheme, parts, (), self.owed))

    def _related(self, derived: AnyShared) -> AnyShared:
        """`derived`, tied to this array if it is a view of it."""
        if self._parts and np.may_share_memory(self._parts[0], derived._parts[0]):
            derived._memory = self._memory = self._memory or _Memory()
        return derived

    def _scaled(self, operator: np.ufunc, public: ArrayLike) -> Self:
        words = self._public(public)
        return self._arranged(operator, words) if self.parts else self._blank(_broadcast(self.shape, words.shape))

    def _joined(self, operator: np.ufunc, other: "Self | ArrayLike") -> Self:
        other = self.lift(other)
        if self.parts and other.parts:
            both = _aligned([self, other]) if self.owed or other.owed else (self.parts, other.parts)
            parts = [np.asarray(operator(left, right)) for left, right in zip(*both)]
        elif self.parts or other.parts:
            parts = [np.asarray(operator(self.share, other.share))]
        else:
            return type(self)(self.scheme, (), _broadcast(self.shape, other.shape), self.owed | other.owed)
        return _combined(self, parts, self.owed | other.owed)

    def _reduced(self, axis: Axes, keepdims: bool) -> Self:
        if self.parts:
            return self._arranged(self.combine.reduce, axis, self.dtype, None, keepdims)
        gone = np.arange(self.ndim)[slice(None) if axis is None else np.array(axis, int, ndmin=1)]
        return self._blank(
            tuple(1 if at in gone else n for at, n in enumerate(self.shape) if keepdims or at not in gone)
        )


def concatenate(arrays: Sequence[AnyShared], axis: int = 0) -> AnyShared:
    return _assembled(np.concatenate, arrays, axis)


def stack(arrays: Sequence[AnyShared], axis: int = 0) -> AnyShared:
    return _assembled(np.stack, arrays, axis)


def _assembled(join: Callable[..., Array], arrays: Sequence[AnyShared], axis: int) -> AnyShared:
    first = arrays[0]
    arrays = [first.lift(array) for array in arrays]
    held, owed = _aligned(arrays), NOBODY.union(*[array.owed for array in arrays])
    if not any(held):
        return type(first)(first.scheme, (), join([np.empty(x.shape, _EMPTY) for x in arrays], axis).shape, owed)
    components = zip(*held) if all(held) else [[array.share for array in arrays]]
    return _combined(first, [join(parts, axis) for parts in components], owed)


def _combined(like: AnyShared, parts: list[Array], owed: frozenset[str]) -> AnyShared:
    """Numpy orders a result in memory by its operands, of which an input's owner may lack some. So we fix the order."""
    return type(like)(like.scheme, [np.asarray(part, order="C") for part in parts] if owed else parts, (), owed)


def _aligned(arrays: Sequence[SharedArray]) -> list[Sequence[Array]]:
    """The arrays' components. Where inputs are kept apart and some array has one, the others get zeros for it."""
    if not (arrays[0].scheme.keeps_inputs_apart and any(x.owed for x in arrays)):
        return [x.parts for x in arrays]
    return [x.parts if x.owed else [*x.parts, np.zeros(x.shape, x.dtype)] for x in arrays]


def _broadcast(left: Shape, right: Shape) -> Shape:
    return left if left == right or not right else np.broadcast_shapes(left, right)
