"""ID3 among any number of sites, with x ln x read from a public table at a shared index."""

from collections.abc import Mapping
from typing import Any

from ppsom import engine
from ppsom.mining.id3 import reading
from ppsom.mining.id3.joint import costs, grow
from ppsom.mining.id3.plain import x_ln_x
from ppsom.mining.id3.task import discloses, total_rows
from ppsom.mining.id3.tree import Tallies
from ppsom.runs import Outcome
from ppsom.runtime import Party
from ppsom.task import Protocol


async def secure_id3(me: Party, value: Mapping[str, Any]) -> Outcome:
    """Return the very tree that plain ID3 grows on the pooled rows.

    Learns: any coalition gets the tree and the set-up's disclosures. The messages' sizes follow from those.
    Cost: about 16 sqrt(rows) AND gates for each count of each inner node.
    """
    table = x_ln_x(total_rows(me.public))

    async def score(tallies: Tallies) -> engine.Shared:
        return (await reading.read(me, costs(me), table, engine.summand(me, tallies.terms))).map(tallies.scores)

    return await grow(me, value, score, lambda counts: reading.traffic(costs(me), counts, len(table)))


PROTOCOL = Protocol(run=secure_id3, discloses=discloses)
