"""A trained model as one party keeps it, in parties/NAME/model.bin, and the checks on using it again.

The file holds a uniformly random share of the weights, which says nothing until all the shares meet, and what the
party knew already: public settings, and how it encoded and scaled its own columns. Of a hidden scale it holds a share.
"""

import hashlib
import math
import os
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from ppsom import engine
from ppsom.blocks.scaling import Floats
from ppsom.dataset.columns import Levels, respelled
from ppsom.engine import Holder, Shared
from ppsom.errors import InputError, MalformedMessage
from ppsom.privacy.guarantee import Spent
from ppsom.runs import Public, layout
from ppsom.task.partition import Partition, is_vertical
from ppsom.task.records import as_payload, restored
from ppsom.transcript import decode, encode

STEM = "model"


@attrs.frozen(kw_only=True)
class Form:
    """The public settings of a model, which a run that starts from it inherits. Only a map has a topology."""

    task: str = "som"
    shape: list[int]
    topology: str
    degree: int | float
    bound: float


@attrs.frozen(kw_only=True)
class Kept(Form):
    """What a party tells the others of its model. `columns` is the pooled table's width, `groups` its `Memory`'s."""

    run: str
    columns: int
    groups: int | None = None
    hidden_scale: bool | None = None
    spent: Spent | None = None


@attrs.frozen(kw_only=True, eq=False)
class Secret:
    """A share of some words and, if the run resisted cheats, of what shows a false one."""

    share: NDArray[np.uint64]
    mac: NDArray[np.uint64] | None = None

    @classmethod
    async def of(cls, words: Shared, **fields: Any) -> Self | None:
        """This party's; None at a server with no data."""
        share, mac = await engine.store(words), await engine.store_mac(words)
        return None if share is None else cls(share=share, mac=mac, **fields)


@attrs.frozen(kw_only=True, eq=False)
class Memory(Secret):
    """A share of what a run found out about its rows: their mean squared error, and segments of so many `groups`."""

    groups: int


@attrs.frozen(kw_only=True, eq=False)
class Noisy:
    """Of a model made under `[privacy]`: what it has cost, and about each unit's rows and their median distance."""

    spent: Spent
    counts: NDArray[np.int64]
    typical: float


@attrs.frozen(kw_only=True, eq=False)
class Model(Form):
    """run: a random name, the same at every party.
    widths: each party's number of encoded columns, in the parties' order.
    columns, levels, mean, spread, fill, weights, log: this party's own.
    scale: the words of a `HiddenScale`, if the run had one. Then `mean`, `spread` and `fill` are empty.
    mac: a share of what shows a false `share`, if the run resisted cheats. It covers the columns in `fixed_order`.
    """

    run: str
    party: str
    partition: str
    widths: dict[str, int]
    columns: list[str]
    levels: Levels
    mean: Floats
    spread: Floats
    fill: Floats
    within_bound: bool
    share: NDArray[np.uint64]
    mac: NDArray[np.uint64] | None = None
    memory: Memory | None = None
    scale: Secret | None = None
    weights: dict[str, float] | None = None
    log: list[str] | None = None
    noisy: Noisy | None = None

    @property
    def announced(self) -> Kept:
        form = {key: getattr(self, key) for key in attrs.fields_dict(Form)}
        groups = self.memory.groups if self.memory else None
        return Kept(
            run=self.run,
            columns=self.share.shape[1],
            groups=groups,
            hidden_scale=True if self.scale else None,
            spent=self.noisy.spent if self.noisy else None,
            **form,
        )

    def sealed(self) -> dict[str, Any]:
        """The file's content. Any change to a share is another valid share, so only a checksum can show damage."""
        fields = as_payload(self)
        return fields | {"checksum": _checksum(fields)}

    def match_columns(self, names: Iterable[str], origin: str) -> dict[str, str]:
        """For each of the model's columns, in its order and spelling, the table's name for it."""
        names = list(names)
        found = respelled(dict(zip(names, names)), self.columns)
        for column in self.columns:
            if column not in found:
                raise InputError(f"params.model was trained on column {column!r}, which is not among those of {origin}")
        for name in names:
            if name not in found.values():
                raise InputError(
                    f"params.model was not trained on column {name!r} of {origin}; leave it out of `columns`"
                )
        return found


