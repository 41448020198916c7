"""Trying attacks from the view of each coalition, on one run and across two."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs

from ppsom.leakage.attack import Attack
from ppsom.leakage.coalitions import is_tolerated, worth_trying
from ppsom.leakage.coverage import Evidence
from ppsom.leakage.examining import findings_of
from ppsom.leakage.findings import Audit, Coalition, Finding, named
from ppsom.runs import Record, View
from ppsom.runs.public import DEALER
from ppsom.runs.record import VIEW_BYTES
from ppsom.runtime.party import Progress
from ppsom.task import Task


def audit_record(
    run: Record,
    attacks: Sequence[Attack],
    coalitions: Sequence[Iterable[str]] | None = None,
    progress: Progress | None = None,
    task: Task | None = None,
) -> Audit:
    """Try every attack from the view of every coalition; by default, of those worth trying.

    The attacks of `task` get its parameters, sizes and inputs as its records. Any other gets them as plain data.
    """
    chosen, notes = worth_trying(run.public) if coalitions is None else (coalitions, [])
    run, attacks = in_memory(run), [attack for attack in attacks if not attack.across_runs]
    world = _Forms.of(_world(run), task)
    findings: list[Finding] = []
    tried: list[Coalition] = []
    unprotected: list[Coalition] = []
    view_of = _viewer(run)
    for done, members in enumerate(chosen, 1):
        view = view_of(members)
        if view.coalition not in tried:
            tried.append(view.coalition)
            found = _try(attacks, [_Forms.of(view, task)], [world], task)
            findings += found
            if _can_unmask(view) and not any(f.leak and f.source == "protocol" for f in found):
                unprotected.append(view.coalition)
            if not view.complete:
                notes.append(
                    f"The view of {named(view.coalition)} was cut to its first {len(view.messages):,} messages."
                )
        del view  # before the next is read, since each may be large
        if progress:
            progress(done, len(chosen))
    made = {finding.attack for finding in findings}
    names = tuple(dict.fromkeys(attack.name for attack in attacks if attack.name in made))
    coverage = Evidence.of(run.public, task).coverage(findings)
    return Audit(tuple(findings), names, tuple(tried), coverage, tuple(notes), tuple(unprotected))


def audit_pair(
    runs: Sequence[Record], attacks: Sequence[Attack], coalitions: Iterable[Coalition], task: Task | None
) -> list[Finding]:
    """What the attacks across runs find in two runs of one task, for coalitions that took part in both."""
    runs, attacks = [in_memory(run) for run in runs], [attack for attack in attacks if attack.across_runs]
    worlds = [_Forms.of(_world(run), task) for run in runs]
    most_bytes = VIEW_BYTES if any(attack.source == "protocol" for attack in attacks) else 0
    findings: list[Finding] = []
    for members in coalitions if attacks else ():
        views = [_Forms.of(run.view(members, most_bytes=most_bytes), task) for run in runs]
        findings += _try(attacks, views, worlds, task)
    return findings


def examine(attack: Attack, view: View, world: View, task: Task | None = None) -> list[Finding]:
    """Run one attack on one view, and score its guesses against the truth in `world`, the view of all actors.

    `task` is the manifest that lists the attack, if one does.
    """
    return findings_of(attack, [_Forms.of(view, task).typed], [_Forms.of(world, task).typed], task)


def in_memory(run: Record) -> Record:
    """With a folder's files read once."""
    files: list[Any] = [dict(files) for files in (run.inputs, run.tapes, run.outputs, run.disclosed)]
    return Record(run.public, run.transcript, *files)


@attrs.frozen
class _Forms:
    """A view as plain data, and with the task's records."""

    plain: View
    typed: View

    @classmethod
    def of(cls, view: View, task: Task | None) -> "_Forms":
        return cls(view, task.typed_view(view) if task else view)

    def for_attack(self, attack: Attack, task: Task | None) -> View:
        return self.typed if task and (attack in task.attacks or attack.guess in task.attacks) else self.plain


def _try(attacks: Sequence[Attack], views: list[_Forms], worlds: list[_Forms], task: Task | None) -> list[Finding]:
    findings: list[Finding] = []
    for attack in attacks:
        seen, true = ([forms.for_attack(attack, task) for forms in each] for each in (views, worlds))
        findings += findings_of(attack, seen, true, task)
    return findings


def _world(run: Record) -> View:
    known = dict(run.inputs), dict(run.tapes), dict(run.outputs), dict(run.disclosed)
    return View(run.public.actors, run.public, *known, ())


def _can_unmask(view: View) -> bool:
    """Whether the coalition is beyond the promise. A dealer that took no part in the run does not count."""
    idle = view.complete and DEALER in view.coalition and not view.select(sender=DEALER)
    return not is_tolerated(view.public, [name for name in view.coalition if not (idle and name == DEALER)])


def _viewer(run: Record) -> Callable[[Iterable[str]], View]:
    """What gives a coalition's view. A transcript that would fit in one view is read only once."""
    if run.cost.bytes > VIEW_BYTES:
        return run.view
    messages = tuple(run.transcript)

    def view_of(coalition: Iterable[str]) -> View:
        view = run.view(coalition, most_bytes=0)
        members = set(view.coalition)
        seen = tuple(message for message in messages if message.sender in members or message.receiver in members)
        return attrs.evolve(view, messages=seen, complete=True)

    return view_of
