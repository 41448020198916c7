"""What a scenario must be, and what its parties must allow, before it runs on real machines."""

import hashlib
import ipaddress
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ppsom.errors import InputError, suggest
from ppsom.runs.plain_json import jsonable
from ppsom.runs.public import DEALER
from ppsom.runtime.tls.mesh import Endpoint, host_and_port
from ppsom.runtime.tls.topology import Topology
from ppsom.scenario import own_code
from ppsom.scenario.job import Job
from ppsom.scenario.model import Scenario
from ppsom.scenario.preprocessing import preprocessing_helpers
from ppsom.scenario.promise import not_private


def refuse_code(named: Iterable[Any], allowed: bool) -> None:
    """`named` are a scenario's task and cheats. It may come from another party, and importing a module runs it."""
    if (code := [name for name in named if isinstance(name, str) and ":" in name]) and not allowed:
        raise InputError(
            f"{code[0]!r} is code that would run on this machine, with your data and your key; "
            "if you have read it and trust it, add --allow-code"
        )


def places(scenario: Scenario, job: Job, name: str) -> tuple[Topology, dict[str, Endpoint]]:
    """Who links to whom, and each actor's address and certificate."""
    keys = scenario.keys
    if keys.split:
        raise InputError("[split] deals out one pooled table; a deployment needs a [[party]] entry for each party")
    if keys.fault:
        raise InputError("[[fault]] entries are for simulations; remove them to deploy")
    entries: list[Any] = [*keys.party, *keys.helper]
    actors = tuple(entry.name for entry in entries)
    public = job.public
    topology = Topology(
        actors, hubs=[actor for actor in actors if actor in public.servers or actor not in public.parties]
    )
    for entry in entries:
        if not entry.certificate:
            raise InputError(f"{entry.name} needs a `certificate`; `ppsom keygen {entry.name}` makes one")
        if entry.name in topology.hubs and not entry.address:
            raise InputError(f'{entry.name} needs an `address`, "host:port"')
    if len(actors) < 2:
        raise InputError("a deployment takes at least two parties; `ppsom run` runs this scenario")
    for helper in [*public.helper_servers, *preprocessing_helpers(keys.preprocessing)]:
        if helper not in actors:
            raise InputError(
                f'{helper} is a process too: add [[helper]] with name = "{helper}", address and certificate'
            )
    if name not in actors:
        raise InputError(f"there is no party {name!r}; {suggest(name, actors)}")
    return topology, {entry.name: Endpoint(entry.address, scenario.locate(entry.certificate)) for entry in entries}


def check_actors(job: Job, topology: Topology) -> None:
    """Some tasks know their actors only once the sizes are known."""
    if set(job.public.actors) != set(topology.actors):
        raise InputError(f"this run's actors are {', '.join(job.public.actors[:12])}; each needs one entry")


def keepers(job: Job) -> tuple[str, ...]:
    """The actors that save checkpoints."""
    return job.public.parties + job.public.helper_servers


def refuse_insecure(scenario: Scenario, job: Job, allowed: bool) -> None:
    if (reasons := insecurities(scenario, job)) and not allowed:
        raise InputError(f"{' '.join(reasons)} To deploy it anyway, add --allow-insecure")


def insecurities(scenario: Scenario, job: Job) -> list[str]:
    reasons = not_private(scenario, job)
    if job.public.protocol == "paper" and not job.protocol.leaks:
        reasons.append("Protocol 'paper' is for study.")
    return reasons + giveaways(scenario, job)


def giveaways(scenario: Scenario, job: Job) -> list[str]:
    """How this deployment gives data away by construction, however sound its protocol."""
    found = list(job.task.gives_away(job.public))
    if job.public.task.startswith("ppsom."):
        found.append(f"{job.public.task} names a part of ppsom, and so goes round what its task declares and checks.")
    entries: list[Any] = [*scenario.keys.party, *scenario.keys.helper]
    hosts = {entry.name: _host(entry.address) for entry in entries if entry.address}
    if sharers := [name for name in hosts if name != DEALER and hosts[name] == hosts.get(DEALER)]:
        found.append(f"The dealer is on the host of {sharers[0]}, and whoever controls both can unmask all the others.")
    return found


def terms(scenario: Scenario, job: Job) -> dict[str, Any]:
    """All that the parties must agree on. Paths, addresses and recording are each party's own affair."""
    public = jsonable(attrs.asdict(job.public))
    params = {f"params.{key}": value for key, value in public.pop("params").items()}
    extra = {
        "open": sorted(job.public.open),
        "tape_seed": scenario.keys.tape_seed,
        "the task's code": _code_digest(scenario, job),
        "the version of ppsom": version("ppsom"),
        # numpy may change its streams between versions, and parties who shuffle differently would mismatch their rows.
        "how numpy shuffles": np.random.default_rng([1, 0]).permutation(1000),
    }
    return jsonable({**public, **params, **extra})


def _code_digest(scenario: Scenario, job: Job) -> str | None:
    """Of the file that holds a researcher's own task, whatever its line endings."""
    module, own, _ = job.public.task.partition(":")
    file = own and (own_code.task_file(scenario) or getattr(sys.modules.get(module), "__file__", None))
    return hashlib.sha256(b"\n".join(Path(file).read_bytes().splitlines())).hexdigest() if file else None


def _host(address: str) -> str:
    """As far as the scenario's text shows: no name is looked up."""
    host = host_and_port(address)[0].rstrip(".")
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host
    return "localhost" if number.is_loopback else number.compressed
