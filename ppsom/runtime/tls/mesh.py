"""Joining every pair of actors, who may start in any order, and checking that they mean the same scenario."""

import hashlib
import json
import logging
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import attrs
import trio

from ppsom.errors import Error, InputError, PartyFailed
from ppsom.runtime.actor import crew
from ppsom.runtime.tls.credentials import context, read_certificate
from ppsom.runtime.tls.frames import Framed, Kind, Lost

_HANDSHAKE_SECONDS = 10.0
_MOST_HANDSHAKES = 256
_RETRY_SECONDS = 0.1
_GRACE_SECONDS = 5.0  # after a mismatch, so that the others can still hear of it


@attrs.frozen
class Endpoint:
    address: str
    certificate: Path


def host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f'{address!r} is not an address; write "host:port", or "[::1]:port"')


class Mesh:
    """Of two actors, the one whose name sorts later dials. `terms` are the public settings that all must share."""

    def __init__(
        self,
        name: str,
        endpoints: Mapping[str, Endpoint],
        key: Path,
        terms: Mapping[str, Any],
        listen: str | None = None,
    ) -> None:
        self.name = name
        self.links: dict[str, Framed] = {}
        self._addresses = {actor: host_and_port(endpoint.address) for actor, endpoint in endpoints.items()}
        self._listen = host_and_port(listen) if listen else self._addresses[name]
        pins = {actor: read_certificate(endpoint.certificate) for actor, endpoint in endpoints.items()}
        if len(set(pins.values())) < len(pins):
            raise InputError("two parties have the same certificate; each needs its own, from `ppsom keygen`")
        self._owners = {pin: actor for actor, pin in pins.items() if actor != name}
        self._contexts = [context(side, endpoints[name].certificate, key, self._owners) for side in (False, True)]
        terms = {**terms, **{f"the certificate of {actor}": pin.hex() for actor, pin in pins.items()}}
        self._digests = {term: _digest(value) for term, value in terms.items()}
        self._differences: list[str] = []
        self._last_refusal = ""
        self._handshakes = trio.Semaphore(_MOST_HANDSHAKES)

    @asynccontextmanager
    async def joined(self, timeout: float) -> AsyncIterator[dict[str, Framed]]:
        """A link to every other actor, each closed on the way out."""
        try:
            await self._join(timeout)
            yield self.links
        finally:
            for link in self.links.values():
                await trio.aclose_forcefully(link.stream)

    async def _join(self, timeout: float) -> None:
        peers = sorted(self._owners.values())
        with trio.move_on_after(timeout) as self._waiting:
            async with crew() as nursery:
                for listener in await self._listeners() if peers[-1] > self.name else []:
                    nursery.start_soon(self._accept, listener, nursery)
                for peer in peers:
                    if peer < self.name:
                        nursery.start_soon(self._dial, peer)
                await trio.sleep_forever()
        if self._differences:
            raise InputError("; ".join(sorted(self._differences)))
        if absent := [peer for peer in peers if peer not in self.links]:
            raise PartyFailed(f"no link to {', '.join(absent)} within {timeout:g} s{self._last_refusal}")

    async def _listeners(self) -> list[trio.SocketListener]:
        host, port = self._listen
        try:
            return await trio.open_tcp_listeners(port, host=host)
        except OSError as error:
            raise InputError(
                f"cannot listen at {host}:{port}: {error.strerror}; --listen names another place"
            ) from None

    async def _accept(self, listener: trio.SocketListener, nursery: trio.Nursery) -> None:
        async with listener:
            while True:
                await self._handshakes.acquire()
                try:
                    nursery.start_soon(self._answer, await listener.accept())
                except OSError as error:  # strangers may hold all the file descriptors, until their time is up
                    self._handshakes.release()
                    self._last_refusal = f"; a connection could not be accepted: {error.strerror}"
                    await trio.sleep(_RETRY_SECONDS)

    async def _dial(self, peer: str) -> None:
        host, port = self._addresses[peer]
        while peer not in self.links:
            try:
                with trio.fail_after(_HANDSHAKE_SECONDS):
                    await self._greet(await trio.open_tcp_stream(host, port), peer)
            except (OSError, trio.BrokenResourceError, trio.TooSlowError) as error:
                if getattr(error.__cause__, "verify_code", None):
                    raise PartyFailed(f"{host}:{port} shows a certificate that is not {peer}'s pinned one") from None
                if isinstance(error, socket.gaierror):
                    self._last_refusal = f"; the host name {host!r} is not known"
                await trio.sleep(_RETRY_SECONDS)
            except Lost:
                raise PartyFailed(
                    f"{peer} refused the link; does its scenario pin {self.name}'s certificate?"
                ) from None

    async def _answer(self, stream: trio.SocketStream) -> None:
        """Whatever a stranger does, only its own connection ends."""
        try:
            with trio.fail_after(_HANDSHAKE_SECONDS):
                await self._greet(stream, None)
        except (Error, trio.BrokenResourceError, trio.TooSlowError) as error:
            unknown = getattr(error.__cause__, "verify_code", None)
            why = error if isinstance(error, Error) else "an unknown certificate" if unknown else "no TLS 1.3 handshake"
            self._last_refusal = f"; a connection was refused: {why}"
            logging.getLogger("ppsom").warning("refused a connection: %s", why)
        finally:
            self._handshakes.release()

    async def _greet(self, transport: trio.SocketStream, dialled: str | None) -> None:
        answering = dialled is None
        stream = trio.SSLStream(transport, self._contexts[answering], server_side=answering)
        try:
            await stream.do_handshake()
            peer = self._owners.get(stream.getpeercert(binary_form=True))
            if peer is None or (peer in self.links or peer < self.name if answering else peer != dialled):
                raise PartyFailed(
                    f"the certificate of {peer or 'a stranger'} came where {dialled or 'another'}'s was due"
                )
            link, hello = Framed(stream, peer), {"name": self.name, "digests": self._digests}
            if not answering:
                await link.tell(Kind.HELLO, hello)
            theirs = await link.expect(Kind.HELLO)
            if theirs.get("name") != peer or not isinstance(theirs.get("digests"), dict):
                raise PartyFailed(f"the holder of {peer}'s certificate calls itself {str(theirs.get('name'))[:64]!r}")
            if answering:
                await link.tell(Kind.HELLO, hello)
        except BaseException:
            await trio.aclose_forcefully(stream)
            raise
        self._admit(link, theirs["digests"])

    def _admit(self, link: Framed, digests: dict[str, Any]) -> None:
        self.links[link.peer] = link
        if differing := [
            str(term) for term in {**self._digests, **digests} if self._digests.get(term) != digests.get(term)
        ]:
            self._differences.append(f"{link.peer}'s scenario differs from {self.name}'s in {', '.join(differing)}")
            self._waiting.deadline = min(self._waiting.deadline, trio.current_time() + _GRACE_SECONDS)
        if len(self.links) == len(self._owners):
            self._waiting.cancel()


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
