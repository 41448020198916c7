"""`ppsom.audit`: try a task's attacks, and a researcher's own, on recorded runs."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from itertools import combinations

import attrs

from ppsom.errors import InputError
from ppsom.leakage.attack import Attack, Guesser
from ppsom.leakage.auditor import audit_pair, audit_record
from ppsom.leakage.coverage import Evidence, least_reassuring
from ppsom.leakage.findings import LEAK, Audit, Finding
from ppsom.leakage.pooling import pooled_input
from ppsom.runs import Record, layout
from ppsom.runs.reader import Run, load
from ppsom.runtime.party import Progress
from ppsom.scenario.loading import blaming
from ppsom.scenario.own_code import PROTOCOL_NAME, import_function
from ppsom.scenario.tasks import task_of_run
from ppsom.task import Task

Given = Record | str | os.PathLike[str]


def audit(
    run: Given | Sequence[Given],
    coalitions: Iterable[str | Iterable[str]] | None = None,
    attacks: Iterable[Guesser | str] = (),
    *,
    membership: bool = False,
    allow_code: bool = False,
    progress: Progress | None = None,
) -> Audit:
    """What coalitions can work out from a run, a run's folder or a simulation; or from a list of them, together.

    coalitions: each is a list of names, or a string such as "alice,bob". By default, those worth trying.
    attacks: tried beside the task's own. Each is an `Attack`, a function of a view, or "module:function".
    membership: also run membership inference, which takes some hundred runs of the task's reference.
    allow_code: run the researcher's own manifest that a folder names, to try its attacks.
    """
    records = [_opened(given) for given in ([run] if isinstance(run, Record | str | os.PathLike) else run)]
    if not records:
        raise InputError("there is no run to audit")
    own = [as_attack(attack) for attack in ([attacks] if isinstance(attacks, str) or callable(attacks) else attacks)]
    chosen = None
    if coalitions is not None:
        chosen = coalitions_of(coalitions)
        if not chosen:
            raise InputError("coalitions is empty; leave it out to try those worth trying")
        if any(set(members) >= set(record.public.parties) for members in chosen for record in records):
            raise InputError("a coalition of all the parties has nobody to attack; leave one out")
    audited = []
    for number, record in enumerate(records, 1):
        task = task_of_run(record, allow_code)
        if membership:
            _check_reference(record, task)
        tried = [*_attacks_on(record, task), *own]
        found = audit_record(record, tried, chosen, progress, task)
        if _lacks_manifest(record, task):
            note = (
                f"The attacks of {record.public.task!r} were not tried: that runs its code, which takes --allow-code."
            )
            found = attrs.evolve(found, notes=(*found.notes, note))
        if found.unprotected and task and _replays(record):
            found = _with_unmasking(found, record, task)
        if membership and task:
            found = _with_membership(found, record, task, chosen is not None, progress)
        name = str(record.path) if isinstance(record, Run) else f"run {number}"
        audited.append(_Audited(name, record, task, tried, found))
    return audited[0].found if len(audited) == 1 else _together(audited)


@attrs.frozen
class _Audited:
    name: str
    record: Record
    task: Task | None
    attacks: list[Attack]
    found: Audit


def _attacks_on(record: Record, task: Task | None) -> list[Attack]:
    pooling = [pooled_input] if record.public.protocol == "plain" else []
    return [*pooling, *(map(as_attack, task.attacks) if task else ())]


def _replays(record: Record) -> bool:
    return not isinstance(record, Run) or record.summary["format"] == layout.FORMAT


def _with_unmasking(found: Audit, record: Record, task: Task) -> Audit:
    """For the coalitions beyond the promise to which the task's own attacks show nothing."""
    from ppsom.leakage.unmasking import unmask_inputs
    from ppsom.scenario.engine_inputs import truth_of

    scored = attrs.evolve(task, truths=(*task.truths, truth_of(task)))
    more = audit_record(record, [unmask_inputs], found.unprotected, task=scored)
    return attrs.evolve(_with(found, more.findings, record, task), unprotected=more.unprotected)


def _with_membership(found: Audit, record: Record, task: Task, chosen: bool, progress: Progress | None) -> Audit:
    from ppsom.leakage import membership

    more, notes = membership.examine_membership(record, task, found.coalitions if chosen else None, progress)
    return attrs.evolve(_with(found, more, record, task), notes=(*found.notes, *notes))


