"""The scalar product of Vaidya and Clifton (2002), which hides each vector behind too few random numbers."""

from collections.abc import Sequence
from fractions import Fraction
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.exact import Number, Range, signed
from ppsom.blocks.scalar_product.task import discloses, dot, longest, product_bound, running
from ppsom.blocks.wire import from_words, receive_integers, to_words, words_for
from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.task import Protocol

MAX_LENGTH = 5_000  # the public matrix has half its square of entries


def public_matrix(seed: int, length: int) -> NDArray[np.int64]:
    """The matrix C that both parties know: `length` by half of that."""
    key = sha256(f"Vaidya-Clifton {seed}".encode()).digest()[:KEY_BYTES]
    return Generator(key).integers(1 << 20, (length, (length + 1) // 2))


def block_of(columns: int, blocks: int) -> list[int]:
    """The block of each of C's columns. Neighbouring columns share a block."""
    return [column * min(blocks, columns) // columns for column in range(columns)]


async def vaidya_clifton(
    me: Party, values: Sequence[Number], within: Range, *, blocks: int = 1, tag: str = "product"
) -> Fraction:
    """Return the scalar product of the first party's x and the second's y.

    The first sends u = x + Cp for a random p. The second replies with u.y and v = C'y + q, where q is random but the
    same throughout each block. The first sends u.y - v.p and the block sums of p, with which the second removes q.p.

    Breaks: the first party alone gets n/2 - `blocks` equations in y, and the second n/2 + `blocks` in x.
    """
    scaled, (peer,) = within.scale(values), me.peers
    matrix = public_matrix(me.public.seed, len(scaled))
    homes = block_of(matrix.shape[1], blocks)
    count, words = len(set(homes)), words_for(product_bound(within, len(scaled))) + 1

    async def receive(name: str, length: int) -> list[int]:
        return await receive_integers(me, peer, f"{tag}/{name}", (length, words))

    if me.index == 0:
        p = from_words(me.tape.ring((len(homes), words)))
        await me.send(peer, f"{tag}/u", to_words([x + dot(row.tolist(), p) for x, row in zip(scaled, matrix)], words))
        uy, *v = await receive("v", 1 + len(homes))
        sums = [0] * count
        for home, value in zip(homes, p):
            sums[home] += value
        await me.send(peer, f"{tag}/partial", to_words([uy - dot(v, p), *sums], words))
        (product,) = await receive("result", 1)
    else:
        u, q = await receive("u", len(scaled)), from_words(me.tape.ring((count, words)))
        v = [dot(column.tolist(), scaled) + q[home] for column, home in zip(matrix.T, homes)]
        await me.send(peer, f"{tag}/v", to_words([dot(u, scaled), *v], words))
        partial, *sums = await receive("partial", 1 + count)
        product = partial + dot(q, sums)
        await me.send(peer, f"{tag}/result", to_words([product], words))
    return Fraction(signed(product, 1 << 64 * words), within.denominator**2)


async def _product(me: Party, values: Sequence[int], within: Range) -> Fraction:
    return await vaidya_clifton(me, values, within, blocks=me.params["blocks"])


def _check(public: Public) -> None:
    if longest(public) > MAX_LENGTH:
        raise InputError(f"`paper` takes vectors of up to {MAX_LENGTH:,} values, not {longest(public):,}; use `secure`")


PROTOCOL = Protocol(
    run=running(_product),
    discloses=discloses,
    leaks="Each party gets about half as many linear equations in the other's vector as it has values, "
    "which can fix a vector of 0s and 1s.",
    check=_check,
)
