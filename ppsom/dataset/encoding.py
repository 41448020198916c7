"""Columns of numbers and text as one matrix: a text column becomes one indicator per level."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.scaling import Floats
from ppsom.dataset.columns import Levels, common_names, listed_levels, merged_levels, respelled
from ppsom.dataset.records import Coded, Input, Settings, Sizes
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.tables import limits
from ppsom.tables.cells import name_key
from ppsom.tables.spelling import Spelling, tidy
from ppsom.task.partition import is_vertical

Columns = Mapping[str, Any]  # as in `Input`, or with text `Coded`

_CACHED = 1 << 17  # cells of the matrix that are filled together
_LEAST_ROWS = 1024


def is_text(values: Any) -> bool:
    return not isinstance(values, np.ndarray)


def encoded_key(name: str, spelling: Spelling) -> str:
    """What an encoded column's name is matched by."""
    column, equals, level = name.partition("=")
    return name_key(column) + equals + spelling.key(tidy(level))


def found_levels(columns: Columns, listed: Levels) -> Levels:
    """The values of each text column that is not listed, sorted."""
    return {
        name: sorted(filter(None, values.distinct if isinstance(values, Coded) else set(values)))
        for name, values in columns.items()
        if is_text(values) and name not in listed
    }


def encoded_names(order: Iterable[str], levels: Levels, reserved: Sequence[str] = ()) -> list[str]:
    """The matrix's column names. An indicator is called `column=level`."""
    names: list[str] = []
    for name in order:
        names += [f"{name}={level}" for level in levels[name]] if name in levels else [name]
    for name, count in Counter([*reserved, *names]).items():
        if count > 1:
            raise InputError(f"the result tables would have two columns called {name!r}; `rename` that column")
    return names


def are_indicators(names: Sequence[str], levels: Levels) -> NDArray[np.bool_]:
    """Which of the matrix's columns stand for a value of a text column."""
    return np.isin(names, encoded_names(levels, levels))


def typed_columns(public: Public[Any, Sizes], value: Input) -> Columns:
    """Horizontal columns take the first party's order and spelling and, if all missing, the others' kind."""
    if is_vertical(public.partition):
        return value.coded
    columns = respelled(value.coded, common_names(public))
    for party, sizes in public.sizes.items():
        for name in respelled(dict.fromkeys(sizes.text), columns):
            if is_text(columns[name]):
                continue
            if not np.isnan(columns[name]).all():
                raise InputError(
                    f"{value.origin}: column {name!r} holds numbers here and text at {party}; "
                    "correct the data, or list the column in `text` or in params.levels"
                )
            columns[name] = Coded([None], np.zeros(len(columns[name]), np.intp))
    return columns


def encoded(public: Public[Settings, Sizes], value: Input, united: Levels) -> tuple[list[str], Levels, Floats]:
    """The names, levels and matrix of all of a party's rows. A missing number is NaN; missing text sets nothing."""
    columns = typed_columns(public, value)
    listed = value.model.levels if value.model else listed_levels(public, columns)
    own = found_levels(columns, listed)
    known = merged_levels(public, own if is_vertical(public.partition) else united, own) | listed
    levels = {name: known[name] for name, values in columns.items() if is_text(values)}
    names = encoded_names(columns, levels)
    limits.check_table(len(value.ids), len(names), f"{value.origin}, with its text columns encoded")
    matrix, places = np.zeros((len(value.ids), len(names))), spans(columns, levels)
    positions = {name: _positions(columns[name], own) for name, own in levels.items()}
    for start in range(0, len(matrix), step := max(_LEAST_ROWS, _CACHED // max(len(names), 1))):
        rows = slice(start, start + step)
        for name, values in columns.items():
            if name in levels:
                _indicate(matrix[rows, places[name]], positions[name].take(values.codes[rows]))
            else:
                matrix[rows, places[name].start] = values[rows]
    return names, levels, matrix


def spans(order: Iterable[str], levels: Levels) -> dict[str, slice]:
    """Where each column lies in the matrix."""
    widths = {name: len(levels[name]) if name in levels else 1 for name in order}
    return {name: slice(stop - widths[name], stop) for name, stop in zip(widths, accumulate(widths.values()))}


def indicators(values: Sequence[str | None], levels: list[str]) -> Floats:
    matrix, coded = np.zeros((len(values), len(levels))), Coded.of(values)
    _indicate(matrix, _positions(coded, levels).take(coded.codes))
    return matrix


def _positions(column: Coded, levels: list[str]) -> NDArray[np.intp]:
    """Of each distinct value among the levels, or -1."""
    index: dict[str | None, int] = {level: place for place, level in enumerate(levels)}
    return np.array([index.get(value, -1) for value in column.distinct], np.intp)


def _indicate(zeros: Floats, positions: NDArray[np.intp]) -> None:
    if zeros.size:
        zeros[np.arange(len(zeros)), positions] = positions >= 0
