"""What the members of a coalition know of a map before they attack it."""

import attrs
import numpy as np

from ppsom.dataset import attacks
from ppsom.prototypes.attacks import scaled_weights
from ppsom.prototypes.floats import Floats, Ints
from ppsom.prototypes.plan import side_of
from ppsom.runs import View
from ppsom.som.plan import Plan, Side
from ppsom.task.partition import is_vertical

SCALED_ROWS = "scaled_rows"


def own_blocks(view: View, vertical: bool) -> list[Side]:
    """The members' blocks, in order; none if the run has the other partition or only helpers collude."""
    if is_vertical(view.public.partition) != vertical:
        return []
    sides = [side_of(Plan, view.public, block) for block in attacks.own_blocks(view)]
    return [attrs.evolve(side, start=view.disclosed[side.name].get("start", side.start)) for side in sides]


def winners(view: View, block: Side) -> Ints | None:
    """Every step's winner, epochs by rows, if the protocol opened any."""
    opened = view.disclosed[block.name].get("winners")
    return opened if opened is not None and opened.size else None


def public_start(view: View, block: Side, party: str) -> Floats | None:
    """A vertical party's start weights, unless they came from a file and are in its secret scale."""
    if view.public.params.init or view.public.params.model:
        return None
    return block.plan.start(block.width)[:, block.partition.columns[party]]


def cells(view: View, block: Side) -> Ints | None:
    """The final unit of each of the member's rows, if `cells` is open."""
    table = view.outputs[block.name].tables.get("cells")
    return None if table is None else np.asarray(table["unit"])


def own_columns(blocks: list[Side]) -> Floats:
    """The scaled columns of vertical members, side by side."""
    return np.hstack([block.rows for block in blocks])


def own_start(blocks: list[Side]) -> Floats:
    """The start weights of those columns."""
    return np.hstack([block.start for block in blocks])


def codebook(view: View, blocks: list[Side]) -> Floats | None:
    """These members' columns of the scaled codebook, side by side, if it is open."""
    if "codebook" not in view.public.open:
        return None
    return np.hstack([scaled_weights(view, block, "codebook") for block in blocks])


def edge_lengths(view: View, block: Side) -> Floats:
    """The opened distance along each of the grid's edges."""
    table = view.outputs[block.name].tables["umatrix"]
    lengths = dict(zip(zip(table["unit"].tolist(), table["neighbour"].tolist()), table["distance"].tolist()))
    return np.array([lengths[one, other] for one, other in block.plan.grid.edges.tolist()])
