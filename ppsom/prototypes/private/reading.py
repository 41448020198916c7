"""A party's table as its input under `[privacy]`. What it announces follows from the scenario and the header alone.

No cell's meaning depends on another row, and no value is refused: what does not fit its column counts as missing.
"""

from typing import Any

import attrs
import numpy as np

from ppsom.dataset import emphasis, reading
from ppsom.dataset.columns import listed_levels
from ppsom.dataset.encoding import encoded_key, encoded_names
from ppsom.dataset.records import Input, Sizes
from ppsom.errors import InputError
from ppsom.prototypes.floats import Floats
from ppsom.prototypes.private.scaling import WORD
from ppsom.runs import Public
from ppsom.tables import Spelling
from ppsom.tables.cells import spell
from ppsom.task import Holding, Prepared
from ppsom.task.partition import is_vertical

_NOMINAL_ROWS = 400  # a horizontal run has the defaults of a table that is at least this long


@attrs.frozen(kw_only=True)
class Announced(Sizes):
    """Horizontal parties announce no `rows`, and vertical ones count their `columns` before text is encoded.

    listed, unlisted: the places among this party's columns of those that the scenario makes text, with or without
        giving their values.
    """

    rows: int | None = None  # type: ignore[assignment]
    listed: list[int] = attrs.Factory(list)
    unlisted: list[int] = attrs.Factory(list)


def prepare(holding: Holding, public: Public, task: str, reserved: str) -> Prepared[Input, Announced]:
    """In the input, a column that may be numbers is an array or, if it has words too, a list of both."""
    table, label = holding.data, public.params.label
    if encoding := table.assumed_encoding:
        raise InputError(
            f"{table.origin} is not UTF-8, and under [privacy] one row may not decide how the others are read. "
            f'Name its encoding, as in encoding = "{encoding}"'
        )
    # Whether reading keeps a column with no name depends on its values.
    unnamed = [] if holding.chosen else [name for name in holding.columns if name in table.unnamed]
    if not (used := [name for name in holding.columns if name not in unnamed]):
        raise InputError(f"{table.origin} has no column to train on")
    kept = reading.kept_part(holding, public, task)
    if kept and not kept.noisy:
        raise InputError(
            "params.model was kept without [privacy], so whatever is done with it can give its rows away; "
            "train it again with [privacy], or leave [privacy] out"
        )
    names = kept.match_columns(used, table.origin) if kept else {name: name for name in used}
    listed = kept.levels if kept else listed_levels(public, names)
    encoded_names(names, listed, [reserved])
    scale, init = (None, None) if kept else reading.given_files(holding, dict.fromkeys(names, np.full(1, np.nan)))
    unlisted = [
        name
        for name in names
        if not (kept or name in listed)
        and (table.is_declared_text(name) or (scale is not None and encoded_key(name, holding.spelling) not in scale))
    ]
    ids = holding.row_ids()
    kinds: dict[str, Any] = {name: [] if name in listed or name in unlisted else np.empty(0) for name in names}
    weights, log = emphasis.read(holding, kinds, kept)
    if log and "profiles" in public.open:
        raise InputError(
            '`log` cannot go with "profiles" under [privacy]: their means are in the data\'s units, and only the '
            "logarithms have a range to be clipped to"
        )
    value = Input(
        origin=table.origin,
        ids=ids.written,
        keys=None if ids.keys is ids.written else ids.keys,
        columns={
            name: table.text(own) if name in listed or name in unlisted else table.cell_by_cell(own)
            for name, own in names.items()
        },
        label=table.text(label) if label and label in table else None,
        scale=scale,
        init=init,
        model=kept,
        weights=weights,
        log=log,
    )
    usual = attrs.asdict(reading.sizes_of(holding, public, value, len(names), unlisted), recurse=False)
    if not is_vertical(public.partition):
        usual["rows"] = None
    sizes = Announced(
        **usual,
        listed=[place for place, name in enumerate(names) if name in listed],
        unlisted=[place for place, name in enumerate(names) if name in unlisted],
    )
    warnings = [f"{table.origin}: column {name!r} has no name in the header, and is left out." for name in unnamed]
    return Prepared(value, sizes, tuple(warnings))


def nominal(public: Public) -> Public:
    """With a number of rows for every party, so that the ordinary checks and defaults apply."""
    sizes = {name: attrs.evolve(own, rows=own.rows or _NOMINAL_ROWS) for name, own in public.sizes.items()}
    return attrs.evolve(public, sizes=sizes)


def as_numbers(cells: Any, word: float = WORD) -> Floats:
    if isinstance(cells, np.ndarray):
        return cells
    return np.array([word if isinstance(cell, str) else cell for cell in cells], float)


def as_text(cells: Any) -> list[str | None]:
    return [spell(cell) or None for cell in cells]


def as_levels(cells: Any, levels: list[str], spelling: Spelling) -> list[str | None]:
    """Each cell as it is spelled in `levels`, if it is there."""
    texts, by_key = as_text(cells), dict(zip(spelling.keys(levels), levels))
    others = [text for text in set(texts).difference(levels) if text]
    spelled: dict[str | None, str] = {text: by_key.get(key, text) for text, key in zip(others, spelling.keys(others))}
    return list(map(spelled.get, texts, texts))
