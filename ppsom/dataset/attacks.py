"""What the pooled moments and levels of a horizontal run give away, once a coalition takes off its own rows."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from ppsom.blocks.scaling import Floats
from ppsom.dataset.agreement import known_block
from ppsom.dataset.block import Block
from ppsom.dataset.columns import listed_levels
from ppsom.dataset.encoding import are_indicators, encoded, encoded_names
from ppsom.dataset.records import Input
from ppsom.leakage.attack import Guess, attack, informed, outsiders, together
from ppsom.leakage.watching import unwatched
from ppsom.runs import Outcome, View
from ppsom.task.partition import is_vertical

_DIGITS = 9  # of a column's size, that survive the subtraction
_BLOCKS: WeakKeyDictionary[Input, tuple[Outcome, Block]] = WeakKeyDictionary()


def own_blocks(view: View) -> list[Block]:
    """The blocks of the coalition's parties, in order. None if they have not learned which of their rows were used."""
    view = unwatched(view)
    blocks = [_block(view, name) for name in view.coalition if name in view.inputs]
    return [block for block in blocks if len(block.ids) == view.outputs[block.name].result["rows"]]


def _block(view: View, name: str) -> Block:
    """Made once for all the attacks of a coalition, whose views share their inputs and outcomes."""
    value, outcome = view.inputs[name], view.outputs[name]
    if value not in _BLOCKS or _BLOCKS[value][0] is not outcome:
        _BLOCKS[value] = outcome, known_block(view.public, name, value, outcome, view.disclosed[name])
    return _BLOCKS[value][1]


def is_open(view: View, item: str, vertical: bool) -> bool:
    """Whether the run has that partition, and the coalition has the item and somebody to attack."""
    fits = is_vertical(view.public.partition) == vertical and item in view.public.open
    return fits and bool(informed(view)) and bool(own_blocks(view))


def outside_rows(view: View) -> int:
    """How many rows the other horizontal parties have."""
    return sum(view.public.sizes[name].rows for name in outsiders(view))


@attrs.frozen(eq=False)
class _Rest:
    """Of the outsiders' values in each column: their count, and the sums of their gaps from `centre` and of the
    squares of those. `size` is that of the column's values, and `mode` the coalition's commonest value.
    """

    names: list[str]
    is_indicator: np.ndarray
    centre: Floats
    size: Floats
    mode: Floats
    count: Floats
    gaps: Floats
    squares: Floats

    @classmethod
    def of(cls, view: View) -> "_Rest":
        blocks = own_blocks(view)
        first, table = blocks[0], view.outputs[blocks[0].name].tables["scale"]
        count, mean, spread = (np.asarray(table.get(f"data_{key}", table[key])) for key in ("count", "mean", "spread"))
        is_indicator = are_indicators(first.names, first.levels)
        variance = np.where(is_indicator, mean * (1 - mean), spread**2)
        own = np.vstack([encoded(view.public, view.inputs[block.name], block.levels)[2] for block in blocks])
        own = first.scaling.logged(own)
        mode = [values[counts.argmax()] for values, counts in (np.unique(c, return_counts=True) for c in own.T)]
        return cls(
            first.names,
            is_indicator,
            mean,
            np.abs(mean) + np.sqrt(variance),
            np.array(mode),
            count - (~np.isnan(own)).sum(axis=0),
            -np.nansum(own - mean, axis=0),
            count * variance - np.nansum((own - mean) ** 2, axis=0),
        )

    def about(self, point: Floats) -> tuple[Floats, Floats]:
        """The sums of the gaps from `point`, and of their squares."""
        shift = self.centre - point
        return self.gaps + self.count * shift, self.squares + 2 * shift * self.gaps + self.count * shift**2

    @property
    def mean(self) -> Floats:
        return self.centre + self.gaps / np.maximum(self.count, 1)

    def rounded(self, values: Floats) -> Floats:
        """Without the subtraction's rounding noise, which would show in a zero."""
        unit = 10 ** (np.ceil(np.log10(np.where(self.size > 0, self.size, 1))) - _DIGITS)
        return np.rint(values / unit) * unit


