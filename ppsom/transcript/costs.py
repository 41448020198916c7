"""What messages cost."""

import attrs

from ppsom.words import counted


@attrs.frozen
class Cost:
    """`bytes` counts encoded payloads. `rounds` is the longest chain of dependent messages.

    For a part of a run, such as one link or tag, `rounds` is the number of rounds in which that part has a message.
    """

    messages: int = 0
    bytes: int = 0
    rounds: int = 0

    def __str__(self) -> str:
        return f"{counted(self.messages, 'message')}, {counted(self.bytes, 'byte')}, {counted(self.rounds, 'round')}"
