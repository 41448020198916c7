"""Attacks on EM. A site's own sums, from its ring neighbours or by subtraction, are equations in its rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from ppsom.blocks.scaling import Floats
from ppsom.blocks.sums.attacks import ring_values
from ppsom.leakage.attack import Guess, attack, informed, outsiders, together
from ppsom.mining.em.final import heights
from ppsom.mining.em.site import Site, Terms, as_matrix, rows_and_moments
from ppsom.mining.em.task import opens_iterations
from ppsom.runs import View

Sums = dict[str, list[list[int]]]  # by the name of the sum, its terms in each iteration

MOST_VALUES = 80
"""The most values, rows times columns, that the solver takes on."""

_ITERATIONS = 8  # the first ones, whose responsibilities are soft and differ most
_STARTS = 12
_STEPS = 60
_SOLVED = 1e-7


@attack("ring-neighbours")
def ring_neighbours(view: View) -> Iterator[Guess]:
    """A site's two neighbours get its terms of every sum."""
    if members := informed(view):
        for victim in outsiders(view):
            sums = {name: ring_values(view, victim, tag=f"em/{name}") for name in ("moments", "means", "variances")}
            if all(sums.values()):
                yield from _from_sums(_course(view, members[0]), victim, sums)


@attack("iterations-less-own", source="output")
def iterations_less_own(view: View) -> Iterator[Guess]:
    """All sites but one subtract their own terms from the disclosed totals.

    It solves for the rows of a site with up to 80 values. It can miss rows that the equations fix, so a site that it
    fails on is not thereby safe.
    """
    if len(outsiders(view)) == 1 and (members := informed(view)) and "iterations" in view.disclosed[members[0]]:
        site = _course(view, members[0])
        victim_rows = site.pooled_rows - sum(len(view.inputs[member].ids) for member in members)
        opened = view.disclosed[members[0]]["iterations"]
        needed = opened if _solvable(site, victim_rows) else opened[:1]
        sums: Sums = {}
        for totals, *terms in zip(needed, *(_replay(Site(view.public, view.inputs[m]), needed) for m in members)):
            rest = [total - sum(own) for total, *own in zip(totals, *(own.values for own in terms))]
            sums.setdefault(terms[0].name, []).append(rest)
        yield from _from_sums(site, outsiders(view)[0], sums)


@attack("lone-row-cluster", source="output")
def lone_row_cluster(view: View) -> Iterator[Guess]:
    """A cluster that has shrunk to one row has that row as its mean, for any party to read."""
    if (members := informed(view)) and "iterations" in view.disclosed[members[0]]:
        site, floor = _course(view, members[0]), view.public.params.variance_floor
        values = np.concatenate([as_matrix(view.public, view.inputs[member].columns) for member in members])
        last, own = site.history[-1].after, site.scaling.apply(values)
        lone = (np.abs(last.weights * site.pooled_rows - 1) < 0.01) & (last.variances < 2 * floor).all(axis=1)
        rows = [mean for mean in last.means[lone] if not (np.abs(np.nan_to_num(own) - mean) < 0.01).all(axis=1).any()]
        if rows:
            found = site.scaling.restore(np.array(rows))
            truth, args = "nearest_rows", (outsiders(view), found)
            yield Guess(
                together(outsiders(view)), found, what="rows that are alone in a cluster", truth=truth, args=args
            )


@attack("mixture-less-own", source="output")
def mixture_less_own(view: View) -> Iterator[Guess]:
    """A whole mixture implies the pooled moments, from which all sites but one subtract their own."""
    if not (members := informed(view)) or opens_iterations(view.public):
        return
    counted, result = heights(view.public), view.outputs[members[0]].result
    victims = [name for name in outsiders(view) if name in counted]
    if len(victims) != 1 or result["withheld"]:
        return
    weights, means, variances = (np.array(result[key]) for key in ("weights", "means", "variances"))
    mean, rows, count = weights @ means, sum(counted.values()), counted[victims[0]]
    own = [as_matrix(view.public, view.inputs[name].columns) for name in members if name in counted]
    gaps = np.nan_to_num(np.concatenate([mean[None], *own]) - mean)
    shift = -gaps.sum(axis=0) / count
    squares = rows * weights @ (variances + (means - mean) ** 2) - (gaps**2).sum(axis=0)
    spread = np.sqrt(np.maximum(squares / count - shift**2, 0))
    yield Guess(victims[0], [[*(mean + shift), *spread]], what="its columns' means and spreads", truth="moments")


