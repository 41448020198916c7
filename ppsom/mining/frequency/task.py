"""The `frequency` task: every row of one table is a customer with a bit, and the miner learns how many are 1."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from ppsom.errors import InputError, suggest
from ppsom.runs import Outcome, Public
from ppsom.tables import Table, limits
from ppsom.tables.spelling import Spelling, tidy
from ppsom.task import Holding, Prepared

_TRUTHS = {"false": 0, "true": 1}


@attrs.frozen(kw_only=True)
class Params:
    """With `value`, a customer's bit says whether its cell is that value. `reuse_keys` is for `paper`."""

    value: str | int | None = None
    reuse_keys: bool = False


@attrs.frozen
class Sizes:
    rows: int


def outcome(count: int, customers: int) -> Outcome:
    return Outcome({"count": count, "customers": customers})


def prepare(holding: Holding, public: Public[Params, Sizes]) -> Prepared:
    table = holding.data
    if len(holding.columns) != 1:
        raise InputError(
            f"{table.origin}: `frequency` counts one column, not {len(holding.columns)}; name it in `columns`"
        )
    check_customers(table)
    (name,), value = holding.columns, public.params.value
    bits = _bits(table, name) if value is None else _equal(table, name, tidy(str(value)), holding.spelling)
    return Prepared(bits, Sizes(len(table)))


def _bits(table: Table, name: str) -> list[int]:
    cells = table.text(name)
    if table.kind(name) == "number":
        numbers = table.numbers(name)
    else:
        numbers = np.array([_TRUTHS.get(str(cell).lower(), np.nan) for cell in cells])
    if (strays := ~np.isin(numbers, (0, 1))).any():
        row = int(strays.argmax())
        what = "a gap" if cells[row] is None else repr(cells[row])
        raise InputError(
            f"{table.where(row, name)}: {what} is neither 0 nor 1. To count the rows that have one value, "
            "give it as params.value"
        )
    return numbers.astype(int).tolist()


def _equal(table: Table, name: str, value: str, spelling: Spelling) -> list[int]:
    cells = table.as_levels(name, [value], spelling)
    if value not in cells:
        held = sorted(filter(None, set(cells)))
        raise InputError(f"{table.origin}: column {name!r} has no params.value {value!r}; {suggest(value, held)}")
    return [int(cell == value) for cell in cells]


def cast(public: Public[Params, Sizes], inputs: Mapping[str, Any]) -> dict[str, Any]:
    return as_customers([bit for bits in inputs.values() for bit in bits])


def check_customers(table: Table) -> None:
    limits.check(len(table), limits.CUSTOMERS, "customers, one for each row", table.origin)
    if len(table) < 2:
        raise InputError(f"{table.origin}: a count hides an answer only among others, so it takes at least 2 rows")


def as_customers(rows: Sequence[Any]) -> dict[str, Any]:
    """Each row as the input of a customer: c1, c2, ..."""
    return {f"c{number}": row for number, row in enumerate(rows, 1)}
