"""Opening a run folder. Only data is read: nothing in the folder is ever executed."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import attrs
import msgspec

from ppsom.crypto.generator import KEY_BYTES
from ppsom.errors import InputError, MalformedMessage, suggest
from ppsom.runs import layout, schema
from ppsom.runs.outcome import Outcome
from ppsom.runs.public import Public
from ppsom.runs.record import VIEW_BYTES, Record
from ppsom.runs.view import View
from ppsom.transcript import Transcript, decode

if TYPE_CHECKING:
    import pandas

T = TypeVar("T")


@attrs.frozen(eq=False, repr=False)
class Run(Record):
    """A run in its folder. `settings` is all of public.json. Inputs, tapes and outputs are read when first used."""

    path: Path
    summary: dict[str, Any]
    settings: dict[str, Any]
    task: Any = None  # the manifest, if this process has run it

    @property
    def results(self) -> dict[str, Any]:
        """What is in each party's result.json."""
        return {name: out.result if isinstance(out, Outcome) else out for name, out in self.outputs.items()}

    @property
    def why_unfinished(self) -> str | None:
        """None if the run is done."""
        if self.summary["status"] == "done":
            return None
        return self.summary.get("error") or "it was killed, or is still going"

    def table(self, party: str, name: str) -> "pandas.DataFrame":
        """One of the tables that a party learned, such as "cells", as a data frame."""
        import pandas

        if party not in self.outputs:
            raise InputError(f"{self.path} has no results of {party!r}; {suggest(party, self.outputs)}")
        tables = getattr(self.outputs[party], "tables", {})
        if name not in tables:
            raise InputError(f"{party} learned no table {name!r}; {suggest(name, tables)}")
        return pandas.DataFrame(tables[name])

    def view(self, coalition: str | Iterable[str], *, most_bytes: int = VIEW_BYTES) -> View:
        members = {coalition} if isinstance(coalition, str) else set(coalition)
        if "party" in self.summary and members != {self.summary["party"]}:
            raise InputError(f"{self.path} is {self.summary['party']}'s side of a deployment, with no other view")
        return Record.view(self, members, most_bytes=most_bytes)

    def _remarks(self) -> list[str]:
        unfinished = [f"This run did not finish: {self.why_unfinished}"] if self.why_unfinished else []
        warnings = [f"Warning: {warning}" for warning in self.summary["warnings"]]
        return [*unfinished, *warnings, *self.summary["discloses"]]


def load(path: str | os.PathLike[str]) -> Run:
    """Open a run folder, finished or not."""
    folder = Path(path)
    summary = read_summary(folder)
    settings = _read(folder / layout.PUBLIC, partial(_document, schema.Settings))
    stated = {name: settings[name] for name in attrs.fields_dict(Public) if name in settings}
    stated.setdefault("spelling", "exact")  # a run without that key compared text letter for letter
    public = Public(**stated)
    layout.check_names(public.actors)
    learned = _Files(folder, public.actors, f"{layout.LEARNED}/{{}}.bin", layout.unpack_learned)
    return Run(
        public=public,
        transcript=Transcript.open(folder, recorded_payloads=settings["record"] == "full"),
        inputs=_Files(folder, public.parties, f"{layout.PRIVATE}/{{}}/{layout.INPUT}", decode),
        tapes=_Files(
            folder, public.actors, f"{layout.PRIVATE}/{{}}/{layout.TAPE}", partial(_tape_key, summary["format"])
        ),
        outputs=learned.part(0),
        disclosed=learned.part(1),
        path=folder,
        summary=summary,
        settings=settings,
    )


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / layout.SUMMARY).is_file():
        raise InputError(
            f"{folder} is not a run folder: "
            + (f"it has no {layout.SUMMARY}" if folder.exists() else "it does not exist")
        )
    version = _read(folder / layout.SUMMARY, partial(_document, schema.Versioned))["format"]
    if version not in list(layout.RELEASES):
        raise InputError(f"{folder} has format {version!r}, and this ppsom reads formats 1 to {layout.FORMAT}")
    return _read(folder / layout.SUMMARY, partial(_document, schema.Summary))


def _document(kind: type, data: bytes) -> dict[str, Any]:
    """All of a JSON object, once it is found to have the keys and types that `kind` lists."""
    document = json.loads(data)
    msgspec.convert(document, kind)
    return document


def _tape_key(version: int, data: bytes) -> bytes:
    size = 16 if version == 1 else KEY_BYTES
    if len(data) != size:
        raise ValueError(f"a tape key has {size} bytes, not {len(data)}")
    return data


def _read(path: Path, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (MalformedMessage, msgspec.ValidationError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


class _Files(Mapping[str, Any]):
    """A file per actor, for those actors that have one."""

    def __init__(self, folder: Path, names: tuple[str, ...], pattern: str, parse: Callable[[bytes], Any]) -> None:
        self._names, self._known = names, frozenset(names)
        self._path = lambda name: folder / pattern.format(name)
        self._load = cache(lambda name: _read(self._path(name), parse))

    def part(self, place: int) -> "_Files":
        """One part of what each file holds. The file is read once for all its parts."""
        part = copy.copy(self)
        part._load = cache(lambda name: self._load(name)[place])
        return part

    def __contains__(self, name: object) -> bool:
        return name in self._known and self._path(name).exists()

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self._load(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))
