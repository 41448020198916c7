"""A party's table and its files of parameters as its input. All of this is local to that party."""

import difflib
import os
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from ppsom.blocks.scaling import Floats
from ppsom.dataset import emphasis, model
from ppsom.dataset.columns import listed_levels
from ppsom.dataset.encoding import Columns, encoded_key, encoded_names, found_levels, is_text
from ppsom.dataset.records import REVISION, Input, Settings, Sizes
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.tables import Spelling, Table, limits
from ppsom.tables.ids import read_ids
from ppsom.task import Holding, Prepared
from ppsom.task.partition import is_vertical


def prepare(holding: Holding, public: Public[Settings, Sizes], task: str, reserved: str) -> Prepared[Input, Sizes]:
    """`task` is the one whose models may be used, and `reserved` a name that its result tables take for themselves."""
    table, spelling, trained = holding.data, holding.spelling, kept_part(holding, public, task)
    if not holding.columns:
        raise InputError(f"{table.origin} has no column to train on")
    if trained:
        listed, columns = trained.levels, _as_trained(table, holding.columns, trained, spelling)
    else:
        listed = listed_levels(public, holding.columns)
        columns = {name: _column(table, name, listed.get(name), spelling) for name in holding.columns}
    names = encoded_names(columns, listed | found_levels(columns, listed), [reserved])
    limits.check_table(len(table), len(names), f"{table.origin}, with its text columns encoded")
    ids, (weights, log), label = holding.row_ids(), emphasis.read(holding, columns, trained), public.params.label
    scale, init = (None, None) if trained else given_files(holding, columns)
    value = Input(
        origin=table.origin,
        ids=ids.written,
        keys=None if ids.keys is ids.written else ids.keys,
        columns=columns,
        label=table.categories(label, spelling) if label and label in table else None,
        scale=scale,
        init=init,
        model=trained,
        weights=weights,
        log=log,
    )
    text = [name for name, values in columns.items() if is_text(values)]
    return Prepared(value, sizes_of(holding, public, value, len(names), text))


def kept_part(holding: Holding, public: Public, task: str) -> model.Model | None:
    """This party's part of params.model."""
    return model.load(holding.files["model"], holding.name, public, task) if "model" in holding.files else None


def sizes_of(holding: Holding, public: Public, value: Input, width: int, text: list[str]) -> Sizes:
    """What the party announces: if vertical the `width` of its block, and else which of its columns are `text`."""
    sizes = Sizes(
        rows=len(holding.data),
        starts=max(map(len, (value.init or {}).values()), default=0),
        model=value.model.announced if value.model else None,
        heaviest=emphasis.heaviest(value.weights),
        revision=REVISION,
    )
    if is_vertical(public.partition):
        return attrs.evolve(sizes, columns=width, ids=len(holding.id))
    return attrs.evolve(sizes, names=list(value.columns), text=text, weights=value.weights, log=value.log)


def given_files(holding: Holding, columns: Columns) -> tuple[dict[str, list[float]] | None, dict[str, Floats] | None]:
    """These columns' part of params.scale and of params.init."""
    init = _init(holding.read("init"), columns, holding.spelling) if "init" in holding.files else None
    return _scale(_scale_file(holding), columns, holding.spelling) if "scale" in holding.files else None, init


def _column(table: Table, name: str, levels: list[str] | None, spelling: Spelling) -> Any:
    if levels is None:
        table.refuse_distinct([name])
        return table.column(name, spelling).values
    values, known = table.as_levels(name, levels, spelling), {None, *levels}
    if not known.issuperset(values):
        row = next(row for row, value in enumerate(values) if value not in known)
        raise InputError(f"{table.where(row, name)}: {values[row]!r} is not one of its values in params.levels")
    return values


def _as_trained(table: Table, names: Iterable[str], trained: model.Model, spelling: Spelling) -> dict[str, Any]:
    """The columns in a model's order, spelling and kinds."""
    levels = trained.levels
    return {
        column: table.as_levels(name, levels[column], spelling) if column in levels else table.numbers(name)
        for column, name in trained.match_columns(names, table.origin).items()
    }


def _scale_file(holding: Holding) -> Table:
    if isinstance(path := holding.files["scale"], str | os.PathLike) and not os.path.exists(path):
        raise InputError(
            f'params.scale is {os.path.basename(path)!r}; choose from "zscore", "none", or a CSV file with the columns '
            f"column, mean and spread (there is no file {path})"
        )
    return holding.read("scale")


def _scale(file: Table, columns: Columns, spelling: Spelling) -> dict[str, list[float]]:
    names = read_ids(file, ["column"], Spelling.EXACT).written
    mean, spread = _complete(file, file.find("mean")), _complete(file, file.find("spread"))
    if (spread < 0).any():
        raise InputError(f"{file.where(int(spread.argmin()))}: a spread cannot be negative")
    _check_spelling(names, columns, file, spelling)
    pairs = dict(zip(names, np.column_stack([mean, spread]).tolist()))
    return {key: pairs[name] for key, name in _own(names, columns, file, spelling).items()}


def _init(file: Table, columns: Columns, spelling: Spelling) -> dict[str, Floats]:
    return {key: _complete(file, name) for key, name in _own(file.names, columns, file, spelling).items()}


def _own(names: Iterable[str], columns: Columns, file: Table, spelling: Spelling) -> dict[str, str]:
    """By `encoded_key`, a file's names for this party's columns. Every numeric one must be there."""
    found = {encoded_key(name, spelling): name for name in names}
    numeric = {encoded_key(name, spelling): name for name, values in columns.items() if not is_text(values)}
    for key, name in numeric.items():
        if key not in found and not np.isnan(columns[name]).all():  # all missing may be text at another party
            raise InputError(f"{file.origin} has nothing for column {name!r}")
    prefixes = tuple(encoded_key(f"{name}=", spelling) for name in columns)
    return {key: name for key, name in found.items() if key in numeric or key.startswith(prefixes)}


def _check_spelling(entries: list[str], columns: Columns, file: Table, spelling: Spelling) -> None:
    """Other entries may be other parties'. One that nearly names an indicator with no entry is meant for that."""
    keys = {encoded_key(entry, spelling) for entry in entries}
    levels = found_levels(columns, {})
    text = {encoded_key(name, spelling): name for name in levels}
    for entry in entries:
        column, _, level = encoded_key(entry, spelling).partition("=")
        where = f"{file.origin} has an entry {entry!r}"
        if column in text and not level:
            raise InputError(f"{where}, and that column holds text; give an entry for each value, as {entry}=VALUE")
        if column in text:
            spelling.places([entry.partition("=")[2]], levels[text[column]], where)  # refuses an ambiguous case
        elif level:
            for near in difflib.get_close_matches(column, text, cutoff=0.75):
                if f"{near}={level}" not in keys and level in spelling.keys(levels[text[near]]):
                    raise InputError(f"{where}; did you mean '{text[near]}={entry.partition('=')[2]}'?")


def _complete(file: Table, name: str) -> Floats:
    values = file.numbers(name)
    if (missing := np.isnan(values)).any():
        raise InputError(f"{file.where(int(missing.argmax()), name)}: the value is missing")
    return values
