"""The `k-anonymity` task: one curator suppresses cells of its own table, and releases the rest to a miner.

Learns: the miner gets the released table, and so any value that a whole group shares. The work is all local.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated

import attrs
from msgspec import Meta

from ppsom.blocks import to_miner
from ppsom.blocks.servers import helpers_learn
from ppsom.errors import InputError
from ppsom.mining.anonymity import grouping
from ppsom.mining.anonymity.release import STAR, Columns, anonymise, coded, smallest_group
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.runtime import Party
from ppsom.runtime.party import Progress
from ppsom.task import Disclosure, Holding, Prepared, Protocol, Release


@attrs.frozen(kw_only=True)
class Params:
    """`columns` are the quasi-identifiers; by default the party's columns.

    `label` is released whole, and so are the other columns if the party lists them in its own `columns`.
    """

    k: Annotated[int, Meta(ge=1)]
    columns: Annotated[list[str], Meta(min_length=1)] | None = None
    label: str | None = None


@attrs.frozen
class Sizes:
    rows: int
    quasi_identifiers: list[str]
    left_out: list[str]


def quasi_identifiers(public: Public[Params, Sizes]) -> list[str]:
    return public.sizes[public.parties[0]].quasi_identifiers


def prepare(holding: Holding, public: Public[Params, Sizes]) -> Prepared:
    table, k = holding.data.with_last_gaps(), public.params.k
    names = table.select(public.params.columns).names if public.params.columns else holding.columns
    if not names:
        raise InputError(f"{table.origin} has no column to use as a quasi-identifier")
    if apart := [name for name in names if name not in holding.columns]:
        raise InputError(f"params.columns lists {apart[0]!r}, which is the id or the label")
    if len(table) < k:
        raise InputError(f"params.k is {k}, but {table.origin} has only {len(table):,} rows")
    left_out = [] if holding.chosen else [name for name in holding.columns if name not in names]
    released = [name for name in table.names if name not in (*holding.id, *left_out)]
    columns = {name: table.categories(name, holding.spelling) for name in released}
    grouping.check_size(coded(columns, names), k, table.origin)
    return Prepared(columns, Sizes(len(table), list(names), left_out))


def _released(public: Public[Params, Sizes], table: Columns) -> Outcome:
    """What anybody can tell from the released table."""
    names = quasi_identifiers(public)
    stars = sum(table[name].count(STAR) for name in names)
    return Outcome({"suppressed": stars, "smallest_group": smallest_group(table, names)}, {"table": dict(table)})


def _curated(public: Public[Params, Sizes], columns: Columns, progress: Progress = lambda done, total: None) -> Outcome:
    names = quasi_identifiers(public)
    table, least = anonymise(columns, names, public.params.k, progress)
    released = _released(public, table)
    own = {"lower_bound": least, "smallest_group_before": smallest_group(columns, names)}
    return attrs.evolve(released, result=released.result | own)


def reference(public: Public[Params, Sizes], inputs: Mapping[str, Columns]) -> dict[str, Outcome]:
    curated = _curated(public, inputs[public.parties[0]])
    told = {key: curated.result[key] for key in ("suppressed", "smallest_group")}
    return {public.parties[0]: curated, MINER: Outcome(told, curated.tables)}


async def _curator(me: Party, columns: Columns | None) -> Outcome | None:
    """Also a server with no data, which carries a share of the released table."""
    curated = None if columns is None else _curated(me.public, columns, me.progress)
    Release.of(me).permit("table")
    await to_miner.pass_on(me, me.parties[0], curated and curated.tables["table"], "anonymity/table")
    return curated


async def _miner(me: Party) -> Outcome:
    return _released(me.public, await to_miner.passed_on(me, me.parties[0], "anonymity/table"))


def _discloses(public: Public[Params, Sizes]) -> Iterator[Disclosure | str]:
    yield f"{public.parties[0]} has one table and sees all of it: this is a release, not a private computation."
    yield Disclosure(
        "table",
        (MINER,),
        f"The miner learns the released table: no ids, sorted rows, and at least {public.params.k} rows alike in "
        f"{', '.join(quasi_identifiers(public))}.",
    )
    yield (
        "The label, and any other column in the party's `columns`, is released whole. A value that a whole group "
        "shares is learned of each person in it."
    )
    if left_out := public.sizes[public.parties[0]].left_out:
        yield f"Left out: {', '.join(left_out)}. List one in the party's `columns` to release it."
    yield from helpers_learn(public, "how many bytes the released table takes")


PROTOCOL: Protocol = Protocol(run=_curator, discloses=_discloses, helpers=lambda public: {MINER: _miner})
