"""Python's garbage collector, which by default goes through long-lived objects far more often than pays."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLD = 20_000


def collect_seldom() -> None:
    """For a process that ppsom has to itself. The last collection, on the way out, takes longer than a small run."""
    gc.set_threshold(_THRESHOLD)
    atexit.register(gc.freeze)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For a while, in somebody else's process. A program that collects more seldom still, or never, keeps to that."""
    before = gc.get_threshold()
    if not 0 < before[0] < _THRESHOLD:
        yield
        return
    gc.set_threshold(_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*before)
