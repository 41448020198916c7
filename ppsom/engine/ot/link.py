"""An endless supply of correlated OTs between two parties, in both directions at once.

A link opens with 128 base OTs. It extends them by SoftSpoken while the job is small, and past
`SMALL_JOB` OTs changes to Ferret, which has a larger set-up and a thirteenth of the traffic.

Learns: each party gets its own blocks, and nothing of the peer's delta or choices.
Cost, in bytes of arrays: 10,929 to open, in 4 rounds. Then from each party, in one round a batch:
31/8 for each OT by SoftSpoken, or 144 for each tree of Ferret. Its 2,400 trees make 1,141,664 OTs, and
it starts from 87,168 by SoftSpoken.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.crypto.hashes import Blocks, TweakableHash, low_bits
from ppsom.crypto.ot import softspoken
from ppsom.crypto.ot.softspoken import BASE_OTS
from ppsom.engine.ot import base
from ppsom.runtime import Party

if TYPE_CHECKING:
    from ppsom.crypto.ot.ferret import Ferret

T = TypeVar("T")

SMALL_JOB = 1 << 17
_HEAVY = 1 << 13  # for fewer OTs than this, a worker thread costs more than it saves


@frozen
class Batch:
    """Correlated OTs to be used once. The peer's `received` is `sent` ^ its choice * `delta`, and the reverse."""

    delta: Blocks
    sent: Blocks
    received: Blocks
    sent_hash: TweakableHash
    received_hash: TweakableHash


