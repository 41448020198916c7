"""A coalition's view: all that an attack is given."""

from fnmatch import fnmatchcase
from typing import Any

import attrs

from ppsom.runs.public import Public
from ppsom.transcript import Message


@attrs.frozen(eq=False, repr=False)
class View:
    """The members' inputs, tape keys, outputs, declared disclosures and messages, and what is public.

    It is plain data, with no way back to the run. `complete` is false if `messages` is only the run's beginning.
    """

    coalition: tuple[str, ...]
    public: Public
    inputs: dict[str, Any]
    tapes: dict[str, bytes]
    outputs: dict[str, Any]
    disclosed: dict[str, dict[str, Any]]
    messages: tuple[Message, ...]
    complete: bool = True

    def select(self, tag: str = "*", *, sender: str | None = None, receiver: str | None = None) -> list[Message]:
        """The messages whose tag matches the glob `tag`, in the transcript's order."""
        tags = {name for name in {message.tag for message in self.messages} if fnmatchcase(name, tag)}
        return [
            message
            for message in self.messages
            if message.tag in tags and sender in (None, message.sender) and receiver in (None, message.receiver)
        ]

    def __repr__(self) -> str:
        return f"<View of {', '.join(self.coalition)}: {len(self.messages)} messages>"
