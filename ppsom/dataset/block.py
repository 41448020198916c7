"""One party's block of the pooled table, encoded and scaled, and what its results always say about it."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, SupportsInt

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.blocks.scaling import Floats, Moments, Scaling, moments, power_sums, signed_log
from ppsom.dataset import emphasis
from ppsom.dataset.columns import Levels
from ppsom.dataset.encoding import Columns, are_indicators, encoded, encoded_key, is_text, typed_columns
from ppsom.dataset.model import Form, Model
from ppsom.dataset.records import Input, Settings, Sizes, hides_scale, kept_model, revision, rows_held
from ppsom.errors import InputError, suggest
from ppsom.runs import Outcome, Public
from ppsom.tables import Spelling
from ppsom.task import Partition
from ppsom.task.partition import is_vertical

_INTEGER = re.compile(r"[+-]?[0-9]{1,600}")  # Python may refuse to convert more digits

Rows = slice | NDArray[np.intp]


@attrs.frozen(eq=False)
class Agreed:
    """What the set-up disclosed: vertical parties' common ids, or horizontal parties' levels and pooled moments.

    kept: a model's hidden scale, once it is opened. A run in the clear has it, and the moments, in any case.
    """

    ids: list[str] | None = None
    levels: Levels = attrs.Factory(dict)
    moments: Moments | None = None
    kept: Scaling | None = None


@attrs.frozen(kw_only=True, eq=False)
class Block:
    """sources: the columns before they were encoded as `names`.
    values: in the data's units, with missing ones filled. rows: the same, scaled.
    given_init: params.init. init: the same, scaled.
    hidden: whether the scale is. A party's `scaling` is then that of its own rows, and serves only as an estimate.
    missing: where `values` were filled.
    centred: whether the pooled rows are known to have the mean 0.
    fill: what each column's missing values take.
    counts: by column, the values that were "filled", "unseen" among the levels or, under a model, "clipped".
    moments: of the columns, pooled if the partition is horizontal; None if nothing needs them.
    model: this party's part of the model that the run starts from.
    """

    name: str
    origin: str
    partition: Partition
    ids: list[str]
    labels: list[str | None] | None
    sources: list[str]
    names: list[str]
    levels: Levels
    values: Floats
    missing: NDArray[np.bool_]
    rows: Floats
    given_init: Floats | None
    init: Floats | None
    hidden: bool
    centred: bool
    fill: Floats
    counts: dict[str, dict[str, int]]
    moments: Moments | None
    scaling: Scaling
    weights: dict[str, float] | None
    log: list[str] | None
    model: Model | None

    @property
    def width(self) -> int:
        """Of the pooled table."""
        return self.partition.shape[1]

    @property
    def measured(self) -> Floats:
        """What the scale applies to: the values or their logarithms, with NaN for missing ones."""
        return np.where(self.missing, np.nan, self.scaling.logged(self.values))

    def in_units(self, opened: Floats) -> Floats:
        """Opened weights in the data's units. A hidden scale has been undone on shares."""
        return self.scaling.unlogged(opened) if self.hidden else self.scaling.restore(opened)

    def by_id(self, **columns: Any) -> dict[str, Any]:
        """A result table with a line for each of this party's rows."""
        return {"id": self.ids, **columns} | ({"label": self.labels} if self.labels else {})

    def by_column(self, key: str, values: Floats) -> dict[str, Any]:
        """A result table of this party's columns, whose lines are numbered under `key`."""
        return {key: np.arange(len(values)), **dict(zip(self.names, values.T.copy()))}

    def scale_figures(self) -> dict[str, Any]:
        """The columns of the table "scale" that say how the rows were scaled."""
        figures: dict[str, Any] = {"mean": self.scaling.mean, "spread": self.scaling.spread}
        if self.weights or self.log:
            figures |= {"weight": self.scaling.weight, "log": np.asarray(self.scaling.log, np.int64)}
        return figures

    def outcome(self, public: Public[Settings, Sizes]) -> Outcome:
        """What a party gets whatever the task: its own figures, and the items "scale" and "levels"."""
        result: dict[str, Any] = {"rows": len(self.ids), "columns": self.names, "filled": {}, **self.counts}
        if self.labels:
            result["label"] = public.params.label
        if "levels" in public.open:
            result["levels"] = self.levels
        tables = {}
        if "scale" in public.open and self.moments:
            tables["scale"] = {"column": self.names, "count": self.moments["count"], **self.scale_figures()}
            if not self.centred:
                tables["scale"] |= {"data_mean": self.moments["mean"], "data_spread": self.moments["spread"]}
        matched = {name: [len(self.ids), public.sizes[name].rows] for name in public.parties}
        return Outcome(result, tables, matched=matched if matches_ids(public) else None)

    def kept(self, public: Public, form: Form, run: str, share: Any, within_bound: bool) -> Model:
        """The model that encodes new rows as these were. A share of a hidden scale is yet to be added."""
        known = np.empty((3, 0)) if self.hidden else (self.scaling.mean, self.scaling.spread, self.fill)
        return Model(
            **attrs.asdict(form),
            run=run,
            party=self.name,
            partition=str(public.partition),
            widths={party: self.partition.shape_of(party)[1] for party in public.parties},
            columns=self.sources,
            levels=self.levels,
            mean=known[0],
            spread=known[1],
            fill=known[2],
            weights=self.weights,
            log=self.log,
            within_bound=within_bound,
            share=share,
        )


