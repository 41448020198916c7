"""What the members of a coalition know of a map before they attack it."""

import numpy as np

from ppsom.runs import View
from ppsom.som.block import Block, block_of
from ppsom.som.grid import Floats, Ints

SCALED_ROWS = "ppsom.leakage.truths.som:scaled_rows"


def own_blocks(view: View, partition: str) -> list[Block]:
    """The members' blocks, in order; none if the run has the other partition or only helpers collude."""
    if view.public.partition != partition:
        return []
    members = [name for name in view.coalition if name in view.inputs]
    return [block_of(view.public, name, view.inputs[name], view.disclosed[name]) for name in members]


def winners(view: View, block: Block) -> Ints | None:
    """Every step's winner, epochs by rows, if the protocol opened any."""
    opened = view.disclosed[block.name].get("winners")
    return opened if opened is not None and opened.size else None


def public_start(view: View, block: Block, party: str) -> Floats | None:
    """A vertical party's start weights, unless they came from a file and are in its secret scale."""
    if view.public.params.get("init"):
        return None
    return block.plan.start(block.columns)[:, block.column_spans[party]]


def cells(view: View, block: Block) -> Ints | None:
    """The final unit of each of the member's rows, if `cells` is open."""
    table = view.outputs[block.name].tables.get("cells")
    return None if table is None else np.asarray(table["unit"])


def own_columns(blocks: list[Block]) -> Floats:
    """The scaled columns of vertical members, side by side."""
    return np.hstack([block.rows for block in blocks])