class _SoftSpoken:
    """Both directions of SoftSpoken, with Ferret's two steps. Set `count` before a batch."""

    def __init__(self, sender: softspoken.Sender, receiver: softspoken.Receiver) -> None:
        self._sender, self._receiver = sender, receiver
        self.delta = sender.delta
        self.count = 0

    def offer(self) -> NDArray[np.uint64]:
        self._received, corrections = self._receiver.extend(-(-self.count // 64) * 64)
        return corrections

    def accept(self, corrections: NDArray[np.uint64]) -> tuple[Blocks, Blocks]:
        return self._sender.extend(corrections), self._received


class Link:
    """One party's end of its link with `peer`. The other end goes through the same states."""

    def __init__(self, peer: str, small: _SoftSpoken, public: Generator, hashes: Sequence[TweakableHash]) -> None:
        self.peer, self.small, self.public = peer, small, public
        self.bulk: Ferret | None = None
        self.taken = 0
        self.sent = self.received = np.empty((0, 2), np.uint64)
        self._hashes = hashes

    def take(self, most: int) -> Batch:
        """Remove up to `most` OTs from the stock. They are valid until the link is next refilled."""
        batch = Batch(self.small.delta, self.sent[:most], self.received[:most], *self._hashes)
        self.sent, self.received = self.sent[most:], self.received[most:]
        self.taken += len(batch.sent)
        return batch


async def draw(me: Party, peers: Sequence[str], count: int, use: Callable[[Batch], T]) -> dict[str, list[T]]:
    """Pass `count` unused OTs of each direction with each peer through `use`, a batch at a time.

    Every peer makes the same call, naming this party. If `count` is a multiple of 8, so is each batch.
    """
    links = [await _link(me, peer) for peer in peers]
    goals = {link: link.taken + count for link in links}
    results: dict[str, list[T]] = {peer: [] for peer in peers}
    while links := [link for link in links if link.taken < goals[link]]:
        await _refill(me, {link: goals[link] for link in links if not len(link.sent)})
        for link in links:
            batch = link.take(goals[link] - link.taken)
            results[link.peer].append(await run(me, len(batch.sent), use, batch))
    return results


async def run(me: Party, ots: int, kernel: Callable[..., T], *args: Any) -> T:
    """Run a kernel that works on `ots` OTs, in a worker thread if that pays."""
    return await me.compute(kernel, *args) if ots >= _HEAVY else kernel(*args)


async def _refill(me: Party, goals: dict[Link, int]) -> None:
    """Give each link, whose stock is empty, a new batch on its way to having supplied `goals[link]` OTs."""
    if outgrown := [link for link, goal in goals.items() if goal > SMALL_JOB and not link.bulk]:
        await _start_ferret(me, outgrown)
    for link, goal in goals.items():
        link.small.count = max(goal - link.taken, link.taken // 2, 256)
    await _extend(me, list(goals))


async def _start_ferret(me: Party, links: list[Link]) -> None:
    from ppsom.crypto.ot import ferret

    for link in links:
        link.small.count = ferret.BASE_OTS
    await _extend(me, links)
    batches = 3 if len(me.parties) <= 3 else 10  # large batches are faster, but a link holds one: 39 MB / batches
    for link in links:
        sent, received = link.sent[: ferret.BASE_OTS], link.received[: ferret.BASE_OTS]
        link.bulk = ferret.Ferret(link.small.delta, sent, received, Generator(me.tape.key()), link.public, batches)


async def _extend(me: Party, links: list[Link]) -> None:
    """Replace each link's stock by its next batch. All offers go out first, so this takes one round."""
    pending = []
    for link in links:
        maker, tag, ots = (link.bulk, "ot/ferret", _HEAVY) if link.bulk else (link.small, "ot/extend", link.small.count)
        offer = await run(me, ots, maker.offer)
        await me.send(link.peer, tag, offer)
        pending.append((link, maker, tag, ots, offer.shape))
    for link, maker, tag, ots, shape in pending:
        answer = await me.receive_array(link.peer, tag, np.uint64, shape)
        link.sent, link.received = await run(me, ots, maker.accept, answer)


def _links(me: Party) -> dict[str, Link]:
    return {}


async def _link(me: Party, peer: str) -> Link:
    links = me.session(_links)
    if peer not in links:
        with me.during("setup"):
            links[peer] = await (_open_first if me.name < peer else _open_second)(me, peer)
    return links[peer]


async def _open_first(me: Party, peer: str) -> Link:
    """Send the base OTs. The peer's come from extending those, which halves the work on the curve."""
    seed = me.tape.key()
    await me.send(peer, "ot/setup/seed", np.frombuffer(seed, np.uint8))
    public = Generator(seed)
    received_prg, sent_prg, received_hash, sent_hash = (TweakableHash(public.key()) for _ in range(4))
    pairs = await base.send_keys(me, peer, BASE_OTS)
    receiver = softspoken.Receiver(pairs.view(np.uint64), received_prg)
    blocks, corrections = receiver.extend(BASE_OTS)
    choices = _delta_bits(me)
    await me.send(peer, "ot/setup/trees", receiver.sums)
    await me.send(peer, "ot/extend", corrections)
    await me.send(peer, "ot/setup/flips", np.packbits(choices ^ low_bits(blocks)))
    keys = received_hash.words(blocks, received_hash.reserve(BASE_OTS), 2).T
    sums = await me.receive_array(peer, "ot/setup/trees", np.uint64, softspoken.SUMS_SHAPE)
    sender = softspoken.Sender(choices, keys, sums, sent_prg)
    return Link(peer, _SoftSpoken(sender, receiver), public, (sent_hash, received_hash))


async def _open_second(me: Party, peer: str) -> Link:
    public = Generator((await me.receive_array(peer, "ot/setup/seed", np.uint8, (KEY_BYTES,))).tobytes())
    sent_prg, received_prg, sent_hash, received_hash = (TweakableHash(public.key()) for _ in range(4))
    choices = _delta_bits(me)
    keys = await base.receive_keys(me, peer, choices)
    sums = await me.receive_array(peer, "ot/setup/trees", np.uint64, softspoken.SUMS_SHAPE)
    sender = softspoken.Sender(choices, keys.view(np.uint64), sums, sent_prg)
    blocks = sender.extend(
        await me.receive_array(peer, "ot/extend", np.uint64, (softspoken.DIGITS - 1, BASE_OTS // 64))
    )
    flips = np.unpackbits(await me.receive_array(peer, "ot/setup/flips", np.uint8, (BASE_OTS // 8,)))
    zeros, first = blocks ^ flips[:, None] * sender.delta, sent_hash.reserve(BASE_OTS)
    pairs = np.stack([sent_hash.words(side, first, 2).T for side in (zeros, zeros ^ sender.delta)], axis=1)
    receiver = softspoken.Receiver(pairs, received_prg)
    await me.send(peer, "ot/setup/trees", receiver.sums)
    return Link(peer, _SoftSpoken(sender, receiver), public, (sent_hash, received_hash))


def _delta_bits(me: Party) -> NDArray[np.uint8]:
    return np.concatenate([np.ones(1, np.uint8), me.tape.bits(BASE_OTS - 1)])
