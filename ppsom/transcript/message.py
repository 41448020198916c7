"""One recorded message."""

from typing import Any

import attrs

from ppsom.errors import InputError
from ppsom.transcript.codec import decode


@attrs.frozen
class Message:
    """`round` is the length of the longest chain of messages that ends in this one; `number` counts from 0."""

    number: int
    sender: str
    receiver: str
    tag: str
    phase: str
    step: int | None
    round: int
    size: int
    data: bytes | None = attrs.field(repr=False)

    @property
    def payload(self) -> Any:
        """The decoded payload, fresh on every use."""
        if self.data is None:
            raise InputError(f'message {self.number} was recorded without its payload; run with record = "full"')
        return decode(self.data)

    def header(self) -> dict[str, Any]:
        """Everything but the payload."""
        return attrs.asdict(self, filter=lambda field, _: field.name != "data")
