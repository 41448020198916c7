"""An endless supply of correlated OTs between two parties, in both directions at once.

A link opens with 128 base OTs. It extends them by SoftSpoken while the job is small, and past
`SMALL_JOB` OTs changes to Ferret, which has a larger set-up and a thirteenth of the traffic.

Ferret's state is megabytes, and links are as many as pairs. So in a crowd no link keeps it: Ferret runs in bursts, one
link after another, for OTs that are hashed to a few bits at once, and SoftSpoken makes the rest.

Learns: each party gets its own blocks, and nothing of the peer's delta or choices.
Cost, in bytes of arrays: 10,945 to open, in 4 rounds. Then from each party, in one round a batch:
31/8 for each OT by SoftSpoken, or 144 for each tree of Ferret. Its 2,400 trees make 1,141,664 OTs, and
it starts from 87,168 by SoftSpoken.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.crypto.hashes import Blocks, Hash, low_bits
from ppsom.crypto.ot import softspoken
from ppsom.crypto.ot.softspoken import BASE_OTS
from ppsom.engine.ot import base
from ppsom.engine.ot.sizes import SMALL_JOB, ferret_batches, is_crowd, ots_at_once
from ppsom.engine.ot.turns import turn
from ppsom.runtime import Party

if TYPE_CHECKING:
    from ppsom.crypto.ot.ferret import Ferret

T = TypeVar("T")

_NONE = np.empty((0, 2), np.uint64)


@frozen
class Batch:
    """Correlated OTs to be used once. The peer's `received` is `sent` ^ its choice * `delta`, and the reverse.

    The blocks are overwritten afterwards, and the hash serves this batch alone.
    `bulk` says that the job is large enough for compiled loops.
    """

    delta: Blocks
    sent: Blocks
    received: Blocks
    hash: Hash
    bulk: bool


class _SoftSpoken:
    """Both directions of SoftSpoken, a batch of `count` at a time."""

    def __init__(self, sender: softspoken.Sender, receiver: softspoken.Receiver) -> None:
        self._sender, self._receiver = sender, receiver
        self.delta = sender.delta
        self.count, self.compiled = 0, False

    def offer(self) -> NDArray[np.uint64]:
        self._received, corrections = self._receiver.extend(self.count + -self.count % softspoken.STEP, self.compiled)
        return corrections

    def accept(self, corrections: NDArray[np.uint64]) -> tuple[Blocks, Blocks]:
        received, self._received = self._received, _NONE
        return self._sender.extend(corrections, self.compiled), received


class Link:
    """One party's end of its link with `peer`. The other end goes through the same states."""

    def __init__(self, peer: str, small: _SoftSpoken, public: Generator) -> None:
        self.peer, self.small, self.public = peer, small, public
        self.bulk: Ferret | None = None
        self.offer = _NONE
        self.taken = 0
        self.sent = self.received = _NONE

    @property
    def tag(self) -> str:
        return "ot/ferret" if self.bulk else "ot/extend"

    def take(self, most: int | None) -> Batch:
        """Remove up to `most` OTs from the stock. They are valid until the next batch is begun."""
        sent, received = self.sent[:most], self.received[:most]
        self.sent, self.received = self.sent[len(sent) :], self.received[len(sent) :]
        if not len(self.sent):
            self.sent = self.received = _NONE  # even an empty view would keep the batch's memory
        self.taken += len(sent)
        return Batch(self.small.delta, sent, received, Hash(self.public.key()), self.small.compiled)

    def start_ferret(self, tape: Generator, batches: int, answer: NDArray[np.uint64]) -> None:
        """Finish a batch of SoftSpoken, and spend it as Ferret's base. Any older stock is dropped."""
        from ppsom.crypto.ot.ferret import BASE_OTS, Ferret

        sent, received = self.small.accept(answer)
        self.bulk = Ferret(self.small.delta, sent[:BASE_OTS], received[:BASE_OTS], tape, self.public, batches)
        self.sent = self.received = _NONE