def matches_ids(public: Public[Any, Sizes]) -> bool:
    return any(sizes.ids for sizes in public.sizes.values())


def bound_of(public: Public[Settings, Sizes], rows: int) -> float:
    """The public limit on scaled values. Z-scores of `rows` rows stay within the default."""
    trained = kept_model(public)
    return public.params.bound or (trained.bound if trained else max(16.0, math.sqrt(rows)) * _heaviest(public))


def zscores_fit(public: Public[Settings, Sizes], bound: float, rows: int) -> bool:
    """Whether no z-score of so many rows can pass the bound."""
    return bound >= math.sqrt(rows) * _heaviest(public)


def partition_of(public: Public[Any, Sizes], rows: int, columns: int) -> Partition:
    """Vertical parties have `rows` rows in common, and horizontal ones `columns` encoded columns."""
    if is_vertical(public.partition):
        return Partition.of(public, {name: sizes.columns for name, sizes in public.sizes.items()}, rows)
    return Partition.of(public, rows_held(public), columns)


def block_of(public: Public[Settings, Sizes], name: str, value: Input, agreed: Agreed) -> Block:
    """A party's block, from its own input and what the set-up disclosed."""
    used = slice(None) if agreed.ids is None else used_rows(value.id_keys, agreed.ids)
    columns, model = typed_columns(public, value), value.model
    names, levels, values = encoded(public, value, agreed.levels)
    values = values[used]
    partition = partition_of(public, *values.shape)
    zscores, hidden = public.params.scale == "zscore" and not model, hides_scale(public)
    weight = emphasis.by_encoded_column(columns, levels, value.weights or {}, 1.0)
    log = emphasis.logged(value.log, columns, levels)
    logged, measured = signed_log(values, log), agreed.moments
    if partition.vertical and (zscores or "scale" in public.open):
        measured = moments(power_sums(logged))
    scaling = _scaling(public, value, agreed, names, levels, logged, measured)
    scaling = Scaling(scaling.mean, scaling.spread * weight if agreed.kept else scaling.spread, weight, log)

    if hidden:
        fill = np.nansum(values / np.maximum((~np.isnan(values)).sum(axis=0), 1), axis=0)
    elif model and not model.scale:
        fill = model.fill
    else:
        own_mean = public.params.scale == "none" and not model
        fill = scaling.unlogged(moments(power_sums(logged))["mean"] if own_mean else scaling.mean)
    missing = _fill(values, fill, names, value.origin)
    rows, counts = scaling.apply(values), {"filled": _missing(columns, used)}
    given_init = None if value.init is None else _start(value.init, names, Spelling(public.spelling))
    init, bound = None if given_init is None else scaling.apply(given_init), bound_of(public, partition.shape[0])
    if model or not partition.vertical:
        counts["unseen"] = _unseen(columns, levels, used)
    if hidden:
        rows[missing] = 0
        rows.clip(-bound, bound, out=rows)
        init = None if init is None else init.clip(-bound, bound)
    elif model:
        counts["clipped"] = _counted(zip(names, (np.abs(rows) > bound).sum(axis=0)))
        rows.clip(-bound, bound, out=rows)
    elif zscores:
        most = math.sqrt(partition.shape[0]) * weight  # which z-scores pass only by the rounding of a mean
        rows.clip(-most, most, out=rows)

    return Block(
        name=name,
        origin=value.origin,
        partition=partition,
        ids=picked(value.ids, used),
        labels=value.label and picked(value.label, used),
        sources=list(columns),
        names=names,
        levels=levels,
        values=values,
        missing=missing,
        rows=rows,
        given_init=given_init,
        init=init,
        hidden=hidden,
        centred=zscores,
        fill=fill,
        counts={key: found for key, found in counts.items() if found},
        moments=measured,
        scaling=scaling,
        weights=value.weights,
        log=value.log,
        model=model,
    )


