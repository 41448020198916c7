"""What a report shows of a mixture."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ppsom.blocks.scaling import Floats
from ppsom.exhibits import Exhibit, key_of, listing, plainly
from ppsom.exhibits.picture import Picture, cluster_colours
from ppsom.runs import Outcome, Public
from ppsom.words import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS, _MOST_CLUSTERS, _ACROSS = 20, 30, 5


def exhibits(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    result = outcome.result
    names, weights, means = result["columns"], np.array(result["weights"], float), np.array(result["means"], float)
    data = names[:_MOST_PANELS], means[:_MOST_CLUSTERS], np.sqrt(np.array(result["variances"], float))[:_MOST_CLUSTERS]
    caption = "Each cluster's mean, and one standard deviation to either side."
    if len(names) > _MOST_PANELS or len(means) > _MOST_CLUSTERS:
        caption += f" At most {_MOST_PANELS} columns and {_MOST_CLUSTERS} clusters are drawn."
    yield Picture("Mixture", key_of(*data), partial(_profiles, *data), caption, "wide")
    by_column = {f"mean of {name}": column for name, column in zip(names, means.T)}
    yield listing("weights and means", {"cluster": np.arange(len(weights)), "weight": weights, **by_column})
    yield from plainly(outcome, ("weights", "means", "variances", "columns", "start"))


def _profiles(names: Sequence[str], means: Floats, spreads: Floats) -> "Figure":
    from matplotlib.figure import Figure  # slow to import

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
