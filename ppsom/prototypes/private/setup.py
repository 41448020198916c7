"""From the parties' inputs to their encoded and scaled blocks, by noisy answers alone.

Learns: every party and server, about how many rows there are, and of each column whether it is text, and about where
and how widely its values lie. Vertical parties, the ids common to all. Horizontal parties, if `open` lists `levels`,
the text values that are frequent at some party.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from ppsom.blocks import matching
from ppsom.blocks.scaling import Scaling, signed_log
from ppsom.dataset import agreement, columns
from ppsom.dataset.block import Agreed, Block, Rows, block_of, matches_ids, partition_of, picked, used_rows
from ppsom.dataset.columns import Levels, common_names, listed_levels, respelled
from ppsom.dataset.encoding import encoded_key, encoded_names
from ppsom.dataset.model import Form, Model
from ppsom.dataset.records import Input, kept_model
from ppsom.prototypes.floats import Floats
from ppsom.prototypes.private import scaling
from ppsom.prototypes.private.curator import Curator, Term
from ppsom.prototypes.private.reading import as_levels, as_numbers, as_text
from ppsom.runs import Public
from ppsom.tables import Spelling
from ppsom.task import Partition

_COUNT_SHARE, _LEVELS_SHARE = 0.01, 0.1


@attrs.frozen(eq=False)
class Cells:
    """The rows in use, of the parties that are at hand. `places` has the names of their columns, by place among all."""

    inputs: Mapping[str, Input]
    places: Mapping[str, Mapping[int, str]]
    rows: float

    def of(self, party: str, place: int) -> Any:
        return self.inputs[party].columns[self.places[party][place]]

    def numbers(self, place: int) -> Floats | None:
        """Of a column that `log` names, the logarithms."""
        parts = [
            signed_log(as_numbers(self.of(party, place)), own[place] in _logged(self.inputs[party]))
            for party, own in self.places.items()
            if place in own
        ]
        return np.concatenate(parts) if parts else None


@attrs.frozen(eq=False)
class Findings:
    """By place among all columns. A numeric one that is not in `mean` has its scale from a file or a model."""

    mean: Mapping[int, float] = attrs.Factory(dict)
    spread: Mapping[int, float] = attrs.Factory(dict)
    levels: Mapping[str, Levels] = attrs.Factory(dict)


async def gather(curator: Curator, inputs: Mapping[str, Input], counts: bool) -> Cells:
    """Match the ids or, if the run `counts` its rows, ask how many there are."""
    public = curator.public
    if not curator.vertical:
        names, rows = common_names(public), float(sum(len(value.ids) for value in inputs.values()))
        inputs = {name: attrs.evolve(own, columns=respelled(own.columns, names)) for name, own in inputs.items()}
        if counts:
            answer = await curator.ask("rows", np.array([int(rows)]), Term(positive=1), _COUNT_SHARE)
            rows = max(float(answer.values[0]), answer.sigma, 1)
        return Cells(inputs, {party: dict(enumerate(names)) for party in inputs}, rows if counts else 1)
    if matches_ids(public):
        me, keys = curator.me, {name: value.id_keys for name, value in inputs.items()}
        ids = await agreement.common_ids(me, keys.get(me.name, [])) if me else matching.common_keys(keys)
        inputs = {name: _taken(value, used_rows(value.id_keys, ids or [])) for name, value in inputs.items()}
    first = inputs.get(public.parties[0])
    rows = (await curator.add_up(np.array([len(first.ids) if first else 0]), "rows")).item()
    return Cells(
        inputs, {name: dict(enumerate(own.columns, curator.places[name].start)) for name, own in inputs.items()}, rows
    )


async def examine(curator: Curator, cells: Cells) -> Findings:
    """Each column's kind and scale, and the values of those that hold text."""
    public = curator.public
    if kept_model(public):
        return Findings()
    listed, unlisted = _declared(curator, "listed"), _declared(curator, "unlisted")
    width = sum(own.columns for own in public.sizes.values()) if curator.vertical else len(common_names(public))
    found, open_places = Findings(), [place for place in range(width) if place not in listed | unlisted]
    if open_places and public.params.scale != "file":
        held = {place: values for place in open_places if (values := cells.numbers(place)) is not None}
        known = await scaling.survey(curator, held, open_places, cells.rows)
        if curator.vertical or "levels" in public.open:
            unlisted |= set(np.array(open_places)[known.text].tolist())
        else:
            names = common_names(public)
            columns.check_levels(public, names, [names[place] for place in np.array(open_places)[known.plainly_text]])
        mean, spread = await scaling.measure(curator, held, open_places, known)
        found = Findings(dict(zip(open_places, mean * ~known.text)), dict(zip(open_places, spread)))
    return attrs.evolve(found, levels=await _levels(curator, cells, sorted(unlisted - listed)))


