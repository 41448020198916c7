"""The `union` task: every party has a set of items, and all learn which items occur.

Items travel as text, as they are spelled, and each party then merges the spellings of one item. A party that gave
numbers reads a union of whole numbers as numbers, and tells nobody so.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Annotated, Any

import attrs
import msgspec

from ppsom.blocks.items import MAX_DIGITS, SetParams, read_items
from ppsom.blocks.sets import distinct
from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.tables import Spelling
from ppsom.task import Holding, Prepared

Items = list[str] | list[int]

_INTEGER = re.compile(rf"0|-?[1-9][0-9]{{0,{MAX_DIGITS - 1}}}")
_COLUMN_DIGITS = 15  # a longer number in a table is an id, which readers of JSON would round


@attrs.frozen(kw_only=True)
class Params(SetParams):
    """`max_length` is a public bound on an item's bytes, to which `paper` pads them all."""

    max_length: Annotated[int, msgspec.Meta(ge=1, le=65_535)] | None = None


def texts(items: Iterable[str | int]) -> list[str]:
    return list(map(str, items))


def outcome(public: Public[Params, Any], own: Items, spellings: list[str]) -> Outcome:
    """The sorted union for the party that gave `own`, from the sorted union of all `spellings`."""
    spelling, union = Spelling(public.spelling), spellings
    if len(set(spelling.keys(spellings, ids=True))) < len(spellings):
        union = sorted(spelling.merged(spellings, "the parties' sets", texts(own), ids=True))
    numbers = not any(isinstance(item, str) for item in own) and all(map(_INTEGER.fullmatch, union))
    return Outcome(result={"union": sorted(map(int, union)) if numbers else union})


def prepare(holding: Holding, public: Public[Params, Any]) -> Prepared:
    items = sorted(read_items(holding, public))
    if (limit := public.params.max_length) is not None:
        longest = max(items, key=lambda item: len(item.encode()), default="")
        if (size := len(longest.encode())) > limit:
            raise InputError(f"the item {longest[:60]!r} is {size} bytes long, and params.max_length is {limit}")
    if holding.table is None:
        numbers = not any(isinstance(item, str) for item in holding.input)
    else:
        numbers = not holding.id and holding.table.kind(holding.columns[0]) == "number"
        numbers = numbers and all(len(item) <= _COLUMN_DIGITS and _INTEGER.fullmatch(item) for item in items)
    return Prepared(sorted(map(int, items)) if numbers else items)


def reference(public: Public[Params, Any], inputs: Mapping[str, Items]) -> dict[str, Outcome]:
    union = distinct(chain.from_iterable(map(texts, inputs.values())))
    return {name: outcome(public, inputs[name], union) for name in public.parties}
