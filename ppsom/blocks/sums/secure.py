"""A sum under pairwise masks, which cancel in the total."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from ppsom.blocks.decimals import scaled_range
from ppsom.blocks.exact import MOMENTS, Number, Range, signed
from ppsom.blocks.servers import PROCESS_BYTES, helpers_learn
from ppsom.blocks.sums.task import length, outcome, result_discloses
from ppsom.blocks.wire import bytes_for, modulus_of, receive_integers, to_words
from ppsom.crypto.bits import from_words
from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Protocol, Release

_PAIR_BYTES = 1000  # the keys and messages between a server and one other
_COPIES = 4  # of a value, as Python's integers


async def secure_sum(
    me: Party, values: Sequence[Number], within: Range = MOMENTS, *, tag: str = "sum"
) -> list[Fraction]:
    """Return the exact sums of the parties' `values`, position by position.

    Each server shares a key with everybody else. One of the two adds the key's stream to its values, and the other
    subtracts it. The first server adds up what the other parties send it, and each server sends the parties its sum.
    A server with no data passes zeros, and gets an empty list.

    Learns: any coalition that lacks a server gets the totals, if a party is in it, and nothing else. Sizes depend only
    on `len(values)` and `within`.
    Cost: among n parties who all serve, n(n - 1)/2 keys, then n(n - 1) messages of `within.words(n)` words a value.
    """
    members, servers, masked = me.public.members, me.public.servers, within.scale(values)
    shape = len(masked), within.words(len(me.parties))

    async def plus_those_of(senders: Iterable[str], total: list[int]) -> list[int]:
        for sender in senders:
            theirs = await receive_integers(me, sender, f"{tag}/masked", shape)
            total = [ours + other for ours, other in zip(total, theirs)]
        return total

    def partners(names: Iterable[str]) -> list[str]:
        return [name for name in names if me.name in servers or name in servers]

    place, keys = members.index(me.name), []
    for later in partners(members[place + 1 :]):
        await me.send(later, f"{tag}/key", key := me.tape.key())
        keys.append((1, key))
    keys += [(-1, await me.receive(earlier, f"{tag}/key")) for earlier in partners(members[:place])]
    for sign, key in keys:
        mask = Generator(key).ring(shape)
        me.observe(f"{tag}/mask", mask)
        masked = [value + sign * pad for value, pad in zip(masked, from_words(mask))]
    if me.name == servers[0]:
        masked = await plus_those_of((name for name in me.parties if name not in servers), masked)
    await me.broadcast(f"{tag}/masked", to_words(masked, shape[1]), me.peers if me.name in servers else servers[:1])
    if me.name not in me.parties:
        return []
    own = masked if me.name in servers else [0] * len(masked)
    totals = await plus_those_of((name for name in servers if name != me.name), own)
    return [Fraction(signed(total, modulus_of(shape[1])), within.denominator) for total in totals]


def secure_sum_traffic(public: Public, count: int, within: Range) -> int:
    """The bytes of a `secure_sum` of `count` values."""
    servers, parties = set(public.servers), set(public.parties)
    pairs = math.comb(len(servers), 2) + len(servers) * len(parties - servers)
    messages = sum(len(parties - {server}) for server in servers) + len(parties - servers)
    return pairs * KEY_BYTES + messages * bytes_for(count, within.words(len(parties)))


def secure_sum_memory(public: Public, count: int, within: Range) -> int:
    """About the bytes that a `secure_sum` of `count` values holds in a simulation, where all its messages may wait."""
    members = len(public.members)
    return members * (len(public.servers) * _PAIR_BYTES + count * _COPIES * (32 + 8 * within.words(members)))


async def _run(me: Party, values: list[int] | None) -> Outcome | None:
    Release.of(me).permit("sum")
    totals = await secure_sum(me, values or [0] * length(me.public), scaled_range(me.public))
    return None if values is None else outcome(me.public, totals)


def _traffic(public: Public) -> int:
    return secure_sum_traffic(public, length(public), scaled_range(public))


PROTOCOL = Protocol(
    run=_run,
    discloses=lambda public: [*result_discloses(public), *helpers_learn(public)],
    traffic=_traffic,
    memory=lambda public: PROCESS_BYTES + secure_sum_memory(public, length(public), scaled_range(public)),
    on_servers=True,
)
