"""What a column's name and values say about whether it names the rows."""

import re
from itertools import pairwise

from ppsom.tables.spelling import Spelling
from ppsom.tables.table import Table

NEARLY_UNIQUE = 0.75  # the share of rows with a value of their own, in a column that was meant as an id

_ID_NAME = re.compile(r"(?i:id|uuid|guid|key|identifier|index|unnamed: \d+|id[ _.-].+|.+[ _.-]id)|.*[a-z](Id|ID)")
_HOLDER = (
    "patient|member|cust(omer)?|client|subject|participant|person|respondent|account|record|case|sample|user|row"
    "|emp(loyee)?|student|order|serial"
)
_MAYBE_ID = re.compile(
    rf"(?i)({_HOLDER})(id|no|nr|num|number)?|[psu]id|mrn|ssn|#|(.+[ _.-])?(no|nr|number|key|ref)\.?",
)
_SAMPLE_ROWS = 2000


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def may_be_named_as_id(name: str) -> bool:
    """Also a name such as `patient` or `order_no`, which says less by itself."""
    return named_like_id(name) or bool(_MAYBE_ID.fullmatch(name))


def is_id_by_name_and_values(table: Table, name: str) -> bool:
    """Whether a column has a name that an id may have, and too many different values for a set of categories."""
    if not may_be_named_as_id(name):
        return False
    share = distinct_share(table, name)
    return share >= NEARLY_UNIQUE or (table.kind(name) == "number" and share >= max(0.1, 5 / len(table)))


def looks_like_id(table: Table, name: str) -> bool:
    """Whether a column's name or its values suggest that it names rows or people, even if with gaps or repeats."""
    if named_like_id(name) or is_id_by_name_and_values(table, name):
        return True
    if name != table.names[0] or len(table.names) == 1 or len(table) < 5:
        return False
    return distinct_share(table, name) >= NEARLY_UNIQUE and (table.kind(name) == "text" or _serial(table, name))


def keys(table: Table, name: str, spelling: Spelling = Spelling.LOOSE) -> list[str]:
    """What each cell would be matched by as an id. A gap is the empty string."""
    return spelling.keys([cell or "" for cell in table.text(name)], ids=True)


def head(table: Table) -> Table:
    """The first rows, on which most columns can be ruled out quickly."""
    return table.slice(0, min(len(table), _SAMPLE_ROWS))


def distinct_share(table: Table, name: str) -> float:
    """The share of the first rows with a value of their own; 0 for measurements, which have fractions."""
    values = set(keys(sample := head(table), name)) - {""}
    fractions = table.kind(name) == "number" and any("." in value or "," in value for value in values)
    return 0 if fractions and not named_like_id(name) else len(values) / len(sample)


def counts_rows(table: Table, name: str) -> bool:
    """Whether a column only numbers the rows in their order, from 0 or 1."""
    values = keys(head(table), name)
    return any(values == list(map(str, range(start, start + len(values)))) for start in (0, 1))


def is_sparse(table: Table, name: str) -> bool:
    """Whether a column's values are so few among those possible that no measurement would hit them by chance."""
    if (numbers := _whole_numbers(table, name)) is None:
        return True
    distinct = len(set(numbers))
    return distinct >= 10 and max(numbers) - min(numbers) > 4 * distinct


def _serial(table: Table, name: str) -> bool:
    """Whole numbers that were handed out, not measured: padded, long, only ever rising, or leaving no gaps."""
    if not (numbers := _whole_numbers(sample := head(table), name)):
        return False
    padded = any(cell and len(cell) > 1 and cell.isdecimal() and cell[0] == "0" for cell in sample.text(name))
    long = len(str(min(numbers))) == len(str(max(numbers))) >= 6
    rising = len(numbers) >= 20 and all(a < b for a, b in pairwise(numbers))
    if padded or long or rising:
        return True
    return max(numbers) - min(numbers) < len(table) and len(set(table.text(name))) >= 0.9 * len(table)


def _whole_numbers(table: Table, name: str) -> list[int] | None:
    """The filled cells, if all of them are digits."""
    values = list(filter(None, keys(table, name)))
    return list(map(int, values)) if all(value.isdecimal() and len(value) < 40 for value in values) else None
