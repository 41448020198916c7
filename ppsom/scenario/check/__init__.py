"""`ppsom.check`: what a scenario would promise, disclose and cost. Nothing is sent to anybody, and nothing written."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ppsom.errors import Error, InputError, suggest
from ppsom.runs.plain_json import jsonable
from ppsom.runtime.tls.credentials import read_certificate
from ppsom.scenario import deployable
from ppsom.scenario.check import columns, stand_ins
from ppsom.scenario.check.columns import Reading
from ppsom.scenario.check.rehearsal import Estimate, by_formula, rehearse
from ppsom.scenario.check.stand_ins import Size
from ppsom.scenario.holdings import holdings, lacking
from ppsom.scenario.job import Job, outline, prepare_holdings, settle_prepared, with_inputs
from ppsom.scenario.loading import Source, blaming, load_scenario
from ppsom.scenario.model import Scenario
from ppsom.scenario.promise import foreseen, foreseen_disclosures, promise
from ppsom.scenario.room import Room
from ppsom.task import Holding
from ppsom.words import counted

_MOST_REHEARSED_BYTES = 300 << 20
_SAMPLE_ROWS = 2000
_FOLDER = Path("runs", "run")


@attrs.frozen(kw_only=True)
class Check:
    """`warnings` are for a person to look at. `obstacle` says why the run would be refused, if it would."""

    task: str
    protocol: str
    promise: str
    discloses: list[str]
    columns: list[Reading]
    assumed: list[str]
    warnings: list[str]
    estimate: Estimate | None
    obstacle: str | None = None


def check(
    scenario: Source,
    party: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    sizes: Mapping[str, Size] | None = None,
    allow_code: bool = False,
) -> Check:
    """Read every party's table or, with `party`, only that one's. Input that a run would refuse raises InputError.

    sizes: with `party`, the others' (rows, columns). Where none is given, theirs are taken to be like its own.
    """
    loaded = load_scenario(scenario, overrides)
    with blaming(loaded.origin):
        deployable.refuse_code([loaded.keys.task], allow_code)
        job = outline(loaded)
        _check_names(loaded, job, party, sizes or {})
        params = jsonable(job.public.params)
        held = [own for own in holdings(loaded, job.task, params, party) if party in (None, own.name)]
    named = job.task.named_columns(params)
    found = _whole(loaded, job, held) if party is None else _one_side(loaded, job, party, held, sizes or {})
    readings = [columns.readings(own, named) for own in held]
    remarks = [remark for own, read in zip(held, readings) for remark in columns.remarks(own, read)]
    return attrs.evolve(found, columns=[one for read in readings for one in read], warnings=found.warnings + remarks)


def _whole(scenario: Scenario, outlined: Job, held: Sequence[Holding]) -> Check:
    job = _settled(scenario, outlined, held)
    found = _estimated(scenario, outlined, held, _described(scenario, job, job.discloses()), job, real=True)
    return attrs.evolve(found, obstacle=_shortage(job, scenario.keys.record) or found.obstacle)


def _one_side(
    scenario: Scenario, outlined: Job, party: str, held: Sequence[Holding], sizes: Mapping[str, Size]
) -> Check:
    own = prepare_holdings(scenario, outlined, held, complete=False)
    mine = with_inputs(outlined, own)
    own_sizes = own[party].sizes if own else {}
    found = _described(scenario, mine, foreseen_disclosures(scenario, mine, own_sizes))
    unheld = [
        f"{party} has no column {scenario.keys.params[key]!r}, so another party must hold params.{key}."
        for holding in held
        for key in lacking(holding, outlined.task, scenario.keys.params)
    ]
    found = attrs.evolve(found, warnings=found.warnings + unheld + _deployment_remarks(scenario, outlined, party))
    try:
        everyone, assumed = _with_stand_ins(scenario, outlined, held, sizes)
        job = _settled(scenario, outlined, everyone, complete=False)
    except InputError as error:
        if not sizes and own and (similar := foreseen(scenario, mine, own_sizes)):
            return attrs.evolve(found, assumed=["The others' sizes are like yours."], estimate=by_formula(similar))
        return attrs.evolve(
            found, warnings=[*found.warnings, f"There is no estimate from {party}'s side: {error.reason}"]
        )
    found = attrs.evolve(found, assumed=assumed, obstacle=_shortage(job, "headers", party))
    return _estimated(scenario, outlined, everyone, found, job, real=False)


def _shortage(job: Job, record: str | None, party: str | None = None) -> str | None:
    """Why this machine's memory or disk would not do, for a whole simulation or for one `party`."""
    try:
        Room(job, record, _FOLDER, party).check()
    except InputError as error:
        return str(error)
    return None


