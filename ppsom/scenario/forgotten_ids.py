"""Columns that name the rows, but that a scenario would use as data because it lists no `columns`."""

from collections.abc import Iterable

from ppsom.errors import InputError
from ppsom.tables import Table, clues


def refuse(table: Table, names: Iterable[str], private: bool, consequence: str) -> None:
    """Under `[privacy]` the name alone decides, since whether a run starts may not depend on a row."""
    for name in names:
        if clues.may_be_named_as_id(name) if private else clues.is_id_by_name_and_values(table, name):
            raise InputError(
                f"{table.heading(name)} looks like an id, but {consequence}. If it names the rows, set "
                f'id = "{name}". Otherwise list the columns to use in `columns`, with or without this one'
            )


def doubts(table: Table, names: Iterable[str]) -> tuple[str, ...]:
    """For numbers that only their name, or only their values, make like an id. Data often looks the same."""
    return tuple(
        f"{table.heading(name)} may be an id, and is trained on as a number. If it is one, make it the `id`, or leave "
        "it out of `columns`."
        for name in names
        if clues.looks_like_id(table, name) and table.kind(name) == "number"
    )
