"""The one way to release a result. The list that a run prints and the right to open come from the same declarations."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import TYPE_CHECKING, Any

import attrs
from numpy.typing import NDArray

from ppsom.errors import RunError
from ppsom.runtime import Party
from ppsom.task.partition import Partition

if TYPE_CHECKING:
    from ppsom.engine import Shared
    from ppsom.engine.hidden import SharedArray


class Audience(Enum):
    ALL = "every party"
    ROW_HOLDERS = "for each row, along the first axis, the parties that hold it"
    COLUMN_HOLDERS = "for each column, along the last axis, the parties that hold it"


@attrs.frozen
class Disclosure:
    """Something that a protocol lets be learned. `audience` may also be the names of some actors.

    `sentence` says so to the user. It is empty where another declaration's sentence covers this one.
    """

    name: str
    audience: Audience | tuple[str, ...]
    sentence: str

    def __str__(self) -> str:
        return self.sentence


class Release:
    """What one actor may open and learn in a run. Whatever was not declared is refused before a message is sent."""

    def __init__(self, declared: Iterable[Disclosure | str], me: Party | None = None) -> None:
        """Without `me` it serves a computation in the clear: that opens whole values, and takes each party's `part`."""
        self._me = me
        self._declared: dict[str, Disclosure] = {}
        self.declare(declared)

    @staticmethod
    def of(me: Party) -> Release:
        """That of the running protocol. Outside `Protocol.start` nothing is declared."""
        return me.session(_undeclared)

    def declare(self, declared: Iterable[Disclosure | str]) -> None:
        self._declared |= {item.name: item for item in declared if isinstance(item, Disclosure)}

    def permit(self, name: str) -> Disclosure:
        """Call this before a step that opens `name` by its own means, such as a secure sum or a published protocol."""
        if name not in self._declared:
            raise RunError(f"the protocol would open {name!r}, which it has not declared")
        return self._declared[name]

    def record(self, name: str, value: Any) -> None:
        """Keep a value that this actor has learned and that its outcome does not hold, for the audit."""
        audience = self.permit(name).audience
        if self._me is None:
            return
        if isinstance(audience, tuple) and self._me.name not in audience:
            raise RunError(f"{self._me.name} has learned {name!r}, which was declared for {', '.join(audience)} alone")
        self._me.disclose(name, value)

    async def open(self, name: str, x: SharedArray, tag: str, partition: Partition | None = None) -> Any:
        """Open `x` to the declared audience. Returns this actor's part of it, or None."""
        from ppsom import engine  # slow to import, and many tasks never need it

        audience = self.permit(name).audience
        if self._me is None or audience is Audience.ALL:
            return await engine.reveal(x, None, tag)
        if isinstance(audience, tuple):
            return await engine.reveal(x, audience, tag)
        if partition is None:
            raise RunError(f"{name!r} goes to {audience.value}, so opening it takes the partition")
        if (audience is Audience.ROW_HOLDERS) == partition.vertical:  # every party holds a part of each
            return await engine.reveal(x, None, tag)
        parts = {own: await engine.reveal(self.part(name, x, own, partition), own, tag) for own in partition.rows}
        return parts.get(self._me.name)

    def part(self, name: str, whole: Any, party: str, partition: Partition) -> Any:
        """What `party` may learn of an array."""
        audience = self.permit(name).audience
        if audience is Audience.ROW_HOLDERS:
            return whole[partition.rows[party]]
        if audience is Audience.COLUMN_HOLDERS:
            return whole[..., partition.columns[party]]
        return whole if audience is Audience.ALL or party in audience else None

    async def publish(self, name: str, x: SharedArray, tag: str) -> NDArray[Any]:
        """Open `x` to all parties and all servers, so that their next steps may depend on it."""
        from ppsom import engine

        self._permit_to_all(name)
        return await engine.publish(x, tag)

    async def open_argmin(self, name: str, x: Shared, tag: str, bits: int = 64) -> NDArray[Any]:
        """Open to all where the least value of the last axis lies, and nothing else of `x`."""
        from ppsom import engine

        self._permit_to_all(name)
        return await engine.reveal_argmin(x, bits=bits, tag=tag)

    def _permit_to_all(self, name: str) -> None:
        if self.permit(name).audience is not Audience.ALL:
            raise RunError(f"the protocol would open {name!r} to all, and has declared it for some")


def _undeclared(me: Party) -> Release:
    return Release((), me)
