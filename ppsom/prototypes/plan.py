"""The public course of a fit, and one party's side of it: its block, and its part of the start weights."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import attrs
import numpy as np
from typing_extensions import Self

from ppsom.blocks.scaling import Mask
from ppsom.dataset import model
from ppsom.dataset.agreement import foreseen, pooled_blocks
from ppsom.dataset.block import Block, bound_of, pooled_rows
from ppsom.dataset.records import Input, kept_model
from ppsom.dataset.small_parties import too_small
from ppsom.errors import InputError
from ppsom.prototypes.floats import Floats
from ppsom.prototypes.segments.request import Request
from ppsom.runs import Public

_LARGEST_POWER = 1e200  # keeps sums and masked multiples of distances inside float64


@attrs.frozen(kw_only=True)
class Plan(ABC):
    """`rows` counts the pooled rows, and an epoch is one pass over them. `degree` is that of the Minkowski distance.

    left_out: the rows of each party that is too small to take part. They are only placed.
    """

    task: ClassVar[str]
    noun: ClassVar[str]
    """What the task calls a unit."""
    epochs_param: ClassVar[str]
    """The parameter that counts its epochs."""

    rows: int
    seed: int
    epochs: int
    degree: float
    bound: float
    request: Request
    left_out: Mapping[str, slice] = attrs.field(factory=dict, hash=False)

    @classmethod
    @abstractmethod
    def of(cls, public: Public, rows: int) -> Self: ...

    @classmethod
    def foreseen(cls, public: Public) -> Self:
        """Before ids are matched, as if all did."""
        return cls.of(public, foreseen(public).shape[0])

    @cached_property
    def counted(self) -> Mask:
        """Which rows take part."""
        counted = np.ones(self.rows, bool)
        for span in self.left_out.values():
            counted[span] = False
        return counted

    def counted_of(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.counted] if self.left_out else rows

    @property
    def counted_rows(self) -> int:
        return self.rows - sum(span.stop - span.start for span in self.left_out.values())

    @property
    @abstractmethod
    def units(self) -> int: ...

    @property
    @abstractmethod
    def form(self) -> model.Form: ...

    @abstractmethod
    def start(self, columns: int) -> Floats:
        """The seeded start weights of the pooled table, in scaled units."""

    @property
    def starts_at_mean(self) -> bool:
        """Whether `start` is to be moved to the rows' mean, where that is not 0."""
        return True

    def check_init(self, weights: Floats) -> None:
        if len(weights) != self.units:
            raise InputError(
                f"params.init has {len(weights)} lines of weights, "
                f"and needs one for each of the {self.units} {self.noun}s"
            )

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([stream, self.seed % 2**64])


def common_fields(public: Public, rows: int, epochs: int, clusters: int | None) -> dict[str, Any]:
    """Those of `Plan` but its degree. A model that is only used has no training to keep a small party from."""
    small = [] if kept_model(public) and not epochs else too_small(public)
    return {
        "rows": rows,
        "seed": public.seed,
        "epochs": epochs,
        "bound": bound_of(public, rows),
        "request": Request.of(public, clusters, epochs),
        "left_out": {name: foreseen(public).rows[name] for name in small},
    }


P = TypeVar("P", bound=Plan)


@attrs.frozen(kw_only=True, eq=False)
class Side(Block, Generic[P]):
    """start: the scaled start weights of this party's columns; zeros where they are a model's, and hidden.
    share_of_start: the pooled start is the sum of the parties' starts, each times this.
    """

    plan: P
    start: Floats
    share_of_start: float

    @property
    def within_bound(self) -> bool:
        return all(np.abs(table).max() <= self.plan.bound for table in (self.rows, self.start))

    def check_bound(self) -> None:
        """Refuse data or start weights that would overflow a fixed-point protocol."""
        self.check_within(self.plan.bound, f"params.bound = {self.plan.bound:g}; raise it, or change params.scale")

    def check_within(self, limit: float, why: str) -> None:
        for table in (self.rows, self.start):
            row, column = np.unravel_index(np.abs(table).argmax(), table.shape)
            if not abs(table[row, column]) <= limit:
                start = f"the start weight of {self.plan.noun} {row}"
                place = f"the row with id {self.ids[row]}" if table is self.rows else start
                raise InputError(
                    f"{self.origin}, column {self.names[column]!r}: {place} is {table[row, column]:.6g} "
                    f"after scaling, beyond {why}"
                )

    def placed(self, own: np.ndarray) -> np.ndarray:
        """Weights of this party's columns, with zeros in the other parties'."""
        whole = np.zeros((len(own), self.width), own.dtype)
        whole[:, self.partition.columns[self.name]] = own
        return whole


def side_of(kind: type[P], public: Public, block: Block) -> Side[P]:
    plan = kind.of(public, block.partition.shape[0])
    share = float(block.partition.vertical or block.name == public.parties[0])
    if block.model:
        start = np.zeros((plan.units, len(block.names)))
    elif block.init is not None:
        start = block.init
        plan.check_init(start)
    else:
        start = plan.start(block.width)[:, block.partition.columns[block.name]].copy()
        if plan.starts_at_mean and not block.centred:
            start = _about_the_mean(start, block.rows, plan.bound)
            share = 0.0 if block.name in plan.left_out else len(block.rows) / plan.counted_rows
    side = Side(**attrs.asdict(block, recurse=False), plan=plan, start=start, share_of_start=share)
    limit = _LARGEST_POWER ** (1 / max(2, plan.degree))
    side.check_within(limit, f"{limit:.3g}, the limit for distances of degree {plan.degree:g}")
    return side


def pooled_sides(kind: type[P], public: Public, inputs: Mapping[str, Input]) -> dict[str, Side[P]]:
    """Every party's side, worked out in the clear, where a model's start weights are not hidden."""
    sides = {name: side_of(kind, public, block) for name, block in pooled_blocks(public, inputs).items()}
    if not (models := [side.model for side in sides.values() if side.model]):
        return sides
    start = model.to_floats(model.added(own.share for own in models), models[0].bound)
    return {name: attrs.evolve(side, start=start[:, side.partition.columns[name]]) for name, side in sides.items()}


def pool(sides: Mapping[str, Side]) -> tuple[Floats, Floats]:
    """The pooled scaled rows and start weights."""
    return pooled_rows(sides), np.sum(
        [side.placed(side.start * side.share_of_start) for side in sides.values()], axis=0
    )


def _about_the_mean(start: Floats, rows: Floats, bound: float) -> Floats:
    """Rows that are within the bound give a start that is."""
    with np.errstate(over="ignore", invalid="ignore"):  # such rows are refused by name
        moved = start + rows.mean(axis=0)
    return moved.clip(-bound, bound) if np.abs(rows).max() <= bound else moved
