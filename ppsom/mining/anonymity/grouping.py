"""Groups of at least k similar rows (Aggarwal et al.).

Rows are linked into trees of k or more, by edges that weigh the number of cells in which two rows differ. The forest
weighs no more than the least number of cells that any solution suppresses. Its trees are then cut into groups of at
most `ratio(k)` rows that share no edge, so suppressing what varies in each costs at most that many times as much.
"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.mining.categories import Codes
from ppsom.runtime.party import Progress
from ppsom.tables import limits

MOST_COMPARISONS = 2 * 10**12

Numbers = NDArray[np.intp]

_ROOT = -1


@attrs.frozen(eq=False)
class Forest:
    """A node is a distinct row; `rows` lists its copies. Each node has a `parent`, and the `root` of its tree."""

    rows: list[list[int]]
    parent: list[int]
    root: list[int]
    weight: int


def ratio(k: int) -> int:
    """The size of the largest group, and so the most by which the suppressed cells can exceed the optimum."""
    return max(2 * k - 1, 3 * k - 5)


def check_size(codes: Codes, k: int, where: str) -> None:
    """Refuse a search that would take too long: a row with under k copies may be compared with all distinct rows."""
    copies = _distinct(codes)[2]
    work = int((copies < k).sum()) * len(copies) * codes.shape[1]
    limits.check(work, MOST_COMPARISONS, "comparisons of cells (rare rows × distinct rows × columns)", where)


def link(codes: Codes, k: int, progress: Progress = lambda done, total: None) -> Forest:
    """While a tree has under k rows, link its root to the nearest row outside it. Memory is linear in the rows."""
    from ppsom.mining.anonymity.nearest import in_blocks, nearest  # needs numba, slow to import

    distinct, node, copies = _distinct(codes)
    order = np.argsort(-copies, kind="stable")  # so that a tie goes to the row with most copies to spare
    by_node, ends = np.argsort(node, kind="stable").tolist(), np.cumsum(copies)[order].tolist()
    blocks, size = in_blocks(distinct[order]), copies[order].tolist()
    rows = [by_node[end - count : end] for end, count in zip(ends, size)]
    parent, root = [_ROOT] * len(order), np.arange(len(order))
    trees, weight = [[start] for start in range(len(order))], 0
    for start in range(len(order)):
        while size[top := int(root[start])] < k:
            parent[top], distance = nearest(blocks, top, root)
            root[trees[top]] = joined = root[parent[top]]
            weight += distance
            size[joined] += size[top]
            trees[joined] += trees[top]
            trees[top] = []
        progress(start + 1, len(order))
    return Forest(rows, parent, root.tolist(), weight)


def _distinct(codes: Codes) -> tuple[NDArray[Any], Numbers, Numbers]:
    """The distinct rows in order, each row's place among them, and their copies: `np.unique`, but far faster."""
    codes = codes.astype(np.min_scalar_type(codes.max()))
    order = np.lexsort(codes.T[::-1])
    new = np.append(True, np.diff(codes[order], axis=0).any(axis=1))
    node = np.empty_like(order)
    node[order] = np.cumsum(new) - 1
    return codes[order[new]], node, np.bincount(node)


def cut(forest: Forest, k: int) -> list[list[int]]:
    """From the leaves up, pool what is left over at each node, and make a group whenever the pool reaches k."""
    groups: list[list[int]] = []
    pools: list[list[int]] = [[] for _ in forest.rows]
    latest: dict[int, tuple[list[int], list[int], int]] = {}  # by tree: its last group, the larger part, and where

    def pour(rows: list[int], node: int) -> None:
        if len(pools[node]) + len(rows) < k:
            pools[node] += rows
        else:
            groups.append(pools[node] + rows)
            latest[forest.root[node]] = groups[-1], max(pools[node], rows, key=len), node
            pools[node] = []

    for node in _leaves_first(forest.parent):
        for row in forest.rows[node]:
            pour([row], node)
        rest, pools[node] = pools[node], []
        if forest.parent[node] != _ROOT:
            pour(rest, forest.parent[node])
            continue
        last, part, joint = latest[node]
        last += rest
        if len(last) > ratio(k):  # then `part` has k - 1 rows, and a row of the joint is in `rest`
            groups.append([*part, forest.rows[joint][0]])
            last[:] = sorted(set(last) - set(groups[-1]))
    return groups


def varying(codes: Codes, groups: list[list[int]]) -> NDArray[np.bool_]:
    """The cells to suppress: in each group, every column that is not constant."""
    sizes = np.array([len(group) for group in groups])
    rows, starts = np.concatenate(groups), np.cumsum(sizes) - sizes
    grouped = codes[rows]
    varies = np.minimum.reduceat(grouped, starts) != np.maximum.reduceat(grouped, starts)
    cells = np.empty(codes.shape, bool)
    cells[rows] = np.repeat(varies, sizes, axis=0)
    return cells


def _leaves_first(parent: list[int]) -> Iterator[int]:
    children = np.bincount([above for above in parent if above != _ROOT], minlength=len(parent)).tolist()
    ready = [node for node, count in enumerate(children) if not count]
    while ready:
        yield (node := ready.pop())
        if (above := parent[node]) != _ROOT:
            children[above] -= 1
            if not children[above]:
                ready.append(above)
