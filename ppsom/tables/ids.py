"""The ids of a table's rows, from one column or several: as its owner writes them, and as they are matched."""

from collections.abc import Sequence

import attrs

from ppsom.errors import InputError
from ppsom.tables.cells import NUMBER_GAPS
from ppsom.tables.numerals import doubtful_id
from ppsom.tables.spelling import Spelling
from ppsom.tables.table import Table

_SHOWN_JOINT = "|"
_KEY_JOINT = "\N{INFORMATION SEPARATOR ONE}"
# What stands where an id is not known, as keys. Two parties' rows that have the same one are not the same person.
_PLACEHOLDERS = NUMBER_GAPS | {"null", "missing", "unknown", "#n/a", "#ref!", "#value!", "#name?", "#num!", "#div/0!"}


@attrs.frozen
class Ids:
    """`written` is for results, and `keys` for matching. They are the same list if they are equal."""

    written: list[str]
    keys: list[str]


def read_ids(table: Table, names: Sequence[str], spelling: Spelling) -> Ids:
    """Return each row's id. Refuse gaps, placeholders, repeats, and ids that a spreadsheet has rounded."""
    columns = [table.filled(name, "id") for name in names]
    for name, column in zip(names, columns):
        if doubt := doubtful_id(column, table.exact_up_to(name), grouped=spelling is not Spelling.EXACT):
            row, why = doubt
            raise InputError(f"{table.where(row, name)}: the id {column[row]!r} {why}")
    written = _joined(columns, _SHOWN_JOINT)
    keys = _joined([spelling.keys(column, ids=True) for column in columns], _KEY_JOINT)
    distinct = set(keys)
    if spelling is not Spelling.EXACT and (placeholders := distinct & _PLACEHOLDERS):
        row = min(map(keys.index, placeholders))
        raise InputError(
            f"{table.where(row, names[0])}: {written[row]!r} stands for a missing id, and could be anybody's. "
            'Correct or remove the row; if it is a real id, set spelling = "exact" at the top of the scenario'
        )
    if len(distinct) < len(keys):
        raise _repeat(table, names, written, keys)
    return Ids(written, written if keys == written else keys)


def _joined(columns: list[list[str]], joint: str) -> list[str]:
    return columns[0] if len(columns) == 1 else list(map(joint.join, zip(*columns)))


def _repeat(table: Table, names: Sequence[str], written: list[str], keys: list[str]) -> InputError:
    rows: dict[str, int] = {}
    row = next(row for row, key in enumerate(keys) if rows.setdefault(key, row) != row)
    first = rows[keys[row]]
    place = f"{table.where(row, names[0])}{''.join(f' with {table.find(name)!r}' for name in names[1:])}"
    if written[row] == written[first]:
        return InputError(
            f"{place}: the id {written[row]!r} repeats that of {table.line(first)}; each row needs its own. "
            "If it takes several columns to tell the rows apart, list them all in `id`"
        )
    return InputError(
        f"{place}: the id {written[row]!r} coincides with {written[first]!r} of {table.line(first)}. If they differ, "
        'set spelling = "exact" at the top of the scenario. If they are the same, as spelling = "loose" would have it, '
        "the id repeats, and each row needs its own"
    )