async def draw(me: Party, peers: Sequence[str], count: int, use: Callable[[Batch], T]) -> dict[str, list[T]]:
    """Pass `count` unused OTs of each direction with each peer through `use`, a batch at a time.

    Every peer makes the same call, naming this party. If `count` is a multiple of 8, so is each batch.
    """
    async with turn(me, peers):
        goals = {link: link.taken + count for link in await _links(me, peers)}
        return await _supply(me, goals, use, exact=True)


async def draw_ahead(me: Party, counts: Mapping[str, int], use: Callable[[Batch], T]) -> dict[str, list[T]]:
    """Like `draw`, for a `use` that shrinks OTs to keep them: it gets whole batches, and so at least `counts[peer]`."""
    async with turn(me, list(counts)):
        goals = {link: link.taken + counts[link.peer] for link in await _links(me, list(counts))}
        bursts = [link for link, goal in goals.items() if goal > SMALL_JOB and is_crowd(len(me.public.servers))]
        results = await _supply(me, {link: goals[link] for link in goals if link not in bursts}, use, exact=False)
        for link in bursts:
            results[link.peer] = await _bursts(me, link, goals[link], use)
        return results


async def _supply(me: Party, goals: dict[Link, int], use: Callable[[Batch], T], exact: bool) -> dict[str, list[T]]:
    """Pass batches through `use` until each link has supplied its goal."""
    results: dict[str, list[T]] = {link.peer: [] for link in goals}
    while links := [link for link in goals if link.taken < goals[link]]:
        await _refill(me, {link: goals[link] for link in links if not len(link.sent)})
        for link in links:
            results[link.peer].append(await _serve(me, link, goals[link] - link.taken if exact else None, use))
    return results


async def _serve(me: Party, link: Link, most: int | None, use: Callable[[Batch], T]) -> T:
    """Pass up to `most` OTs through `use`, from the stock or else from the batch that was offered.

    Only the encoding goes to a worker thread. The rest is short calls, and threads that pass the GIL to and fro
    between those take longer than one thread alone.
    """
    if not len(link.sent):
        answer = await _answer(me, link)
        if link.bulk:
            link.bulk.accept(answer)
            await me.compute(link.bulk.encode)
            link.sent, link.received = link.bulk.finish()
        else:
            link.sent, link.received = link.small.accept(answer)
    return use(link.take(most))


