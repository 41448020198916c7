"""The exception classes."""

import difflib
from collections.abc import Iterable
from typing import Any


class Error(Exception):
    """Base of every error that ppsom raises. If it ended a run, `transcript` holds what was sent until then."""

    transcript: Any = None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), self.args  # to another process, without the open transcript


class InputError(Error, ValueError):
    """A file, setting or argument is wrong. The command line exits with 2."""


class RunError(Error):
    """A run began and could not finish. The command line exits with 1."""


class Deadlock(RunError):
    """Every actor that is left waits for a message that nobody will send."""


class PartyFailed(RunError):
    """An actor raised, crashed or was cut off."""


class UnreadMessages(RunError):
    """The actors finished with messages still in their mailboxes."""


class MalformedMessage(RunError):
    """Bytes are not a payload, or not the payload that the protocol expects."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest known one, or else all of them."""
    choices = list(known)
    nearest = difflib.get_close_matches(word, choices, n=1)
    if nearest:
        return f"did you mean {nearest[0]!r}?"
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return f"choose from: {listed}" if choices else "there are none to choose from"
