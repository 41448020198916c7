"""What sets each segment apart, in words, from the table `profiles` and nothing else.

The columns' spreads are not opened, so a difference from the overall mean is judged against a stand-in: for a text
value its binomial spread, and for a number the spread between the segments together with a quarter of its mean.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ppsom.exhibits import Portrait
from ppsom.prototypes.floats import Floats, Ints
from ppsom.runs import Outcome
from ppsom.words import counted, number, printable

NOISE = "noise"
"""Under `[privacy]`, the table that has the `sigma` of each mean in `profiles`."""

_MOST_TRAITS = 4
_SURE = 3  # in σ of a noisy mean
_USUAL_VARIATION = 0.25
_WEAKEST = 0.25  # of a segment's strongest trait


@attrs.frozen(eq=False)
class Profiles:
    """The table `profiles` as matrices of segments by columns."""

    names: list[str]
    rows: Ints
    means: Floats

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> "Profiles":
        count = int(table["segment"][-1]) + 1
        rows, means = (np.reshape(table[key], (count, -1)) for key in ("rows", "mean"))
        return cls(list(table["column"][: rows.shape[1]]), rows, means)

    @cached_property
    def is_share(self) -> np.ndarray:
        return np.array(["=" in name for name in self.names]) & ~((self.means < 0) | (self.means > 1)).any(axis=0)

    @cached_property
    def has_withheld(self) -> np.ndarray:
        """By column. Its `overall` mean is then an estimate."""
        return np.asarray((np.isnan(self.means) & (self.rows > 0)).any(axis=0))

    @cached_property
    def overall(self) -> Floats:
        """Each column's mean over all segments.

        A share is mostly withheld for being small, so the shown ones alone would give too much. The withheld ones of
        a text column divide among them what the others leave.
        """
        sources = np.unique([name.partition("=")[0] for name in self.names], return_inverse=True)[1]
        withheld, shares = np.isnan(self.means) & self.is_share, np.where(self.is_share, np.nan_to_num(self.means), 0)
        shown, gaps = (np.array([np.bincount(sources, line) for line in table]) for table in (shares, withheld))
        left = (1 - shown).clip(0) / np.maximum(gaps, 1)
        filled = attrs.evolve(self, means=np.where(withheld, left[:, sources], self.means))
        return filled.average(filled.means)

    def average(self, values: Floats) -> Floats:
        """Over the cells that are shown, by their rows."""
        weights = np.where(np.isnan(self.means), 0, self.rows)
        shares = weights / np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
        return (np.nan_to_num(values) * shares).sum(axis=0)

    def written(self, column: int, value: float) -> str:
        if np.isnan(value):
            return "–"
        if self.is_share[column]:
            return f"{value:.0%}" if value >= 0.095 or not value else f"{value:.1%}"
        return number(value, self._digits[column])

    @cached_property
    def _digits(self) -> list[int]:
        """Three, or as many as show the first two in which the segments differ."""
        high, low = np.fmax.reduce(self.means), np.fmin.reduce(self.means)
        ratios = np.fmax(np.abs(high), np.abs(low)) / np.where(high > low, high - low, np.inf)
        return np.clip(np.ceil(np.log10(np.fmax(ratios, 1))) + 2, 3, 15).astype(int).tolist()

    def scores(self) -> Floats:
        """How far each cell lies from the overall mean; 0 where it is withheld."""
        size = np.nan_to_num(np.abs(self.means)).max(axis=0)
        unit = np.where(self.is_share | (size == 0), 1, size)
        means, overall = self.means / unit, self.overall / unit
        numbers = self.average((means - overall) ** 2) + (_USUAL_VARIATION * overall) ** 2
        variance = np.where(self.is_share, overall * (1 - overall), numbers)
        return np.nan_to_num((means - overall) / np.sqrt(np.where(variance > 0, variance, np.inf)))


def portraits(table: Mapping[str, Any], noise: Mapping[str, Any] | None = None) -> list[Portrait]:
    """A difference that could be only `noise` is no trait."""
    profiles = Profiles.of(table)
    sizes, overall, scores = profiles.rows.max(axis=1), profiles.overall, profiles.scores()
    if noise:
        scores *= np.abs(profiles.means - overall) > _SURE * np.reshape(noise["sigma"], scores.shape)
    return [
        Portrait(segment, int(size), size / max(sizes.sum(), 1), _traits(profiles, segment, own, overall, not noise))
        for segment, (size, own) in enumerate(zip(sizes, scores))
    ]


def in_short(outcome: Outcome) -> list[str]:
    """A line for each segment, and one on the explained variance."""
    lines, tables = [], outcome.tables
    for each in portraits(tables["profiles"], tables.get(NOISE)) if "profiles" in tables else ():
        size = f", {counted(each.rows, 'row')} ({each.share:.0%})" if each.rows else ""
        lines.append(f"Segment {each.number}{size}: {'; '.join(map(' '.join, each.traits)) or each.remark}")
    if explained := outcome.result.get("explained"):
        shares = ", ".join(f"{count}: {share:.0%}" for count, share in explained.items())
        lines.append(f"Variance explained, by number of segments: {shares}")
    return lines


def _traits(
    profiles: Profiles, segment: int, scores: Floats, overall: Floats, exact: bool
) -> tuple[tuple[str, str], ...]:
    """Each as words and figures. A text column appears once, rather by a common value than by a rare one."""
    strengths = np.abs(scores) * np.where(profiles.is_share & (scores < 0), 0.5, 1)
    traits: dict[str, tuple[str, str]] = {}
    for column in np.argsort(-strengths, kind="stable").tolist():
        if len(traits) == _MOST_TRAITS or strengths[column] <= max(_WEAKEST * strengths.max(), 1e-12):
            break
        name, mean = printable(profiles.names[column], 80), profiles.means[segment, column]
        if profiles.is_share[column]:
            name, _, value = name.partition("=")
            words = f"{name} {_how_often(mean, scores[column] > 0, exact)} {value}"
        else:
            words = f"{'high' if scores[column] > 0 else 'low'} {name}"
        against = "against an estimated" if profiles.has_withheld[column] else "against"
        figures = f"({profiles.written(column, mean)} {against} {profiles.written(column, overall[column])})"
        traits.setdefault(name, (words, figures))
    return tuple(traits.values())


def _how_often(share: float, more: bool, exact: bool) -> str:
    if more:
        return "always" if exact and share == 1 else "mostly" if share > 0.5 else "more often"
    return "never" if exact and not share else "less often"