async def _refill(me: Party, goals: dict[Link, int]) -> None:
    """Offer each link, whose stock is empty, a new batch on its way to having supplied `goals[link]` OTs."""
    parties = len(me.public.servers)
    outgrown = [link for link, goal in goals.items() if goal > SMALL_JOB and not link.bulk]
    if outgrown and not is_crowd(parties):
        await _start_ferret(me, outgrown)
    most = ots_at_once(parties)
    for link, goal in goals.items():
        link.small.count = min(max(goal - link.taken, min(link.taken, most) // 2, 256), most)
        link.small.compiled |= goal * (parties - 1) > SMALL_JOB * 2
    await _send_offers(me, list(goals))


async def _bursts(me: Party, link: Link, goal: int, use: Callable[[Batch], T]) -> list[T]:
    """Run Ferret to the goal and on, to double what the link has supplied but for a round at most. Then let it go."""
    from ppsom.crypto.ot.ferret import ROUND_OTS

    results, goal = [], max(goal, link.taken + min(link.taken, ROUND_OTS))
    await _start_ferret(me, [link])
    while link.taken < goal:
        await _send_offers(me, [link])
        results.append(await _serve(me, link, None, use))
    link.bulk, link.offer = None, _NONE
    return results


async def _start_ferret(me: Party, links: list[Link]) -> None:
    from ppsom.crypto.ot import ferret  # with numba, which a small job never loads

    for link in links:
        link.small.count, link.small.compiled = ferret.BASE_OTS, True
    await _send_offers(me, links)
    batches = ferret_batches(len(me.public.servers))
    for link in links:
        link.start_ferret(Generator(me.tape.key()), batches, await _answer(me, link))


async def _send_offers(me: Party, links: list[Link]) -> None:
    """All offers go out before any answer is read, so a batch on every link takes one round."""
    for link in links:
        link.offer = (link.bulk or link.small).offer()
        await me.send(link.peer, link.tag, link.offer)


async def _answer(me: Party, link: Link) -> NDArray[np.uint64]:
    """The peer's offer, which has the shape of this party's."""
    return await me.receive_array(link.peer, link.tag, np.uint64, link.offer.shape)


def _opened(me: Party) -> dict[str, Link]:
    return {}


async def _links(me: Party, peers: Sequence[str]) -> list[Link]:
    """The links with `peers`, in the order of a round-robin: served in turn, they keep every party busy."""
    links, places = me.session(_opened), {name: place for place, name in enumerate(me.public.actors)}
    ordered = sorted(peers, key=lambda peer: (places[me.name] + places[peer]) % len(places))
    for peer in ordered:
        if peer not in links:
            with me.during("setup"):
                links[peer] = await (_open_first if me.name < peer else _open_second)(me, peer)
    return [links[peer] for peer in ordered]


async def _open_first(me: Party, peer: str) -> Link:
    """Send the base OTs. The peer's come from extending those, which halves the work on the curve."""
    seed = me.tape.key()
    await me.send(peer, "ot/setup/seed", np.frombuffer(seed, np.uint8))
    public = Generator(seed)
    received_keys, sent_keys, turning = Generator(public.key()), Generator(public.key()), Hash(public.key())
    pairs = await base.send_keys(me, peer, BASE_OTS)
    receiver = softspoken.Receiver(pairs.view(np.uint64), received_keys)
    blocks, corrections = receiver.extend(BASE_OTS)
    choices = _delta_bits(me)
    await me.send(peer, "ot/setup/trees", receiver.sums)
    await me.send(peer, "ot/extend", corrections)
    await me.send(peer, "ot/setup/flips", np.packbits(choices ^ low_bits(blocks)))
    keys = turning.stretch(blocks, 1)[0]
    sums = await me.receive_array(peer, "ot/setup/trees", np.uint64, softspoken.SUMS_SHAPE)
    sender = softspoken.Sender(choices, keys, sums, sent_keys)
    return Link(peer, _SoftSpoken(sender, receiver), public)


async def _open_second(me: Party, peer: str) -> Link:
    public = Generator((await me.receive_array(peer, "ot/setup/seed", np.uint8, (KEY_BYTES,))).tobytes())
    sent_keys, received_keys, turning = Generator(public.key()), Generator(public.key()), Hash(public.key())
    choices = _delta_bits(me)
    keys = await base.receive_keys(me, peer, choices)
    sums = await me.receive_array(peer, "ot/setup/trees", np.uint64, softspoken.SUMS_SHAPE)
    sender = softspoken.Sender(choices, keys.view(np.uint64), sums, sent_keys)
    blocks = sender.extend(
        await me.receive_array(peer, "ot/extend", np.uint64, (softspoken.DIGITS - 1, BASE_OTS // 64))
    )
    flips = np.unpackbits(await me.receive_array(peer, "ot/setup/flips", np.uint8, (BASE_OTS // 8,)))
    zeros = blocks ^ flips[:, None] * sender.delta
    pairs = np.stack([turning.stretch(side, 1)[0] for side in (zeros, zeros ^ sender.delta)], axis=1)
    receiver = softspoken.Receiver(pairs, received_keys)
    await me.send(peer, "ot/setup/trees", receiver.sums)
    return Link(peer, _SoftSpoken(sender, receiver), public)


def _delta_bits(me: Party) -> NDArray[np.uint8]:
    return np.concatenate([np.ones(1, np.uint8), me.tape.bits(BASE_OTS - 1)])
