"""Each segment's size and its mean of every column, in the data's units and under the rules for small cells.

Learns: every party, each cell's number of rows that count, whether it is withheld, and else its sum as a float; if
vertical, the columns' names.
Cost: a few hundred gates for each party and cell. Unless the parties add up their own rows, also two comparisons
for each numeric value and segment.
"""

from collections import Counter
from typing import Any

import msgspec
import numpy as np

from ppsom import engine
from ppsom.dataset.block import Block
from ppsom.dataset.hidden_floats import float_sum, from_floats
from ppsom.engine import Bits, Shared
from ppsom.errors import MalformedMessage
from ppsom.privacy.small_cells import Rules
from ppsom.prototypes.floats import Floats, Ints
from ppsom.prototypes.segments import tallies
from ppsom.prototypes.segments.tallies import Tallies, Values
from ppsom.prototypes.table import Table

_MOST_NAME_BYTES = 1 << 24


async def check_in(table: Table) -> None:
    """Where parties may cheat, all that the profiles need comes in with the table."""
    table.checked_in["profiles"] = await _inputs(table, with_values=True)


async def profiles(table: Table, members: Bits, known: Ints | None) -> dict[str, Any]:
    """The table `profiles`. `members` is every row's segment, one-hot, and `known` what `segments` opened of that."""
    partition, count, bits = table.partition, members.shape[1], tallies.limb_bits(table.plan.rows)
    sources, names, values = table.checked_in.get("profiles") or await _inputs(table, with_values=known is None)
    parts = []
    for owner, span in partition.rows.items():
        if known is None or values:
            parts.append(await values[owner].tallies(members[span], bits))
        else:
            own, segments = table.held.get(owner), known if table.me else known[span]
            kinds = sources[partition.columns[owner]]
            parts.append(await tallies.of_known(table.scheme, owner, own, segments, count, kinds, bits))
    numbers, levels = (
        engine.concatenate(kind, axis=-1)[None] if partition.vertical else engine.stack(kind) for kind in zip(*parts)
    )
    rules, numeric = Rules(table.plan.request.min_rows, table.plan.rows), sources == 0
    rows, means = np.zeros((count, len(sources)), np.int64), np.zeros((count, len(sources)))
    if numeric.any():
        rows[:, numeric], means[:, numeric] = await _means(table, rules, Tallies(*numbers.moveaxis(1, 0)), bits)
    if not numeric.all():
        rows[:, ~numeric], means[:, ~numeric] = await _shares(table, rules, levels, sources[~numeric])
    return as_table(names, rows, means)


def as_table(names: list[str], rows: Ints, means: Floats) -> dict[str, Any]:
    """From matrices of segments by columns."""
    segment = np.arange(len(rows)).repeat(rows.shape[1])
    return {"segment": segment, "column": names * len(rows), "rows": rows.ravel(), "mean": means.ravel()}


def qualified(columns: list[tuple[str, str]]) -> list[str]:
    """From each column's owner and name. A name that several vertical parties use gets its owner's in front."""
    uses = Counter(name for _, name in columns)
    return [name if uses[name] == 1 else f"{owner}.{name}" for owner, name in columns]


async def _inputs(table: Table, with_values: bool) -> tuple[Ints, list[str], dict[str, Values]]:
    (sources, names), partition, values = await _columns(table), table.partition, {}
    for owner in partition.rows if with_values else ():
        rows, kinds = partition.shape_of(owner)[0], sources[partition.columns[owner]]
        bits = tallies.limb_bits(table.plan.rows)
        values[owner] = await Values.handed_in(table.scheme, owner, table.held.get(owner), rows, kinds, bits)
    return sources, names, values


