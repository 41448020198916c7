"""Private matching of ids, for parties whose files have different rows in different orders."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from ppsom.blocks.equality import all_equal
from ppsom.blocks.sets import announce, padded_size
from ppsom.errors import InputError
from ppsom.runtime import Party

DISCLOSES = "Every party learns the ids that all parties have, and of the other ids only how many each party has."


async def match_ids(me: Party, ids: Sequence[str], *, tag: str = "ids") -> list[str]:
    """Return the ids that every party has, sorted as text.

    Learns: any coalition gets those ids and each party's number of ids, and not the overlap of fewer than all parties.
    Cost: a few curve operations if the sets are equal; otherwise that of `shared_membership`.
    """
    mine = sorted(ids)
    if len(set(mine)) < len(mine):
        repeated = Counter(mine).most_common(1)[0][0]
        rows = ", ".join([str(row) for row, name in enumerate(ids, 1) if name == repeated][:10])
        raise InputError(f"{me.name} has the id {repeated!r} more than once, in rows {rows}")
    with me.during("matching"):
        sizes = await announce(me, len(mine), f"{tag}/sizes")
        equal = len(set(sizes.values())) == 1 and await all_equal(me, json.dumps(mine).encode(), tag=f"{tag}/equal")
        common = mine if equal else await _intersect(me, mine, sizes, tag)
    if not common:
        raise no_common_ids(sizes)
    return common


def no_common_ids(sizes: Mapping[str, int]) -> InputError:
    """The error for an empty intersection, given each party's number of ids."""
    counts = ", ".join(f"{party} has {size}" for party, size in sizes.items())
    return InputError(
        f"the parties have no id in common ({counts}). Check that each `id` names the right column, and that all "
        "write ids alike: the same case, prefix and leading zeros, and not 7 here and 7.0 there"
    )


async def _intersect(me: Party, ids: list[str], sizes: dict[str, int], tag: str) -> list[str]:
    from ppsom import engine
    from ppsom.blocks.intersection.membership import shared_membership  # needs numba and scipy, slow to import

    padded_size(len(ids), None)  # refuses a set past the limit
    membership = await shared_membership(me, ids, sizes, tag)
    bits = await engine.reveal(membership.common, to=membership.leader, tag=f"{tag}/bits")
    if bits is None:
        return await me.receive(membership.leader, f"{tag}/common")
    common = [name for name, shared in zip(ids, bits[membership.bins].tolist()) if shared]
    await me.broadcast(f"{tag}/common", common)
    return common