def _with(found: Audit, more: Sequence[Finding], record: Record, task: Task) -> Audit:
    findings = (*found.findings, *more)
    return attrs.evolve(
        found,
        findings=findings,
        attacks=tuple(dict.fromkeys([*found.attacks, *(finding.attack for finding in more)])),
        coalitions=tuple(dict.fromkeys([*found.coalitions, *(finding.coalition for finding in more)])),
        coverage=Evidence.of(record.public, task).coverage(findings),
    )


def _together(audited: Sequence[_Audited]) -> Audit:
    """Each run's findings, and those across each pair of runs of one task."""
    joint: list[Finding] = []
    notes = [f"{each.name}: {note}" for each in audited for note in each.found.notes]
    for one, other in combinations(audited, 2):
        found = []
        if one.record.public.task == other.record.public.task:
            common = [members for members in one.found.coalitions if members in other.found.coalitions]
            found = audit_pair([one.record, other.record], one.attacks, common, one.task)
        joint += [attrs.evolve(finding, runs=(one.name, other.name)) for finding in found]
        if not found:
            notes.append(f"What {one.name} and {other.name} give away together was not examined: no attack applies.")
    alone = [attrs.evolve(finding, runs=(each.name,)) for each in audited for finding in each.found.findings]
    leaks = {name: LEAK for finding in joint if finding.leak for name in finding.evidence}
    names = [*(finding.attack for finding in joint), *(name for each in audited for name in each.found.attacks)]
    return Audit(
        findings=(*joint, *alone),
        attacks=tuple(dict.fromkeys(names)),
        coalitions=tuple(dict.fromkeys(members for each in audited for members in each.found.coalitions)),
        coverage=least_reassuring([*(each.found.coverage for each in audited), leaks]),
        notes=tuple(notes),
        unprotected=tuple(dict.fromkeys(members for each in audited for members in each.found.unprotected)),
    )


def _opened(given: Given) -> Record:
    record = given if isinstance(given, Record) else load(given)
    with blaming(str(record.path)) if isinstance(record, Run) else nullcontext():
        _check(record)
    return record


def _check_reference(record: Record, task: Task | None) -> None:
    if _lacks_manifest(record, task):
        raise InputError(f"membership inference runs the reference of {record.public.task!r}, which takes --allow-code")
    check_membership(task)


def check_membership(task: Task | None) -> None:
    if task is None or not (task.reference or task.noisy_reference):
        raise InputError("membership inference trains a task's reference, and this task has none")


def _lacks_manifest(record: Record, task: Task | None) -> bool:
    """Whether the run has a manifest of its own, whose code was not allowed to run."""
    return task is None and bool(record.public.task) and record.public.protocol != PROTOCOL_NAME


def _check(record: Record) -> None:
    if isinstance(record, Run) and "party" in record.summary:
        raise InputError("this run is one party's side of a deployment, and an audit needs the others' true inputs")
    if not record.transcript.has_payloads:
        raise InputError(
            'this run was recorded with record = "headers", and attacks read payloads; run it with record = "full"'
        )
    if isinstance(record, Run):
        _check_folder(record)


def _check_folder(run: Run) -> None:
    if (status := run.summary.get("status")) != "done":
        raise InputError(f"this run did not finish (status {status!r}), so it has no results to audit")
    parties, actors = run.public.parties, run.public.actors
    missing = [f"{layout.PRIVATE}/{name}/{layout.INPUT}" for name in parties if name not in run.inputs]
    missing += [f"{layout.PRIVATE}/{name}/{layout.TAPE}" for name in actors if name not in run.tapes]
    with_results = (name for name in parties if (run.path / layout.PARTIES / name).exists())
    lost = [f"{layout.LEARNED}/{name}.bin" for name in with_results if name not in run.outputs]
    missing += lost if run.outputs else [f"{layout.LEARNED}/"]
    if missing:
        more = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(
            f"this run lacks {missing[0]}{more}. An audit needs every actor's true input, tape and results: "
            "restore them, or run the scenario again"
        )


def coalitions_of(given: Iterable[str | Iterable[str]]) -> list[list[str]]:
    """Each is a list of names, or a string such as "alice,bob". A lone string is one coalition."""
    return [
        [name.strip() for name in members.split(",")] if isinstance(members, str) else list(members)
        for members in ([given] if isinstance(given, str) else given)
    ]


def as_attack(given: Guesser | str) -> Attack:
    found = import_function(given) if isinstance(given, str) else given
    if not callable(found):
        raise InputError(f"an attack is a function of a view, and {given!r} is not a function")
    return found if isinstance(found, Attack) else Attack(getattr(found, "__name__", "own"), "protocol", found)
