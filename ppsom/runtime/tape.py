"""A party's private random tape."""

import copy
import hashlib
import os
from typing import Any

from ppsom.crypto.generator import KEY_BYTES, Generator


class Tape(Generator):
    """A generator that knows its owner and, for the leak test, can list its draws in `observations`."""

    def __init__(self, key: bytes, owner: str, observations: list[tuple[str, Any]] | None = None) -> None:
        super().__init__(key)
        self.owner, self._observations = owner, observations

    def _drawn(self, kind: str, value: Any) -> Any:
        if self._observations is not None:
            self._observations.append((f"tape/{kind}", copy.copy(value)))
        return value


def tape_key(owner: str, tape_seed: int | None) -> bytes:
    """A key from the operating system or, for a repeatable experiment that is not private, from `tape_seed`."""
    if tape_seed is None:
        return os.urandom(KEY_BYTES)
    return hashlib.sha256(f"ppsom tape {tape_seed} {owner}".encode()).digest()[:KEY_BYTES]
