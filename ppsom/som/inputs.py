"""A party's table as its input to the SOM: typed, but not yet matched, encoded or scaled."""

from typing import Any

import numpy as np

from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.som.encoding import encoded_names, found_levels, is_text, listed_levels
from ppsom.som.grid import Floats
from ppsom.tables import Table, limits
from ppsom.task import Holding, Prepared


def prepare(holding: Holding, public: Public) -> Prepared:
    table, params = holding.data, public.params
    if not len(table):
        raise InputError(f"{table.origin} has no rows")
    if not holding.columns:
        raise InputError(f"{table.origin} has no column to train on")
    listed = listed_levels(params)
    for name in listed:
        if name in table and table.find(name) != name:
            raise InputError(f"params.levels names {name!r}, which {table.origin} spells {table.find(name)!r}")
    columns = {name: _column(table, name, listed.get(name)) for name in holding.columns}
    label = params.get("label")
    value = {
        "origin": table.origin,
        "ids": table.ids(holding.id) if holding.id else [str(row) for row in range(len(table))],
        "columns": columns,
        "label": table.text(label) if label and label in table else None,
        "scale": _scale(holding.read("scale"), columns) if "scale" in holding.files else None,
        "init": _init(holding.read("init"), columns) if "init" in holding.files else None,
    }
    names = encoded_names(holding.columns, listed | found_levels(columns, listed))
    limits.check_table(len(table), len(names), f"{table.origin}, with its text columns encoded")
    if public.partition == "vertical":
        return Prepared(value, {"rows": len(table), "columns": len(names), "ids": bool(holding.id)})
    text = [name for name, values in columns.items() if is_text(values)]
    return Prepared(value, {"rows": len(table), "names": list(columns), "text": text})


def _column(table: Table, name: str, levels: list[str] | None) -> Any:
    if levels is None:
        table.refuse_distinct([name])
        return table.column(name).values
    values, known = table.text(name), {None, *levels}
    for row, value in enumerate(values):
        if value not in known:
            raise InputError(f"{table.where(row, name)}: {value!r} is not one of its values in params.levels")
    return values


def _own(names: Any, columns: dict[str, Any], file: Table) -> list[str]:
    """Those of a file's `names` that stand for this party's numeric columns, which must all be there, or indicators."""
    numeric = {name for name, values in columns.items() if not is_text(values)}
    if absent := sorted(numeric - set(names)):
        raise InputError(f"{file.origin} has nothing for column {absent[0]!r}")
    prefixes = tuple(f"{name}=" for name in columns if name not in numeric)
    return [name for name in names if name in numeric or name.startswith(prefixes)]


def _scale(file: Table, columns: dict[str, Any]) -> dict[str, list[float]]:
    names = file.ids(file.find("column"))
    mean, spread = _complete(file, file.find("mean")), _complete(file, file.find("spread"))
    if (spread < 0).any():
        raise InputError(f"{file.where(int(spread.argmin()))}: a spread cannot be negative")
    pairs = dict(zip(names, np.column_stack([mean, spread]).tolist()))
    return {name: pairs[name] for name in _own(names, columns, file)}


def _init(file: Table, columns: dict[str, Any]) -> dict[str, Floats]:
    return {name: _complete(file, name) for name in _own(file.names, columns, file)}


def _complete(file: Table, name: str) -> Floats:
    values = file.numbers(name)
    if (gaps := np.isnan(values)).any():
        raise InputError(f"{file.where(int(gaps.argmax()), name)}: the value is missing")
    return values
