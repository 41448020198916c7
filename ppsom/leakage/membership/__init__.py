"""Membership inference for any task that has a reference, after Carlini et al. (2022). It needs no attack.

Each of the first four parties is the victim of the largest tolerated coalition, unless coalitions are given. A row's
statistics are its distance to the nearest line of a result table with its columns, a ridge regression on all the
result's numbers, and the few that follow the row most closely. Each trial is scored by normal models fitted to other
trials, on at most 1,000 rows.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ppsom.errors import Error
from ppsom.leakage.coalitions import is_tolerated
from ppsom.leakage.coverage import Evidence
from ppsom.leakage.findings import Coalition, Finding, RowAtRisk, named, whose
from ppsom.leakage.membership import bound, ratio
from ppsom.leakage.membership.features import Features
from ppsom.leakage.membership.game import CUSTOMERS, Game, customers_of
from ppsom.leakage.scoring.score import LEVEL
from ppsom.runs import Public, Record
from ppsom.runs.public import BOX, DEALER
from ppsom.runtime.party import Progress
from ppsom.task import Task

NAME = "membership"
TRIALS = 256
MOST_VICTIMS = 4
MOST_TARGETS = 1_000  # rows of one victim that are scored
_AT_RISK = 5


def examine_membership(
    run: Record, task: Task, coalitions: Sequence[Coalition] | None, progress: Progress | None = None
) -> tuple[list[Finding], list[str]]:
    """A finding for each coalition and victim, and notes on those left out. By default each victim faces the largest
    coalition that the run tolerates.
    """
    run = task.typed_run(run)
    pairs = list(_pairs(run, coalitions))
    findings, notes = [], []
    if len(pairs) > MOST_VICTIMS and coalitions is None:
        notes.append(f"Membership was examined for the first {MOST_VICTIMS} of {len(pairs):,} parties.")
        pairs = pairs[:MOST_VICTIMS]
    for done, (coalition, victim) in enumerate(pairs):

        def tick(trial: int, done: int = done) -> None:
            if progress:
                progress(done * TRIALS + trial + 1, len(pairs) * TRIALS)

        try:
            findings.append(_finding(Game.of(run, task, coalition, victim), tick))
        except Error as error:
            notes.append(f"Membership was not examined for {named(coalition)} against {victim}: {error.reason}.")
    return findings, notes


def _pairs(run: Record, coalitions: Sequence[Coalition] | None) -> Iterator[tuple[Coalition, str]]:
    if customers := customers_of(run):
        others = [name for name in run.public.actors if name not in customers]
        for members in coalitions or [_largest_tolerated(run.public, others)]:
            yield members, CUSTOMERS
        return
    for victim in run.public.parties:
        others = [name for name in run.public.actors if name != victim]
        for members in coalitions or [_largest_tolerated(run.public, others)]:
            if members and victim not in members:
                yield members, victim


def _largest_tolerated(public: Public, names: Sequence[str]) -> Coalition:
    members: Coalition = ()
    for name in names:
        if name not in (DEALER, BOX) and is_tolerated(public, (*members, name)):
            members += (name,)
    return members


def _finding(game: Game, tick: Callable[[int], None]) -> Finding:
    random, count = np.random.default_rng(0), game.rows.count
    targets = np.sort(random.permutation(count)[:MOST_TARGETS])
    halves = np.array([random.permutation(count) < (count + 1) // 2 for _ in range(TRIALS)])
    features = Features(game.rows.take(targets).numbers)
    for trial, half in enumerate(halves):
        features.add(game.outputs(game.with_own(half), random))
        tick(trial)
    rates = ratio.rates(ratio.scores(*features.matrices(), halves[:, targets]), halves[:, targets])
    epsilon, ids = bound.epsilon_at_least(game), game.rows.ids
    leak = rates.found >= 2 * ratio.FALSE_POSITIVES and rates.p_value < LEVEL
    riskiest = np.argsort(-rates.by_row, kind="stable")[:_AT_RISK] if leak else ()
    what = "rows' values, each one of two" if game.aligned else "rows' membership"
    low, high = rates.interval
    does = f"{named(game.coalition)} {'tells' if len(game.coalition) == 1 else 'tell'}"
    question = "which of two values a row has" if game.aligned else "that a row took part"
    sentences = [
        f"{does} {question} for {rates.found:.1%} of {whose(game.victim)} rows ({low:.1%} to {high:.1%}), "
        f"at {ratio.FALSE_POSITIVES:.0%} false positives{'' if leak else ', which is no leak'}.",
        f"It tried {len(targets):,} of {count:,}." if len(targets) < count else "",
        f"A planted row shows that ε is at least {epsilon:.2f}.",
    ]
    return Finding(
        attack=NAME,
        coalition=game.coalition,
        victim=game.victim,
        source="output",
        metric="tpr",
        what=what,
        recovered=rates.found,
        baseline=ratio.FALSE_POSITIVES,
        p_value=rates.p_value,
        leak=leak,
        statement=" ".join(filter(None, sentences)),
        tolerated=is_tolerated(game.public, game.coalition),
        evidence=Evidence.of(game.public, game.task).in_output(features.varying()),
        assumes=game.assumes,
        interval=rates.interval,
        epsilon_at_least=epsilon,
        at_risk=tuple(RowAtRisk(ids[targets[row]], float(rates.by_row[row])) for row in riskiest),
    )
