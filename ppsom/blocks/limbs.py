"""Integers of any size on shares of 64 bits, as limbs: their scalar product, and moving the carries between limbs.

Learns: nothing. Limbs that have not been carried would tell more than the number that they make, so what may be opened
is just that number's bits.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.exact import signed
from ppsom.blocks.wire import to_words
from ppsom.crypto.bits import from_words, pack
from ppsom.engine import Bits, Shared, circuits
from ppsom.engine.meter import price_of
from ppsom.engine.product import Layout, PrivateMatrix, Workload
from ppsom.engine.work import Array
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.tables import limits

BITS = 16  # of a limb in a product
MOST_LIMBS = 10**9  # in a vector; the sum at any place then stays below 2**62

_CHUNK_LIMBS = 1 << 20


async def hidden_product(me: Party, values: Sequence[int], length: int, largest: int) -> Bits:
    """The bits of the scalar product of two parties' vectors, whose `length` values are at most `largest` in size.

    Cost: a block product of the first party's limbs with the second's, and one long addition.
    """
    count = _limb_count(largest)
    limits.check(length * count, MOST_LIMBS, f"limbs of {BITS} bits", "a vector to multiply")
    products, (first, second) = engine.constant(me, np.zeros((count, count), np.int64)), me.parties
    for start, layout in _chunks(length, count).items():
        own = _limbs(values[start : start + layout.columns], count)
        left = await PrivateMatrix.of(me, layout, own.T if me.name == first else own.T[:0], Workload(count, sums=False))
        products += await left.times(engine.private(me, second, own, (layout.columns, count)))
        me.progress(start + layout.columns, length)
    return await carried(products.map(_by_place), BITS)


async def carried(limbs: Shared, width: int) -> Bits:
    """The bits of the integers whose limbs of `width` bits run along the last axis: two's complement, lowest first.

    A limb may be negative, and may overflow into as many more as fit a word, but for two bits to spare.
    """
    *shape, places = limbs.shape
    pieces, count = 64 // width, limbs.size // places
    offset = 1 << (pieces * width - 1)
    back = in_limbs(-sum(offset << (width * place) for place in range(places)) % 2 ** (width * places), places, width)
    bits = await engine.to_bits(limbs + np.uint64(offset) + back, pieces * width)
    cut, addends = bits.reshape(count, places, pieces, width), bits.lift(np.zeros((pieces, places, width, count), bool))
    for piece in range(pieces):
        addends[piece, piece:] = cut[:, : places - piece, piece].moveaxis(0, -1)
    a, b = await circuits.carry_save(addends.reshape(pieces, places * width, count).packed())
    return (await circuits.add(a, b, 0)).unpacked(count).T.reshape(*shape, places * width)


def in_limbs(number: int, count: int, width: int) -> list[int]:
    """Lowest first, and each with the number's sign."""
    sign = -1 if number < 0 else 1
    return [sign * ((abs(number) >> (width * place)) % 2**width) for place in range(count)]


def number(bits: NDArray[np.bool_]) -> int:
    """The integer whose `carried` bits were opened."""
    return signed(from_words(pack(bits)[None])[0], 2 ** len(bits))


def traffic(public: Public, length: int, largest: int) -> int:
    """About the bytes of `hidden_product`."""
    costs, count = engine.costs_of(public), _limb_count(largest)
    outsiders = len(set(public.parties).difference(public.servers))
    carries = price_of(costs, lambda limbs: carried(limbs, BITS), _places(count))
    product = sum(costs.product(layout, Workload(count, sums=False)) for layout in _chunks(length, count).values())
    return 8 * length * count * outsiders + product + carries.traffic


def _chunks(length: int, count: int) -> dict[int, Layout]:
    """By where it starts, each part of the first party's limbs, as a matrix with a column for each value."""
    step = _CHUNK_LIMBS // count
    return {start: Layout.horizontal([count, 0], min(step, length - start)) for start in range(0, length, step)}


def _limb_count(largest: int) -> int:
    return largest.bit_length() // BITS + 1


def _places(count: int) -> int:
    """The limbs of a sum of products, with a whole word from the highest product on."""
    return 2 * (count - 1) + 64 // BITS


def _limbs(values: Sequence[int], count: int) -> Array:
    """A row for each value, lowest limb first. Only the last is signed."""
    limbs = to_words(values, count * BITS // 64 + 1).view(np.uint16)[:, :count].astype(np.int64)
    limbs[:, -1] = limbs[:, -1].astype(np.int16)
    return limbs


def _by_place(products: Array) -> Array:
    """The sums of the antidiagonals."""
    places, sums = np.arange(len(products)), np.zeros(_places(len(products)), np.uint64)
    np.add.at(sums, places[:, None] + places, products)
    return sums
