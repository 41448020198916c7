"""From a scenario's table keys to what each party holds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from ppsom.errors import InputError, suggest
from ppsom.scenario import forgotten_ids
from ppsom.scenario.loading import blaming
from ppsom.scenario.model import PartyKeys, Scenario, TableKeys
from ppsom.tables import Spelling, Table, read_table
from ppsom.task import Holding, Task
from ppsom.task.partition import is_vertical


def holdings(scenario: Scenario, task: Task, params: Mapping[str, Any], only: str | None = None) -> list[Holding]:
    """Every party's holding or, with `only`, that party's alone: no other party's file is then opened."""
    given = scenario.keys.params
    _refuse_emphasis(scenario, task)
    files = {key: scenario.locate(given[key]) for key in file_params(task, given)}
    named = task.named_columns(params)
    if scenario.keys.split:
        group = named.get(task.group_param or "")
        found = _dealt(scenario, scenario.keys.split, task, list(named.values()), files, group)
    else:
        parties = [party for party in scenario.keys.party if only in (None, party.name)]
        found = [_own(scenario, party, task, list(named.values()), files) for party in parties]
    return [attrs.evolve(holding, spelling=Spelling(scenario.keys.spelling)) for holding in found]


def lacking(holding: Holding, task: Task, given: Mapping[str, Any]) -> list[str]:
    """The parameters, such as the label, that name a column which this party's table has not."""
    if task.model_param in holding.files:  # new rows on a kept model have no label yet
        return []
    named = task.named_columns(given)
    return [key for key, column in named.items() if holding.table is not None and column not in holding.table]


def refuse_unheld(given: Mapping[str, Any], lacks: Iterable[Sequence[str]]) -> None:
    """Refuse a parameter whose column every party is `lacking`: the column that was meant would be trained on."""
    for key in sorted(set.intersection(*map(set, lacks))):
        raise InputError(f"params.{key} = {given[key]!r}, but no party's table has such a column")


def file_params(task: Task, given: Mapping[str, Any]) -> list[str]:
    """The parameters that name a file in this scenario."""
    return [
        key
        for key, words in task.files.items()
        if given.get(key) is not None and not (isinstance(given[key], str) and given[key] in words)
    ]


def _own(scenario: Scenario, party: PartyKeys, task: Task, named: Sequence[str], files: Mapping[str, Any]) -> Holding:
    with blaming(party.name):
        files = {**files, **{key: scenario.locate(file) for key, file in party.of_task.items() if file is not None}}
        if party.data is None:
            if party.input is None and task.reference:
                raise InputError("give this party `data` or `input`")
            _refuse_table_keys(party)
            return Holding(name=party.name, input=party.input, files=files)
        table = _read(scenario, party, f"{party.name}'s data")
        columns, by_position = _columns(table, party, named), is_vertical(scenario.keys.partition) and not party.id
        if by_position:
            table.refuse_empty_rows()
        doubts = _check_for_ids(scenario, task, table, party, columns, by_position)
        return _holding(party.name, table, party, columns, named, files, doubts)


def _check_for_ids(
    scenario: Scenario, task: Task, table: Table, keys: TableKeys, columns: Sequence[str], by_position: bool = False
) -> tuple[str, ...]:
    """Refuse an id among the columns that the scenario has not named as data, and return any lesser doubts."""
    params, private = scenario.keys.params, bool(scenario.keys.privacy)
    if keys.columns or params.get(task.model_param or ""):  # a kept model has its own list of columns
        return ()
    if by_position:
        forgotten_ids.refuse(table, columns, private, "it would be used as data, and the rows paired by position")
    if not task.trains:
        return ()
    with_values = [name for key in task.value_params for name in params.get(key, ())]
    meant = {table.find(name) for name in (*keys.text, *keys.weights, *keys.log, *with_values) if name in table}
    unasked = [name for name in columns if name not in meant]
    forgotten_ids.refuse(table, unasked, private, "it would be trained on")
    return () if private else forgotten_ids.doubts(table, unasked)


