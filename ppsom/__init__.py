"""Run multiparty data-mining protocols, read every message, and see what colluding parties can work out.

The names below load on first use, so that importing ppsom stays quick.
"""

import sys
from importlib import import_module
from typing import Any

from ppsom.errors import Deadlock, Error, InputError, MalformedMessage, PartyFailed, RunError, UnreadMessages

_HOMES = {
    "SOM": "ppsom.api.estimator",
    "audit": "ppsom.scenario.auditing",
    "leak_test": "ppsom.api.leak_test",
    "load": "ppsom.runs.reader",
    "maps": "ppsom.report.writing",
    "replay": "ppsom.scenario.replaying",
    "run": "ppsom.scenario.running",
    "simulate": "ppsom.api.simulation",
    "simulate_async": "ppsom.api.simulation",
    "sweep": "ppsom.scenario.sweep",
    "write_report": "ppsom.report.writing",
}

__all__ = ["Deadlock", "Error", "InputError", "MalformedMessage", "PartyFailed", "RunError", "UnreadMessages"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ppsom' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_HOMES])


if "IPython" in sys.modules:
    import_module("ppsom.api.display").register()
