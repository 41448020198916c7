"""The parameters of k-means, and the public course of a run."""

import math
from typing import Annotated

import attrs
import numpy as np
from msgspec import Meta
from typing_extensions import Self

from ppsom.dataset.model import Form
from ppsom.dataset.records import Settings, Sizes
from ppsom.prototypes import plan
from ppsom.prototypes.floats import Floats
from ppsom.runs import Public

MOST_CLUSTERS = 1_000


@attrs.frozen(kw_only=True)
class Params(Settings):
    """The default of `clusters` is that of the model, or the number of lines in `init`."""

    clusters: Annotated[int, Meta(ge=1, le=MOST_CLUSTERS)] | None = None
    iterations: Annotated[int, Meta(ge=0, le=10_000)] = 20


@attrs.frozen(kw_only=True)
class Plan(plan.Plan):
    task = "k-means"
    noun = "segment"
    epochs_param = "iterations"

    clusters: int

    @classmethod
    def of(cls, public: Public[Params, Sizes], rows: int) -> Self:
        clusters = public.params.clusters or 1
        return cls(**plan.common_fields(public, rows, public.params.iterations, clusters), degree=2, clusters=clusters)

    @property
    def units(self) -> int:
        return self.clusters

    @property
    def form(self) -> Form:
        return Form(task=self.task, shape=[self.clusters], topology="", degree=2, bound=self.bound)

    def start(self, columns: int) -> Floats:
        """Random directions at one distance from the mean. They cut the rows into cones, whatever the rows' spread."""
        directions = self.random(0).standard_normal((self.clusters, columns))
        lengths = np.sqrt([[math.fsum(squares)] for squares in directions**2])
        return directions / lengths * min(1, self.bound / 16)
