"""The rule for a horizontal party with so few rows that a result could give them away.

Its rows are placed, and that is all. They take no part in the levels, the scale, the start, training, or any figure
that another party learns. Row counts are public, so everybody knows to whom this applies.
"""

from collections.abc import Mapping

from ppsom.dataset.records import Input, Settings, Sizes, revision, rows_held
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.task.partition import is_vertical


def too_small(public: Public[Settings, Sizes]) -> list[str]:
    return _too_small(public, rows_held(public))


def warnings(public: Public[Settings, Sizes], inputs: Mapping[str, Input], epochs: int) -> list[str]:
    """About the parties at hand, before sizes are announced."""
    names = _too_small(public, {name: len(value.ids) for name, value in inputs.items()})
    return [_sentence(public, tuple(names))] if names and (epochs or not public.params.model) else []


def check(public: Public[Settings, Sizes], left_out: tuple[str, ...]) -> None:
    if len(left_out) == len(public.parties):
        largest = max(rows_held(public).values())
        raise InputError(
            f"no rows are left to train on: a party takes part only with params.min_rows = {public.params.min_rows} "
            f"rows, and none has more than {largest}. Set params.min_rows = {largest} or less, if the parties accept "
            "that the results may give away so few rows"
        )


def _sentence(public: Public[Settings, Sizes], left_out: tuple[str, ...]) -> str:
    return (
        f"With under params.min_rows = {public.params.min_rows} rows, {', '.join(left_out)} "
        f"{'takes' if len(left_out) == 1 else 'take'} no part in scaling or training: those rows are only placed."
    )


def _too_small(public: Public[Settings, Sizes], rows: Mapping[str, int]) -> list[str]:
    """An open scale gives their rows away in any case, and so does `paper`. Under `[privacy]` noise hides them."""
    exposed = "scale" in public.open or public.protocol == "paper"
    if is_vertical(public.partition) or exposed or public.privacy or revision(public) == 1:
        return []
    return [name for name in public.parties if name in rows and rows[name] < public.params.min_rows]
