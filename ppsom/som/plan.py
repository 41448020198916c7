"""The public course of training a map: its schedules, its order of rows and its seeded start."""

import math
from collections.abc import Callable
from typing import Any, cast

import attrs
import numpy as np
from typing_extensions import Self

from ppsom.dataset.model import Form
from ppsom.dataset.records import Sizes, revision
from ppsom.prototypes import plan
from ppsom.prototypes.floats import Floats, Ints
from ppsom.runs import Public
from ppsom.som.grid import Grid
from ppsom.som.params import SMALL_MAP, Params, ends, resolve

_ROUGHNESS = 0.02  # of the starting sheet, which then has no symmetry to make ties
_RADIUS_SLACK = 1 + 1e-12  # a schedule that passes through a grid distance must not miss it by rounding


@attrs.frozen(kw_only=True)
class Plan(plan.Plan):
    """A step is an epoch in batch mode, and one row in online mode."""

    task = "som"
    noun = "unit"
    epochs_param = "epochs"

    grid: Grid
    online: bool
    sigma: tuple[float, float]
    learning_rate: tuple[float, float]
    neighborhood: str
    order: str
    ordered_start: bool
    seeded: bool

    @classmethod
    def of(cls, public: Public[Params, Sizes], rows: int) -> Self:
        params = resolve(public, rows)
        return cls(
            **plan.common_fields(public, rows, params.epochs, params.clusters),
            degree=cast(float, params.degree),
            grid=Grid(cast(tuple[int, int], params.shape), str(params.topology)),
            online=params.mode == "online",
            sigma=ends(cast(float, params.sigma)),
            learning_rate=ends(params.learning_rate),
            neighborhood=params.neighborhood,
            order=params.order,
            seeded=params.init is None and params.model is None,
            ordered_start=params.mode == "batch" and public.protocol != "paper" and revision(public) > 1,
        )

    @property
    def units(self) -> int:
        return self.grid.units

    @property
    def form(self) -> Form:
        return Form(shape=list(self.grid.shape), topology=self.grid.topology, degree=self.degree, bound=self.bound)

    @property
    def starts_at_mean(self) -> bool:
        return self.ordered_start

    @property
    def steps(self) -> int:
        return self.epochs * self.counted_rows if self.online else self.epochs

    def fills_vacancy(self, epoch: int) -> bool:
        """Whether an empty unit takes the farthest row in this epoch.

        A small map has no unit to spare, and from a seeded start one can stay idle between two groups of rows.
        """
        return self.ordered_start and self.seeded and self.units < SMALL_MAP and epoch < self.epochs - 1

    def influence(self, step: int, winners: Ints | int) -> Floats:
        """The pull of each of `winners` on every unit: the neighbourhood, times the learning rate when online."""
        return self.pull(step, self.grid.squared_distances(winners))

    def pull(
        self,
        step: Any,
        squared: Floats,
        exp: Callable[[Floats], Floats] = np.exp,
        power: Callable[[float, float], float] = pow,
    ) -> Floats:
        """The same, at these squared grid distances. A column of steps gives a line for each."""

        def decayed(first: float, last: float) -> float:
            return first * power(last / first, step / max(1, self.steps - 1))

        sigma = decayed(*self.sigma)
        if self.neighborhood == "gaussian":
            near = exp(squared * (-0.5 / (sigma * sigma)))
        else:
            near = (squared <= sigma * sigma * _RADIUS_SLACK).astype(float)
        return near * decayed(*self.learning_rate) if self.online else near

    def visits(self, epoch: int) -> Ints:
        """The rows that take part, by their number among those, in the order in which that epoch takes them."""
        if self.online and self.order == "shuffled":
            return self.random(1 + epoch).permutation(self.counted_rows)
        return np.arange(self.counted_rows)

    def start(self, columns: int) -> Floats:
        """The seeded start weights of the pooled table, in scaled units and about the rows' mean.

        Batch training never parts units again once a single one has won every row. So its start is the grid itself,
        laid in a random plane, with the mean on a border between cells: rows then lie on both sides of it.
        """
        random = self.random(0)
        noise = random.standard_normal((self.grid.units, columns))
        if not self.ordered_start:
            return noise
        shape = self.grid.shape if columns > 1 else (1, self.grid.units)
        down, across = (_centred(side) for side in shape)
        first, second = _plane(random, columns)
        sheet = across[None, :, None] * first + down[:, None, None] * second
        return (sheet.reshape(noise.shape) + noise * _ROUGHNESS / math.sqrt(columns)) * min(1, self.bound / 16)


Side = plan.Side[Plan]


def _centred(count: int) -> Floats:
    """Even steps within about ±1, with 0 midway between two of them."""
    return (np.arange(count) - count // 2 + 0.5) * 2 / count if count > 1 else np.zeros(1)


def _plane(random: np.random.Generator, columns: int) -> tuple[Floats, Floats]:
    """Two random directions at right angles. The sums are exact, so that every machine gets the same ones."""
    first, second = random.standard_normal((2, columns))
    first /= math.sqrt(math.fsum(first * first))
    if columns == 1:
        return first, np.zeros(1)
    second -= math.fsum(first * second) * first
    return first, second / math.sqrt(math.fsum(second * second))
