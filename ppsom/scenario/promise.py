"""What a run promises and discloses, in words, before it starts."""

from contextlib import suppress
from typing import Any

import attrs

from ppsom.errors import InputError
from ppsom.privacy.guarantee import guarantee
from ppsom.runs.public import DEALER
from ppsom.scenario import own_code
from ppsom.scenario.job import Job, settle
from ppsom.scenario.model import Scenario
from ppsom.task.partition import is_vertical

_LEARN = "learn only their own results, the public sizes, what is listed as disclosed, and what follows from those"


def promise(scenario: Scenario, job: Job) -> str:
    """Who may pool what they saw, and what they learn then."""
    if reasons := not_private(scenario, job):
        return f"None. {' '.join(reasons)}"
    if ":" in job.public.task:
        return (
            f"None from ppsom. {job.public.task} is somebody's own code, and all that it says of itself is unchecked."
        )
    if job.public.is_active:
        return (
            f"Whatever they send, {_coalitions(job)} {_LEARN}. The others get the right result for some inputs of "
            "theirs within the public bounds, or stop. A false input is not detected, nor is one that does not fit "
            "another, such as a party's rows and the figures that it gives of them."
        )
    conditions = ["everybody follows the protocol"]
    if DEALER in job.helpers:
        conditions.append("the dealer colludes with nobody")
    noise = f" {sentence}" if (sentence := noise_guarantee(job)) else ""
    return f"If {' and '.join(conditions)}, then {_coalitions(job)} {_LEARN}.{noise}"


def cautions(scenario: Scenario, job: Job) -> list[str]:
    """Why this run is not private, who cheats in it, and any warnings about the files that have been read."""
    cheats = [f"{party} cheats in this run, by {code}." for party, code in own_code.cheat_names(scenario).items()]
    return [*not_private(scenario, job), *cheats, *job.warnings]


def not_private(scenario: Scenario, job: Job) -> list[str]:
    found = []
    if job.protocol.leaks:
        found.append(f"Protocol {job.public.protocol!r} is not for real data. {job.protocol.leaks}")
    if scenario.keys.tape_seed is not None:
        found.append("This run is not private: tape_seed fixes every mask, and anyone who knows it can remove them.")
    if len(job.public.parties) == 1:
        found.append("This run has one party, who sees all the data: it is not a private computation.")
    return found


def noise_guarantee(job: Job) -> str | None:
    """That of `[privacy]`. What a kept model has cost is known only from the parties' sizes."""
    public = job.public
    if not (public.privacy and job.task.spent):
        return None
    key = job.task.model_param
    kept = bool(key and getattr(public.params, key))
    if kept and not public.sizes:
        return f"The run adds at most ε = {public.privacy.epsilon:g} to what params.{key} has cost."
    return guarantee(job.task.spent(public), is_vertical(public.partition), kept)


def _coalitions(job: Job) -> str:
    public = job.public
    if not public.collusion_keys:
        return "any parties that pool what they saw, up to all but one,"
    return f"up to {public.tolerate} of the servers {', '.join(public.servers)}, with any parties that are not servers,"


def foreseen(scenario: Scenario, job: Job, own_sizes: Any) -> Job | None:
    """The job as one party can foresee it, if the others' sizes are like its own. None if they cannot be."""
    with suppress(InputError, LookupError, TypeError):
        return settle(scenario, job, dict.fromkeys(job.public.parties, own_sizes), known=False)
    return None


def foreseen_disclosures(scenario: Scenario, job: Job, own_sizes: Any) -> list[str]:
    """What one party can say before it meets the others. It is empty if all of it depends on their sizes."""
    if job.inputs and (settled := foreseen(scenario, job, own_sizes)):
        if is_vertical(job.public.partition):  # the others may lack a column that this party has
            settled = attrs.evolve(
                settled, lacked=tuple(key for key in job.task.column_params if key in scenario.keys.params)
            )
        return settled.discloses()
    with suppress(LookupError, ValueError, StopIteration):
        return attrs.evolve(job, public=attrs.evolve(job.public, helpers=tuple(job.helpers))).discloses()
    return []