def _refuse_emphasis(scenario: Scenario, task: Task) -> None:
    keys = scenario.keys
    if not any(own.weights or own.log for own in ([keys.split] if keys.split else keys.party)):
        return
    if not task.weighs:
        raise InputError("`weights` and `log` are for tasks that take distances between rows; remove them")


def _refuse_table_keys(party: PartyKeys) -> None:
    unset = TableKeys()
    for key in attrs.fields_dict(TableKeys):
        if getattr(party, key) != getattr(unset, key):
            raise InputError(f"`{key}` is for a table, and this party has no `data`; remove it, or give `data`")


def _dealt(
    scenario: Scenario, split: TableKeys, task: Task, named: Sequence[str], files: Mapping[str, Any], group: str | None
) -> list[Holding]:
    """Contiguous blocks, or whole groups of rows. In a vertical split all have the id, and the last has the label."""
    names, table = scenario.names, _read(scenario, split, "the data")
    columns = _columns(table, split, named)
    doubts = _check_for_ids(scenario, task, table, split, columns)

    def blocks(count: int, what: str) -> list[tuple[str, int, int]]:
        if len(names) > count:
            raise InputError(f"split.parties = {len(names)}, but {table.origin} has only {count} {what} to deal out")
        parts = np.array_split(np.arange(count), len(names))
        return [(name, int(part[0]), int(part[-1]) + 1) for name, part in zip(names, parts)]

    if is_vertical(scenario.keys.partition):
        return [
            _holding(name, table, split, columns[start:stop], named if stop == len(columns) else (), files, doubts)
            for name, start, stop in blocks(len(columns), "columns")
        ]
    if group is None:
        tables = {name: table.slice(start, stop) for name, start, stop in blocks(len(table), "rows")}
    else:
        groups = table.categories(group, Spelling(scenario.keys.spelling))
        seen: dict[str | None, int] = {}
        numbers = np.array([seen.setdefault(cell, len(seen)) for cell in groups])
        tables = {
            name: table.take(np.flatnonzero((start <= numbers) & (numbers < stop)))
            for name, start, stop in blocks(len(seen), f"values of {group!r}")
        }
    return [_holding(name, own, split, columns, named, files, doubts) for name, own in tables.items()]


def _read(scenario: Scenario, keys: TableKeys, origin: str) -> Table:
    options = ("header", "sheet", "missing", "rename", "text", "encoding", "delimiter", "decimal")
    table = read_table(scenario.locate(keys.data), origin=origin, **{name: getattr(keys, name) for name in options})
    return table.slice(*keys.rows) if keys.rows else table


def _columns(table: Table, keys: TableKeys, named: Sequence[str]) -> tuple[str, ...]:
    apart = {table.find(name) for name in named if name in table} | set(map(table.find, keys.id_columns))
    columns = tuple(name for name in table.select(keys.columns or table.names).names if name not in apart)
    for key, names in (("weights", keys.weights), ("log", keys.log)):
        for name in names:
            if name not in table or table.find(name) not in columns:
                raise InputError(f"`{key}` names {name!r}, which is no column to train on; {suggest(name, columns)}")
    return columns


def _holding(
    name: str,
    table: Table,
    keys: TableKeys,
    columns: tuple[str, ...],
    named: Sequence[str],
    files: Mapping[str, Any],
    doubts: tuple[str, ...],
) -> Holding:
    ids = table.select(keys.id_columns).names
    extra = [table.find(column) for column in named if column in table]
    kept = table.select(dict.fromkeys([*ids, *columns, *extra]))
    weights = {table.find(column): weight for column, weight in keys.weights.items() if table.find(column) in columns}
    log = tuple(column for column in map(table.find, keys.log) if column in columns)
    return Holding(
        name=name,
        table=kept,
        id=ids,
        columns=columns,
        chosen=bool(keys.columns),
        weights=weights,
        log=log,
        doubts=doubts,
        files=files,
    )