def _described(scenario: Scenario, job: Job, discloses: list[str]) -> Check:
    return Check(
        task=job.public.task,
        protocol=job.public.protocol,
        promise=promise(scenario, job),
        discloses=discloses,
        columns=[],
        assumed=[],
        warnings=[*job.warnings, *deployable.giveaways(scenario, job)],
        estimate=None,
    )


def _estimated(scenario: Scenario, outlined: Job, held: Sequence[Holding], found: Check, job: Job, real: bool) -> Check:
    """`found` with an estimate. If `held` are the `real` holdings, what stops their rehearsal would stop the run."""
    sample, network = job, scenario.keys.network.build() if scenario.keys.network else None
    try:
        long = any(own.table and len(own.table) > _SAMPLE_ROWS for own in held)
        if long and job.protocol.traffic(job.public) > _MOST_REHEARSED_BYTES:
            real = False
            sample = _settled(scenario, outlined, stand_ins.shortened(held, _SAMPLE_ROWS), complete=False)
        Room(sample, "headers", _FOLDER).check()
        room = Room(job, scenario.keys.record if real else "headers", _FOLDER)
        return attrs.evolve(found, estimate=rehearse(job, sample, network, room))
    except Error as error:
        if real:
            return attrs.evolve(found, estimate=by_formula(job), obstacle=f"the run would stop: {error}")
        warning = f"A rehearsal on stand-ins stopped, so the time is not known: {error}"
        return attrs.evolve(found, estimate=by_formula(job), warnings=[*found.warnings, warning])


def _settled(scenario: Scenario, job: Job, held: Sequence[Holding], complete: bool = True) -> Job:
    """Stand-ins for the others are not `complete`: one of the real ones may hold the label."""
    return settle_prepared(scenario, job, prepare_holdings(scenario, job, held, complete), complete)


def _with_stand_ins(
    scenario: Scenario, job: Job, held: Sequence[Holding], sizes: Mapping[str, Size]
) -> tuple[list[Holding], list[str]]:
    """A holding for every party, and what was assumed. An `input` that stands in the scenario is used as it is."""
    written = {party.name for party in scenario.keys.party if party.data is None and party.input is not None}
    everyone, assumed = [], []
    for name in job.public.parties:
        if held and name == held[0].name:
            everyone.append(held[0])
        elif name in written:
            everyone += holdings(scenario, job.task, jsonable(job.public.params), name)
        elif not held:
            raise InputError("a helper has no data that could stand in for the parties'")
        elif held[0].table is None:
            everyone.append(attrs.evolve(held[0], name=name))
            assumed.append(f"{name} has an input like yours.")
        else:
            everyone.append(other := stand_ins.like(held[0], name, sizes.get(name, (None, None))))
            size = f"{counted(len(other.data), 'row')} and {counted(len(other.columns), 'column')}"
            assumed.append(f"{name} has {size} of values like yours.")
    return everyone, assumed


def _deployment_remarks(scenario: Scenario, job: Job, party: str) -> list[str]:
    try:
        for endpoint in deployable.places(scenario, job, party)[1].values():
            read_certificate(endpoint.certificate)
    except InputError as error:
        return [f"`ppsom party` would not start yet: {error}"]
    return ["`ppsom party` would need --allow-insecure."] if deployable.insecurities(scenario, job) else []


def _check_names(scenario: Scenario, job: Job, party: str | None, sizes: Mapping[str, Size]) -> None:
    actors = [*job.public.parties, *job.public.helper_servers, *(helper.name for helper in scenario.keys.helper)]
    if party is not None and party not in actors:
        raise InputError(f"there is no party {party!r}; {suggest(party, actors)}")
    if sizes and party is None:
        raise InputError("--size is for the parties whose files are not read, so it goes with --as")
    others = [name for name in job.public.parties if name != party]
    for name, size in sizes.items():
        if name not in others:
            raise InputError(f"--size names {name!r}, who is not one of the other parties; {suggest(name, others)}")
        if any(count is not None and count < 1 for count in size):
            raise InputError(f"--size gives {name} no rows, or no columns")
