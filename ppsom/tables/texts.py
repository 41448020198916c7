"""A column of text in Arrow's memory, where a million cells are searched or converted without a Python object each.

A column stays in the pieces in which it was parsed. Arrays cross to and from numpy as buffers: pyarrow's own
conversions import pandas, which would slow every command.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Codes = NDArray[np.integer]
T = TypeVar("T")

_BATCH = 4096
_CACHED = 1 << 14  # cells


class Texts:
    """Cells as written, without outer spaces. An integer picks a cell; a slice, mask or array of rows picks several."""

    def __init__(self, pieces: Iterable[pa.LargeStringArray]) -> None:
        self._array = pa.chunked_array([piece for piece in pieces if len(piece)], pa.large_string())
        self._coded: tuple[pa.Array, Codes] | None = None

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Texts":
        return cls([_array_of(texts)])

    @classmethod
    def of_integers(cls, values: NDArray[np.integer]) -> "Texts":
        return cls([_from_numpy(values).cast(pa.large_string())])

    @classmethod
    def blank(cls, count: int) -> "Texts":
        return cls([_blank(count)])

    @classmethod
    def of_nullable(cls, array: pa.ChunkedArray) -> tuple["Texts", Mask]:
        """Return the cells with a null as an empty one, and which of them were not null."""
        if not array.null_count:
            return cls(array.chunks), np.ones(len(array), np.bool_)
        return cls(pc.coalesce(array, _blank(len(array))).chunks), _to_mask(array.is_valid().combine_chunks())

    @classmethod
    def joined(cls, parts: Iterable["Texts"]) -> "Texts":
        return cls(piece for part in parts for piece in part._array.chunks)

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _BATCH):
            yield from self._array[start : start + _BATCH].to_pylist()

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return self._array[int(rows)].as_py()
        if isinstance(rows, slice) and rows.step is None:
            return Texts(self._array[rows].chunks)
        picked = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        picked = np.flatnonzero(picked) if picked.dtype == np.bool_ else picked
        if self._array.num_chunks == 1 or (picked[1:] < picked[:-1]).any():
            return Texts(_taken(self._array, picked).chunks)
        # Arrow would first join the pieces.
        pieces, starts = self._array.chunks, self._starts()
        parts = np.split(picked, np.searchsorted(picked, starts[1:-1]))
        taken = [_taken(piece, part - start) for piece, part, start in zip(pieces, parts, starts)]
        return Texts([pa.concat_arrays(taken)] if 0 < len(picked) <= _BATCH else taken)

    def tolist(self) -> list[str]:
        return self.mapped(lambda texts: texts)

    def mapped(self, meanings: Callable[[list[str]], list[T]]) -> list[T]:
        """Return what `meanings` makes of the cells, one for one. Where a few values repeat, it sees each once."""
        sample = self._array[:_BATCH]
        if 2 * len(sample.unique()) >= len(sample):
            return meanings(self._array.to_pylist())
        distinct, codes = self.coded()
        return decoded(meanings(distinct), codes)

    def coded(self) -> tuple[list[str], Codes]:
        """Return the different cells in the order of their first rows, and which of them each row has."""
        if self._coded is None:
            pieces = self._array.dictionary_encode().chunks
            distinct = pieces[-1].dictionary if pieces else _blank(0)
            codes = (np.from_dlpack(piece.indices) for piece in pieces)
            self._coded = distinct, _joined(codes, np.min_scalar_type(len(distinct)))
        return self._coded[0].to_pylist(), self._coded[1]

    def trimmed(self) -> "Texts":
        """Return cells that were taken as Arrow had them without their outer spaces."""
        pieces = self._array.chunks
        return Texts(pc.utf8_trim_whitespace(piece) if _may_have_outer_spaces(piece) else piece for piece in pieces)

    def counts(self) -> dict[str, int]:
        """Return how often each different cell occurs, the empty one aside."""
        distinct, codes = self.coded()
        return {text: count for text, count in zip(distinct, np.bincount(codes).tolist()) if text}

    def filled(self) -> Mask:
        return _joined(map(_filled, self._array.chunks), np.bool_)

    def isin(self, texts: Iterable[str]) -> Mask:
        return _joined(map(_to_mask, pc.is_in(self._array, value_set=_array_of(texts)).chunks), np.bool_)

    def holds(self, character: str) -> bool:
        """Tell whether some cell has this ASCII character in it."""
        return any(_holds(piece, character) for piece in self._array.chunks)

    def occurrences(self, part: str) -> NDArray[np.int64]:
        """Return how often each cell has `part` within it."""
        return _joined(map(np.from_dlpack, pc.count_substring(self._array, part).chunks), np.int64)

    def replaced(self, old: str, new: str) -> "Texts":
        """Return the cells with `new` for every `old` within them."""
        return Texts(pc.replace_substring(self._array, old, new).chunks)

    def without(self, texts: Collection[str]) -> "Texts":
        """Return the cells with those that are one of `texts` left empty."""
        search = _search(frozenset(texts))
        found = ((piece, search(piece)) for piece in self._array.chunks)
        return Texts(
            pc.if_else(_from_mask(unwanted), _blank(len(piece)), piece) if unwanted.any() else piece
            for piece, unwanted in found
        )

    def floats(self, mark: str, gaps: Collection[str] = ()) -> NDArray[np.float64] | None:
        """Convert numbers in bulk, if all have only digits, sign, exponent and the decimal `mark`.

        An empty cell is NaN, as is one of `gaps`.
        """
        values, search = np.empty(len(self)), _search(frozenset(gaps))
        jobs = list(zip(self._array.chunks, np.split(values, self._starts()[1:-1])))
        return values if all(side_by_side(lambda job: _convert(job[0], job[1], mark, search), jobs)) else None

    def _starts(self) -> list[int]:
        """Where each piece starts, and the last one ends."""
        return [0, *accumulate(map(len, self._array.chunks))]


class _Search:
    """Finds the cells that are one of some texts. Among numbers, their last bytes rule out nearly all."""

    def __init__(self, texts: Collection[str]) -> None:
        self._wanted = _array_of(texts)
        self._endings = np.zeros(256, np.bool_)
        self._endings[[text.encode()[-1] for text in texts if text]] = True
        self.may_be_numbers = any(character.isdigit() for text in texts for character in text)

    def __call__(self, piece: pa.Array) -> Mask:
        ends, data = _layout(piece)
        found = (
            self._endings.take(data.take(ends[1:] - 1, mode="clip")) if data.size else np.zeros(len(piece), np.bool_)
        )
        if (rows := np.flatnonzero(found)).size:
            found[rows] = _to_mask(pc.is_in(_taken(piece, rows), value_set=self._wanted))
        return found


_search = lru_cache(maxsize=16)(_Search)  # every column of a table asks for the same


def decoded(values: Sequence[T], codes: Codes) -> list[T]:
    """Return the value that each code stands for."""
    table, found = np.array(values, object), []
    for start in range(0, len(codes), _CACHED):
        found += table.take(codes[start : start + _CACHED]).tolist()
    return found


def side_by_side(work: Callable[[Any], T], pieces: Sequence[Any]) -> list[T]:
    """Do `work`, which lets go of the GIL, on each piece, with as many threads as Arrow would use."""
    if len(pieces) <= 1 or pa.cpu_count() == 1:
        return list(map(work, pieces))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, pieces))


def is_utf8(data: bytes | memoryview) -> bool:
    """Check with no copy, as one cell."""
    try:
        _assembled(np.array([0, len(data)], np.int64), data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _convert(piece: pa.Array, values: NDArray[np.float64], mark: str, gaps: _Search) -> bool:
    """Write a piece's numbers into `values`, or tell that some cell is none."""
    ends, data = _layout(piece)
    filled, has_letters = ends[1:] > ends[:-1], data.max(initial=0) > ord("9")
    if mark == ",":  # the marks change places, so that a point is refused
        data = data ^ ((data | 2) == ord(".")).view(np.uint8) * np.uint8(2)
    # With no letter in sight, the search for gaps is put off until some cell fails.
    if has_letters or gaps.may_be_numbers or (numbers := _as_floats(ends, data, filled)) is None:
        filled &= ~gaps(piece)
        if (numbers := _as_floats(ends, data, filled)) is None:
            return False
    values[:] = numbers
    values[~filled] = np.nan
    if not has_letters or not (odd := np.flatnonzero(~np.isfinite(values) & filled)).size:
        return True
    return not any(_holds(_taken(piece, odd), letter) for letter in "nN")  # Arrow also takes "inf" and "nan"