async def blocks(curator: Curator, cells: Cells, found: Findings, form: Form) -> tuple[dict[str, Block], Partition]:
    """Those at hand, and the partition. In a horizontal one, no party has any rows but those of its own block."""
    public, spelling = curator.public, Spelling(curator.public.spelling)
    models = {name: value.model or _encoding(public, name, cells, found, form) for name, value in cells.inputs.items()}
    own_widths = np.array([len(models[name].mean) if name in models else 0 for name in public.parties])
    widths = dict(zip(public.parties, (await curator.add_up(own_widths, "columns")).tolist()))

    def seen_by(party: str | None) -> Public:
        def rows(name: str) -> int:
            return public.sizes[name].rows or (len(cells.inputs[name].ids) if name == party else 0)

        sizes = {n: attrs.evolve(own, rows=rows(n), columns=widths[n], text=[]) for n, own in public.sizes.items()}
        return attrs.evolve(public, sizes=sizes)

    made = {}
    for name, value in cells.inputs.items():
        levels = models[name].levels
        typed = {
            column: as_levels(own, levels[column], spelling) if column in levels else as_numbers(own, np.nan)
            for column, own in value.columns.items()
        }
        made[name] = block_of(
            seen_by(name), name, attrs.evolve(value, columns=typed, model=models[name], log=models[name].log), Agreed()
        )
    if curator.me and not curator.vertical:
        await agreement.compare_files(curator.me, made.get(curator.me.name), public.task)
    return made, partition_of(seen_by(None), int(cells.rows), widths[public.parties[0]])


async def _levels(curator: Curator, cells: Cells, places: list[int]) -> dict[str, Levels]:
    """A value counts as it is written. A column that has no frequent value has no entry."""
    if not places:
        return {}
    public, held = curator.public, {party: [at for at in places if at in own] for party, own in cells.places.items()}
    counters = {party: [Counter(filter(None, as_text(cells.of(party, at)))) for at in held[party]] for party in held}
    own = {
        party: {cells.places[party][at]: values for at, values in zip(held[party], frequent)}
        for party, frequent in curator.frequent(counters, len(places), _LEVELS_SHARE).items()
    }
    united = own
    if not curator.vertical:
        names, me = [common_names(public)[at] for at in places], curator.me
        union = await columns.unite_levels(me, names, own.get(me.name, {})) if me else None
        united = dict.fromkeys(own, union or columns.pooled_levels(names, own.values()))
    merged = {party: columns.merged_levels(public, united[party], own[party]) for party in own}
    return {party: {name: values for name, values in levels.items() if values} for party, levels in merged.items()}


def _encoding(public: Public, party: str, cells: Cells, found: Findings, form: Form) -> Model:
    """How this party encodes, fills and scales its columns: a model, as yet with no weights."""
    names, given = cells.places[party], cells.inputs[party].scale
    levels = found.levels.get(party, {}) | listed_levels(public, names.values())
    figures, log = [], [name for name in _logged(cells.inputs[party]) if name not in levels]
    for place, name in names.items():
        for encoded in encoded_names([name], levels):
            if given is not None:
                unscaled = (0.0, 1.0 if name in levels else 0.0)
                mean, spread = given.get(encoded_key(encoded, Spelling(public.spelling)), unscaled)
            elif name in levels:
                mean, spread = 1 / len(levels[name]), 1.0
            else:
                mean, spread = found.mean.get(place, 0.0), found.spread.get(place, 0.0)
            usual = float(
                Scaling(np.empty(0), np.empty(0), log=name in log).unlogged(np.array(mean)).clip(-1e308, 1e308)
            )
            figures.append((0.0, 1.0, usual) if public.params.scale == "none" else (mean, spread, usual))
    means, spreads, fill = np.array(figures, float).T.copy()
    return Model(
        **attrs.asdict(form),
        run="",
        party=party,
        partition=str(public.partition),
        widths={},
        columns=list(names.values()),
        levels={name: levels[name] for name in names.values() if name in levels},
        mean=means,
        spread=spreads,
        fill=fill,
        weights=cells.inputs[party].weights,
        log=log or None,
        within_bound=True,
        share=np.empty((0, 0), np.uint64),
    )


def size_of(public: Public, found: Findings, width: int) -> float:
    """About the length of a scaled row, from the rows' mean."""
    return (public.params.scale == "none" and math.hypot(*found.spread.values())) or math.sqrt(width)


def _declared(curator: Curator, kind: str) -> set[int]:
    """The places of the columns that some party announces as text of this kind."""
    public, places = curator.public, set()
    for party, sizes in public.sizes.items():
        if sizes.names:
            theirs = respelled({sizes.names[own]: own for own in getattr(sizes, kind)}, common_names(public))
            places |= {common_names(public).index(name) for name in theirs}
        else:
            places |= {curator.places[party].start + own for own in getattr(sizes, kind)}
    return places


def _logged(value: Input) -> list[str]:
    return list(respelled(dict.fromkeys(value.log or ()), value.columns))


def _taken(value: Input, rows: Rows) -> Input:
    def of(cells: Any) -> Any:
        return None if cells is None else picked(cells, rows)

    taken = {name: of(cells) for name, cells in value.columns.items()}
    return attrs.evolve(value, ids=of(value.ids), keys=of(value.keys), label=of(value.label), columns=taken)
