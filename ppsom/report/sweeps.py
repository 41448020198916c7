"""Plots of a sweep's results.csv."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ppsom.errors import InputError
from ppsom.exhibits import Listing, listing
from ppsom.exhibits.picture import COLOURS, RULE, Picture
from ppsom.leakage.findings import SOURCES
from ppsom.runs import layout
from ppsom.scenario.sweep.cell import task_measures
from ppsom.tables import read_table
from ppsom.words import distinct, number, printable, size

_MEASURES = {
    "bytes": "Traffic",
    "messages": "Messages",
    "rounds": "Rounds",
    "seconds": "Seconds",
    "network_seconds": "Seconds on the network",
}
_SETTINGS = ("task", "protocol", "partition", "parties", "preprocessing", "tolerate", "adversary", "open", "seed")
_MARKERS = "osD^vP*Xph"
_MEMBERSHIP = (
    ("recovered", "Membership", "The highest rate of true positives, at 1% false positives."),
    ("epsilon_at_least", "ε is at least", "The highest lower bound, each at 95% confidence, from a planted row."),
)
_MOST_TICKS = 12
_TICK_WIDTH = 18


@attrs.frozen
class Study:
    """`varied` are the keys of the grid, and `fixed` the settings of every run. `table` has each setting's means."""

    varied: list[str]
    fixed: dict[str, str]
    warnings: list[str]
    runs: int
    failed: int
    pictures: dict[str, Picture]
    table: Listing
    failures: Listing
    mismatches: Listing


def study(folder: Path) -> Study:
    """Each plot has the first varied key whose values are numbers along its foot, and a line per other setting."""
    table = read_table(folder / layout.SWEEP_RESULTS, header=True, delimiter=",", decimal=".", encoding="utf-8")
    if "repeat" not in table or "status" not in table:
        raise InputError(f"{folder / layout.SWEEP_RESULTS} is not the result of a sweep")
    varied = list(table.names[: table.names.index("repeat")])
    rows = pd.DataFrame({name: pd.array(table.text(name), dtype="str") for name in table.names}).fillna("")
    keys = varied or ["status"]
    runs = rows.drop_duplicates([*keys, "repeat"])
    done, failed = runs[runs.status == "done"], runs[runs.status != "done"]
    own = [key for key in task_measures(table.names) if _numbers(done[key]).notna().any()]
    titles = _MEASURES | {key: key.replace("_", " ").capitalize() for key in own}
    measures = {key: _numbers(done[key]) for key in titles if key in done and (done[key] != "").any()}
    plots = [(titles[key], "", done.assign(value=values)) for key, values in measures.items()]
    along = next((key for key in varied if _numbers(rows[key]).notna().all()), varied[0] if varied else "repeat")
    others = [key for key in varied if key != along]
    pictures = {
        title: Picture(title, b"", partial(_plot, title, points, rows[along].unique(), along, others), caption)
        for title, caption, points in [*_audited(rows, keys), *plots]
        if points.value.notna().any()
    }
    means = done[keys].assign(**measures).groupby(keys, sort=False).mean().reset_index()
    wrong = done[done.matches_plain.str.lower() == "false"] if "matches_plain" in done else done[:0]
    return Study(
        varied=varied,
        fixed=_fixed(done.drop(columns=varied)),
        warnings=[text for text in done.warnings.unique() if text] if "warnings" in done else [],
        runs=len(runs),
        failed=len(failed),
        pictures=pictures,
        table=listing("means", means.to_dict("list")),
        failures=listing("failed runs", failed[[*varied, "repeat", "error"]].to_dict("list")),
        mismatches=listing("runs that differ from their reference", wrong[[*varied, "repeat"]].to_dict("list")),
    )


def _fixed(runs: pd.DataFrame) -> dict[str, str]:
    settings = [key for key in runs if key in _SETTINGS or key.startswith("params.")]
    shared = {key: runs[key].iloc[0] for key in settings if runs[key].nunique() == 1}
    return {key: value for key, value in shared.items() if value not in ("", "[]", "{}")}


def _numbers(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts, errors="coerce").astype(float)


