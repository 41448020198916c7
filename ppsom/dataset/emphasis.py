"""The party keys `weights` and `log`, which say how much each column counts in a distance."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.dataset.columns import Levels, common_names, respelled
from ppsom.dataset.encoding import Columns, is_text, spans
from ppsom.dataset.model import Model
from ppsom.dataset.records import Settings, Sizes
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.task import Holding


def read(holding: Holding, columns: Columns, trained: Model | None) -> tuple[dict[str, float] | None, list[str] | None]:
    """The weights other than 1, and the logged columns. A model has its own, which the keys may only repeat."""
    weights = {name: weight for name, weight in respelled(holding.weights, columns).items() if weight != 1}
    log = list(respelled(dict.fromkeys(holding.log), columns))
    for name in log:
        if is_text(columns[name]):
            raise InputError(f"`log` names column {name!r}, which holds text; only numbers have a logarithm")
    if not trained:
        return weights or None, log or None
    if holding.weights and weights != (trained.weights or {}):
        raise InputError(f"`weights` are {weights}, and params.model has {trained.weights or 'none'}; leave them out")
    if holding.log and set(log) != set(trained.log or ()):
        raise InputError(f"`log` is {log}, and params.model has {trained.log or 'none'}; leave it out")
    return trained.weights, trained.log


def heaviest(weights: Mapping[str, float] | None) -> float | None:
    """What a party announces: its largest weight, if that is above 1."""
    return max((weight for weight in (weights or {}).values() if weight > 1), default=None)


def check_agreed(public: Public[Settings, Sizes]) -> None:
    """Horizontal parties' rows must lie in one space."""
    names, (first, *others) = common_names(public), public.parties

    def stated(party: str) -> dict[str, Any]:
        sizes = public.sizes[party]
        logged = respelled(dict.fromkeys(sizes.log or ()), names)
        return {"weights": respelled(sizes.weights or {}, names), "log": sorted(logged)}

    for party in others:
        for key, ours in stated(first).items():
            if (theirs := stated(party)[key]) != ours:
                raise InputError(
                    f"`{key}` is {ours or 'not set'} at {first} and {theirs or 'not set'} at {party}; "
                    "horizontal parties need the same"
                )


def logged(log: Iterable[str] | None, order: Iterable[str], levels: Levels) -> NDArray[np.bool_]:
    """Which of the encoded columns are among `log`."""
    return by_encoded_column(order, levels, dict.fromkeys(log or (), True), False)


def by_encoded_column(order: Iterable[str], levels: Levels, given: Mapping[str, Any], default: Any) -> NDArray[Any]:
    """What is `given` for a text column holds for each of its indicators."""
    places = spans(order, levels)
    given = respelled(given, places)
    return np.repeat([given.get(name, default) for name in places], [own.stop - own.start for own in places.values()])
