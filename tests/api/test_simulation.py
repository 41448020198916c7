"""`simulate_async` under either event loop."""

import asyncio
import threading

import pytest
import trio

import ppsom

INPUTS = {"a": 1, "b": 2}


async def swap(me, value):
    await me.broadcast("value", value)
    return await me.receive(me.peers[0], "value")


async def wait(me, _):
    await me.receive(me.peers[0], "nothing")


@pytest.mark.parametrize("loop", [trio.run, lambda main, *args: asyncio.run(main(*args))], ids=["trio", "asyncio"])
def test_results_and_errors_come_back(loop):
    assert loop(ppsom.simulate_async, swap, INPUTS).outputs == {"a": 2, "b": 1}
    with pytest.raises(ppsom.Deadlock):
        loop(ppsom.simulate_async, wait, INPUTS)


def test_cancelling_under_asyncio_stops_the_parties():
    started, stopped = threading.Event(), []

    async def endless(me, _):
        try:
            while True:
                started.set()
                await trio.sleep(0.001)
        finally:
            stopped.append(me.name)

    async def main():
        task = asyncio.create_task(ppsom.simulate_async(endless, INPUTS))
        await asyncio.to_thread(started.wait)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    assert sorted(stopped) == ["a", "b"]
