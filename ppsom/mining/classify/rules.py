"""Rules in the clear.

A record is a list with a cell for each attribute. A rule has the same cells, None for "don't care", and then its
class. A forbidden rule with no class is forbidden whatever the class.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Row = Sequence[str | None]
Check = Literal["equal", "contains"]

NO_RULE = -1


def first_matches(records: Sequence[Row], rules: Sequence[Row]) -> NDArray[np.int64]:
    """For each record, the position of the first rule whose clauses all hold, or `NO_RULE`."""
    cells, fired = np.array(records, object), np.full(len(records), NO_RULE)
    for position, rule in enumerate(rules):
        rows = np.flatnonzero(fired == NO_RULE)
        for attribute, value in enumerate(rule[:-1]):
            if value is not None:
                rows = rows[cells[rows, attribute] == value]
        fired[rows] = position
    return fired


def binding(forbidden: Row, check: Check) -> list[bool]:
    """The cells in which a rule must agree with a forbidden one to be forbidden too."""
    return [cell is not None or check == "equal" for cell in forbidden[:-1]] + [forbidden[-1] is not None]


def complies(rules: Sequence[Row], forbidden: Sequence[Row], check: Check) -> bool:
    for banned in forbidden:
        cells = [cell for cell, binds in enumerate(binding(banned, check)) if binds]
        if any(all(rule[cell] == banned[cell] for cell in cells) for rule in rules):
            return False
    return True
