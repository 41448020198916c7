"""Checking users' settings against an attrs class."""

from collections.abc import Mapping
from decimal import Decimal
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import attrs
import msgspec
import numpy as np

from ppsom.errors import InputError, suggest

T = TypeVar("T")
REST = {"takes": "the unknown keys"}


def parse(cls: type[T], given: Mapping[str, Any], where: str = "params") -> T:
    """An instance of `cls` from `given`. Its annotated types, `Literal`s and `msgspec.Meta` limits hold.

    Unknown keys are refused, unless `cls` has a field with the metadata REST, which then gets them.
    """
    prefix = f"{where}." if where else ""
    if not isinstance(given, Mapping):
        raise InputError(f"{where} must be a table of keys and values, not {given!r}")
    fields = attrs.fields_dict(cls)  # type: ignore[arg-type]
    hints = get_type_hints(cls, include_extras=True)
    for rest in [name for name, field in fields.items() if field.metadata == REST]:
        unknown = {key: value for key, value in given.items() if key not in fields or key == rest}
        given = {key: value for key, value in given.items() if key not in unknown} | {rest: unknown}
    for key in given:
        if key not in fields:
            raise InputError(f"unknown key {prefix}{key}; {suggest(str(key), fields)}")
    for name, field in fields.items():
        if field.default is attrs.NOTHING and name not in given:
            raise InputError(f"{prefix}{name} is missing, and has no default")
    return cls(**{key: _convert(value, hints[key], prefix + key) for key, value in given.items()})


def _convert(value: Any, hint: Any, key: str) -> Any:
    inner = next((option for option in (hint, *get_args(hint)) if attrs.has(option)), None)
    if inner and get_origin(hint) is list:
        if not isinstance(value, list | tuple):
            raise InputError(f"{key} must be a list of tables, each under [[{key}]]")
        return [parse(inner, item, f"{key}.{position}") for position, item in enumerate(value)]
    if inner and value is not None:
        return parse(inner, value, key)
    if isinstance(value, Decimal | np.generic | np.ndarray) and hint is not Any:
        value = float(value) if isinstance(value, Decimal) else value.tolist()
    if value is not None and NoneType in get_args(hint) and get_origin(hint) in (Union, UnionType):
        hint = reduce(or_, (option for option in get_args(hint) if option is not NoneType))  # TOML has no null to offer
    try:
        return msgspec.convert(value, hint)
    except msgspec.ValidationError as error:
        options = (hint, *get_args(hint))
        words = [str(word) for option in options if get_origin(option) is Literal for word in get_args(option)]
        why = f"; {suggest(str(value), words)}" if words else f". {error}"
        raise InputError(f"{key} cannot be {value!r}{why}") from None