async def _means(table: Table, rules: Rules, parts: Tallies, bits: int) -> tuple[Ints, Floats]:
    counted = await rules.counted(parts.rows)
    withheld = await rules.dominated(counted, parts.rows, parts.two_largest, parts.total)
    limbs: Shared = await engine.where(
        await engine.logical_and(counted, ~withheld), engine.stack([parts.high, parts.low]), 0
    )
    sums = await float_sum(
        limbs.reshape(-1, *withheld.shape), engine.concatenate([parts.exponent, parts.exponent - bits])
    )
    rows = await table.open("profiles", (await engine.where(counted, parts.rows, 0)).sum(axis=0))
    mantissas, exponents = await table.open("profiles", sums)
    means = from_floats(mantissas / np.maximum(rows, 1), exponents)  # a sum itself may be too large for float64
    return rows, await _blanked(table, means, rows, withheld)


async def _shares(table: Table, rules: Rules, counts: Shared, sources: Ints) -> tuple[Ints, Floats]:
    """`sources` tells the text columns apart. Their values are laid out in lines, filled up with empty ones."""
    column = np.unique(sources, return_inverse=True)[1]
    place = np.arange(len(column)) - np.searchsorted(column, column)
    lines = np.full((column.max() + 1, place.max() + 1), len(column))
    lines[column, place] = np.arange(len(column))
    counts = engine.concatenate([counts, counts[..., :1] * 0], axis=-1)[..., lines]
    counts = await engine.where((await rules.counted(counts.sum(axis=-1)))[..., None], counts, 0)
    withheld, pooled = (await rules.rare(counts))[:, column, place], counts.sum(axis=0)
    rows = (await table.open("profiles", pooled.sum(axis=-1)))[:, column]
    shown = await table.open("profiles", await engine.where(withheld, 0, pooled[:, column, place]))
    return rows, await _blanked(table, shown / np.maximum(rows, 1), rows, withheld)


async def _blanked(table: Table, means: Floats, rows: Ints, withheld: Bits) -> Floats:
    return np.where(np.logical_or(await table.open("profiles", withheld), rows == 0), np.nan, means)


async def _columns(table: Table) -> tuple[Ints, list[str]]:
    """For each encoded column: 0 if it is numeric, or else where its text column starts, from 1; and its name."""
    partition, sources, names = table.partition, [], []
    for owner in list(partition.rows)[: None if partition.vertical else 1]:
        own, width = table.held.get(owner), partition.shape_of(owner)[1]
        written = msgspec.json.encode(own.names) if own else b""
        told = engine.private(table.scheme, owner, [len(written), *_sources(own)] if own else None, (1 + width,))
        length, *numbers = await table.publish("columns", told)
        alike = partition.vertical or all(numbers == _sources(side) for side in table.held.values())
        if not (alike and _are_sources(numbers)):
            raise MalformedMessage(f"{owner} told wrongly which columns hold text", owner)
        sources += [number and number + partition.columns[owner].start for number in numbers]
        if partition.vertical:
            names += [(owner, name) for name in await _names(table, owner, written, int(length))]
    if not partition.vertical:
        return np.array(sources), next((side.names for side in table.held.values()), [])
    return np.array(sources), qualified(names)


def _sources(own: Block) -> list[int]:
    numbers: list[int] = []
    for name in own.sources:
        numbers += [len(numbers) + 1] * len(own.levels[name]) if name in own.levels else [0]
    return numbers


def _are_sources(numbers: list[int]) -> bool:
    return all(number in (0, place + 1, *numbers[place - 1 : place]) for place, number in enumerate(numbers))


async def _names(table: Table, owner: str, written: bytes, length: int) -> list[str]:
    """They go through the servers, since a party that is not one talks to nobody else."""
    if not 0 <= length <= _MOST_NAME_BYTES:
        raise MalformedMessage(f"{owner} announced {length:,} bytes of column names", owner)
    words = np.frombuffer(written.ljust(-(-length // 8) * 8), "<i8")
    opened = await table.open("columns", engine.private(table.scheme, owner, words, words.shape))
    if not table.held:
        return []
    try:
        names = msgspec.json.decode(opened.astype("<i8").tobytes(), type=list[str])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise MalformedMessage(f"{owner} sent column names that cannot be read: {error}", owner) from None
    if len(names) != table.partition.shape_of(owner)[1]:
        raise MalformedMessage(f"{owner} sent {len(names)} column names, which is not its number of columns", owner)
    return names