def fraction_bits(bound: float) -> int:
    """A share's bits after the point: more than float64 has, and few enough to truncate."""
    return 60 - math.frexp(bound)[1]


def to_fixed(values: Floats, bound: float) -> NDArray[np.int64]:
    """Modulo 2**64, so that summands far beyond the bound still add up."""
    scaled = np.rint(np.ldexp(values, fraction_bits(bound)))
    return (scaled - 2.0**64 * np.floor(scaled / 2.0**64 + 0.5)).astype(np.int64)


def to_floats(values: NDArray[np.int64], bound: float) -> Floats:
    """Rounding may have taken a weight just past the bound."""
    return np.ldexp(values.astype(float), -fraction_bits(bound)).clip(-bound, bound)


def added(shares: Iterable[NDArray[np.uint64]]) -> NDArray[np.int64]:
    """What all the parties' shares add up to."""
    return np.sum(list(shares), axis=0).view(np.int64)


async def hidden_again(me: Holder, held: Iterable[Secret | None], shape: tuple[int, ...]) -> Shared:
    """The words of a secret, from the parts at hand: a party's own, none at a server with no data, or all."""
    parts = [part for part in held if part]
    share, mac = (added(part.share for part in parts), parts[0].mac) if parts else (None, None)
    return await engine.restore_with_mac(me, share, mac, shape, "params.model")


def fixed_order(partition: Partition) -> NDArray[np.intp]:
    """The pooled columns in an order that does not depend on how a scenario lists the parties."""
    columns = np.arange(partition.shape[1])
    if not partition.vertical:
        return columns
    return np.concatenate([columns[partition.columns[name]] for name in sorted(partition.columns)])


def load(run: Any, name: str, public: Public, task: str) -> Model:
    """A party's own part of the model in a run folder, with the share's columns in this scenario's order of parties."""
    folder = Path(run if isinstance(run, str | os.PathLike) else getattr(run, "path", str(run)))
    model, where = _read(folder, name, task), f"params.model: the model in {folder}"
    if model.task != task:
        raise InputError(f"{where} is one of task {model.task!r}, not of {task!r}")
    if model.party != name:
        raise InputError(f"{where} has the share of {model.party} in the place of {name}'s")
    if model.partition != public.partition:
        raise InputError(f"{where} was trained on a {model.partition} partition, not a {public.partition} one")
    if set(model.widths) != set(public.parties):
        raise InputError(
            f"{where} is shared by {', '.join(model.widths)}, and this scenario's parties are "
            f"{', '.join(public.parties)}; it takes just those who trained it"
        )
    if public.is_active and model.mac is None:
        raise InputError(
            f'{where} was not kept under adversary = "active", so a false share of it could not be caught; '
            "train it again with that key"
        )
    if public.privacy and model.scale:
        raise InputError(f"{where} keeps its scale in shares, which a run under [privacy] cannot use")
    if not model.within_bound:
        raise InputError(
            f"{where} was trained on values beyond params.bound = {model.bound:g}, so its shares could not hold it; "
            "train it again with a higher bound"
        )
    if not is_vertical(public.partition):
        return model
    blocks = dict(zip(model.widths, np.split(model.share, list(accumulate(model.widths.values()))[:-1], axis=1)))
    return attrs.evolve(model, share=np.hstack([blocks[party] for party in public.parties]))


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(encode(fields)).hexdigest()


def _read(folder: Path, name: str, task: str) -> Model:
    path = folder / layout.PARTIES / name / f"{STEM}.bin"
    if not path.is_file():
        holders = sorted(file.parent.name for file in folder.glob(f"{layout.PARTIES}/*/{STEM}.bin"))
        if holders:
            raise InputError(f"params.model: {folder} has no share for {name}, only for {', '.join(holders)}")
        raise InputError(f'params.model: there is no {path}; name the folder of a finished run of task "{task}"')
    try:
        fields = decode(path.read_bytes())
    except (OSError, MalformedMessage) as error:
        raise InputError(f"params.model: cannot read {path}: {error}") from None
    model = restored(fields, Model, f"params.model: {path}")
    of_format_1 = not fields.keys() & {"task", "checksum"}
    if not of_format_1 and fields.pop("checksum", None) != _checksum(fields):
        raise InputError(f"params.model: {path} is damaged, for it does not fit its checksum; restore it from a copy")
    return model
