"""Faults that a scenario plants on the bus. They are counted in one sender's own messages, so they repeat exactly."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Literal

import attrs
from msgspec import Meta

from ppsom.runtime.bus import Bus, BusPort, Crash, Letter


@attrs.frozen(kw_only=True)
class Fault:
    """Counts the messages of `party` that match `to` and the glob `tag`.

    A crash comes right after `after` of them. Any other kind strikes the one that follows those.
    "corrupt" inverts the payload's byte at offset `byte` (from the end if negative); offset 0 holds the type.
    """

    kind: Literal["crash", "drop", "delay", "duplicate", "corrupt"]
    party: str
    after: Annotated[int, Meta(ge=0)] = 0
    to: str | None = None
    tag: str = "*"
    delay_ms: Annotated[float, Meta(ge=0, le=1e12)] = 1000.0
    byte: int = 0


class FaultyPort(BusPort):
    """`pending` maps each fault that has not struck to the matching messages that it will still let pass."""

    def __init__(self, bus: Bus, name: str, position: int, faults: Sequence[Fault]) -> None:
        super().__init__(bus, name, position)
        self.pending = {fault: fault.after for fault in faults}

    async def receive(self, sender: str, tag: str, optional: bool) -> bytes | None:
        self._crash_if_due()
        return await super().receive(sender, tag, optional)

    def deliver(self, to: str, tag: str, letter: Letter, phase: str, step: int | None, lost: bool = False) -> None:
        self._crash_if_due()
        round_, arrival, data = letter
        copies = 1
        for fault in [f for f in self.pending if f.to in (None, to) and fnmatchcase(tag, f.tag)]:
            if self.pending[fault]:
                self.pending[fault] -= 1
                continue
            del self.pending[fault]
            if fault.kind == "delay":
                arrival += fault.delay_ms / 1e3
            elif fault.kind == "corrupt":
                at = fault.byte % len(data)
                data = data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]
            else:
                copies *= 0 if fault.kind == "drop" else 2
        for _ in range(copies):
            super().deliver(to, tag, (round_, arrival, data), phase, step, lost)
        if not copies:
            super().deliver(to, tag, letter, "dropped", step, lost=True)
        self._crash_if_due()

    def _crash_if_due(self) -> None:
        for fault, left in self.pending.items():
            if fault.kind == "crash" and not left:
                del self.pending[fault]
                raise Crash


def plant(bus: Bus, faults: Sequence[Fault]) -> list[FaultyPort]:
    """Give each actor that has faults a port that commits them."""
    ports = [
        FaultyPort(bus, name, bus.ports[name].position, [fault for fault in faults if fault.party == name])
        for name in dict.fromkeys(fault.party for fault in faults)
    ]
    bus.ports.update({port.name: port for port in ports})
    return ports
