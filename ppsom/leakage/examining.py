"""Handing one attack its evidence, and its guesses to scoring."""

import pkgutil
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import attrs

from ppsom.errors import Error, RunError
from ppsom.leakage.attack import Attack, Guess
from ppsom.leakage.coalitions import is_tolerated
from ppsom.leakage.coverage import Evidence
from ppsom.leakage.findings import MESSAGES, Coalition, Finding, named, percent, whose
from ppsom.leakage.scoring import score
from ppsom.leakage.scoring.hits import ENOUGH
from ppsom.leakage.scoring.score import MARGIN, Score
from ppsom.leakage.truth import own_input, whole_input
from ppsom.leakage.watching import Reads, watched
from ppsom.runs import Outcome, View
from ppsom.task import Task

_FITTED = "that the coalition knows four fifths of the victim's rows, and fits a linear map to them"
_OUTPUT_VIEWS: WeakKeyDictionary[View, View] = WeakKeyDictionary()  # one each, so that attacks can share their work


def findings_of(attack: Attack, views: Sequence[View], worlds: Sequence[View], task: Task | None) -> list[Finding]:
    """`views` are one coalition's, of one run or, for an attack across runs, of two. `worlds` are all actors'.

    A guess with nothing to score makes no finding.
    """
    coalition, evidence = views[0].coalition, Evidence.of(views[0].public, task)
    truths = {function.__name__: function for function in (own_input, whole_input, *(task.truths if task else ()))}

    def true_values(guess: Guess) -> Any:
        function = pkgutil.resolve_name(guess.truth) if ":" in guess.truth else truths[guess.truth]
        world: Any = worlds if attack.across_runs else worlds[0]
        return function(world, guess.victim, *guess.args)

    findings = []
    try:
        for guess, reads in _guesses(attack, views, worlds):
            if (scored := score(guess, true_values(guess))).items:
                read = evidence.behind(reads, attack.source)
                if scored.leak and attack.source == "protocol" and not read:
                    read = (MESSAGES,)
                finding = _finding(attack, coalition, guess, scored)
                findings.append(
                    attrs.evolve(finding, evidence=read, tolerated=is_tolerated(views[0].public, coalition))
                )
    except Error:
        raise
    except Exception as error:
        raise RunError(
            f"attack {attack.name} failed for {named(coalition)}: {type(error).__name__}: {error}"
        ) from error
    return findings


def _guesses(attack: Attack, views: Sequence[View], worlds: Sequence[View]) -> Iterator[tuple[Guess, Reads]]:
    """Each guess, with what the attack had read when it made it."""
    reads = Reads()
    given = [watched(_allowed(attack, view, world), reads) for view, world in zip(views, worlds)]
    for guess in attack.guess(*given):
        if not isinstance(guess, Guess):
            raise TypeError("an attack returns or yields ppsom.leakage.attack.Guess objects")
        yield guess, reads


def _allowed(attack: Attack, view: View, world: View) -> View:
    """The part of the view that the attack's source allows, with any tables that it assumes published."""
    if attack.source == "output":
        view = _OUTPUT_VIEWS.setdefault(view, attrs.evolve(view, messages=(), tapes={}))
    if attack.published:
        others = {
            name: Outcome(tables={stem: output.tables[stem] for stem in attack.published if stem in output.tables})
            for name, output in world.outputs.items()
            if isinstance(output, Outcome)
        }
        view = attrs.evolve(view, outputs=others | view.outputs)
    return view


def _finding(attack: Attack, coalition: Coalition, guess: Guess, scored: Score) -> Finding:
    assumes = ", and ".join(filter(None, (attack.assumes, _FITTED if guess.fitted else "")))
    who, one = named(coalition), len(coalition) == 1
    if guess.metric == "r2":
        did = f"{'estimates' if one else 'estimate'} {whose(guess.victim)} {guess.what} with R² {scored.recovered:.2f}"
        blind = f"{scored.baseline:.2f}"
    else:
        did = f"{'recovers' if one else 'recover'} {percent(scored.recovered)} of {whose(guess.victim)} {guess.what}"
        blind = percent(scored.baseline)
    too_few = _too_few(guess, scored)
    doubt = f", but {scored.items:,} {'is' if scored.items == 1 else 'are'} too few to rule out chance"
    sentences = [
        f"{who} {did} (baseline {blind}){'' if scored.leak else doubt if too_few else ', which is no leak'}.",
        f"It tried {scored.items:,} of {scored.total:,}." if scored.items < scored.total else "",
        "It cannot tell the sign." if guess.either_sign else "",
        guess.note,
    ]
    return Finding(
        attack=attack.name,
        coalition=coalition,
        victim=guess.victim,
        source=attack.source,
        metric=guess.metric,
        what=guess.what,
        recovered=scored.recovered,
        baseline=scored.baseline,
        p_value=scored.p_value,
        leak=scored.leak,
        too_few=too_few,
        statement=" ".join(filter(None, sentences)),
        assumes=assumes,
        columns=scored.columns,
        examples=scored.examples,
    )


def _too_few(guess: Guess, scored: Score) -> bool:
    """Whether all was recovered, and more than blindly, but the items that a blind guess misses are too few to tell."""
    if scored.leak or scored.recovered < 1 - MARGIN:
        return False
    alike_by_chance = bool(guess.choices) and scored.items < ENOUGH  # a constant guess then does as well
    return scored.recovered > scored.baseline or alike_by_chance
