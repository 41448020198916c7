"""Labelled tables of categories, split by rows: what ID3 and naive Bayes train on and classify.

Every value is text as written, and a gap is the value `GAP`. `prepare` and `settle` serve a task. Its protocols then
call `agree`, and its reference `pooled_levels`, to get the levels with which `coded` numbers a party's rows.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.columns import (
    Levels,
    check_levels,
    check_same_columns,
    common_names,
    level_items,
    listed_levels,
    respelled,
    united_levels,
)
from ppsom.blocks.union import secure_union
from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.tables import Table
from ppsom.tables.cells import GAPS, undotted
from ppsom.task import Holding, Prepared

GAP = ""
UNSEEN = -1
OPENS = {"levels": "the values that occur in each column, and not who holds them"}

Codes = NDArray[np.int32]

_MOST_NUMBERS = 20  # different ones in a column that is taken for categories unasked


@attrs.frozen(kw_only=True)
class CategoryParams:
    """`label` is the class column, and `test` a table to classify."""

    label: str
    levels: dict[str, list[str | int]] = attrs.Factory(dict)
    test: str | None = None


def prepare(holding: Holding, public: Public) -> Prepared:
    """A party's own columns and test table. It announces its `rows`, and its `names` with the label last."""
    table = holding.data
    if not holding.columns:
        raise InputError(f"{table.origin} has no column beside the label")
    names = [*holding.columns, table.find(public.params["label"])]
    known = listed(public, names)
    columns = {name: _training_column(table, name, known.get(name)) for name in names}
    if GAP in columns[names[-1]]["values"]:
        raise InputError(f"{table.where(table.text(names[-1]).index(None), names[-1])}: the label is missing")
    test, warnings = None, tuple[str, ...]()
    if "test" in holding.files:
        file = holding.read("test")
        warnings = file.skip_warnings
        labelled = names[-1] in file and None not in file.text(names[-1])
        test = {name: _column(file, name) for name in (names if labelled else names[:-1])}
    return Prepared({"columns": columns, "test": test}, {"rows": len(table), "names": names}, warnings)


def settle(public: Public) -> dict[str, Any]:
    """Refuse sites whose columns differ, and levels that are neither listed nor to be opened."""
    check_same_columns(public)
    check_levels(public, common_names(public), unlisted(public))
    return public.params


def listed(public: Public, names: Sequence[str]) -> Levels:
    """What `params.levels` lists for `names`. Any usual spelling of a gap stands for `GAP`."""
    return {
        name: list(dict.fromkeys(GAP if value in GAPS else value for value in values))
        for name, values in listed_levels(public.params, names).items()
    }


def unlisted(public: Public) -> list[str]:
    """The columns whose levels are found by secure union."""
    known = listed_levels(public.params, common_names(public))
    return [name for name in common_names(public) if name not in known]


def held(public: Public, value: Mapping[str, Any]) -> Levels:
    """One party's own values in the unlisted columns."""
    return {name: column["values"] for name, column in respelled(value["columns"], unlisted(public)).items()}


async def agree(me: Party, value: Mapping[str, Any]) -> Levels:
    """Every column's levels, in the order of `common_names`.

    Learns: any coalition gets the union of the values in each unlisted column, and not who holds them.
    """
    items: list[str] = []
    if unlisted(me.public):
        with me.during("setup"):
            items = await secure_union(me, level_items(held(me.public, value)))
        me.disclose("levels", united_levels(unlisted(me.public), items))
    return _levels(me.public, items)


def pooled_levels(public: Public, inputs: Mapping[str, Any]) -> Levels:
    """What `agree` gives, worked out in the clear."""
    return _levels(public, list({item for value in inputs.values() for item in level_items(held(public, value))}))


def coded(columns: Mapping[str, Any], levels: Levels) -> Codes:
    """A party's "columns" or "test" as (rows, columns) positions in `levels`, `UNSEEN` for a value that is not there.

    The label comes last. A test table may lack it.
    """
    found = []
    for name, column in respelled(columns, levels).items():
        found.append(np.array(_places(column["values"], levels[name]), np.int32)[column["codes"]])
    return np.column_stack(found)


