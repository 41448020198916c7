"""Scenarios that would run, but join one person's row with another's."""

from collections.abc import Iterable

from ppsom.errors import InputError
from ppsom.scenario.model import PartyKeys
from ppsom.tables.cells import name_key


def refuse_crossed_ids(parties: Iterable[PartyKeys]) -> None:
    """The columns of an id pair in the order listed, so site 1, number 2 would meet number 1, site 2."""
    places: dict[tuple[str, int], tuple[int, str]] = {}  # ids of unequal widths get their own refusal
    for party in parties:
        for place, column in enumerate(party.id_columns):
            first_place, first = places.setdefault((name_key(column), len(party.id_columns)), (place, party.name))
            if place != first_place:
                raise InputError(
                    f"{column!r} is column {first_place + 1} of {first}'s `id` and column {place + 1} of "
                    f"{party.name}'s. They are matched in the order listed, so list the same columns in the same order"
                )
