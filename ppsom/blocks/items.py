"""The input of the set tasks: a party's distinct items, from a list or a column."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import attrs
import msgspec
import numpy as np

from ppsom.blocks.inputs import given, listed, utf8
from ppsom.blocks.sets import MAX_ITEMS, distinct, padded_size
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.tables import Table
from ppsom.tables.cells import undotted
from ppsom.tables.ids import read_ids
from ppsom.tables.numerals import doubtful_id
from ppsom.tables.spelling import Spelling, tidy
from ppsom.task import Audience, Disclosure, Holding, Prepared

MAX_DIGITS = 4_000  # Python converts few more between a number and text

_TOO_LARGE = 10**MAX_DIGITS


@attrs.frozen(kw_only=True)
class SetParams:
    """`max_items` is a public bound that stands in for every set's size."""

    max_items: Annotated[int, msgspec.Meta(ge=1, le=MAX_ITEMS)] | None = None


def prepare_set(holding: Holding, public: Public[SetParams, Any]) -> Prepared:
    """What the party's distinct items are matched by, sorted. They match as ids do."""
    return Prepared(distinct(read_items(holding, public, matched=True)))


def read_items(holding: Holding, public: Public[SetParams, Any], *, matched: bool = False) -> list[str]:
    """The party's distinct items, each in one of its spellings or, if `matched`, as its key."""
    spelling = holding.spelling
    if len(holding.id) > 1 and not holding.chosen:
        ids = read_ids(holding.data, holding.id, spelling)
        items = ids.keys if matched else ids.written
    else:
        where = "input" if holding.table is None else holding.table.origin
        items = list(dict.fromkeys(spelling.unified(Counter(_written(holding)), where, ids=True).values()))
        items = spelling.keys(items, ids=True) if matched else items
    padded_size(len(items), public.params.max_items)
    return items


def _written(holding: Holding) -> list[str]:
    """The items of a list, or the filled cells of one column."""
    if isinstance(holding.input, set | frozenset):
        holding = attrs.evolve(holding, input=list(holding.input))
    if holding.table is None and not isinstance(given(holding), list):
        raise InputError(f"input must be a list of items, not {holding.input!r}")
    if holding.id and not holding.chosen:
        holding = attrs.evolve(holding, columns=holding.id)
    values, where = listed(holding, Table.items)
    if holding.table is None:
        texts, floats = [_text(value, position, where) for position, value in enumerate(values)], None
    else:
        texts, floats = [value or "" for value in values], holding.table.exact_up_to(holding.columns[0])
    if texts and holding.spelling is not Spelling.EXACT and (doubt := doubtful_id(texts, floats, grouped=True)):
        position, why = doubt
        raise InputError(f"{where(position)}: {texts[position]!r} {why}")
    return texts if holding.table is None else list(filter(None, texts))


def _text(value: Any, position: int, where: Callable[[int], str]) -> str:
    if not isinstance(value, str):
        return _digits(value, where(position))
    if not value.isascii():
        utf8(value, where(position))
    return undotted(tidy(value))


def _digits(value: Any, where: str) -> str:
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InputError(f"{where} is {value!r}; an item must be text or a whole number")
    if abs(int(value)) >= _TOO_LARGE:
        raise InputError(f"{where} has over {MAX_DIGITS:,} digits; write it as text")
    return str(value)


def sizes_disclosed(public: Public[SetParams, Any]) -> Disclosure:
    """The disclosure that goes with `padded_size`."""
    limit = public.params.max_items
    known = "the size of each set" if limit is None else f"that no set has over {limit} items"
    return Disclosure("sizes", Audience.ALL, f"Every party learns {known}.")
