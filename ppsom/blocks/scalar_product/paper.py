"""The scalar product of Vaidya and Clifton (2002), which hides each vector behind too few random numbers."""

from collections.abc import Sequence
from fractions import Fraction
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.decimals import scaled_range
from ppsom.blocks.exact import Number, Range, signed
from ppsom.blocks.scalar_product.task import discloses, dot, longest, product_bound, running
from ppsom.blocks.wire import IntegerLink, bytes_for, words_for
from ppsom.crypto.bits import from_words
from ppsom.crypto.generator import Generator
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.task import Protocol

MAX_LENGTH = 5_000  # the public matrix has half its square of entries


def public_matrix(seed: int, length: int) -> NDArray[np.int64]:
    """The matrix C that both parties know: `length` by half of that."""
    key = sha256(f"Vaidya-Clifton {seed}".encode()).digest()[:16]
    return Generator(key).integers(1 << 20, (length, (length + 1) // 2))


def block_of(columns: int, blocks: int) -> list[int]:
    """The block of each of C's columns. Neighbouring columns share a block."""
    return [column * min(blocks, columns) // columns for column in range(columns)]


async def vaidya_clifton(
    me: Party, values: Sequence[Number], within: Range, *, blocks: int = 1, tag: str = "product"
) -> Fraction:
    """Return the scalar product of the first party's x and the second's y.

    Breaks: the first party alone gets n/2 - `blocks` equations in y, and the second n/2 + `blocks` in x.
    """
    scaled = within.scale(values)
    matrix = public_matrix(me.public.seed, len(scaled))
    link = IntegerLink(me, me.peers[0], tag, words_for(product_bound(within, len(scaled))) + 1)
    role = _alice if me.name == me.parties[0] else _bob
    product = await role(link, scaled, matrix, block_of(matrix.shape[1], blocks))
    return Fraction(signed(product, link.modulus), within.denominator**2)


async def _alice(bob: IntegerLink, x: list[int], matrix: NDArray[np.int64], homes: list[int]) -> int:
    """Send u = x + Cp for a random p. From the reply, send u.y - v.p and the sums of p over each block."""
    p = from_words(bob.me.tape.ring((len(homes), bob.words)))
    await bob.send("u", [entry + dot(row.tolist(), p) for entry, row in zip(x, matrix)])
    uy, *v = await bob.receive("v", 1 + len(homes))
    sums = [0] * len(set(homes))
    for home, value in zip(homes, p):
        sums[home] += value
    await bob.send("partial", [uy - dot(v, p), *sums])
    (product,) = await bob.receive("result", 1)
    return product


async def _bob(alice: IntegerLink, y: list[int], matrix: NDArray[np.int64], homes: list[int]) -> int:
    """Reply with u.y and v = C'y + q, for a random q that is the same throughout each block. Then add q.p back."""
    u = await alice.receive("u", len(y))
    q = from_words(alice.me.tape.ring((len(set(homes)), alice.words)))
    await alice.send("v", [dot(u, y), *(dot(column.tolist(), y) + q[home] for column, home in zip(matrix.T, homes))])
    partial, *sums = await alice.receive("partial", 1 + len(q))
    product = partial + dot(q, sums)
    await alice.send("result", [product])
    return product


async def _product(me: Party, values: Sequence[int], within: Range) -> Fraction:
    return await vaidya_clifton(me, values, within, blocks=me.params.blocks)


def _check(public: Public) -> None:
    if longest(public) > MAX_LENGTH:
        raise InputError(f"`paper` takes vectors of up to {MAX_LENGTH:,} values, not {longest(public):,}; use `secure`")


def _traffic(public: Public) -> int:
    length = longest(public)
    words = words_for(product_bound(scaled_range(public), length)) + 1
    return bytes_for(length + (length + 1) // 2 + min(public.params.blocks, length) + 3, words)


PROTOCOL = Protocol(
    run=running(_product),
    discloses=discloses,
    leaks="Each party gets about half as many linear equations in the other's vector as it has values, "
    "which can fix a vector of 0s and 1s.",
    check=_check,
    traffic=_traffic,
)
