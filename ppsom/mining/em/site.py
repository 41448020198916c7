"""One site's side of EM (Lin, Clifton and Zhu), with no messages: it asks for sums, and is told their totals.

Each row's term is rounded to a public grid before it is added. A total then depends on the pooled rows alone. An exact
sum of the sites' own floating-point sums would not: its low digits would show a site's small terms apart from the rest.
"""

from collections.abc import Generator, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Annotated, NamedTuple

import attrs
import numpy as np
from msgspec import Meta

from ppsom.blocks.exact import COUNTS, MOMENTS, Range, exact_sum
from ppsom.blocks.scaling import Floats, Moments, Scaling, moments, power_sums
from ppsom.dataset.columns import common_names, respelled
from ppsom.errors import InputError
from ppsom.mining.em.mixture import Mixture
from ppsom.runs import Outcome, Public

MAX_CLUSTERS = 1_000
DEAD = 1e-6
"""A cluster with less weight than this, in rows, keeps its mean and variance."""

_FARTHEST_START = 1e12  # in spreads from the mean
_LIKELIHOODS = Range(1 << 250)
_LIKELIHOOD_UNIT = 2.0**40


@attrs.frozen(kw_only=True)
class Params:
    """`variance_floor`, a share of its column's pooled variance, is added to every variance.

    `min_rows` is the least size of a site that takes part, and of a cluster that is opened, unless the iterations are.
    """

    clusters: Annotated[int, Meta(ge=1, le=MAX_CLUSTERS)] | None = None
    iterations: Annotated[int, Meta(ge=1, le=10_000)] = 20
    init: str | None = None
    tolerance: Annotated[float, Meta(gt=0)] | None = None
    variance_floor: Annotated[float, Meta(ge=1e-12, le=1)] = 1e-6
    label: str | None = None
    min_rows: Annotated[int, Meta(ge=1)] = 10


@attrs.frozen(eq=False)
class Sample:
    """A site's rows by column, and its copy of the means to start from."""

    ids: list[str]
    columns: dict[str, Floats]
    init: dict[str, Floats] | None


@attrs.frozen
class Sizes:
    """`rows` is announced only where the iterations stay in shares."""

    names: list[str]
    clusters: int
    rows: int = 0


def as_matrix(public: Public[Params, Sizes], columns: Mapping[str, Floats]) -> Floats:
    """With the columns in the order that all sites share."""
    return np.column_stack(list(respelled(columns, common_names(public)).values()))


def seeded_means(public: Public[Params, Sizes]) -> Floats:
    """The default start, in z-scores."""
    shape = public.sizes[public.parties[0]].clusters, len(common_names(public))
    means = np.random.default_rng(public.seed % 2**64).normal(size=shape)
    means -= means.mean(axis=0)
    if len(means) > 1:  # clusters that start close together take very many iterations to part
        means /= means.std(axis=0)
    return means


def rows_and_moments(totals: list[int]) -> tuple[int, Moments]:
    """From some sites' terms of the sum "moments"."""
    count, *sums = (Fraction(total, MOMENTS.denominator) for total in totals)
    return int(count), moments(sums)


class Terms(NamedTuple):
    """A site's whole-number terms of one sum: "moments", "means", "variances" or "likelihood"."""

    name: str
    values: list[int]
    within: Range = COUNTS


@attrs.frozen(eq=False)
class Iteration:
    """The mixture that an iteration starts from, and the one that it gives."""

    before: Mixture
    after: Mixture


