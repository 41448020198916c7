"""Labelled tables of categories, split by rows: what ID3 and naive Bayes train on and classify.

Every value is text, and a gap is the value `GAP`. `prepare` and `check_sites` serve a task. Its protocols then
call `agree`, and its reference `agreed_levels`, to get the levels with which `coded` numbers a party's rows.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.dataset.columns import (
    Levels,
    check_levels,
    check_same_columns,
    common_names,
    listed_levels,
    merged_levels,
    pooled_levels,
    respelled,
    unite_levels,
)
from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.tables import Spelling, Table
from ppsom.tables.cells import GAPS
from ppsom.task import Audience, Disclosure, Holding, Prepared

GAP = ""
UNSEEN = -1
OPENS = {"levels": "the values that occur in each column, as they are spelled, and not who holds them"}

Codes = NDArray[np.int32]

_MOST_NUMBERS = 20  # different ones in a column that is taken for categories unasked


@attrs.frozen(kw_only=True)
class CategoryParams:
    """`label` is the class column, and `test` a table to classify."""

    label: str
    levels: dict[str, list[str | int]] = attrs.Factory(dict)
    test: str | None = None


@attrs.frozen(eq=False)
class Column:
    """The sorted distinct `values`, and each row's place among them."""

    values: list[str]
    codes: Codes

    @classmethod
    def of(cls, cells: Sequence[str | None]) -> "Column":
        places = {cell: place for place, cell in enumerate(sorted(set(cells), key=lambda cell: cell or GAP))}
        return cls([cell or GAP for cell in places], np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)))

    def mapped(self, rewrite: Callable[[str], str]) -> "Column":
        """With each value rewritten. Values that become equal are then one."""
        rewritten = Column.of(list(map(rewrite, self.values)))
        return Column(rewritten.values, rewritten.codes[self.codes])


Columns = dict[str, Column]


@attrs.frozen(eq=False)
class Rows:
    """A party's training columns, and its copy of the test table."""

    columns: Columns
    test: Columns | None

    def as_text(self) -> dict[str, list[str]]:
        return {name: [column.values[code] for code in column.codes] for name, column in self.columns.items()}

    def with_text(self, columns: dict[str, list[str]]) -> "Rows":
        return Rows({name: Column.of(cells) for name, cells in columns.items()}, self.test)


@attrs.frozen
class Sizes:
    """`names` has the label last. Only a table whose rows become customers announces its `levels`."""

    rows: int
    names: list[str]
    levels: Levels = attrs.Factory(dict)


def prepare(holding: Holding, public: Public[CategoryParams, Sizes]) -> Prepared[Rows, Sizes]:
    table = holding.data
    if not holding.columns:
        raise InputError(f"{table.origin} has no column beside the label")
    names = [*holding.columns, table.find(public.params.label)]
    known = listed(public, names)
    columns = {name: _training_column(table, name, known.get(name), holding.spelling) for name in names}
    if GAP in columns[names[-1]].values:
        row = int(columns[names[-1]].codes.argmin())
        raise InputError(f"{table.where(row, names[-1])}: the label is missing")
    test = None
    if "test" in holding.files:
        file = holding.read("test")
        file.refuse_empty_rows()
        labelled = names[-1] in file and None not in file.text(names[-1])
        test = {
            name: Column.of(file.categories(name, holding.spelling)) for name in (names if labelled else names[:-1])
        }
    return Prepared(Rows(columns, test), Sizes(len(table), names))


def check_sites(public: Public[CategoryParams, Sizes]) -> None:
    """Refuse sites whose columns differ, and levels that are neither listed nor to be opened."""
    check_same_columns(public)
    check_levels(public, common_names(public), unlisted(public))


def listed(public: Public[CategoryParams, Sizes], names: Sequence[str]) -> Levels:
    """What `params.levels` lists for `names`. Any usual spelling of a gap stands for `GAP`."""
    return {
        name: list(dict.fromkeys(GAP if value in GAPS else value for value in values))
        for name, values in listed_levels(public, names).items()
    }


def with_listed(public: Public[CategoryParams, Sizes], names: Sequence[str], found: Levels) -> Levels:
    """The levels of all `names`, in that order, given those `found` for the unlisted ones."""
    return respelled(listed(public, names) | found, names)


def unlisted(public: Public[CategoryParams, Sizes]) -> list[str]:
    """The columns whose levels are found by secure union."""
    known = respelled(public.params.levels, common_names(public))
    return [name for name in common_names(public) if name not in known]


def held(public: Public[CategoryParams, Sizes], value: Rows) -> Levels:
    """One party's own values in the unlisted columns."""
    return {name: column.values for name, column in respelled(value.columns, unlisted(public)).items()}