@attack("moments-less-own", "output")
def moments_less_own(view: View) -> Iterator[Guess]:
    """What is left are the moments of the outsiders' rows. They are the row if there is one; a column's values if it
    has two, or if all but one are the same; and the count of each value of a text column.
    """
    if not is_open(view, "scale", vertical=False):
        return
    rest, victims = _Rest.of(view), outsiders(view)
    victim, rows = together(victims), outside_rows(view)
    yield Guess(victim, rest.rounded(rest.mean)[None], what="rows", truth="rows_of", args=(victims,), ordered=False)
    for column, common, values in _odd_values(rest) if rows > 1 else ():
        other = "" if np.isnan(common) else f" other than {common:g}"
        what = f"values of {rest.names[column]!r}{other}"
        yield Guess(victim, values, what=what, truth="odd_values", args=(victims, column, common))
    if rest.is_indicator.any():
        counts = np.rint(rest.about(np.zeros(len(rest.names)))[0]).astype(np.int64)
        own = np.vstack([block.values for block in own_blocks(view)]).mean(axis=0)
        yield Guess(
            victim,
            counts[rest.is_indicator],
            "exact",
            what="numbers of rows with each text value",
            truth="level_counts",
            args=(victims, np.flatnonzero(rest.is_indicator).tolist()),
            baseline=np.rint(own * rows).astype(np.int64)[rest.is_indicator],
        )


def _odd_values(rest: _Rest) -> Iterator[tuple[int, float, list[float]]]:
    """Columns of numbers whose values are fixed by their moments: each with its common value, if any, and the rest.

    The square of a sum equals the sum of the squares if just one term is not zero.
    """
    left: np.ndarray = ~rest.is_indicator & (rest.count > 0) & (rest.size > np.abs(rest.centre))
    common: Floats
    for common in (np.zeros(len(rest.names)), rest.mode):
        total, squares = rest.about(common)
        lone = left & (rest.rounded(total) != 0) & (np.abs(total**2 - squares) <= 1e-7 * squares)
        values, left = rest.rounded(common + total), left & ~lone
        yield from ((column, float(common[column]), [values[column]]) for column in np.flatnonzero(lone).tolist())
    spread = np.sqrt(np.maximum(rest.about(rest.mean)[1], 0) / 2)
    low, high = rest.rounded(rest.mean - spread), rest.rounded(rest.mean + spread)
    for column in np.flatnonzero(left & (rest.count == 2)).tolist():
        yield column, np.nan, [low[column], high[column]]


@attack("levels-less-own", "output")
def levels_less_own(view: View) -> Iterator[Guess]:
    """An opened value that the coalition does not hold is an outsider's. If there is none, guess that they have all."""
    if not is_open(view, "levels", vertical=False):
        return
    blocks, victims = own_blocks(view), outsiders(view)
    levels, names = view.outputs[blocks[0].name].result["levels"], blocks[0].names
    held = np.vstack([block.values for block in blocks]).sum(axis=0) > 0
    opened = {name: names.index(name) for name in encoded_names(levels, levels)}
    united = encoded_names(levels.keys() - listed_levels(view.public, levels), levels)
    foreign = {name: opened[name] for name in sorted(united) if not held[opened[name]]}
    if foreign and not view.public.params.model:
        what = "text values that the coalition lacks"
        yield Guess(together(victims), list(foreign), "set", what=what, truth="levels_held", args=(victims, foreign))
    else:
        args = victims, opened
        yield Guess(together(victims), list(opened), "set", "text values", "levels_held", args, baseline=list(opened))


@attack("difference-of-runs", "output", across_runs=True)
def difference_of_runs(one: View, other: View) -> Iterator[Guess]:
    """If the outsiders' rows differ by one, the difference of their sums is that row. If one was changed, the sums
    give new - old and the squares new² - old², and so both, in the columns that changed.
    """
    if not all(is_open(view, "scale", vertical=False) for view in (one, other)):
        return
    larger = int(outside_rows(other) > outside_rows(one))
    many, few = (_Rest.of(view) for view in ((other, one) if larger else (one, other)))
    if not set(few.names) <= set(many.names):
        return
    places = [many.names.index(name) for name in few.names]
    (total, squares), count = many.about(many.centre), many.count.copy()
    for difference, smaller in zip((total, squares, count), (*few.about(many.centre[places]), few.count)):
        difference[places] -= smaller
    absent: np.ndarray = ~np.isin(many.names, few.names)  # a text value that only the added rows have
    total[absent] += many.centre[absent] * few.count.max()
    count[absent] -= few.count.max()
    victim = together(sorted({*outsiders(one), *outsiders(other)}))
    args = list(one.coalition), larger
    if outside_rows(one) != outside_rows(other):
        row = many.rounded(many.centre + total / np.maximum(count, 1))
        what = "rows that only one of the runs has"
        yield Guess(victim, row[None], what=what, truth="added_rows", args=args, ordered=False)
    elif (changed := (many.rounded(total) != 0) & (count == 0) & ~absent).any():
        middle = many.centre + squares / np.where(changed, total, 1) / 2
        both = np.array([many.rounded(middle + total / 2), many.rounded(middle - total / 2)])[:, changed]
        what, columns = "changed values, before and after", [many.names[at] for at in np.flatnonzero(changed)]
        yield Guess(victim, both, what=what, truth="changed_values", args=(list(one.coalition), columns))


ATTACKS = (moments_less_own, levels_less_own, difference_of_runs)