class Site:
    """Iterate over it for its `Terms`, and set `totals` to the sum over all sites before taking the next."""

    scaling: Scaling
    pooled_rows: int
    outcome: Outcome

    def __init__(self, public: Public[Params, Sizes], value: Sample) -> None:
        self._public, self._value, self._names = public, value, common_names(public)
        self.values = as_matrix(public, value.columns)
        self._clusters = public.sizes[public.parties[0]].clusters
        self.totals: list[int] = []
        self.history: list[Iteration] = []

    @property
    def unit(self) -> float:
        """What stands for 1 in the sums. A sum of z-scores or of their squares is at most the number of rows."""
        return 2.0 ** (61 - self.pooled_rows.bit_length())

    def __iter__(self) -> Iterator[Terms]:
        params = self._public.params
        yield Terms("moments", MOMENTS.scale([len(self.values), *power_sums(self.values)]), Range(MOMENTS.largest))
        self._scale()
        rows = np.nan_to_num(self.scaling.apply(self.values))
        mixture = start = self._start()
        likelihoods: list[float] = []
        for _ in range(params.iterations):
            densities, shares = mixture.expect(rows)
            self.history.append(Iteration(mixture, (yield from self._maximise(mixture, rows, shares.T))))
            mixture = self.history[-1].after
            if params.tolerance is not None:
                yield Terms("likelihood", [int(exact_sum(np.rint(densities * _LIKELIHOOD_UNIT)))], _LIKELIHOODS)
                mean = self.totals[0] / _LIKELIHOOD_UNIT / self.pooled_rows
                likelihoods.append(mean - float(np.log(self.scaling.spread).sum()))
                if len(likelihoods) > 1 and abs(likelihoods[-1] - likelihoods[-2]) < params.tolerance:
                    break
        self.outcome = self._outcome(start, mixture, mixture.expect(rows)[1], likelihoods)

    def _scale(self) -> None:
        self.pooled_rows, pooled = rows_and_moments(self.totals)
        if not pooled["count"].all():
            raise InputError(f"column {self._names[pooled['count'].argmin()]!r} has no value at any party")
        if (count := self.pooled_rows) < self._clusters:
            raise InputError(f"params.clusters is {self._clusters}, and the parties have only {count} rows")
        self.scaling = Scaling(pooled["mean"], np.where(pooled["spread"] > 0, pooled["spread"], 1))

    def _start(self) -> Mixture:
        means = seeded_means(self._public)
        if self._value.init is not None:
            means = self.scaling.apply(as_matrix(self._public, self._value.init))
            if (far := (np.abs(means) > _FARTHEST_START).any(axis=0)).any():
                name = self._names[far.argmax()]
                raise InputError(f"params.init is over {_FARTHEST_START:.0e} spreads away from column {name!r}")
        return Mixture(np.full(len(means), 1 / len(means)), means, np.ones(means.shape))

    def _maximise(self, old: Mixture, rows: Floats, shares: Floats) -> Generator[Terms, None, Mixture]:
        """The M step: one sum for the weights and means, and a second for the variances about those means."""
        extended = np.column_stack([np.ones(len(rows)), rows])
        sums = yield from self._summed("means", (share[:, None] * extended for share in shares))
        alive = sums[:, :1] > DEAD
        sizes = np.where(alive, sums[:, :1], np.inf)
        means = sums[:, 1:] / sizes
        squares = yield from self._summed(
            "variances", (s[:, None] * (rows - mean) ** 2 for s, mean in zip(shares, means))
        )
        variances = squares / sizes + self._public.params.variance_floor
        return Mixture(
            sums[:, 0] / self.pooled_rows, np.where(alive, means, old.means), np.where(alive, variances, old.variances)
        )

    def _summed(self, name: str, by_cluster: Iterable[Floats]) -> Generator[Terms, None, Floats]:
        own = np.array([np.rint(terms * self.unit).astype(np.int64).sum(axis=0) for terms in by_cluster])
        yield Terms(name, own.ravel().tolist())
        return np.reshape(self.totals, own.shape) / self.unit

    def _outcome(self, start: Mixture, mixture: Mixture, shares: Floats, likelihoods: list[float]) -> Outcome:
        result = {
            **mixture.in_units(self.scaling),
            "columns": self._names,
            "iterations": len(self.history),
            "start": start.in_units(self.scaling),
            "filled": int(np.isnan(self.values).sum()),
            **({"log_likelihoods": likelihoods} if likelihoods else {}),
        }
        clusters = {"id": self._value.ids, "cluster": shares.argmax(axis=1), "probability": shares.max(axis=1)}
        return Outcome(result, {"clusters": clusters})


def pooled_sites(public: Public[Params, Sizes], inputs: Mapping[str, Sample]) -> dict[str, Site]:
    """The sites once they have finished, with their sums added in the clear."""
    sites = {name: Site(public, value) for name, value in inputs.items()}
    for terms in zip(*sites.values(), strict=True):
        totals = [sum(column) for column in zip(*(own.values for own in terms))]
        for site in sites.values():
            site.totals = totals
    return sites
