"""From the parties to the miner by way of the servers, in additive shares.

A party sends a seed to each server but the last, and to the last its words less the seeds' streams. Each server adds up
what it gets, and sends the miner that.

Learns: the miner gets the sum of the senders' words. With all servers but one, and any parties, it gets no more.
Cost: for each sender, a message to each server, of which only one is as long as the words.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.wire import HEADER_BYTES, receive_size
from ppsom.crypto.bits import padded_words
from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.runs import Public
from ppsom.runs.public import MINER
from ppsom.runtime import Party
from ppsom.transcript import decode, encode

Words = NDArray[np.uint64]

_MOST_BYTES = 1 << 32
_MESSAGE_BYTES = 400  # what a simulation holds for a message that waits, beside its payload


async def add_up(me: Party, senders: Sequence[str], own: Words | None, count: int, tag: str) -> None:
    """The side of a party or a server. `own` are `count` words, or None if it is not one of the `senders`."""
    *seeded, last = servers = me.public.servers
    total = np.zeros(count, np.uint64)
    if own is not None:
        for server in seeded:
            mask = Generator(seed := me.tape.key()).ring(count)
            me.observe(f"{tag}/mask", mask)
            own = own - mask
            if server == me.name:
                total = mask
            else:
                await me.send(server, f"{tag}/seed", np.frombuffer(seed, np.uint8))
        if last == me.name:
            total = own
        else:
            await me.send(last, f"{tag}/share", own)
    if me.name in servers:
        for sender in senders:
            if sender != me.name:
                total = total + await _share_from(me, sender, count, tag)
        await me.send(MINER, f"{tag}/sum", total)


async def total(me: Party, count: int, tag: str) -> Words:
    """The miner's side of `add_up`."""
    sums = [await me.receive_array(server, f"{tag}/sum", np.uint64, (count,)) for server in me.public.servers]
    return np.add.reduce(sums)


async def pass_on(me: Party, sender: str, payload: Any, tag: str) -> None:
    """Give the miner the `payload` of `sender`, who sends it directly unless it may talk to servers only.

    Every party and server calls this. Servers that carry the payload learn its length.
    """
    servers = me.public.servers
    if me.name == sender and sender in servers:
        await me.send(MINER, tag, payload)
    elif me.name == sender:
        data = encode(payload)
        await me.broadcast(f"{tag}/length", len(data), servers)
        words = padded_words(data)
        await add_up(me, [sender], words, len(words), tag)
    elif me.name in servers and sender not in servers:
        length = await receive_size(me, sender, f"{tag}/length", _MOST_BYTES)
        if me.name == servers[0]:
            await me.send(MINER, f"{tag}/length", length)
        await add_up(me, [sender], None, -(-length // 8), tag)


async def passed_on(me: Party, sender: str, tag: str) -> Any:
    """The miner's side of `pass_on`."""
    if sender in me.public.servers:
        return await me.receive(sender, tag)
    length = await receive_size(me, me.public.servers[0], f"{tag}/length", _MOST_BYTES)
    return decode((await total(me, -(-length // 8), tag)).tobytes()[:length])


def traffic(public: Public, senders: int, count: int) -> int:
    """About the bytes of `add_up`."""
    servers = len(public.servers)
    return senders * ((servers - 1) * KEY_BYTES + servers * HEADER_BYTES) + (senders + servers) * 8 * count


def memory(public: Public, senders: int, count: int) -> int:
    """About the bytes that its messages take in a simulation, where all may wait at once."""
    return traffic(public, senders, count) + senders * len(public.servers) * _MESSAGE_BYTES


async def _share_from(me: Party, sender: str, count: int, tag: str) -> Words:
    if me.name == me.public.servers[-1]:
        return await me.receive_array(sender, f"{tag}/share", np.uint64, (count,))
    mask = Generator((await me.receive_array(sender, f"{tag}/seed", np.uint8, (KEY_BYTES,))).tobytes()).ring(count)
    me.observe(f"{tag}/mask", mask)
    return mask
