"""The input of a small task: the scenario's `input`, or one column of `data`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ppsom.errors import InputError
from ppsom.tables import Table
from ppsom.task import Holding


def given(holding: Holding) -> Any:
    """The party's `input`, with arrays and tuples as lists."""
    value = holding.input
    if value is None:
        raise InputError("this task needs `input` in place of `data`")
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, set | frozenset):
        raise InputError("input is a set, which has no order, and this task goes by position; give a list")
    return list(value) if isinstance(value, tuple) else value


def listed(holding: Holding, read: Callable[[Table, str], list[Any]]) -> tuple[list[Any], Callable[[int], str]]:
    """The party's values, and a function that says where the one at a position stands. `read` reads a column."""
    table = holding.table
    if table is None:
        value = given(holding)
        if isinstance(value, list):
            return value, lambda position: f"item {position + 1} of input"
        return [value], lambda position: "input"
    if len(holding.columns) != 1:
        found = ", ".join(holding.columns) or "none but the id"
        raise InputError(f"this task takes one column of {table.origin}; name it in `columns` (found: {found})")
    column = holding.columns[0]
    return read(table, column), lambda position: table.where(position, column)


def whole(value: Any, what: str) -> int:
    """`value` as an integer. Text serves for one that is too long for a scenario file."""
    if isinstance(value, int | np.integer | str) and not isinstance(value, bool):
        try:
            return int(value)
        except ValueError:
            pass
    raise InputError(f"{what} must be a whole number, not {value!r}")


def utf8(text: str, where: str) -> bytes:
    """`text` as bytes, refusing half of a surrogate pair."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{where} is not valid Unicode text: {text!r}") from None
