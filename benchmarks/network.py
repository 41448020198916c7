"""The network model beside a real run: the secure SOM as processes, joined through delaying proxies on loopback."""

import math
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import tomli_w
import trio

import ppsom
from benchmarks.common import DATA, Row, show
from benchmarks.loopback import endpoints, free_ports
from ppsom.runtime.network import PRESETS, Network

LINK = PRESETS["wan"]
JOB = {
    "task": "som",
    "partition": "horizontal",
    "open": ["cells"],
    "params": {"shape": [6, 6], "epochs": 3, "label": "cultivar"},
    "network": {"preset": "wan"},
}


async def carry(source, target):
    """One direction of a link: each piece leaves when a wire of this latency and bandwidth would deliver it."""
    wire, (post, due) = Network(LINK), trio.open_memory_channel(math.inf)

    async def deliver():
        with suppress(trio.BrokenResourceError):
            async for when, piece in due:
                await trio.sleep_until(when)
                await target.send_all(piece)
            await target.send_eof()

    async with trio.open_nursery() as nursery, post:
        nursery.start_soon(deliver)
        with suppress(trio.BrokenResourceError):
            async for piece in source:
                await post.send((wire.arrival("", "", len(piece), trio.current_time()), piece))


async def relay(port, near):
    with suppress(OSError):  # the party is not listening yet, so its peer will dial again
        async with await trio.open_tcp_stream("127.0.0.1", port) as far, trio.open_nursery() as nursery:
            nursery.start_soon(carry, near, far)
            nursery.start_soon(carry, far, near)


async def deploy(file, parties):
    async with trio.open_nursery() as proxies:
        async with trio.open_nursery() as processes:
            for party, port in zip(parties, free_ports(len(parties))):
                name, front = party["name"], int(party["address"].split(":")[1])
                await proxies.start(partial(trio.serve_tcp, partial(relay, port), front, host="127.0.0.1"))
                options = ["--as", name, "--listen", f"127.0.0.1:{port}", "--out", file.parent / name]
                options.append("--allow-insecure")  # the dealer shares a host with the parties
                command = [sys.executable, "-m", "ppsom", "party", file, *options]
                processes.start_soon(partial(trio.run_process, command, capture_stdout=True))
        proxies.cancel_scope.cancel()


def compare(count: int, preprocessing: str) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        folder, names = Path(scratch), [f"p{i + 1}" for i in range(count)]
        places = endpoints(names + ["dealer"] * (preprocessing == "dealer"), folder)
        tables = [{"data": str(DATA / "wine.csv"), "id": "id", "rows": [59 * i, 59 * i + 59]} for i in range(count)]
        parties = [place | table for place, table in zip(places, tables)]
        file = folder / "job.toml"
        file.write_text(
            tomli_w.dumps({**JOB, "preprocessing": preprocessing, "party": parties, "helper": places[count:]})
        )
        summary = ppsom.run(file, folder / "simulated").summary
        trio.run(deploy, file, places)
        real = max(ppsom.load(folder / name).summary["seconds"] for name in names)
    estimate = summary["network_seconds"] + summary["seconds"]
    note = f"{summary['network_seconds']:.1f} s of network; the estimate is off by {estimate / real - 1:+.0%}"
    return Row(
        f"estimate for a secure SOM on a WAN, {count} parties, {preprocessing}", estimate, "a real run", real, note=note
    )


def measure() -> list[Row]:
    return [compare(2, "ot"), compare(3, "dealer")]


if __name__ == "__main__":
    show(measure())
