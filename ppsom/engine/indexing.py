"""Reading a public table at a shared index. Learns: nothing."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ppsom.engine.arrays import Bits, Shared
from ppsom.engine.costs import page_bits
from ppsom.engine.hidden import concatenate
from ppsom.engine.logic import to_bits, to_shared, where
from ppsom.engine.sharing import hand_in
from ppsom.engine.work import CHUNK
from ppsom.errors import InputError, check_range


async def one_hot(index: Shared, size: int) -> Bits:
    """True at place `index` of a new last axis, for 0 <= index < size."""
    size = check_range("size", size, 1, 1 << 32)
    bits = await to_bits(index, max(size - 1, 1).bit_length())
    return (await _decode(bits.moveaxis(-1, 0), size)).moveaxis(0, -1)


async def lookup(table: ArrayLike, index: Shared | Bits) -> Shared:
    """`table[index]`, for 0 <= index < len(table). The index may come as `to_bits` would give it.

    The table is cut into pages. The high bits of the index pick a page, by a one-hot row times the
    public table; each low bit then halves that page. Both take about sqrt(len(table)) products.
    """
    entries = Shared.encode(table)
    if not entries.ndim or not entries.size:
        raise InputError("a table to look up needs at least one entry")
    bits, low = max(len(entries) - 1, 1).bit_length(), page_bits(len(entries), entries[0].size)
    padded = np.zeros(((-(-len(entries) >> low)) << low, *entries.shape[1:]), np.uint64)
    padded[: len(entries)] = entries
    pages = np.ascontiguousarray(padded.reshape(len(padded) >> low, -1).T).T  # the product runs along memory
    shape = index.shape[:-1] if isinstance(index, Bits) else index.shape
    flat = index.reshape(math.prod(shape), *index.shape[len(shape) :])
    result = index.scheme.constant(Shared, np.zeros((len(flat), entries[0].size), np.uint64))
    step = max(8 * CHUNK // max(pages.shape), 1)
    for start in range(0, len(flat), step):
        part = flat[start : start + step]
        digits = (await hand_in(part[:, :bits]) if isinstance(part, Bits) else await to_bits(part, bits)).T
        page = await to_shared((await _decode(digits[low:], len(pages))).T) @ pages
        for bit in digits[:low][::-1]:
            half = page.shape[1] // 2
            page = await where(bit[:, None], page[:, half:], page[:, :half])
        result[start : start + step] = page
    return result.reshape(shape + entries.shape[1:])


async def _decode(bits: Bits, size: int) -> Bits:
    """One-hot along the first axis, from bits along it, lowest first. Each bit splits the places so far in two."""
    places = concatenate([~bits[:1], bits[:1]])
    for bit in bits[1:]:
        upper = await bits.scheme.and_bits(bit, places[: size - len(places)])
        places = concatenate([places[: len(upper)] ^ upper, places[len(upper) :], upper])
    return places[:size]
