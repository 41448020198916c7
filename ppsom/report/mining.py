"""What the other tasks' outcomes show: a tree, rules, counts, a mixture, or any results and tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ppsom.report.cells import cluster_colours
from ppsom.report.exhibits import Branch, Exhibit, Tree, fact, key_of, listing
from ppsom.report.picture import Picture
from ppsom.report.words import printable
from ppsom.runs import Outcome, Public
from ppsom.som.grid import Floats

_MOST_FACTS = 50
_MOST_NODES = 1000
_MOST_PANELS, _MOST_CLUSTERS, _ACROSS = 20, 30, 5


def plainly(public: Public, outcome: Outcome, shown: Sequence[str] = ()) -> Iterator[Exhibit]:
    """Each entry of the result that is not `shown` already or repeated by a table, and each table."""
    entries = [(str(key), value) for key, value in outcome.result.items() if key not in (*shown, *outcome.tables)]
    for key, value in entries[:_MOST_FACTS]:
        yield fact(key.replace("_", " "), value, digits=4 if key == "accuracy" else 15)
    yield from (listing(stem, table) for stem, table in outcome.tables.items())


def tree(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    """A large tree is shown down to the last level that fits."""
    root = outcome.result["tree"]
    level, depth, nodes = [root], 0, 1
    while level and nodes <= _MOST_NODES:
        level = [child for node in level for child in node.get("branches", {}).values()]
        depth, nodes = depth + 1, nodes + len(level)
    classes: dict[str, int] = {}

    def branch(node: Mapping[str, Any], levels: int) -> Branch:
        if "label" in node:
            return Branch(label=node["label"], colour=classes.setdefault(node["label"], len(classes)))
        children = node["branches"].items() if levels > 1 else ()
        return Branch(node["attribute"], tuple((value, branch(child, levels - 1)) for value, child in children))

    yield Tree("decision tree", key_of(root), branch(root, depth))
    yield from plainly(public, outcome, ("tree", "levels"))


def rules(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    tables = dict(sorted(outcome.tables.items(), key=lambda item: item[0] != "rules"))
    return plainly(public, Outcome(outcome.result, tables), ("counts", "levels"))


def bayes(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    classes, counts = outcome.result["classes"], outcome.result["counts"]
    lines = [(name, value, by_class) for name, values in counts.items() for value, by_class in values.items()]
    table = {"attribute": [name for name, _, _ in lines], "value": [value for _, value, _ in lines]}
    table |= {f"class {label}": [by_class[label] for _, _, by_class in lines] for label in classes}
    yield listing("counts", table)
    yield from plainly(public, outcome, ("counts", "levels"))


def mixture(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    result = outcome.result
    names, weights, means = result["columns"], np.array(result["weights"]), np.array(result["means"])
    data = names[:_MOST_PANELS], means[:_MOST_CLUSTERS], np.sqrt(result["variances"])[:_MOST_CLUSTERS]
    caption = "Each cluster's mean, and one standard deviation to either side."
    if len(names) > _MOST_PANELS or len(means) > _MOST_CLUSTERS:
        caption += f" At most {_MOST_PANELS} columns and {_MOST_CLUSTERS} clusters are drawn."
    yield Picture("Mixture", key_of(*data), partial(_profiles, *data), caption, "wide")
    by_column = {f"mean of {name}": column for name, column in zip(names, means.T)}
    yield listing("weights and means", {"cluster": np.arange(len(weights)), "weight": weights, **by_column})
    yield from plainly(public, outcome, ("weights", "means", "variances", "columns", "start"))


def _profiles(names: Sequence[str], means: Floats, spreads: Floats) -> Figure:
    lines, clusters = math.ceil(len(names) / _ACROSS), np.arange(len(means))
    height = 0.75 + 0.17 * len(means)
    figure, colours = Figure(figsize=(10, lines * height)), cluster_colours(clusters)
    for column, name in enumerate(names):
        line, place = divmod(column, _ACROSS)
        bottom = (lines - 1 - line + 0.33 / height) / lines
        axes = figure.add_axes((0.075 + place * 0.186, bottom, 0.16, (1 - 0.65 / height) / lines))
        mean, spread = means[:, column], spreads[:, column]
        axes.hlines(clusters, mean - spread, mean + spread, colors=colours.tolist(), linewidths=2)
        axes.scatter(mean, clusters, c=colours, s=24)
        axes.set_title(printable(name, 22), loc="left", size=8.5, weight="bold", y=1)
        axes.set_yticks(*(([],) if place else (clusters, [f"cluster {cluster}" for cluster in clusters])))
        axes.set_ylim(len(means) - 0.4, -0.6)
        axes.locator_params("x", nbins=3)
    return figure
