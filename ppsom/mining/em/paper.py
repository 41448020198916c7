"""EM as Lin, Clifton and Zhu have it, on the ring sum."""

from collections.abc import Mapping
from typing import Any

from ppsom.blocks.sums import ring_sum
from ppsom.mining.em.task import discloses, fit
from ppsom.runs import Outcome
from ppsom.runtime import Party
from ppsom.task import Protocol


async def ring_em(me: Party, value: Mapping[str, Any]) -> Outcome:
    """Return the mixture, and the cluster of each of this site's rows.

    Learns: a lone party gets the pooled moments and every iteration's totals.
    Breaks: a site's two neighbours get its own terms of every sum, and from those the rows of a small site.
    """
    return await fit(me, value, ring_sum)


PROTOCOL = Protocol(
    run=ring_em,
    discloses=discloses,
    leaks="A site's two neighbours on the ring recover its own sums in every iteration, and so a small site's rows.",
)
