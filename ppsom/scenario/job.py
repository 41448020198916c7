"""A scenario made ready to run: its task and protocol found, its settings checked, its inputs prepared."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from ppsom import runtime
from ppsom.errors import InputError, MalformedMessage, suggest
from ppsom.runs import Public, Record
from ppsom.runs.plain_json import jsonable
from ppsom.runs.public import DEALER
from ppsom.runtime import Helper, Party, Simulation
from ppsom.runtime.cheating import Cheat
from ppsom.scenario import fitting, own_code, pairing, tasks
from ppsom.scenario.holdings import holdings, lacking, refuse_unheld
from ppsom.scenario.loading import blaming
from ppsom.scenario.model import Scenario
from ppsom.scenario.preprocessing import preprocessing_helpers
from ppsom.task import Holding, Match, Prepared, Protocol, Task, same
from ppsom.task.partition import is_horizontal
from ppsom.task.records import as_payload, restored

_LACKS = "lacks"  # announced beside a party's sizes: the parameters whose column it does not have


@attrs.frozen(eq=False)
class Job:
    """`inputs` are those that this process holds. `public` has no sizes until the job is settled."""

    task: Task
    protocol: Protocol
    public: Public
    inputs: Mapping[str, Any] = attrs.Factory(dict)
    warnings: tuple[str, ...] = ()
    lacked: tuple[str, ...] = ()  # the parameters whose column only some parties have
    cheats: Mapping[str, Cheat] = attrs.Factory(dict)

    @property
    def helpers(self) -> dict[str, Helper]:
        dealing = {} if self.public.protocol == "plain" else preprocessing_helpers(self.public.preprocessing)
        return {
            **dict.fromkeys(self.public.helper_servers, self.serve),
            **dealing,
            **self.protocol.helpers(self.public),
        }

    def discloses(self) -> list[str]:
        trust = _dealers_view(self.task) if DEALER in self.public.helpers else []
        holders = [f"Every party learns who has the column of params.{key}." for key in self.lacked]
        return [*holders, *self.protocol.sentences(self.public), *_promise(self.public), *trust]

    @property
    def payloads(self) -> dict[str, Any]:
        """The inputs, as they are stored and handed to `run`."""
        return {name: as_payload(value) for name, value in self.inputs.items()}

    async def run(self, me: Party, payload: Any) -> Any:
        """One party's part, from its own copy of its input."""
        return await self.protocol.start(me, self.task.typed_input(self.public, me.name, payload))

    async def serve(self, me: Party) -> None:
        """The part of a server with no data."""
        await self.protocol.start(me, None)

    def simulate(self, **options: Any) -> Simulation:
        """Run in this process; `options` are those of `runtime.simulate`. Like a folder, it holds plain data."""
        options.setdefault("cheats", self.cheats)
        done = runtime.simulate(self.run, self.payloads, helpers=self.helpers, public=self.public, **options)
        plain = attrs.evolve(done.public, params=jsonable(self.public.params), sizes=jsonable(self.public.sizes))
        return attrs.evolve(done, public=plain)

    def compare(self, record: Record) -> Match | None:
        """Run the reference on the pooled inputs, and hold the run to it. None if the task has no reference."""
        record = self.task.typed_run(record)
        if self.protocol.compare:
            return self.protocol.compare(record)
        if self.task.reference is None:
            return None
        expected = self.task.reference(record.public, record.inputs)
        return Match(all(same(record.outputs.get(name), expected[name], self.task.tolerance) for name in expected))


def prepare(scenario: Scenario) -> Job:
    """Read every party's table, and check all that can be checked before the first message."""
    job = attrs.evolve(outline(scenario), cheats=own_code.cheats_of(scenario))
    return settle_prepared(scenario, job, prepare_inputs(scenario, job))


def settle_prepared(scenario: Scenario, job: Job, prepared: Mapping[str, Prepared], known: bool = True) -> Job:
    """`settle`, in a process that has every party's input."""
    return settle(scenario, with_inputs(job, prepared), {name: own.sizes for name, own in prepared.items()}, known)


def with_inputs(job: Job, prepared: Mapping[str, Prepared]) -> Job:
    """The job with the inputs that this process holds, and the warnings about them."""
    inputs = {name: own.value for name, own in prepared.items()}
    found = [text for own in prepared.values() for text in own.warnings]
    found += job.task.foresees(job.public, inputs)
    return attrs.evolve(job, inputs=inputs, warnings=tuple(dict.fromkeys(found)))


