"""What a task on an agreed table is told, what each party brings to it, and what each announces."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Annotated, Any

import attrs
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from ppsom.blocks.scaling import Floats
from ppsom.dataset.model import Kept, Model
from ppsom.runs import Public
from ppsom.task.holding import Weight
from ppsom.task.partition import is_vertical

REVISION = 2
FILES = {"scale": ("zscore", "none"), "init": (), "model": ()}
"""The parameters that name a file, each with its values that do not."""
CAPTIONS = {
    "filled": "missing values (a number takes its column's mean)",
    "unseen": "values that training did not have, which count as missing",
    "clipped": "values beyond params.bound, which were clipped",
    **dict.fromkeys(("rows", "columns", "label", "explained"), ""),
}
"""What a run prints of the keys that results on an agreed table have in common."""


@attrs.frozen(kw_only=True)
class Settings:
    """The base of a task's parameters. The default `bound` depends on a model or on the number of rows."""

    scale: str = "zscore"
    bound: Annotated[float, Meta(ge=1e-100, le=1e100)] | None = None
    init: str | None = None
    label: str | None = None
    levels: dict[str, list[str | int]] = attrs.Factory(dict)
    model: str | None = None
    min_rows: Annotated[int, Meta(ge=1)] = 10
    outlier: Annotated[float, Meta(ge=0.01, le=1000)] = 4.0


@attrs.frozen(eq=False)
class Coded:
    """A column of text as its different values, None among them, and which of them each row has."""

    distinct: list[str | None]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, values: Sequence[str | None]) -> "Coded":
        codes: dict[str | None, int] = defaultdict(count().__next__)
        found = np.fromiter(map(codes.__getitem__, values), np.intp, len(values))
        return cls(list(codes), found)

    def counts(self, rows: Any) -> dict[str | None, int]:
        """How often each value occurs in these rows."""
        return dict(zip(self.distinct, np.bincount(self.codes[rows]).tolist()))


@attrs.frozen(kw_only=True, eq=False)
class Input:
    """One party's table: typed, but not yet matched, encoded or scaled.

    ids: as the party writes them. keys: what they are matched by, if that differs.
    columns: each a float64 array with NaN for missing values, or a list of text with None.
    scale, init: this party's part of those files, by `encoded_key`.
    weights, log: those party keys, or else the model's.
    """

    origin: str
    ids: list[str]
    keys: list[str] | None = None
    columns: dict[str, Any]
    label: list[str | None] | None
    scale: dict[str, list[float]] | None
    init: dict[str, Floats] | None
    model: Model | None
    weights: dict[str, float] | None = None
    log: list[str] | None = None

    @property
    def id_keys(self) -> list[str]:
        return self.keys or self.ids

    @cached_property
    def coded(self) -> dict[str, Any]:
        """The columns, with those of text `Coded`."""
        return {name: own if isinstance(own, np.ndarray) else Coded.of(own) for name, own in self.columns.items()}


@attrs.frozen(kw_only=True)
class Sizes:
    """Vertical parties announce their numbers of encoded `columns` and of `ids` columns. Horizontal ones announce
    their columns' `names`, which hold `text`, and their `weights` and `log`.

    heaviest: the largest weight, if it is above 1.
    starts: the number of lines in params.init.
    revision: of the encoding and the defaults. An audit redoes a run's own, and folders of format 1 have the first.
    """

    rows: int
    columns: int = 0
    ids: int | bool = 0
    names: list[str] = attrs.Factory(list)
    text: list[str] = attrs.Factory(list)
    weights: dict[str, Weight] | None = None
    log: list[str] | None = None
    heaviest: Weight | None = None
    starts: int = 0
    model: Kept | None = None
    revision: int = 1


def rows_held(public: Public[Any, Sizes]) -> dict[str, int]:
    """By the parties that have announced their sizes."""
    return {name: public.sizes[name].rows for name in public.parties if name in public.sizes}


def kept_model(public: Public[Any, Sizes]) -> Kept | None:
    """What the parties announce of the model that the run starts from, if there is one."""
    return next((sizes.model for sizes in public.sizes.values()), None)


def hides_scale(public: Public[Settings, Sizes]) -> bool:
    """Whether the rows are z-scored by pooled figures that no party learns."""
    if is_vertical(public.partition) or "scale" in public.open or public.privacy:
        return False
    trained = kept_model(public)
    return bool(trained.hidden_scale) if trained else public.params.scale == "zscore"


def revision(public: Public[Any, Sizes]) -> int:
    return min((sizes.revision for sizes in public.sizes.values()), default=REVISION)
