"""EM on sums that are safe against all parties but one."""

from collections.abc import Mapping
from typing import Any

from ppsom.blocks.sums import secure_sum
from ppsom.mining.em.task import discloses, fit
from ppsom.runs import Outcome
from ppsom.runtime import Party
from ppsom.task import Protocol


async def secure_em(me: Party, value: Mapping[str, Any]) -> Outcome:
    """Return the mixture, and the cluster of each of this site's rows.

    Learns: any coalition gets the pooled moments and every iteration's totals, and nothing of how the sites share them.
    Cost: two sums an iteration, of about clusters x columns values each, whatever the number of rows.
    """
    return await fit(me, value, secure_sum)


PROTOCOL = Protocol(run=secure_em, discloses=discloses)
