"""A party's port on real links: what the bus is in a simulation."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, NoReturn, TypeVar

import trio
from msgspec import Meta

from ppsom.errors import InputError, MalformedMessage, PartyFailed, UnreadMessages, suggest
from ppsom.runtime.actor import crew
from ppsom.runtime.mailbox import Mailbox
from ppsom.runtime.tls.frames import MAX_FRAME, Framed, Kind, Lost
from ppsom.transcript import Cost, encode
from ppsom.transcript.recorder import Entry, Recorder, weight

T = TypeVar("T")
MAX_UNREAD = 1 << 30  # from one peer, a message in progress included

_Count = Annotated[int, Meta(ge=0, lt=1 << 62)]
_Header = tuple[str, str, _Count | None, _Count, _Count]  # tag, phase, step, round, sender's count of sends
_GRACE_SECONDS = 0.3  # for the first cause of a failure to show itself, before its echoes are blamed


class LinkPort:
    """Records what this actor sends and reads. An awaited peer that is silent for `timeout` seconds has failed."""

    def __init__(
        self, name: str, actors: Sequence[str], links: Mapping[str, Framed], recorder: Recorder, timeout: float
    ) -> None:
        self._name, self._links, self._recorder, self._timeout = name, links, recorder, timeout
        self._positions = {actor: position for position, actor in enumerate(actors)}
        self._mailbox: Mailbox[Entry] = Mailbox()
        self._unread: Counter[str] = Counter()
        self._finished: dict[str, Cost] = {}
        self._failures: dict[str, PartyFailed] = {}
        self._culprit = name
        self._round = 0
        self.sent = Cost()

    async def serve(self, work: Callable[[], Awaitable[T]]) -> tuple[T, Cost]:
        """Do `work`, and wait until every peer has finished too. Return its result and the whole run's cost."""
        try:
            async with crew() as nursery:
                for link in self._links.values():
                    nursery.start_soon(self._listen, link)
                result = await work()
                await self._finish()
        except BaseException:
            await self._tell_stopped()
            raise
        costs = [self.sent, *self._finished.values()]
        return result, Cost(sum(c.messages for c in costs), sum(c.bytes for c in costs), max(c.rounds for c in costs))

    async def send(self, receiver: str, tag: str, data: bytes, phase: str, step: int | None) -> None:
        link, round_, count = self._link(receiver, tag), self._round + 1, self.sent.messages
        step = step if step is None else int(step)
        self._record(
            (round_, self._positions[self._name], count, self._name, receiver, tag, phase, step, len(data), data)
        )
        self.sent = Cost(count + 1, self.sent.bytes + len(data), round_)
        header = encode((tag, phase, step, round_, count))
        whole = memoryview(b"".join((len(header).to_bytes(4, "little"), header, data)))
        for start in range(0, len(whole), MAX_FRAME):
            kind = Kind.PART if start + MAX_FRAME < len(whole) else Kind.MESSAGE
            await self._send(link, kind, whole[start : start + MAX_FRAME])

    async def receive(self, sender: str, tag: str, optional: bool) -> bytes | None:
        link, queue = self._link(sender, tag), self._mailbox.queues[sender, tag]
        while not queue:
            if sender in self._finished:
                if optional:
                    return None
                raise PartyFailed(f"{self._name} waits for {tag!r} from {sender}, who has finished")
            await self._await(link, tag)
        entry = queue.popleft()
        self._round = max(self._round, entry[0])
        self._unread[sender] -= weight(entry[8])
        self._record(entry)
        return entry[9]

    def _link(self, peer: str, tag: str) -> Framed:
        if peer not in self._links:
            raise InputError(f"{self._name} has no link to {peer!r} (tag {tag!r}); {suggest(peer, self._links)}")
        return self._links[peer]

    def _record(self, entry: Entry) -> None:
        if self._recorder.add(entry):
            self._recorder.flush()

    async def _send(self, link: Framed, kind: Kind, body: bytes | memoryview) -> None:
        try:
            with trio.fail_after(self._timeout):
                await link.send(kind, body)
        except trio.TooSlowError:
            await self._fail(link.peer, PartyFailed(f"{link.peer} took nothing for {self._timeout:g} s"))
        except Lost as error:
            await self._fail(link.peer, error)

    async def _await(self, link: Framed, tag: str) -> None:
        """Wait for a letter under `tag`, for the peer to finish, or for the time limit."""
        with trio.move_on_after(self._timeout) as limit:
            await self._mailbox.wait((link.peer, tag))
        if limit.cancelled_caught and trio.current_time() - link.heard >= self._timeout:
            awaited = repr(tag) if tag else "the end of the run"
            await self._fail(
                link.peer, PartyFailed(f"{self._name} waited {self._timeout:g} s for {awaited} from {link.peer}")
            )

    async def _listen(self, link: Framed) -> None:
        try:
            await self._read_until_finished(link)
        except MalformedMessage:
            self._culprit = link.peer
            raise
        except Lost as error:
            await self._fail(link.peer, error)

    async def _read_until_finished(self, link: Framed) -> None:
        peer, parts = link.peer, []
        while peer not in self._finished:
            kind, body = await link.receive()
            if kind in (Kind.PART, Kind.MESSAGE):
                parts.append(body)
                self._unread[peer] += weight(len(body))
                if self._unread[peer] > MAX_UNREAD:
                    raise MalformedMessage(f"{peer} sent over {MAX_UNREAD:,} bytes that {self._name} has not asked for")
                if kind == Kind.MESSAGE:
                    self._post(link, parts)
                    parts = []
            elif kind == Kind.FINISHED and not parts:
                self._finished[peer] = Cost(*link.unpack(body, tuple[_Count, _Count, _Count]))
                for key in [key for key in self._mailbox.waiters if key[0] == peer]:
                    self._mailbox.wake(key)
            elif kind == Kind.STOPPED and (culprit := link.unpack(body, str)) in self._positions:
                why = "; its own log says why" if culprit == peer else f" because of {culprit}"
                await self._fail(culprit, PartyFailed(f"{peer} stopped{why}"))
            else:
                raise MalformedMessage(f"{peer} sent a {kind.name} frame that is out of place")

    def _post(self, link: Framed, parts: list[bytes]) -> None:
        end = 4 + int.from_bytes(parts[0][:4], "little")
        tag, phase, step, round_, count = link.unpack(parts[0][4:end], _Header)
        data, peer = b"".join([memoryview(parts[0])[end:], *parts[1:]]), link.peer
        self._unread[peer] += weight(len(data)) - sum(weight(len(part)) for part in parts)
        entry = (round_, self._positions[peer], count, peer, self._name, tag, phase, step, len(data), data)
        self._mailbox.put((peer, tag), entry)

    async def _finish(self) -> None:
        for link in self._links.values():
            await self._send(link, Kind.FINISHED, encode((self.sent.messages, self.sent.bytes, self.sent.rounds)))
        for peer, link in self._links.items():
            while peer not in self._finished:
                await self._await(link, "")
        if unread := self._mailbox.complaints(self._name):
            raise UnreadMessages("the run ended with messages unread: " + "; ".join(unread))

    async def _fail(self, culprit: str, error: PartyFailed) -> NoReturn:
        if not self._failures:
            self._culprit = culprit
        self._failures.setdefault(culprit, error)
        await trio.sleep(_GRACE_SECONDS)
        raise PartyFailed("; ".join(map(str, self._failures.values())))

    async def _tell_stopped(self) -> None:
        """Peers are told only who is at fault: an error's text may hold private values."""
        for link in self._links.values():
            with trio.move_on_after(_GRACE_SECONDS, shield=True), suppress(Lost):
                await link.tell(Kind.STOPPED, self._culprit)
