"""The size of an intersection, as the sum of shared membership bits."""

from collections.abc import Iterable

from ppsom import engine
from ppsom.blocks.intersection import merged
from ppsom.blocks.sets import announce, distinct, needs_servers, padded_size
from ppsom.runtime import Party


async def intersection_size(
    me: Party, items: Iterable[str], *, max_items: int | None = None, tag: str = "sets"
) -> int | None:
    """Return the number of items that all parties hold.

    Learns: any coalition gets that number and, unless `max_items` stands in for them, the sizes of the sets. It gets
    neither the items nor the overlap of fewer than all the sets. A server with no data passes no items, and gets None.
    """
    own = distinct(items)
    size = padded_size(len(own), max_items)
    if needs_servers(me.public):
        return await _on_servers(me, own, size, tag)
    from ppsom.blocks.intersection.membership import shared_membership  # needs numba and scipy, slow to import

    sizes = await announce(me, size, f"{tag}/sizes")
    me.disclose(f"{tag}/sizes", sizes)
    common = (await shared_membership(me, own, sizes, tag)).common
    return int((await engine.publish((await engine.to_shared(common)).sum(keepdims=True), tag=f"{tag}/size"))[0])


async def _on_servers(me: Party, items: list[str], size: int, tag: str) -> int | None:
    sizes = await merged.announce_sizes(me, size, tag)
    me.disclose(f"{tag}/sizes", sizes)
    marks = await (await merged.hand_in_lists(me, items, sizes, tag)).marks(me)
    count = await engine.reveal(await merged.count(marks), tag=f"{tag}/size")
    return None if count is None else int(count)
