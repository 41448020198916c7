"""A scenario made ready to run: its task and protocol found, its settings checked, its inputs prepared."""

from collections.abc import Mapping
from typing import Any

import attrs

from ppsom import runtime
from ppsom.errors import InputError, suggest
from ppsom.runs import Public, Record
from ppsom.runs.plain_json import jsonable
from ppsom.runs.public import DEALER
from ppsom.runtime import Helper, Simulation
from ppsom.scenario import own_code, tasks
from ppsom.scenario.holdings import file_params, holdings
from ppsom.scenario.loading import blaming
from ppsom.scenario.model import Scenario
from ppsom.task import Match, Prepared, Protocol, Task, parse, same


@attrs.frozen(eq=False)
class Job:
    """`inputs` is empty, and `public` has no sizes, until the job is settled."""

    task: Task
    protocol: Protocol
    public: Public
    inputs: Mapping[str, Any] = attrs.Factory(dict)
    warnings: tuple[str, ...] = ()

    @property
    def helpers(self) -> dict[str, Helper]:
        dealing = {} if self.public.protocol == "plain" else tasks.preprocessing_helpers(self.public.preprocessing)
        return {**dealing, **self.protocol.helpers(self.public)}

    def discloses(self) -> list[str]:
        dealer = "The dealer is told sizes only, but is trusted: together with any one party it can unmask the others."
        return [*self.protocol.discloses(self.public), *([dealer] if DEALER in self.public.helpers else [])]

    def simulate(self, **options: Any) -> Simulation:
        """Run in this process; `options` are those of `runtime.simulate`."""
        return runtime.simulate(self.protocol.run, self.inputs, helpers=self.helpers, public=self.public, **options)

    def compare(self, record: Record) -> Match | None:
        """Run the reference on the pooled inputs, and hold the run to it. None if the task has no reference."""
        if self.protocol.compare:
            return self.protocol.compare(record)
        if self.task.reference is None:
            return None
        expected = self.task.reference(record.public, record.inputs)
        return Match(all(same(record.outputs.get(name), expected[name], self.task.tolerance) for name in expected))


def prepare(scenario: Scenario) -> Job:
    """Read every party's table, and check all that can be checked before the first message."""
    job = outline(scenario)
    prepared = prepare_inputs(scenario, job)
    inputs = {name: item.value for name, item in prepared.items()}
    return settle(scenario, warned(job, prepared), {name: item.sizes for name, item in prepared.items()}, inputs)


def warned(job: Job, prepared: Mapping[str, Prepared]) -> Job:
    """The job with the warnings about the files that this process has read."""
    return attrs.evolve(job, warnings=tuple(dict.fromkeys(text for own in prepared.values() for text in own.warnings)))


def outline(scenario: Scenario) -> Job:
    """All that follows from the scenario's text, with no table read."""
    keys = scenario.keys
    with blaming(scenario.origin):
        if isinstance(keys.task, str) and ":" not in keys.task:
            name, protocol_name = keys.task, keys.protocol or "secure"
            task, protocol = tasks.find_task(name), tasks.find_protocol(name, protocol_name)
        else:
            named = isinstance(keys.task, str)
            coroutine = own_code.import_function(keys.task, scenario.folder) if named else keys.task
            task, protocol = own_code.TASK, own_code.own_protocol(coroutine)
            name = keys.task if named else f"{coroutine.__module__}:{coroutine.__name__}"
            protocol_name = keys.protocol or own_code.PROTOCOL_NAME
        _check_count(name, task, len(scenario.names))
        public = Public(
            parties=scenario.names,
            task=name,
            protocol=protocol_name,
            partition=_partition(name, task, keys.partition),
            preprocessing=keys.preprocessing,
            seed=keys.seed,
            open=_open(name, task, keys.open),
            params=_params(task, keys.params),
        )
        task.check(public)
    return Job(task, protocol, public)


def prepare_inputs(scenario: Scenario, job: Job, only: str | None = None) -> dict[str, Prepared]:
    """Each party's own, local preparation; with `only`, that party's alone."""
    prepared = {}
    with blaming(scenario.origin):
        for holding in holdings(scenario, job.task, job.public.params, only):
            with blaming(holding.name):
                own = job.task.prepare(holding, job.public)
            skipped = () if holding.table is None or holding.id else holding.table.skip_warnings
            prepared[holding.name] = attrs.evolve(own, warnings=skipped + own.warnings)
    return prepared


def settle(scenario: Scenario, job: Job, sizes: Mapping[str, dict[str, Any]], inputs: Mapping[str, Any]) -> Job:
    """The job once every party's sizes are known. `inputs` are those that this process holds."""
    with blaming(scenario.origin):
        public = attrs.evolve(job.public, sizes=jsonable(sizes))
        acting = job.task.cast(public, inputs)
        if acting.keys() != inputs.keys():
            public = attrs.evolve(public, parties=tuple(acting))
        job = attrs.evolve(job, public=attrs.evolve(public, params=jsonable(job.task.settle(public))), inputs=acting)
        job = attrs.evolve(job, public=attrs.evolve(job.public, helpers=tuple(job.helpers)))
        job.protocol.check(job.public)
        _check_actors(scenario, job.public.actors)
    return job


def _check_count(name: str, task: Task, count: int) -> None:
    least, most = task.parties
    if count < least or (most and count > most):
        wanted = f"exactly {least}" if least == most else f"{least} to {most}" if most else f"at least {least}"
        raise InputError(f"task {name!r} takes {wanted} {'party' if most == 1 else 'parties'}, not {count}")


def _partition(name: str, task: Task, partition: str | None) -> str | None:
    if task is own_code.TASK:
        return partition
    if partition is None and len(task.partitions) > 1:
        raise InputError(
            'partition is missing: "vertical" if the parties hold different columns of the same rows, '
            '"horizontal" if they hold different rows with the same columns'
        )
    if partition and task.partitions and partition not in task.partitions:
        raise InputError(f"task {name!r} has no partition {partition!r}; {suggest(partition, task.partitions)}")
    return partition or next(iter(task.partitions), None)


def _open(name: str, task: Task, items: list[str]) -> tuple[str, ...]:
    for item in items:
        if item not in task.opens and task is not own_code.TASK:
            raise InputError(f"task {name!r} cannot open {item!r}; {suggest(item, task.opens)}")
    return tuple(dict.fromkeys(items))


def _params(task: Task, given: Mapping[str, Any]) -> dict[str, Any]:
    if task.params is None:
        return jsonable(given)
    public = {**given, **dict.fromkeys(file_params(task, given), "file")}
    return jsonable(attrs.asdict(parse(task.params, public)))


def _check_actors(scenario: Scenario, actors: tuple[str, ...]) -> None:
    keys = scenario.keys
    named = [("fault", name) for fault in keys.fault for name in (fault.party, fault.to) if name is not None]
    named += [("network.link", name) for link in (keys.network.link if keys.network else []) for name in link.between]
    for key, name in named:
        if name not in actors:
            raise InputError(f"{key} names {name!r}, who is not in this run; {suggest(name, actors)}")
