"""Small messages over the recording bus, beside two tasks on bare trio memory channels."""

import math
import tempfile

import trio

import ppsom
from benchmarks.common import Row, show, timed

MESSAGES = 100_000


async def converse(first, turns, send, receive):
    """With `turns`, the two answer each other; without, the first only sends."""
    for count in range(MESSAGES // 2 if turns else MESSAGES):
        if first:
            await send(count)
        if turns or not first:
            await receive()
        if turns and not first:
            await send(count)


def ours(turns):
    async def protocol(me, _):
        peer = me.peers[0]
        await converse(me.index == 0, turns, lambda n: me.send(peer, "count", n), lambda: me.receive(peer, "count"))

    with tempfile.TemporaryDirectory() as folder:
        ppsom.run({"task": protocol, "party": [{"name": "a"}, {"name": "b"}]}, folder)


async def bare(turns):
    (to_b, at_b), (to_a, at_a) = (trio.open_memory_channel(math.inf) for _ in range(2))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(converse, True, turns, to_b.send, at_a.receive)
        nursery.start_soon(converse, False, turns, to_a.send, at_b.receive)


def measure() -> list[Row]:
    return [
        Row(
            f"{MESSAGES:,} small messages, {how}, recorded to disk",
            timed(lambda turns=turns: ours(turns)),
            "trio memory channels, unrecorded",
            timed(lambda turns=turns: trio.run(bare, turns)),
            goal=1,
        )
        for how, turns in (("back and forth", True), ("one way", False))
    ]


if __name__ == "__main__":
    show(measure())
