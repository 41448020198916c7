"""Integers of any size in a message: a row of 64-bit words for each, so that its size tells nothing of the values."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.bits import from_words
from ppsom.errors import MalformedMessage
from ppsom.runtime import Party

HEADER_BYTES = 16  # of an array of two or three dimensions


def words_for(largest: int) -> int:
    """How many words hold any integer up to that size, with its sign."""
    return largest.bit_length() // 64 + 1


def modulus_of(words: int) -> int:
    """The modulus of integers that are sent in so many words."""
    return 1 << (64 * words)


def to_words(values: Sequence[int], words: int) -> NDArray[np.uint64]:
    """A row for each value modulo 2**(64 * words), lowest word first."""
    mask = modulus_of(words) - 1
    data = b"".join([(value & mask).to_bytes(8 * words, "little") for value in values])
    return np.frombuffer(data, np.uint64).reshape(len(values), words)


def bytes_for(count: int, words: int) -> int:
    """The size of a message of `count` integers, with its header."""
    return HEADER_BYTES + 8 * count * words


async def receive_integers(me: Party, sender: str, tag: str, shape: tuple[int, int]) -> list[int]:
    """The integers that `sender` put through `to_words`. `shape` is their number, and the words of each."""
    return from_words(await me.receive_array(sender, tag, np.uint64, shape))


async def receive_size(me: Party, sender: str, tag: str, most: int) -> int:
    """A number from 0 to `most`. It is checked here, because memory is then taken for that many things."""
    size = await me.receive(sender, tag)
    if not isinstance(size, int) or not 0 <= size <= most:
        raise MalformedMessage(f"{sender} sent {me.name} a malformed {tag!r}: not a number from 0 to {most:,}", sender)
    return size


@attrs.frozen
class IntegerLink:
    """Lists of integers of `words` words each, to and from one peer, under tags that begin with `tag`."""

    me: Party
    peer: str
    tag: str
    words: int

    @property
    def modulus(self) -> int:
        return modulus_of(self.words)

    async def send(self, name: str, values: Sequence[int]) -> None:
        await self.me.send(self.peer, f"{self.tag}/{name}", to_words(values, self.words))

    async def receive(self, name: str, count: int) -> list[int]:
        return await receive_integers(self.me, self.peer, f"{self.tag}/{name}", (count, self.words))
