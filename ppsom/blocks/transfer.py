"""One-out-of-two oblivious transfer of strings, and the `oblivious-transfer` task."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.inputs import given, utf8
from ppsom.blocks.wire import receive_size
from ppsom.engine.ot import transfer
from ppsom.errors import InputError, MalformedMessage
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.tables import limits
from ppsom.task import Disclosure, Holding, Prepared, Protocol, Release, Task

BLOCK = 256
MAX_LENGTH = 100_000_000  # bytes of a string

_CHUNK_WORDS = 1 << 16


async def offer(me: Party, receiver: str, pair: tuple[bytes, bytes], *, tag: str = "transfer") -> None:
    """Let `receiver`, who calls `choose`, have one of `pair`.

    Learns: the receiver gets its choice, and how many blocks of 256 bytes the longer string fills. The sender gets
    nothing.
    """
    padded = _padded(pair)
    await me.send(receiver, f"{tag}/length", padded.shape[1])
    await transfer.send_chosen(me, receiver, padded[None])


async def choose(me: Party, sender: str, bit: int, *, tag: str = "transfer") -> bytes:
    """Return string number `bit` of the pair that `sender` offers."""
    length = await receive_size(me, sender, f"{tag}/length", MAX_LENGTH + BLOCK)
    return _unpadded(await transfer.receive_chosen(me, sender, np.array([bit], np.uint8), length))


async def _on_servers(me: Party, value: Any) -> bytes:
    """The servers select a shared string by the shared choice. They learn the length, as the receiver does."""
    sender, receiver = me.parties
    pair = _padded([text.encode() for text in value] if me.name == sender else [b"", b""]).view(np.uint64)
    words = int(await engine.publish(engine.private(me, sender, pair.shape[1], ()), "transfer/length"))
    if not 0 < 8 * words <= MAX_LENGTH + BLOCK:
        raise MalformedMessage("the shares of the strings' length add up to none that is allowed")
    choice = await engine.hand_in(engine.private(me, receiver, -value if me.name == receiver else 0, (), engine.Words))
    chosen = np.zeros(words, np.uint64)
    for start in range(0, words, _CHUNK_WORDS):
        part = chosen[start : start + _CHUNK_WORDS]
        own = pair[:, start : start + len(part)]
        zero, one = await engine.hand_in(engine.private(me, sender, own, (2, len(part)), engine.Words))
        picked = zero ^ await engine.logical_and(zero ^ one, choice)
        if (opened := await Release.of(me).open("choice", picked, "transfer/chosen")) is not None:
            part[:] = opened
    return _unpadded(chosen)


def _padded(pair: Sequence[bytes]) -> NDArray[np.uint8]:
    """A row of whole blocks for each string."""
    limits.check(longest := max(map(len, pair)), MAX_LENGTH, "bytes", "a string to transfer")
    length = (longest // BLOCK + 1) * BLOCK
    return np.frombuffer(b"".join((string + b"\1").ljust(length, b"\0") for string in pair), np.uint8).reshape(2, -1)


def _unpadded(padded: NDArray[Any]) -> bytes:
    return padded.tobytes().rstrip(b"\0")[:-1]


def _prepare(holding: Holding, public: Public) -> Prepared:
    value = given(holding)
    if holding.name != public.parties[0]:
        if not isinstance(value, int) or value not in (0, 1):
            raise InputError(f"the second party's input is its choice, 0 or 1, not {value!r}")
        return Prepared(int(value))
    if not isinstance(value, list) or len(value) != 2 or not all(isinstance(text, str) for text in value):
        raise InputError(f"the first party's input must be a list of two strings, not {value!r}")
    for text in value:
        utf8(text, "input")
    return Prepared(value)


def _reference(public: Public, inputs: Mapping[str, Any]) -> dict[str, Outcome]:
    sender, receiver = public.parties
    return {sender: Outcome(), receiver: Outcome(result={"value": inputs[sender][inputs[receiver]]})}


async def _run(me: Party, value: Any) -> Outcome:
    Release.of(me).permit("choice")
    if not me.public.all_serve:
        chosen = await _on_servers(me, value)
        return Outcome({"value": chosen.decode()} if me.name == me.parties[1] else {})
    if me.name == me.parties[1]:
        return Outcome(result={"value": (await choose(me, me.parties[0], value)).decode()})
    await offer(me, me.parties[1], (value[0].encode(), value[1].encode()))
    return Outcome()


def _discloses(public: Public) -> list[Disclosure | str]:
    sender, receiver = public.parties
    return [
        Disclosure(
            "choice",
            (receiver,),
            f"{receiver} learns the string that it chose, and the longer string's length to within {BLOCK} bytes.",
        ),
        f"{sender} learns nothing.",
        *([] if public.all_serve else ["The servers, and any dealer, learn that length too."]),
    ]


PROTOCOL = Protocol(run=_run, discloses=_discloses)
TASK = Task(
    summary="The second party gets one of the first party's two strings, who does not learn which",
    input=list[str] | int,
    parties=(2, 2),
    prepare=_prepare,
    reference=_reference,
    dealer_infers="",
    protocols={"secure": attrs.evolve(PROTOCOL, on_servers=True), "paper": PROTOCOL},
)
