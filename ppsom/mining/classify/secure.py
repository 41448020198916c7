"""Classification on shares, with no third site.

Every cell becomes a 64-bit tag, by a hash under a key that is drawn after the inputs are fixed; an empty cell becomes
0. A row meets a pattern when, over the cells that the pattern uses, their tags have the same sum: one comparison a
pair, however many columns there are. The rules are shared once. They are the patterns for the records, and the rows
for the forbidden rules, so the rules that are checked are the rules that are applied.

Learns: both get whether the rules comply; only then the ruler gets each record's class, and not which rule gave it.
Cost: for each pair of a record and a rule, a masked word a column, 64 AND gates and a selection.
"""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.blocks.servers import engine_memory, helpers_learn, joint_seed
from ppsom.crypto.generator import KEY_BYTES
from ppsom.engine import Bits, Shared
from ppsom.errors import MalformedMessage
from ppsom.mining.classify.rules import Row, binding
from ppsom.mining.classify.task import Records, Sizes, classified, compared, result_discloses, verdict
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Protocol, Release


async def _run(me: Party, value: Any) -> Outcome:
    sizes = Sizes.of(me.public)
    key, width = await _hash_key(me, sizes), len(sizes.names)
    held = value if me.name == sizes.holder else Records([], [])
    own = _tags(key, compared(me.public, value) if me.name == sizes.ruler else held.records)
    rules = await engine.hand_in(engine.private(me, sizes.ruler, own, (sizes.rules, width + 1)))
    used = await engine.hand_in(engine.private(me, sizes.ruler, own != 0, rules.shape, Bits))
    if sizes.forbidden and await _any_forbidden(me, sizes, key, rules, held.forbidden):
        return verdict(False)
    records = await engine.hand_in(engine.private(me, sizes.holder, own, (sizes.records, width)))
    picked: list[Shared] = []
    for chunk in sizes.chunks(sizes.records):
        meeting = await _meets(records[chunk.start : chunk.stop], rules[:, :-1], used[:, :-1])
        picked.append((await engine.where(await engine.first(meeting, axis=0), rules[:, -1:], 0)).sum(0))
        me.progress(chunk.stop, sizes.records)
    tags = await Release.of(me).open("classes", engine.concatenate(picked), "classify/classes")
    if tags is None:
        return verdict(True)
    names = {0: None} | {tag: rule[-1] for tag, rule in zip(own[:, -1].tolist(), value)}
    if not names.keys() >= set(tags.tolist()):
        raise MalformedMessage(f"the shares of {sizes.holder} open to a class that no rule has")
    return classified([names[tag] for tag in tags.tolist()])


async def _any_forbidden(me: Party, sizes: Sizes, key: bytes, rules: Shared, forbidden: Sequence[Row]) -> bool:
    shape = sizes.forbidden, rules.shape[1]
    binds = [binding(rule, me.params.check) for rule in forbidden]
    patterns = await engine.hand_in(engine.private(me, sizes.holder, _tags(key, forbidden), shape))
    used = await engine.hand_in(engine.private(me, sizes.holder, binds, shape, Bits))
    hits = []
    for chunk in sizes.chunks(sizes.forbidden):
        part = slice(chunk.start, chunk.stop)
        hits.append(await engine.any(await _meets(rules, patterns[part], used[part])))
    return bool(
        await Release.of(me).publish("compliant", await engine.any(engine.concatenate(hits)), "classify/forbidden")
    )


async def _meets(rows: Shared, patterns: Shared, used: Bits) -> Bits:
    """(patterns, rows): whether a row has a pattern's tags in the cells that it uses. Its other tags are 0."""
    chosen: Shared = await engine.where(used[None], rows[:, None], 0)
    return (await engine.equal(chosen.sum(2), patterns.sum(1))).T


async def _hash_key(me: Party, sizes: Sizes) -> bytes:
    if not me.public.all_serve:
        with me.during("setup"):
            return await joint_seed(me, KEY_BYTES, "classify/key")
    if me.name == sizes.ruler:
        return (await me.receive_array(sizes.holder, "classify/key", np.uint8, (KEY_BYTES,))).tobytes()
    key = me.tape.key()
    with me.during("setup"):
        await me.send(sizes.ruler, "classify/key", np.frombuffer(key, np.uint8))
    return key


def _tags(key: bytes, rows: Sequence[Row]) -> NDArray[np.int64]:
    @cache
    def tag(column: int, cell: str | None) -> int:
        if cell is None:
            return 0
        return int.from_bytes(blake2b(f"{column} {cell}".encode(), digest_size=8, key=key).digest(), "big", signed=True)

    return np.array([[tag(column, cell) for column, cell in enumerate(row)] for row in rows], np.int64)


def _traffic(public: Public) -> int:
    sizes, costs = Sizes.of(public), engine.costs_of(public)
    rows, clauses = sizes.records + sizes.forbidden, sizes.rules * len(sizes.names)
    pairs = rows * sizes.rules
    return (costs.select(clauses, rows) + costs.equal(pairs, 64) + costs.select(pairs, 1)).traffic


PROTOCOL = Protocol(
    run=_run,
    discloses=lambda public: [*result_discloses(public), *helpers_learn(public, "whether the rules comply")],
    traffic=_traffic,
    memory=engine_memory,
    on_servers=True,
)
