"""A scalar product with a trusted dealer (Du and Atallah), who shares out the product of two masks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.exact import signed
from ppsom.blocks.scalar_product.task import dot
from ppsom.blocks.wire import modulus_of, receive_integers, to_words, words_for
from ppsom.crypto.bits import from_words
from ppsom.crypto.generator import Generator
from ppsom.engine.additive.dealer import DealerSource, Desk, service
from ppsom.runtime import Party

SERVICE = "scalar-product"


async def dealt_product(me: Party, values: Sequence[int], bound: int, tag: str) -> int:
    """Return x.y, which is under half of `bound` in size, as (x + a).y - a.(y + b) + a.b for the dealer's a and b.

    Learns: each party gets the product, and the dealer the vectors' length.
    Breaks: the dealer and one party, together, unmask the other's vector.
    """
    source, (peer,) = me.session(DealerSource), me.peers
    shape = len(values), words_for(bound)
    *mask, share = draw_mask(await source.stream(), *shape)
    if (correction := await source.ask(SERVICE, shape, np.uint64, (1, shape[1]))) is not None:
        (share,) = from_words(correction)
    me.observe(f"{tag}/mask", to_words([*mask, share], shape[1]))
    await me.send(peer, f"{tag}/masked", to_words([value + pad for value, pad in zip(values, mask)], shape[1]))
    theirs = await receive_integers(me, peer, f"{tag}/masked", shape)
    share += dot(theirs, values) if me.index else -dot(theirs, mask)
    await me.send(peer, f"{tag}/share", to_words([share], shape[1]))
    (other,) = await receive_integers(me, peer, f"{tag}/share", (1, shape[1]))
    return signed(share + other, modulus_of(shape[1]))


def draw_mask(stream: Generator, length: int, words: int) -> list[int]:
    """A party's mask and then one more number, which for the first party is its share of a.b."""
    return from_words(stream.ring((length + 1, words)))


@service(SERVICE)
def _second_share(desk: Desk, length: int, words: int) -> NDArray[np.uint64]:
    (*a, share), (*b, _) = (draw_mask(stream, length, words) for stream in desk.streams)
    return to_words([dot(a, b) - share], words)