def outline(scenario: Scenario) -> Job:
    """All that follows from the scenario's text, with no table read."""
    keys = scenario.keys
    with blaming(scenario.origin):
        task, name = tasks.find_task(keys.task, scenario.folder), tasks.task_name(keys.task)
        protocol_name = keys.protocol or "secure"
        if protocol_name == "secure" and own_code.is_lone_coroutine(task):  # nobody has found that it is
            protocol_name = own_code.PROTOCOL_NAME
        if keys.privacy and keys.adversary == "active":
            raise InputError('the noise of [privacy] is not checked, so it cannot honour adversary = "active"')
        if keys.privacy:
            task = fitting.under_privacy(task, name, protocol_name)
        protocol = tasks.find_protocol(task, name, protocol_name)
        fitting.check_party_keys(scenario, task)
        fitting.check_count(name, task, len(scenario.names))
        public: Public = Public(
            parties=scenario.names,
            task=name,
            protocol=protocol_name,
            partition=fitting.partition_of(name, task, keys.partition),
            preprocessing=keys.preprocessing,
            asked_servers=keys.servers,
            asked_tolerate=keys.tolerate,
            adversary=keys.adversary,
            privacy=keys.privacy,
            seed=keys.seed,
            spelling=keys.spelling,
            open=fitting.items_of(name, task, keys.open),
            params=fitting.params_of(task, keys.params),
        )
        fitting.check_promise(protocol, public)
        if not is_horizontal(public.partition):
            pairing.refuse_crossed_ids(keys.party)
        task.check(public)
    return Job(task, protocol, public)


def prepare_inputs(scenario: Scenario, job: Job, only: str | None = None) -> dict[str, Prepared]:
    """Each party's own, local preparation; with `only`, that party's alone."""
    with blaming(scenario.origin):
        held = holdings(scenario, job.task, jsonable(job.public.params), only)
    return prepare_holdings(scenario, job, held, complete=only is None)


def prepare_holdings(scenario: Scenario, job: Job, held: Sequence[Holding], complete: bool) -> dict[str, Prepared]:
    """`complete` says that these are every party's real holdings."""
    prepared = {}
    with blaming(scenario.origin):
        lacks = {holding.name: lacking(holding, job.task, scenario.keys.params) for holding in held}
        if complete:  # else `settle` refuses it, once the others have said what they lack
            refuse_unheld(scenario.keys.params, lacks.values())
        for holding in held:
            with blaming(holding.name):
                own = job.task.prepare(holding, job.public)
            skipped = () if holding.table is None or holding.id else holding.table.skip_warnings
            sizes = jsonable(own.sizes) | {_LACKS: lacks[holding.name]} if lacks[holding.name] else own.sizes
            prepared[holding.name] = attrs.evolve(own, sizes=sizes, warnings=holding.warnings + skipped + own.warnings)
    return prepared


def settle(scenario: Scenario, job: Job, sizes: Mapping[str, Any], known: bool = True) -> Job:
    """The job, given every party's sizes, which are `known` or assumed."""
    with blaming(scenario.origin):
        announced = jsonable(sizes)
        lacks = [own.pop(_LACKS, ()) for own in announced.values()]
        if known:
            refuse_unheld(scenario.keys.params, lacks)
        job = attrs.evolve(job, lacked=tuple(sorted(set().union(*lacks))))
        public = job.task.typed_public(attrs.evolve(job.public, sizes=announced))
        acting = job.task.cast(public, job.inputs)
        if acting.keys() != job.inputs.keys():
            public = attrs.evolve(public, parties=tuple(acting))
        public.check_servers()
        job = attrs.evolve(job, public=attrs.evolve(public, params=job.task.settle(public)), inputs=acting)
        job = attrs.evolve(job, public=attrs.evolve(job.public, helpers=tuple(job.helpers)))
        job.protocol.check(job.public)
        _check_actors(scenario, job.public.actors)
    return job


def check_announced(job: Job, party: str, sizes: Mapping[str, Any]) -> None:
    """Refuse sizes from another process that are not of the task's type."""
    own = jsonable(sizes)
    try:
        lacks = restored(own.pop(_LACKS, []), list[str], "they")
        restored(own, job.task.sizes or Any, "they")
    except InputError as error:
        raise MalformedMessage(f"{party} announced malformed sizes: {error}", party) from None
    if not set(lacks) <= set(job.task.column_params):
        raise MalformedMessage(f"{party} announced that it lacks a column that no parameter names", party)


def _dealers_view(task: Task) -> list[str]:
    told = "The dealer is told the parameters and what each party announces: its sizes, and any column names."
    inferred = (
        [f"From the sizes of the parties' requests, it can infer {task.dealer_infers}."] if task.dealer_infers else []
    )
    return [" ".join([told, *inferred]), "The dealer is trusted: together with any one party it can unmask the others."]


def _promise(public: Public) -> list[str]:
    if not public.collusion_keys:
        return []
    servers = ", ".join(name if name in public.parties else f"{name} (no data)" for name in public.servers)
    others = "" if set(public.parties) <= set(public.servers) else ", even with the parties that are not servers"
    cheats = " It holds whatever that coalition sends." if public.is_active else ""
    return [
        f"The servers are {servers}. This list holds while at most {public.tolerate} of them "
        f"{'is' if public.tolerate == 1 else 'are'} in a coalition{others}.{cheats} More are not guarded against."
    ]


def _check_actors(scenario: Scenario, actors: tuple[str, ...]) -> None:
    keys = scenario.keys
    named = [("fault", name) for fault in keys.fault for name in (fault.party, fault.to) if name is not None]
    named += [("cheat", cheat.party) for cheat in keys.cheat]
    named += [("network.link", name) for link in (keys.network.link if keys.network else []) for name in link.between]
    for key, name in named:
        if name not in actors:
            raise InputError(f"{key} names {name!r}, who is not in this run; {suggest(name, actors)}")
