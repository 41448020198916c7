"""EM that opens only its final mixture: the default. Scale, iterations and responsibilities stay in shares.

Learns: any tolerated coalition gets each site's number of rows, and the final weight, means and variances of each
cluster that weighs at least `min_rows` rows. A site finds its own rows' clusters from those, with no message.
Cost: about 15 products and comparisons for each row and cluster in each iteration.
"""

from collections.abc import Callable, Iterator, Mapping

import attrs
import numpy as np

from ppsom import engine
from ppsom.blocks.scaling import Floats
from ppsom.dataset.columns import common_names
from ppsom.dataset.hidden_scale import in_units
from ppsom.dataset.measuring import measure
from ppsom.engine import Scheme, Shared
from ppsom.engine.meter import Meter
from ppsom.mining.em import on_shares
from ppsom.mining.em.final import Final, described, fitted_in_floats, heights, least_weight
from ppsom.mining.em.site import Params, Sample, Sizes, as_matrix, seeded_means
from ppsom.runs import Outcome, Public, Record
from ppsom.runtime import Party
from ppsom.task import Audience, Disclosure, Match, Release, same
from ppsom.task.matching import TWIN

_TAG = "em/mixture"


def discloses(public: Public[Params, Sizes]) -> Iterator[Disclosure | str]:
    least = public.params.min_rows
    yield "Each party's number of rows is public, as are the columns' names."
    yield Disclosure(
        "mixture",
        Audience.ALL,
        f"Every party learns the final weight, means and variances of each cluster of at least {least} rows.",
    )
    yield (
        "A mixture implies each column's pooled mean and spread; where a cluster is withheld, the others' weights give "
        "its own, and their rounding shows the spread to within a factor of two. Parties can subtract their own rows, "
        "from a cluster too."
    )
    if public.params.variance_floor > Params().variance_floor:
        yield "A raised params.variance_floor can show the spread closely, and through it a withheld outlier."
    if small := [name for name in public.parties if name not in heights(public)]:
        yield f"With under {least} rows, these take no part in the fit, and only place their rows: {', '.join(small)}."


def widths_of(public: Public[Params, Sizes]) -> on_shares.Widths:
    rows, clusters = sum(heights(public).values()), public.sizes[public.parties[0]].clusters
    return on_shares.Widths(rows, len(common_names(public)), clusters, public.params.variance_floor)


async def run(me: Party, value: Sample | None) -> Outcome | None:
    def tick(iteration: int) -> None:
        me.step = iteration
        me.progress(iteration, me.params.iterations)

    final = await _fit(engine.scheme_of(me), me.public, {me.name: value} if value else {}, Release.of(me), tick)
    return described(me.public, value, final) if value and final else None


async def _fit(
    scheme: Scheme,
    public: Public[Params, Sizes],
    held: Mapping[str, Sample],
    release: Release,
    tick: Callable[[int], None] = lambda iteration: None,
) -> Final | None:
    """`held` are the inputs at hand: a party's own, none at a server with no data, and all in the twin."""
    widths, first, counted = widths_of(public), public.parties[0], heights(public)
    matrices = {name: as_matrix(public, held[name].columns) for name in counted if name in held}
    scale, rows = await measure(scheme, counted, widths.columns, matrices, widths.fraction)
    shape = widths.clusters, widths.columns
    if public.params.init is None:  # one party's, since floats may differ in their last bit between machines
        seeded = np.clip(seeded_means(public), -widths.bound, widths.bound)
        start = await engine.hand_in(engine.private(scheme, first, engine.encode(seeded, widths.fraction), shape))
    else:
        init = as_matrix(public, held[first].init or {}) if first in held else None
        start = await scale.zscores(init, widths.bound, widths.fraction, first, shape)
    mixture = await on_shares.fit(rows, start, widths, public.params.iterations, tick)

    light = await mixture.sizes.less(least_weight(public), widths.rows + 1)
    sizes: Shared = await engine.where(light, 0, mixture.sizes.words)
    means = await scale.means(mixture.means, widths.bound, light[:, None])
    variances = await scale.variances(mixture.variances, widths.bound**2, light[:, None])
    opened = [await release.open("mixture", words, _TAG) for words in (sizes, means, variances)]
    if opened[0] is None:
        return None
    opened[2][:-1] = np.maximum(opened[2][:-1], 1)  # a variance that is rounded to nothing is one step
    weights = engine.decode(opened[0], widths.share_fraction) / widths.rows
    return Final.withholding(opened[0] == 0, weights, in_units(opened[1]), in_units(opened[2]))


def compare(record: Record) -> Match:
    """Hold the run to its twin, which is `_fit` in the clear, and say how far that is from float64."""
    public, inputs = record.public, record.inputs
    twin = engine.evaluate(_fit(engine.Clear(), public, inputs, Release(discloses(public))))
    if twin is None:
        return Match(False)
    matches = all(same(record.outputs[name], described(public, inputs[name], twin)) for name in public.parties)
    exact, scaling = fitted_in_floats(public, inputs)
    if not np.array_equal(twin.withheld, exact.withheld):
        figures, remark = {}, "Float64 gives another mixture, with other clusters withheld."
    else:
        gap = _largest((twin.means - exact.means) / scaling.spread)
        figures, remark = {"largest_mean_difference": gap}, f"Float64's means differ by at most {gap:.1g} spreads."
    return Match(matches, figures, TWIN, (remark,))


def _largest(gaps: Floats) -> float:
    return float(np.abs(np.nan_to_num(gaps)).max())


def traffic(public: Public[Params, Sizes]) -> int:
    """From the prices of one iteration and of two."""
    costs, prices = engine.costs_of(public), []
    for iterations in (1, 2):
        meter = Meter(costs, public.parties)
        short = attrs.evolve(public, params=attrs.evolve(public.params, iterations=iterations))
        engine.evaluate(_fit(meter, short, {}, Release(discloses(public))))
        prices.append(meter.price.traffic)
    return costs.set_up() + prices[0] + (prices[1] - prices[0]) * (public.params.iterations - 1)
