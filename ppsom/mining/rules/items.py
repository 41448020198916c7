"""The list of all items, on which the sites agree before they count."""

from collections.abc import Iterable, Mapping
from typing import Any

from ppsom.blocks.union import secure_union
from ppsom.dataset.columns import listed_levels, merged_levels
from ppsom.mining.rules.baskets import Contents, Params
from ppsom.runs import Public
from ppsom.runtime import Party
from ppsom.task import Release


def listed_items(public: Public[Params, Any]) -> list[str] | None:
    """The sorted items in `params.levels`; None if they are to be found by secure union."""
    column = public.params.items
    listed = listed_levels(public, [column])
    return _merged(public, listed[column]) if listed else None


async def agree(me: Party, held: Iterable[str]) -> list[str]:
    """All the items, sorted, and spelled as in `held`, which are this party's.

    Learns: unless they are listed, any coalition gets the items that occur, and not who holds them.
    """
    items = listed_items(me.public)
    if items is None:
        Release.of(me).permit("levels")
        with me.during("setup"):
            items = await secure_union(me, held)
        Release.of(me).record("levels", {me.params.items: items})
    return _merged(me.public, items, held)


def pooled_items(public: Public[Params, Any], inputs: Mapping[str, Contents], party: str) -> list[str]:
    """What `agree` gives to `party`, worked out in the clear."""
    items = listed_items(public)
    if items is None:
        items = [item for name in public.parties for item in inputs[name].holders]
    return _merged(public, items, inputs[party].holders)


def _merged(public: Public[Params, Any], items: list[str], own: Iterable[str] = ()) -> list[str]:
    column = public.params.items
    return merged_levels(public, {column: items}, {column: list(own)})[column]
