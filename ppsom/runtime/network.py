"""A network model: when each message would arrive, on a virtual clock."""

import math
from collections.abc import Mapping

import attrs


@attrs.frozen
class Link:
    """One direction between two actors. Latency is one-way."""

    latency_ms: float = 0.0
    bandwidth_mbps: float = math.inf


PRESETS = {"lan": Link(0.25, 1000.0), "wan": Link(40.0, 100.0)}


class Network:
    """Each direction of each link carries one message at a time, in order. Computing takes no time."""

    def __init__(self, default: Link, links: Mapping[tuple[str, str], Link] | None = None) -> None:
        self._default, self._links = default, links or {}
        self._busy_until: dict[tuple[str, str], float] = {}

    def arrival(self, sender: str, receiver: str, size: int, now: float) -> float:
        """When a message of `size` bytes, sent at `now` seconds, has wholly arrived."""
        link = self._links.get((sender, receiver), self._default)
        sent = max(now, self._busy_until.get((sender, receiver), 0.0)) + 8 * size / (link.bandwidth_mbps * 1e6)
        self._busy_until[sender, receiver] = sent
        return sent + link.latency_ms / 1e3
