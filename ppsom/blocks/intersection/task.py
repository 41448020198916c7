"""The `intersection-size` task: every party has a set of strings, and all learn how many are in every set."""

from collections.abc import Mapping

from ppsom.blocks.sets import SetParams, prepare_set, sizes_disclosed
from ppsom.runs import Outcome, Public
from ppsom.task import Task


def discloses(public: Public) -> list[str]:
    return ["Every party learns how many items all the sets have in common.", sizes_disclosed(public)]


def _reference(public: Public, inputs: Mapping[str, list[str]]) -> dict[str, Outcome]:
    return dict.fromkeys(public.parties, Outcome(result={"size": len(set.intersection(*map(set, inputs.values())))}))


TASK = Task(summary="How many items every party holds", params=SetParams, prepare=prepare_set, reference=_reference)
