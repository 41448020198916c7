"""The exception classes."""

import difflib
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any


class Error(Exception):
    """Base of every error that ppsom raises. Its text is its `reason`, with what became known on its way up.

    within: the scenario, party or option at fault, outermost first.
    last_received: the sender and tag of the last message that the failing actor took, where that is a clue.
    folder, transcript: if it ended a run, where that is kept, and what was sent until then.
    advice: sentences on what to do next.
    """

    within: tuple[str, ...] = ()
    last_received: tuple[str, str] | None = None
    folder: Path | None = None
    transcript: Any = None
    advice: str = ""

    @property
    def reason(self) -> str:
        return super().__str__()

    @property
    def description(self) -> str:
        """The text, but for where the run is kept."""
        clue = " (its last message was {1!r} from {0})".format(*self.last_received) if self.last_received else ""
        return ": ".join([*self.within, self.reason]) + clue

    def blame(self, who: str) -> None:
        """Put `who` in front, unless it is there."""
        if self.within[:1] != (who,):
            self.within = (who, *self.within)

    def __str__(self) -> str:
        kept = f" (the transcript is in {self.folder})" if self.folder else ""
        return self.description + kept + (f". {self.advice}" if self.advice else "")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, vars(self) | {"transcript": None}  # to another process, without the open file


class InputError(Error, ValueError):
    """A file, setting or argument is wrong. The command line exits with 2."""


class RunError(Error):
    """A run began and could not finish. The command line exits with 1."""


class Deadlock(RunError):
    """Every actor that is left waits for a message that nobody will send."""


class PartyFailed(RunError):
    """An actor raised, crashed or was cut off."""


class Withheld(PartyFailed):
    """An actor has ended without sending what another waits for."""


class UnreadMessages(RunError):
    """The actors finished with messages still in their mailboxes."""


class MalformedMessage(RunError):
    """Bytes are not a payload, or not the payload that the protocol expects. `sender` sent them, if that is known."""

    def __init__(self, reason: str, sender: str | None = None) -> None:
        super().__init__(reason)
        self.sender = sender


class Cheating(RunError):
    """A check has failed that honest actors always pass. It need not be known who cheated."""

    @property
    def reason(self) -> str:
        return f"Cheating was detected: {super().reason}"


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest known one, or else all of them."""
    choices = list(known)
    nearest = difflib.get_close_matches(word, choices, n=1)
    if nearest:
        return f"did you mean {nearest[0]!r}?"
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return f"choose from: {listed}" if choices else "there are none to choose from"


def check_range(name: str, value: int, least: int, most: int) -> int:
    """An argument as a Python integer, or an error that names it."""
    if not isinstance(value, Integral) or not least <= value <= most:
        raise InputError(f"`{name}` must be an integer from {least} to {most}, not {value!r}")
    return int(value)
