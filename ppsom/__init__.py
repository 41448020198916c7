"""Run multiparty data-mining protocols, read every message, and see what colluding parties can work out.

The names below load on first use, so that importing ppsom stays quick.
"""

import sys
from typing import TYPE_CHECKING, Any

from ppsom import homes
from ppsom.errors import Cheating, Deadlock, Error, InputError, MalformedMessage, PartyFailed, RunError, UnreadMessages

__all__ = [
    "Cheating",
    "Deadlock",
    "Error",
    "InputError",
    "MalformedMessage",
    "PartyFailed",
    "RunError",
    "UnreadMessages",
]

if TYPE_CHECKING:
    from ppsom.api.estimator import SOM as SOM
    from ppsom.api.leak_test import leak_test as leak_test
    from ppsom.api.simulation import simulate as simulate
    from ppsom.api.simulation import simulate_async as simulate_async
    from ppsom.report.writing import maps as maps
    from ppsom.report.writing import write_report as write_report
    from ppsom.runs.reader import load as load
    from ppsom.scenario.auditing import audit as audit
    from ppsom.scenario.check import check as check
    from ppsom.scenario.replaying import replay as replay
    from ppsom.scenario.running import run as run
    from ppsom.scenario.sweep import sweep as sweep
    from ppsom.scenario.tampering import tamper as tamper
else:

    def __getattr__(name: str) -> Any:
        if name not in homes.NAMES:
            raise AttributeError(f"module 'ppsom' has no attribute {name!r}")
        return homes.fetch(homes.NAMES[name], name)


def __dir__() -> list[str]:
    return sorted([*__all__, *homes.NAMES])


if "IPython" in sys.modules:
    from ppsom.api import display as _display

    _display.register()