def _as_floats(ends: NDArray[np.int64], data: NDArray[np.uint8], valid: Mask) -> NDArray[np.float64] | None:
    try:
        return np.frombuffer(_assembled(ends, data, valid).cast(pa.float64()).buffers()[1], np.float64, len(valid))
    except pa.ArrowInvalid:
        return None


def _may_have_outer_spaces(piece: pa.Array) -> bool:
    ends, data = _layout(piece)
    signed = data.view(np.int8)  # all that is not ASCII is then below the space too
    if signed.min(initial=127) > ord(" "):
        return False
    return bool(min(signed.take(places, mode="clip").min() for places in (ends, ends - 1)) <= ord(" "))


def _holds(piece: pa.Array, character: str) -> bool:
    return bool((_layout(piece)[1] == ord(character)).any())


def _filled(piece: pa.Array) -> Mask:
    ends = _layout(piece)[0]
    return ends[1:] > ends[:-1]


def _layout(piece: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Return where each cell starts and the last one ends, and the cells' bytes end to end."""
    _, ends, data = piece.buffers()
    ends = np.frombuffer(ends, np.int64, len(piece) + 1, 8 * piece.offset)
    return ends - ends[0] if ends[0] else ends, np.frombuffer(data, np.uint8)[ends[0] : ends[-1]]


def _assembled(ends: NDArray[np.int64], data: Any, valid: Mask | None = None) -> pa.Array:
    """Undo `_layout`."""
    buffers = [None if valid is None else _bitmap(valid), pa.py_buffer(ends), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(ends) - 1, buffers)


def _array_of(texts: Iterable[str]) -> pa.Array:
    encoded = [text.strip().encode(errors="backslashreplace") for text in texts]
    return _assembled(np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded))


def _blank(count: int) -> pa.Array:
    return _assembled(np.zeros(count + 1, np.int64), b"")


def _taken(array: Any, rows: NDArray[Any]) -> Any:
    return array.take(_from_numpy(rows))


def _from_numpy(values: NDArray[np.integer]) -> pa.Array:
    values = np.ascontiguousarray(values, np.uint64 if values.dtype.kind == "u" else np.int64)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def _to_mask(array: pa.BooleanArray) -> Mask:
    return np.from_dlpack(array.cast(pa.uint8())).view(np.bool_)


def _from_mask(mask: Mask) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, _bitmap(mask)])


def _bitmap(mask: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))


def _joined(parts: Iterable[NDArray[Any]], dtype: Any) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype, casting="unsafe")