def _replay(site: Site, totals: Sequence[list[int]]) -> Iterator[Terms]:
    """A site's side of the run once more, as far as `totals` go."""
    for opened, terms in zip(totals, site):
        site.totals = opened
        yield terms


def _course(view: View, member: str) -> Site:
    """A site for what is public: the scaling and each mixture. They follow from the totals, so one row will do."""
    site = Site(view.public, view.inputs[member])
    site.values = site.values[:1]
    for _, opened in zip(site, view.disclosed[member]["iterations"], strict=True):
        site.totals = opened
    return site


def _solvable(site: Site, rows: int) -> bool:
    return rows * len(site.scaling.mean) <= MOST_VALUES


def _from_sums(site: Site, victim: str, sums: Sums) -> Iterator[Guess]:
    (count, own), scaling = rows_and_moments(sums["moments"][0]), site.scaling
    if not np.isnan(own["mean"]).any():
        yield Guess(
            victim,
            [[count, *own["mean"], *own["spread"]]],
            what="summary: its number of rows, and its columns' means and spreads",
            truth="summary",
        )
    if _solvable(site, count):
        rows = scaling.restore(_solve(site, sums, count))
        yield Guess(victim, rows, what="rows", truth="rows", ordered=False, baseline=scaling.mean[None])


def _solve(site: Site, sums: Sums, count: int) -> Floats:
    """The z-scores of `count` rows that come nearest to giving these sums, by least squares from several starts."""
    from scipy.optimize import least_squares

    history = site.history[: min(_ITERATIONS, len(sums["means"]), len(sums["variances"]))]
    clusters, columns = history[0].before.means.shape
    firsts, seconds = (
        np.reshape(sums[name][: len(history)], (len(history), clusters, -1)) / site.unit
        for name in ("means", "variances")
    )
    centres = np.array([step.after.means for step in history])
    seconds += 2 * centres * firsts[..., 1:] - centres**2 * firsts[..., :1]  # now about 0
    wanted = np.concatenate([firsts, seconds], axis=-1).ravel()

    def misfit(flat: Floats) -> Floats:
        rows = flat.reshape(-1, count, columns)
        powers = np.concatenate([np.ones_like(rows[..., :1]), rows, rows**2], axis=-1)
        given = np.stack([step.before.expect(rows)[1].swapaxes(1, 2) @ powers for step in history], axis=1)
        return given.reshape(len(rows), -1) - wanted

    def slopes(flat: Floats) -> Floats:
        moved = misfit(flat + 1e-7 * np.eye(len(flat) + 1, len(flat)))
        return (moved[:-1] - moved[-1]).T / 1e-7

    best, least = np.zeros(count * columns), np.inf
    for start in _starts(firsts, seconds, count):
        found = least_squares(lambda flat: misfit(flat)[0], start.ravel(), slopes, max_nfev=_STEPS)
        best, least = (found.x, found.cost) if found.cost < least else (best, least)
        if least < _SOLVED**2:
            break
    return best.reshape(count, columns)


def _starts(firsts: Floats, seconds: Floats, count: int) -> Sequence[Floats]:
    """Random rows with the site's mean and spread."""
    mean = firsts[0, :, 1:].sum(axis=0) / count
    spread = np.sqrt(np.maximum(seconds[0].sum(axis=0) / count - mean**2, 0))
    return list(np.random.default_rng(0).normal(mean, spread, (_STARTS, count, len(mean))))


ATTACKS = (ring_neighbours, iterations_less_own, lone_row_cluster, mixture_less_own)
