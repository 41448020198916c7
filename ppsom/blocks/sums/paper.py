"""The published secure sum: one masked pass round a ring, or round several rings that share no edge."""

from collections.abc import Sequence
from fractions import Fraction

from ppsom.blocks.decimals import scaled_range
from ppsom.blocks.exact import MOMENTS, Number, Range, signed
from ppsom.blocks.sums.task import length, outcome, result_discloses
from ppsom.blocks.wire import bytes_for, modulus_of, receive_integers, to_words, words_for
from ppsom.crypto.bits import from_words
from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Protocol, Release

Shape = tuple[int, int]  # the values in a message, and the words of each


def layout(parties: Sequence[str], rings: int) -> list[list[str]]:
    """The order of each ring, from the first party. Several rings zigzag so that no two share an edge (Walecki)."""
    hub, *rest = parties
    most = max(1, len(rest) // 2)
    if not 1 <= rings <= most:
        raise InputError(f"params.rings cannot be {rings}: {len(parties)} parties have room for at most {most}")
    if rings == 1:
        return [list(parties)]
    zigzag = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(len(rest))]
    return [[hub, *(rest[(ring + offset) % len(rest)] for offset in zigzag)] for ring in range(rings)]


def neighbours(order: Sequence[str], party: str) -> tuple[str, str]:
    """Who is before and who is after `party` on a ring."""
    at = order.index(party)
    return order[at - 1], order[(at + 1) % len(order)]


async def ring_sum(
    me: Party, values: Sequence[Number], within: Range = MOMENTS, *, rings: int = 1, tag: str = "ring"
) -> list[Fraction]:
    """Return the exact sums of the parties' `values`. Each value is split into a random share for each ring.

    Learns: a lone party gets only the totals.
    Breaks: a party's neighbours on all the rings, 2 x `rings` of them, together recover its `values`.
    Cost: n messages a ring, then n - 1 that announce the totals; n + 1 rounds for one ring.
    """
    shares = [within.scale(values)]
    shape = len(shares[0]), within.words(len(me.parties))
    orders = layout(me.parties, rings)
    for _ in orders[1:]:
        shares.append(from_words(me.tape.ring(shape)))
        shares[0] = _minus(shares[0], shares[-1])
    role = _lead if me.name == me.parties[0] else _follow
    totals = await role(me, orders, shares, shape, tag)
    return [Fraction(signed(total, modulus_of(shape[1])), within.denominator) for total in totals]


async def _lead(me: Party, orders: list[list[str]], shares: list[list[int]], shape: Shape, tag: str) -> list[int]:
    """The first party starts each ring with a mask, takes it off what comes back, and announces the totals."""
    masks = [_mask(me, shape) for _ in orders]
    for ring, (order, share, mask) in enumerate(zip(orders, shares, masks)):
        await me.send(neighbours(order, me.name)[1], f"{tag}/pass{ring}", to_words(_plus(mask, share), shape[1]))
    totals = [0] * shape[0]
    for ring, (order, mask) in enumerate(zip(orders, masks)):
        totals = _plus(totals, _minus(await receive_integers(me, order[-1], f"{tag}/pass{ring}", shape), mask))
    await me.broadcast(f"{tag}/total", to_words(totals, shape[1]))
    return totals


async def _follow(me: Party, orders: list[list[str]], shares: list[list[int]], shape: Shape, tag: str) -> list[int]:
    """Every other party adds its share to the running total of each ring, and passes that on."""
    for ring, (order, share) in enumerate(zip(orders, shares)):
        before, after = neighbours(order, me.name)
        running = await receive_integers(me, before, f"{tag}/pass{ring}", shape)
        await me.send(after, f"{tag}/pass{ring}", to_words(_plus(running, share), shape[1]))
    return await receive_integers(me, me.parties[0], f"{tag}/total", shape)


def ring_sum_traffic(public: Public, count: int, within: Range, rings: int = 1) -> int:
    """The bytes of a `ring_sum` of `count` values."""
    parties = len(public.parties)
    return (rings * parties + parties - 1) * bytes_for(count, within.words(parties))


async def ring_pass(me: Party, values: Sequence[int], modulus: int, *, tag: str = "ring") -> list[int] | None:
    """A ring sum that stops at the last party, for a protocol that goes on to compare the total in secret.

    Learns: the first party keeps its masks, and the last gets the masked totals modulo `modulus`; the rest get None.
    Breaks: a party's two neighbours recover its `values`; the first and the last party recover the totals.
    """
    shape = len(values), words_for(modulus)
    before, after = neighbours(me.parties, me.name)

    def added(running: list[int]) -> list[int]:
        return [value % modulus for value in _plus(running, values)]

    if me.name == me.parties[0]:
        masks = [me.tape.below(modulus) for _ in values]
        await me.send(after, f"{tag}/pass0", to_words(added(masks), shape[1]))
        return masks
    running = added(await receive_integers(me, before, f"{tag}/pass0", shape))
    if me.name == me.parties[-1]:
        return running
    await me.send(after, f"{tag}/pass0", to_words(running, shape[1]))
    return None


def _mask(me: Party, shape: Shape) -> list[int]:
    return from_words(me.tape.ring(shape))


def _plus(left: Sequence[int], right: Sequence[int]) -> list[int]:
    return [a + int(b) for a, b in zip(left, right)]


def _minus(left: Sequence[int], right: Sequence[int]) -> list[int]:
    return [a - b for a, b in zip(left, right)]


async def _run(me: Party, values: list[int]) -> Outcome:
    Release.of(me).permit("sum")
    return outcome(me.public, await ring_sum(me, values, scaled_range(me.public), rings=me.params.rings))


def _check(public: Public) -> None:
    layout(public.parties, public.params.rings)


PROTOCOL = Protocol(
    run=_run,
    discloses=result_discloses,
    leaks="A party's neighbours, two on each ring, together recover its input.",
    check=_check,
    traffic=lambda public: ring_sum_traffic(public, length(public), scaled_range(public), public.params.rings),
)
