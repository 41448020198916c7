"""An exact scalar product: a block product of the values' limbs or, with a dealer, a product of masked vectors."""

from collections.abc import Sequence
from fractions import Fraction

from ppsom import engine
from ppsom.blocks import limbs
from ppsom.blocks.decimals import scaled_range
from ppsom.blocks.exact import Number, Range
from ppsom.blocks.matching import serve_matching
from ppsom.blocks.scalar_product.dealt import dealt_product
from ppsom.blocks.scalar_product.task import (
    Vector,
    discloses,
    lengths,
    longest,
    product_bound,
    refuse_unlike_lengths,
    running,
)
from ppsom.blocks.servers import helpers_learn
from ppsom.blocks.wire import bytes_for, words_for
from ppsom.runs import Outcome, Public
from ppsom.runs.public import DEALER
from ppsom.runtime import Party
from ppsom.task import Protocol


async def secure_product(me: Party, values: Sequence[Number], within: Range, *, tag: str = "product") -> Fraction:
    """Return the exact scalar product of two parties' vectors. It uses the dealer or other servers, if there are any.

    Learns: each party gets the product and the vectors' length.
    Cost: that of `limbs.hidden_product`, or with a dealer two masked vectors.
    """
    scaled = within.scale(values)
    if _is_dealt(me.public):
        product = await dealt_product(me, scaled, product_bound(within, len(scaled)), tag)
    else:
        product = await _on_shares(me, scaled, len(scaled), within, tag)
    return Fraction(product, within.denominator**2)


async def serve_product(me: Party, length: int, within: Range, *, tag: str = "product") -> None:
    """The part of a server with no data in `secure_product`. It learns nothing."""
    await _on_shares(me, [], length, within, tag)


def _is_dealt(public: Public) -> bool:
    return DEALER in public.helpers and public.servers == public.parties


async def _on_shares(me: Party, scaled: Sequence[int], length: int, within: Range, tag: str) -> int:
    await _check_lengths(me, length, tag)
    bits = await engine.reveal(await limbs.hidden_product(me, scaled, length, within.largest), tag=f"{tag}/bits")
    return 0 if bits is None else limbs.number(bits)


async def _check_lengths(me: Party, length: int, tag: str) -> None:
    """A block product pads its vectors, so its messages would not show that the lengths differ."""
    given = engine.concatenate([engine.private(me, name, [length], (1,)) for name in me.parties])
    held = dict(zip(me.parties, (await engine.publish(given, f"{tag}/lengths")).tolist()))
    refuse_unlike_lengths(held | {me.name: length})


async def _run(me: Party, prepared: Vector | None) -> Outcome | None:
    if prepared is not None:
        return await running(secure_product)(me, prepared)
    public = me.public
    length = await serve_matching(me, lengths(public)) if public.sizes[me.parties[0]].by_id else longest(public)
    await serve_product(me, length, scaled_range(public))
    return None


def _traffic(public: Public) -> int:
    length, within = longest(public), scaled_range(public)
    if _is_dealt(public):
        return 2 * bytes_for(length + 2, words_for(product_bound(within, length)))
    return limbs.traffic(public, length, within.largest)


PROTOCOL = Protocol(
    run=_run,
    discloses=lambda public: [*discloses(public), *helpers_learn(public, "how many values are paired")],
    traffic=_traffic,
    on_servers=True,
)
