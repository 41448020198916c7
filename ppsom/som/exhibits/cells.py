"""Drawing on a map's square or hexagonal cells. Row 0 is at the top.

Shapes go straight onto the figure, measured in inches: without axes, a map takes a few milliseconds.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ppsom.exhibits.picture import COLOURS, EMPTY, FAINT, INK, Readout, cluster_colours
from ppsom.prototypes.floats import Floats, Ints
from ppsom.som.grid import Grid
from ppsom.words import counted, distinct, number, printable, printed_width

_MARGIN, _HEAD, _LINE = 0.15, 0.4, 0.2
_GUTTER = 0.16  # for the numbers of rows and columns
_NARROW, _WIDE = 22, 46  # letters in a legend of two columns, and of one
_LEAST_RADIUS = 0.018
_MOST_OUTLINES = 900  # beyond, cells are too small for borders, and an SVG holds them as pixels
_MOST_NUMBERS = 14  # cells to a side
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def _arc(start: float, stop: float, points: int) -> Floats:
    """Points on the unit circle, clockwise from the top, in turns."""
    turns = np.linspace(start, stop, points) * 2 * math.pi
    return np.column_stack([np.sin(turns), np.cos(turns)])


class MapFigure(Figure):
    readout: Readout | None = None


def _round_numbers(low: float, high: float, most: int, integer: bool = False) -> list[float]:
    ticks = MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer).tick_values(low, high)
    return [float(tick) + 0.0 for tick in ticks if low <= tick <= high]


class Sheet:
    """A figure with a title, the cells, and room below them for `lines` of legend."""

    def __init__(self, grid: Grid, title: str, lines: float = 2, side: float = 3.2) -> None:
        outline = _arc(0, 5 / 6, 6) / math.sqrt(3) if grid.topology == "hexagonal" else _SQUARE
        centres = grid.positions * (1, -1)
        low, high = centres.min(axis=0) + outline.min(axis=0), centres.max(axis=0) + outline.max(axis=0)
        self.side, self.pitch = side, side / (high - low).max()
        width, height = (high - low) * self.pitch
        self.foot = _MARGIN + lines * _LINE
        self.left = _MARGIN + _GUTTER
        corner = (self.left + (side - width) / 2, self.foot)
        self.centres = (centres - low) * self.pitch + corner
        self.grid, self._outline = grid, outline * self.pitch
        title = printable(title, 40) or " "
        top = self.foot + height
        self.figure = MapFigure(figsize=(self.left + side + _MARGIN, top + _GUTTER + _HEAD))
        size = min(10, 105 * side / printed_width(title))
        self.text(self.left, top + _GUTTER + _HEAD / 2, title, size=size, weight="bold")
        self._number_the_edges(corner[0], top)

    def _number_the_edges(self, left: float, top: float) -> None:
        rows, cols = self.grid.shape
        style: dict[str, Any] = {"size": 6.5, "color": FAINT, "gid": "tick"}
        for row in self._ticks(rows):
            self.text(left - 0.04, self.centres[row * cols, 1], str(row), ha="right", **style)
        for col in self._ticks(cols):
            self.text(self.centres[col, 0], top + 0.07, str(col), ha="center", **style)

    def _ticks(self, count: int) -> list[int]:
        most = max(1, round(count * self.pitch / (0.3 if self.side > 3 else 0.6)))
        return list(map(int, _round_numbers(0, count - 1, most, integer=True))) if count > 1 else [0]

    def read_out(self, texts: list[str]) -> None:
        """What a page says of each unit."""
        rows, cols = self.grid.shape
        places = (self.centres / self.figure.get_size_inches()) * (1, -1) + (0, 1)
        across, down = self.pitch / self.figure.get_size_inches()
        shift, down = places[cols] - places[0] if rows > 1 else (0.0, down)
        self.figure.readout = Readout(cols, (places[0, 0], places[0, 1]), (across, down), shift, texts)

    def text(self, x: float, y: float, words: str, **style: Any) -> None:
        self.figure.text(x, y, words, transform=self.figure.dpi_scale_trans, va="center", **style)

    def shapes(self, outlines: Any, colours: Any, border: float = 0.6) -> None:
        many = self.grid.units > _MOST_OUTLINES and len(outlines) > _MOST_OUTLINES
        edges = {"edgecolors": "face", "linewidths": 0.2} if many or not border else {"edgecolors": "white"}
        style: dict[str, Any] = {"linewidths": border, **edges}
        transform = self.figure.dpi_scale_trans
        self.figure.add_artist(
            PolyCollection(outlines, facecolors=colours, transform=transform, rasterized=many, **style)
        )

    def fill(self, colours: Any) -> None:
        self.shapes(self.centres[:, None] + self._outline, colours)

    def numbers(self, values: Sequence[str], colours: Floats) -> None:
        """Write in the cells, in shades that stand out from their colours, and small enough to fit."""
        size = min(9, 90 * self.pitch / max(3, *map(len, values)))
        for (x, y), value, light in zip(self.centres, values, colours[:, :3] @ (0.3, 0.6, 0.1)):
            if value:
                self.text(x, y, value, ha="center", size=size, color=INK if light > 0.55 else "white")

    def outline(self, regions: Ints, numbered: bool = True) -> None:
        """Draw the borders between regions of units, and write each one's number in its middle."""
        one, other = self.grid.edges[np.not_equal(*regions[self.grid.edges.T])].T
        middles, length = (self.centres[one] + self.centres[other]) / 2, math.dist(*self._outline[:2]) / self.pitch
        along = (self.centres[one] - self.centres[other])[:, ::-1] * (length / 2, -length / 2)
        borders, transform = np.stack([middles - along, middles + along], axis=1), self.figure.dpi_scale_trans
        for colour, width in (("white", self.side * 0.9), (INK, self.side * 0.45)):
            lines = LineCollection(
                list(borders), colors=colour, linewidths=width, capstyle="round", transform=transform
            )
            self.figure.add_artist(lines)
        badge = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": INK, "linewidth": 0.6}
        for unit in np.flatnonzero(_middles(self.grid, regions) & numbered):
            x, y = self.centres[unit]
            self.text(x, y, str(regions[unit]), ha="center", size=9, weight="bold", bbox=badge)

    def scale(self, colours: Floats, low: float, high: float) -> None:
        step, y = self.side / len(colours), self.foot - 0.17
        centres = np.column_stack([self.left + (np.arange(len(colours)) + 0.5) * step, np.full(len(colours), y)])
        self.shapes(centres[:, None] + _SQUARE * (step, 0.09), colours, border=0)
        ticks = _round_numbers(low, high, 5 if self.side > 3 else 4) if high > low else [low]
        texts = [f"{tick:.12g}" for tick in ticks]
        every = math.ceil(sum(len(text) + 1 for text in texts) / (11 * self.side))
        for tick, text in zip(ticks[::every], texts[::every]):
            x = self.left + self.side * ((tick - low) / (high - low) if high > low else 0.5)
            self.shapes([(x, y - 0.06) + _SQUARE * (0.008, 0.04)], [FAINT], border=0)
            half = len(text) * 0.035
            self.text(
                min(max(x, half), self.left + self.side + _MARGIN - half), y - 0.17, text, color=FAINT, ha="center"
            )

    def legend(self, names: Sequence[str], colours: Sequence[str]) -> None:
        columns = _legend_columns(names)
        for place, (name, colour) in enumerate(
            zip(distinct(names, _WIDE if _is_narrow(names) else _WIDE // 2), colours)
        ):
            line, column = divmod(place, columns)
            x, y = self.left + column * self.side / 2, self.foot - (line + 1) * _LINE
            self.shapes([_arc(0, 1, 24) * 0.055 + (x + 0.055, y)], [colour], border=0)
            self.text(x + 0.17, y, name)


def _legend_columns(names: Sequence[str]) -> int:
    return 2 if max(map(printed_width, names)) <= _NARROW else 1


def _is_narrow(names: Sequence[str]) -> bool:
    """Whether no name has the wide letters of East Asian scripts."""
    return all(printed_width(name) == len(name) for name in names)


def _colour(palette: str, shares: Any) -> Floats:
    """The palest shades are skipped: they would pass for the page, or for a gap."""
    return colormaps[palette](shares if palette == "viridis" else 0.12 + 0.83 * np.asarray(shares))


def _shades(values: Floats, palette: str) -> tuple[Floats, float, float]:
    """A colour for each value, and the range that the colours span. A gap is pale grey."""
    known = np.isfinite(values)
    low, high = (values[known].min(), values[known].max()) if known.any() else (0, 0)
    colours = to_rgba_array(EMPTY).repeat(len(values), axis=0)
    colours[known] = _colour(palette, (values[known] - low) / (high - low) if high > low else 0.5)
    return colours, float(low), float(high)


def heat(
    grid: Grid,
    title: str,
    values: Floats,
    palette: str = "viridis",
    counts: bool = False,
    side: float = 3.2,
    outlines: Ints | None = None,
) -> Figure:
    """A value for each unit. `counts` are also written in their cells, and `outlines` are regions to mark."""
    sheet = Sheet(grid, title, side=side)
    colours, low, high = _shades(values, palette)
    sheet.fill(colours)
    if outlines is not None:
        sheet.outline(outlines, numbered=side > 3)
    sheet.scale(_colour(palette, np.linspace(0, 1, 32) if high > low else [0.5]), low, high)
    sheet.read_out([number(value) if np.isfinite(value) else "no rows" for value in values])
    if counts and max(grid.shape) <= _MOST_NUMBERS:
        sheet.numbers([f"{value:.0f}" if value > 0 else "" for value in values], colours)
    return sheet.figure


def pies(
    grid: Grid, title: str, names: Sequence[str], counts: Ints, ground: Floats | None, colours: Sequence[str] = COLOURS
) -> Figure:
    """In each unit, a disc with an area in proportion to its rows, divided by `names`, on the greys of `ground`."""
    sheet = Sheet(grid, title, max(2, math.ceil(len(names) / _legend_columns(names))))
    pale = to_rgba_array(EMPTY)
    sheet.fill(pale if ground is None else 1 - (1 - _shades(ground, "binary")[0]) * 0.4)
    totals = counts.sum(axis=1)
    radii = np.maximum(0.46 * sheet.pitch * np.sqrt(totals / totals.max()), _LEAST_RADIUS)
    ends = counts.cumsum(axis=1)
    wedges, fills = [], []
    for unit, label in zip(*counts.nonzero()):
        rim = _arc((ends[unit, label] - counts[unit, label]) / totals[unit], ends[unit, label] / totals[unit], 28)
        wedge = rim if counts[unit, label] == totals[unit] else np.vstack([(0, 0), rim])
        wedges.append(sheet.centres[unit] + wedge * radii[unit])
        fills.append(colours[label])
    sheet.shapes(wedges, fills, border=0.3)
    sheet.legend(names, colours)
    tallies = ((f"{printable(name, 80)}: {count:,}" for name, count in zip(names, row) if count) for row in counts)
    sheet.read_out([", ".join(tally) or "no rows" for tally in tallies])
    return sheet.figure


def _middles(grid: Grid, clusters: Ints) -> NDArray[np.bool_]:
    """For each cluster, the one of its units that is nearest to its centre."""
    chosen = np.zeros(grid.units, bool)
    for cluster in np.unique(clusters):
        units = np.flatnonzero(clusters == cluster)
        places = grid.positions[units]
        chosen[units[((places - places.mean(axis=0)) ** 2).sum(axis=1).argmin()]] = True
    return chosen


def regions(grid: Grid, title: str, clusters: Ints, noun: str = "cluster") -> Figure:
    """Each unit in its cluster's colour, with the clusters outlined and numbered."""
    sheet, colours = Sheet(grid, title), cluster_colours(clusters)
    sheet.fill(colours)
    sheet.outline(clusters)
    sheet.read_out([f"{noun} {cluster}" for cluster in clusters])
    sheet.text(sheet.left, sheet.foot - _LINE, f"{counted(clusters.max() + 1, noun)}, numbered from 0", color=FAINT)
    return sheet.figure
