"""Users' numbers in the small tasks: read as the decimals that they are written as, and reported exactly."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Integral
from typing import Annotated, Any

import attrs
import msgspec

from ppsom.blocks.exact import Range
from ppsom.blocks.inputs import listed
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.tables import Table
from ppsom.task import Holding


@attrs.frozen(kw_only=True)
class DecimalParams:
    """How many digits a number may have before and after the point."""

    digits: Annotated[int, msgspec.Meta(ge=1, le=400)] = 40
    decimals: Annotated[int, msgspec.Meta(ge=0, le=400)] = 30


def unit(public: Public[DecimalParams, Any]) -> int:
    """The integer that stands for 1."""
    return 10**public.params.decimals


def scaled_range(public: Public[DecimalParams, Any]) -> Range:
    """The range of what `read_numbers` gives."""
    return Range(10**public.params.digits * unit(public))


def read_numbers(holding: Holding, public: Public[DecimalParams, Any]) -> list[int]:
    """The party's number, list or column, each value times `unit`."""
    if holding.table is not None and not holding.id:
        holding.table.refuse_empty_rows()
    values, where = listed(holding, Table.decimals)
    if not values:
        raise InputError("there are no numbers: the list or column is empty")
    digits, decimals, one = public.params.digits, public.params.decimals, unit(public)
    scaled = []
    for position, value in enumerate(values):
        try:
            scaled.append(_scale(value, digits, decimals, one))
        except InputError as error:
            raise InputError(f"{where(position)} {error}") from None
    return scaled


def nearest(scaled: Iterable[int], decimals: int) -> list[int | float]:
    """The nearest JSON number to each value / 10**decimals."""
    one = 10**decimals
    large = one << 53
    return [
        value // one if not value % one else value / one if abs(value) < large else round(Fraction(value, one))
        for value in scaled
    ]


def written(scaled: Iterable[int], decimals: int) -> list[str]:
    """Each value / 10**decimals exactly, as text."""
    texts = []
    for value in scaled:
        text = str(value).zfill(decimals + 1 + (value < 0))
        point = len(text) - decimals
        texts.append(f"{text[:point]}.{text[point:].rstrip('0')}".removesuffix("."))
    return texts


def _scale(value: Any, digits: int, decimals: int, one: int) -> int:
    if value is None:
        raise InputError("has no value")
    try:
        number = value if type(value) is Decimal else Decimal(int(value) if isinstance(value, Integral) else str(value))
    except InvalidOperation:
        number = Decimal("NaN")
    if isinstance(value, bool) or not number.is_finite():
        raise InputError(f"is {value!r}, not a finite number")
    if not number:
        return 0
    if number.adjusted() >= digits:
        raise InputError(f"is out of range: it has {number.adjusted() + 1} digits, and params.digits is {digits}")
    if number.adjusted() >= -decimals:
        top, bottom = number.as_integer_ratio()
        if one % bottom == 0:
            return top * (one // bottom)
    raise InputError(f"is out of range: {value} has more decimal places than params.decimals, which is {decimals}")