def classified(
    public: Public,
    model: Mapping[str, Any],
    levels: Levels,
    test: Mapping[str, Any] | None,
    predict: Callable[[Codes], NDArray[Any]],
) -> Outcome:
    """A party's outcome: the `model`, the opened levels and, with a `test` table, the classes predicted for it."""
    result = dict(model)
    if unlisted(public):
        result["levels"] = {name: levels[name] for name in unlisted(public)}
    if test is None:
        return Outcome(result)
    classes, codes = list(levels.values())[-1], coded(test, levels)
    picks = predict(codes)
    result["predictions"] = [classes[pick] for pick in picks]
    if unseen := _unseen(test, levels):
        result["unseen"] = unseen
    if codes.shape[1] == len(levels) and len(codes):
        result["accuracy"] = float(np.mean(codes[:, -1] == picks))
    return Outcome(result, {"predictions": {"row": np.arange(len(codes)), "prediction": result["predictions"]}})


def set_up_discloses(public: Public) -> list[str]:
    """What `prepare` and `agree` make known."""
    union = ["Every party learns the values that occur in each column without listed levels, and not who holds them."]
    return ["Every party learns each site's number of rows and column names.", *union * bool(unlisted(public))]


def _levels(public: Public, items: list[str]) -> Levels:
    names = common_names(public)
    united = united_levels(unlisted(public), items)
    for name, values in united.items():
        if twice := {undotted(value) for value in values if undotted(value) != value}.intersection(values):
            raise InputError(
                f"column {name!r} has both {min(twice)!r} and '{min(twice)}.0'. Write them alike at all sites or, "
                "if they do differ, list the column's values in params.levels"
            )
    return respelled(listed(public, names) | united, names)


def _places(values: Sequence[str], levels: Sequence[str]) -> list[int]:
    """Each value's level: itself, else the only one that differs in letter case or as 1.0 from 1, else `UNSEEN`."""
    exact = {level: place for place, level in enumerate(levels)}
    alike = Counter(map(_loosely, levels))
    loose = {key: place for place, key in enumerate(map(_loosely, levels)) if alike[key] == 1}
    return [exact[value] if value in exact else loose.get(_loosely(value), UNSEEN) for value in values]


def _loosely(value: str) -> str:
    return undotted(value).casefold()


def _unseen(test: Mapping[str, Any], levels: Levels) -> Levels:
    """By column, the values of a test table that stand for no level."""
    found = {}
    for name, column in respelled(test, levels).items():
        places = _places(column["values"], levels[name])
        if strays := [value for value, place in zip(column["values"], places) if place == UNSEEN]:
            found[name] = strays
    return found


def _column(table: Table, name: str) -> dict[str, Any]:
    """A column as its sorted distinct `values`, and each row's place among them."""
    cells = table.text(name)
    values = sorted(cell or GAP for cell in set(cells))
    places = {value or None: place for place, value in enumerate(values)}
    return {"values": values, "codes": np.array([places[cell] for cell in cells], np.int32)}


def _training_column(table: Table, name: str, levels: list[str] | None) -> dict[str, Any]:
    column = _column(table, name)
    values = column["values"]
    if levels is None:
        table.refuse_distinct([name])
        if table.kind(name) == "number" and (len(values) > _MOST_NUMBERS or len(values) == len(table) >= 5):
            raise InputError(
                f"{table.origin}: column {name!r} has {len(values):,} different numbers in {len(table):,} rows, and "
                "this task takes categories. Put the numbers into bins, leave the column out of `columns`, or make it "
                "the `id`; to keep each number as a category, list the column in `text`"
            )
    elif (strays := np.isin(column["codes"], np.flatnonzero(~np.isin(values, levels)))).any():
        row = int(strays.argmax())
        value = values[column["codes"][row]]
        what = repr(value) if value else 'a gap, written "",'
        raise InputError(f"{table.where(row, name)}: {what} is not one of its values in params.levels")
    return column
