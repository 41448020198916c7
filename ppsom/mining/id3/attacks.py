"""Attacks on ID3. Both protocols open only the tree and the levels, so these read nothing but the result."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ppsom.dataset.columns import Levels, common_names
from ppsom.leakage.attack import Guess, attack, informed, outsiders, together
from ppsom.mining import categories
from ppsom.mining.id3.tree import Path, leaf_labels, walk
from ppsom.runs import View


def present(view: View, parties: Sequence[str], reader: str) -> set[tuple[Path, str]]:
    """Each inner node's path with each class of which `parties` have a row there, in `reader`'s spelling."""
    result = view.outputs[reader].result
    levels = _levels(view, result)
    codes = np.concatenate([categories.coded(view.inputs[party].columns, levels) for party in parties])
    classes = list(levels.values())[-1]
    return {
        (path, classes[label])
        for node, path, rows in walk(result["tree"], levels, codes)
        if "branches" in node
        for label in np.unique(codes[rows, -1])
    }


def values_held(view: View, parties: Sequence[str]) -> set[tuple[str, str]]:
    """The pairs of an unlisted column and a value that `parties` have in it."""
    held = (categories.held(view.public, view.inputs[party]) for party in parties)
    return {(name, value) for levels in held for name, values in levels.items() for value in values}


@attack("rows-behind-the-tree", source="output")
def rows_behind_the_tree(view: View) -> Iterator[Guess]:
    """Every class that is named below an inner node has a row there. If the coalition has none, another site does."""
    if members := informed(view):
        result = view.outputs[members[0]].result
        levels = _levels(view, result)
        nodes = walk(result["tree"], levels, np.zeros((0, len(levels)), np.int32))
        implied = {(path, label) for node, path, _ in nodes if "branches" in node for label in leaf_labels(node)}
        own = present(view, members, members[0])
        if found := sorted(implied - own):
            path, label = found[-1]
            where = ", ".join(f"{name} = {value!r}" for name, value in path)
            yield Guess(
                together(outsiders(view)),
                found,
                metric="set",
                what="kinds of row, by inner node and class, that the coalition lacks",
                truth="kinds_of_row",
                args=(members, outsiders(view)),
                baseline={((), name) for name in list(levels.values())[-1]} - own,
                note=f"For one, there is a row of class {label!r}{f' with {where}' if where else ''}.",
            )


@attack("levels-less-own", source="output")
def levels_less_own(view: View) -> Iterator[Guess]:
    """An opened value that the coalition does not hold is another site's."""
    if members := informed(view):
        opened = view.outputs[members[0]].result.get("levels", {})
        if rest := {(name, value) for name in opened for value in opened[name]} - values_held(view, members):
            yield Guess(
                together(outsiders(view)),
                sorted(rest),
                metric="set",
                what="distinct values",
                truth="values",
                args=(outsiders(view),),
            )


def _levels(view: View, result: Mapping[str, Any]) -> Levels:
    return categories.with_listed(view.public, common_names(view.public), result.get("levels", {}))


ATTACKS = (rows_behind_the_tree, levels_less_own)
