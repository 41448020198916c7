"""Python's garbage collector, in a process that ppsom has to itself."""

import atexit
import gc


def collect_seldom() -> None:
    """Most objects are libraries'. On its way out Python would go through them all, for longer than a small run."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
