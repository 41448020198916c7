"""The `union` task: every party has a set of strings, and all learn which strings occur."""

from collections.abc import Mapping
from typing import Annotated

import attrs
import msgspec

from ppsom.blocks.sets import SetParams, prepare_set
from ppsom.runs import Outcome, Public
from ppsom.task import Task


@attrs.frozen(kw_only=True)
class Params(SetParams):
    """`max_length` is a public bound on an item's bytes, to which `paper` pads them all."""

    max_length: Annotated[int, msgspec.Meta(ge=1, le=65_535)] | None = None


def _reference(public: Public, inputs: Mapping[str, list[str]]) -> dict[str, Outcome]:
    return dict.fromkeys(public.parties, Outcome(result={"union": sorted(set().union(*inputs.values()))}))


TASK = Task(summary="The items that any party holds", params=Params, prepare=prepare_set, reference=_reference)