async def agree(me: Party, value: Rows | None) -> tuple[Levels, Codes]:
    """Every column's levels, in the order of `common_names` and in this party's spelling; and its rows, if it has any.

    Learns: any coalition gets the union of the values in each unlisted column, and not who holds them.
    """
    own = held(me.public, value) if value else {}
    levels = _levels(me.public, await unite_levels(me, unlisted(me.public), own), own)
    if value is None:
        return levels, np.empty((0, len(levels)), np.int32)
    if value.test is not None:
        coded(value.test, levels, Spelling(me.public.spelling))  # an ambiguous value is refused before the work
    return levels, coded(value.columns, levels)


def agreed_levels(
    public: Public[CategoryParams, Sizes], inputs: Mapping[str, Rows], party: str | None = None
) -> Levels:
    """The levels that `agree` gives to `party`, by default the first, worked out in the clear."""
    united = pooled_levels(unlisted(public), (held(public, value) for value in inputs.values()))
    return _levels(public, united, held(public, inputs[party or next(iter(inputs))]))


def coded(columns: Columns, levels: Levels, spelling: Spelling = Spelling.LOOSE) -> Codes:
    """A party's `columns` or `test` as (rows, columns) positions in `levels`, `UNSEEN` for a value that is not there.

    The label comes last. A test table may lack it, and needs the run's `spelling`; training values are all there.
    """
    found = []
    for name, column in respelled(columns, levels).items():
        found.append(np.array(_places(name, column, levels, spelling), np.int32)[column.codes])
    return np.column_stack(found)


def classified(
    public: Public[CategoryParams, Sizes],
    model: Mapping[str, Any],
    levels: Levels,
    test: Columns | None,
    predict: Callable[[Codes], NDArray[Any]],
) -> Outcome:
    """A party's outcome: the `model`, the opened levels and, with a `test` table, the classes predicted for it."""
    result = dict(model)
    if unlisted(public):
        result["levels"] = {name: levels[name] for name in unlisted(public)}
    if test is None:
        return Outcome(result)
    spelling = Spelling(public.spelling)
    classes, codes = list(levels.values())[-1], coded(test, levels, spelling)
    picks = predict(codes)
    result["predictions"] = [classes[pick] for pick in picks]
    if unseen := _unseen(test, levels, spelling):
        result["unseen"] = unseen
    if codes.shape[1] == len(levels) and len(codes):
        result["accuracy"] = float(np.mean(codes[:, -1] == picks))
    return Outcome(result, {"predictions": {"row": np.arange(len(codes)), "prediction": result["predictions"]}})


def set_up_discloses(public: Public[CategoryParams, Sizes]) -> Iterator[Disclosure | str]:
    """What `prepare` and `agree` make known."""
    yield "Every party learns each site's number of rows and column names."
    if unlisted(public):
        values = "the values that occur in each column without listed levels, in every spelling"
        yield Disclosure("levels", Audience.ALL, f"Every party learns {values}, and not who holds them.")


def _levels(public: Public[CategoryParams, Sizes], united: Levels, own: Levels) -> Levels:
    return with_listed(public, common_names(public), merged_levels(public, united, own))


def _places(name: str, column: Column, levels: Levels, spelling: Spelling) -> list[int]:
    """The level of each of a column's values, or `UNSEEN`."""
    places = spelling.places(column.values, levels[name], f"params.test, column {name!r}")
    return [places.get(value, UNSEEN) for value in column.values]


def _unseen(test: Columns, levels: Levels, spelling: Spelling) -> Levels:
    """By column, the values of a test table that stand for no level."""
    found = {}
    for name, column in respelled(test, levels).items():
        places = _places(name, column, levels, spelling)
        if strays := [value for value, place in zip(column.values, places) if place == UNSEEN]:
            found[name] = strays
    return found


def _training_column(table: Table, name: str, levels: list[str] | None, spelling: Spelling) -> Column:
    column = Column.of(table.categories(name, spelling) if levels is None else table.as_levels(name, levels, spelling))
    values = column.values
    if levels is None:
        table.refuse_distinct([name])
        if table.kind(name) == "number" and (len(values) > _MOST_NUMBERS or len(values) == len(table) >= 5):
            raise InputError(
                f"{table.origin}: column {name!r} has {len(values):,} different numbers in {len(table):,} rows, and "
                "this task takes categories. Put the numbers into bins, leave the column out of `columns`, or make it "
                "the `id`; to keep each number as a category, list the column in `text`"
            )
    elif (strays := np.isin(column.codes, np.flatnonzero(~np.isin(values, levels)))).any():
        row = int(strays.argmax())
        value = values[column.codes[row]]
        what = repr(value) if value else 'a gap, written "",'
        raise InputError(f"{table.where(row, name)}: {what} is not one of its values in params.levels")
    return column