def _audited(rows: pd.DataFrame, keys: list[str]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """For each source: what the best leak of each run recovers, and the size of the smallest coalition with a leak."""
    if "leak" not in rows:
        return
    rows = rows[rows.status == "done"]
    if "epsilon_at_least" in rows:
        inferred = rows[rows.attack == "membership"]
        for column, title, caption in _MEMBERSHIP:
            by_run = inferred.assign(value=_numbers(inferred[column])).groupby(list(dict.fromkeys([*keys, "repeat"])))
            yield title, caption, by_run.value.max().reset_index()
    members = rows.coalition.str.count(",") + 1
    for source, words in SOURCES.items():
        leak = (rows.source == source) & (rows.leak.str.lower() == "true")
        values = rows.assign(recovered=_numbers(rows.recovered).where(leak, 0), members=members.where(leak))
        by_run = values.groupby(list(dict.fromkeys([*keys, "repeat"])), sort=False)
        short = words.split()[-1]
        if source == "protocol" or (rows.source == source).any():
            caption = f"The most that a leak from {words} recovers, from 0 to 1. 0 may also mean: not examined."
            yield f"Recovered from the {short}", caption, by_run.recovered.max().reset_index(name="value")
        caption = f"The fewest of those tried who find a leak in {words}. There is no point where none did."
        yield f"Smallest coalition: {short}", caption, by_run.members.min().reset_index(name="value")


def _plot(title: str, points: pd.DataFrame, settings: list[str], along: str, others: list[str]) -> Figure:
    """A line through each setting's mean, and a dot for each repeat."""
    numbers = _numbers(pd.Series(settings))
    numeric = numbers.notna().all()
    places = dict(zip(settings, numbers if numeric else range(len(settings))))
    lines = list(points.groupby(others, sort=False)) if others else [((), points)]
    drawn = lines[: len(COLOURS)]
    labels = distinct([", ".join(map("{} = {}".format, others, setting)) for setting, _ in drawn], 60)
    ticks = list(settings)[:: math.ceil(len(settings) / _MOST_TICKS)]
    longest = min(_TICK_WIDTH, max(map(len, ticks)))
    slanted = longest * len(ticks) > 48
    below = 0.19 * (len(drawn) + (len(lines) > len(drawn))) if others else 0
    below += 0.04 * longest if slanted else 0
    height = 3 + below
    figure = Figure(figsize=(4.4, height))
    axes = figure.add_axes((0.17, (below + 0.55) / height, 0.79, 2.05 / height))
    for (_, line), label, colour, marker in zip(drawn, labels, COLOURS, _MARKERS):
        x = line[along].map(places).astype(float)
        means = line.value.groupby(x).mean()
        axes.plot(means, color=colour, marker=marker, fillstyle="none", linestyle="-" if numeric else ":", label=label)
        axes.plot(x, line.value, ".", color=colour, alpha=0.45, markersize=4)
    if len(lines) > len(drawn):
        axes.plot([], [], " ", label=f"{len(lines) - len(drawn):,} more settings are not drawn")
    low, high = points.value.min(), points.value.max()
    if low > 0 and high > 100 * low:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(-0.04 * (high or 1), 1.08 * (high or 1))
        axes.yaxis.set_major_locator(
            MaxNLocator(5, steps=[1, 2, 5, 10], integer=high > 1 and not np.any(points.value.dropna() % 1))
        )
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: size(y) if title == "Traffic" else number(y, 3)))
    if numeric and numbers.min() > 0 and numbers.max() > 50 * numbers.min():
        axes.set_xscale("log")
        axes.minorticks_off()
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks([places[tick] for tick in ticks], distinct(ticks, _TICK_WIDTH), **slant)
    axes.set_xlabel(printable(along, 50))
    axes.margins(x=0.08)
    axes.grid(axis="y", color=RULE, linewidth=0.5)
    figure.text(0.04, 1 - 0.2 / height, title, size=10, weight="bold", va="center")
    if others:
        figure.legend(loc="lower left", borderaxespad=0.3, labelspacing=0.35)
    return figure
