"""A coalition's view: all that an attack is given."""

from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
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
        found = [
            places
            for (name, source, target), places in self._places.items()
            if sender in (None, source) and receiver in (None, target) and fnmatchcase(name, tag)
        ]
        return [self.messages[place] for place in sorted(chain.from_iterable(found))]

    @cached_property
    def _places(self) -> dict[tuple[str, str, str], list[int]]:
        """Where the messages of each tag and link stand, so that an attack can select often."""
        places = defaultdict(list)
        for place, message in enumerate(self.messages):
            places[message.tag, message.sender, message.receiver].append(place)
        return places

    def __repr__(self) -> str:
        return f"<View of {', '.join(self.coalition)}: {len(self.messages)} messages>"