def pooled_rows(blocks: Mapping[str, Block]) -> Floats:
    """The scaled table that the blocks make up."""
    rows = np.empty(next(iter(blocks.values())).partition.shape)
    for name, block in blocks.items():
        rows[block.partition.rows[name], block.partition.columns[name]] = block.rows
    return rows


def used_rows(ids: list[str], common: list[str]) -> NDArray[np.intp]:
    """The positions of the common ids, in the ids' order: numerical if all are integers."""
    ordered = sorted(common)
    if all(map(_INTEGER.fullmatch, ordered)):
        ordered.sort(key=int)
    position = dict(zip(ids, range(len(ids))))
    return np.fromiter(map(position.__getitem__, ordered), np.intp, len(ordered))


def picked(values: Any, used: Rows) -> Any:
    """Some rows of an array or a list."""
    if isinstance(values, np.ndarray) or isinstance(used, slice):
        return values[used]
    return list(map(values.__getitem__, used.tolist()))


def _heaviest(public: Public[Settings, Sizes]) -> float:
    return max((sizes.heaviest or 1.0 for sizes in public.sizes.values()), default=1.0)


def _scaling(
    public: Public,
    value: Input,
    agreed: Agreed,
    names: list[str],
    levels: Levels,
    logged: Floats,
    measured: Moments | None,
) -> Scaling:
    """Without weights and logarithms. Where the scale is hidden, a column with no value at all counts as constant."""
    hidden = hides_scale(public)
    if value.model and not value.model.scale:
        return Scaling(value.model.mean, value.model.spread)
    if not (value.model or public.params.scale == "zscore"):
        return _given(public, value, names)
    found = agreed.kept or _zscores(public, names, levels, measured or moments(power_sums(logged)))
    return Scaling(np.nan_to_num(found.mean), np.nan_to_num(found.spread)) if hidden else found


def _zscores(public: Public, names: list[str], levels: Levels, measured: Moments) -> Scaling:
    """Indicators keep their size: together, those of a text column then vary less than one number does."""
    indicators = are_indicators(names, levels) & (revision(public) > 1)
    return Scaling(measured["mean"], np.where(indicators, 1.0, measured["spread"]))


def _given(public: Public, value: Input, names: list[str]) -> Scaling:
    """That of a scale file. A column that it does not list stays as it is."""
    given, keys = value.scale or {}, [encoded_key(name, Spelling(public.spelling)) for name in names]
    if (strays := sorted(given.keys() - set(keys))) and revision(public) > 1:
        raise InputError(
            f"params.scale has an entry {strays[0]!r}, and no row has that value. Correct or remove the entry, "
            f"or list the value in params.levels; {suggest(strays[0], names)}"
        )
    return Scaling(*np.array([given.get(key, (0.0, 1.0)) for key in keys]).T)


def _start(init: Mapping[str, Floats], names: list[str], spelling: Spelling) -> Floats:
    for name in names:
        if encoded_key(name, spelling) not in init:
            raise InputError(f"params.init has nothing for column {name!r}")
    return np.column_stack([init[encoded_key(name, spelling)] for name in names])


def _fill(values: Floats, means: Floats, names: list[str], origin: str) -> NDArray[np.bool_]:
    """Returns where."""
    missing = np.isnan(values)
    for column in np.flatnonzero(np.isnan(means)):
        if missing[:, column].any():
            raise InputError(f"{origin}: column {names[column]!r} has no value in any row; leave it out of `columns`")
    np.copyto(values, means, where=missing)
    return missing


def _missing(columns: Columns, used: Rows) -> dict[str, int]:
    return _counted(
        (name, values.counts(used).get(None, 0) if is_text(values) else np.count_nonzero(np.isnan(values)[used]))
        for name, values in columns.items()
    )


def _unseen(columns: Columns, levels: Levels, used: Rows) -> dict[str, int]:
    known = {name: {None, *values} for name, values in levels.items()}
    return _counted(
        (name, sum(count for value, count in columns[name].counts(used).items() if value not in known[name]))
        for name in levels
    )


def _counted(counts: Iterable[tuple[str, SupportsInt]]) -> dict[str, int]:
    return {name: int(count) for name, count in counts if count}
