"""A draft as TOML, with its comments."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

import attrs
import tomli_w

from ppsom.dataset.records import Settings
from ppsom.runs.public import HELPERS
from ppsom.scenario.draft.sources import Request, Source
from ppsom.scenario.room import UNASKED_BYTES
from ppsom.som.manifest import TASK
from ppsom.task.partition import is_horizontal, is_vertical

_SEGMENTS = 4
_LEAST_MIN_ROWS = 3  # that a draft proposes among several owners
_DOUBTS = {
    "header": "the first line could be column names or data",
    "sheet": "the largest of several",
    "text": "a few numbers and words, taken for categories",
}


@attrs.frozen
class Draft:
    """All that has been decided. With no `folder` to be saved in, paths stay as they were given."""

    request: Request
    sources: list[Source]
    partition: str
    label: str | None
    folder: Path | None = None

    def text(self, traffic: int = 0, on_three_servers: int | None = None) -> str:
        """`traffic` is the run's, in bytes, and `on_three_servers` what it would be under `tolerate = 1`."""
        request = self.request
        meaning = "columns of the same rows" if is_vertical(self.partition) else "rows with the same columns"
        guess = "" if request.partition or request.by_position else "a guess: "
        lines = [
            _setting("task", "som"),
            _setting("partition", self.partition, f"{guess}the parties hold different {meaning}"),
            '# protocol = "secure"  # the default; `ppsom tasks` lists the others',
            _setting("seed", 1, "fixes the start weights and the row order, never the masks"),
        ]
        if request.spelling:
            lines.append(_setting("spelling", request.spelling))
        if on_three_servers:
            lines += [
                f"# All parties but one may collude, and the run sends about {traffic / 1e6:,.0f} MB. If no two of the "
                "first three do,",
                f"# those can compute for all, with about {on_three_servers / 1e6:,.0f} MB:",
                "# tolerate = 1",
            ]
        if traffic > UNASKED_BYTES:
            lines.append(_setting("record", "headers", 'the messages take gigabytes; an audit needs "full"'))
        lines += ["", *self._open_lines(), "", "[params]"]
        lines.append(_setting("clusters", _SEGMENTS, 'the number of segments; open "quality" to compare 2 to 12'))
        lines.append(self._min_rows_line())
        lines.append("# shape = [10, 10]  # rows and columns of the map; the default follows the number of rows")
        if self.label:
            guess = "" if request.label else "a guess: "
            lines.append(_setting("label", self.label, f"{guess}kept out of training; it colours its owner's map"))
        return "\n".join([*lines, *self._party_lines()]) + "\n"

    def _min_rows_line(self) -> str:
        """Where no horizontal party has the default number of rows, none would be left to train on."""
        usual, sizes = Settings().min_rows, [len(source.table) for source in self.sources]
        most = max(sizes) if len(sizes) > 1 else max(sizes[0] // self.request.count, 1)
        if is_vertical(self.partition) or most >= usual or (len(sizes) > 1 and most < _LEAST_MIN_ROWS):
            return (
                f"# min_rows = {usual}  # a party's values count toward a segment's mean only if it has so many there"
            )
        return _setting(
            "min_rows", most, f"check it: no party has the usual {usual} rows, so a figure may rest on {most}"
        )

    def _needed(self) -> list[str]:
        """The least that describes the segments. A horizontal U-matrix can give away a small party's rows."""
        needed = ["segments", "profiles"]
        if len(self.sources) == 1:  # the user's own table
            needed += ["cells", "umatrix"]
        if is_vertical(self.partition):
            return [*needed, "umatrix"]
        has_text = any(s.table.kind(name) == "text" for s in self.sources for name in s.columns(self.label))
        return [*needed, "levels"] if has_text else needed

    def _open_lines(self) -> list[str]:
        needed = self._needed()
        lines = ["# What the parties agree to learn. Each item tells something about the others' data.", "open = ["]
        for item, reveals in TASK.opens.items():
            if is_horizontal(self.partition) or item not in ("scale", "levels"):
                lines.append(f'    {"" if item in needed else "# "}"{item}",  # {reveals}')
        return [*lines, "]"]

    def _party_lines(self) -> list[str]:
        if len(self.sources) == 1:
            return ["", "[split]", _setting("parties", self.request.count), *self._table_lines(self.sources[0])]
        lines = ["", "# With no `id`, rows pair by position."] if self.request.by_position else []
        for name, source in zip(_party_names(self.request.paths), self.sources, strict=True):
            lines += ["", "[[party]]", _setting("name", name), *self._table_lines(source)]
        return lines

    def _table_lines(self, source: Source) -> list[str]:
        lines = [_setting("data", _as_seen_from(self.folder, source.path).as_posix())]
        lines += [_setting(key, value) for key, value in source.stated.items()]
        for key, value in source.guessed.items():
            lines.append(_setting(key, value, f"a guess, so check it: {_DOUBTS[key]}"))
        if source.id:
            named = source.id[0] if len(source.id) == 1 else list(source.id)
            lines.append(_setting("id", named, "a guess, so check it" if source.id_is_guess else ""))
        lines += [f"# Left out: {name!r} is {why}." for name, why in source.left_out.items()]
        if source.left_out or source.listed is not None:
            lines.append(_setting("columns", source.columns(self.label)))
        return lines


def _as_seen_from(folder: Path | None, path: Path) -> Path:
    """An absolute path to somewhere outside the folder stays, since that file will not move with the scenario."""
    if folder is None:
        return path
    folder, place = folder.resolve(), path.parent.resolve() / path.name
    if place.is_relative_to(folder) or not path.is_absolute():
        with contextlib.suppress(ValueError):  # on another drive
            return Path(os.path.relpath(place, folder))
    return place


def _party_names(paths: list[Path]) -> list[str]:
    """A name from each file's, made safe and distinct."""
    names: list[str] = []
    for path in paths:
        name = stem = re.sub(r"\W+", "-", path.stem)[:40].strip("-") or "party"
        number = 1
        while name.casefold() in {*HELPERS, *map(str.casefold, names)}:
            number += 1
            name = f"{stem}-{number}"
        names.append(name)
    return names


def _setting(key: str, value: Any, comment: str = "") -> str:
    line = f"{key} = {_inline(value)}"
    return f"{line}  # {comment}" if comment else line


def _inline(value: Any) -> str:
    """A value as TOML: a table, and a short list, on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list) and len(value) <= 4:
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip()
