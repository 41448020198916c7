"""Whether a run's outputs are the reference's."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import attrs
import numpy as np

from ppsom.runs import Outcome

_SIMPLE = frozenset({str, int, float, type(None)})


TWIN = "the pooled run in the same fixed-point arithmetic"
"""`Match.against` for a protocol that is held to its own code, run in the clear."""


@attrs.frozen
class Match:
    """Whether a run gave what its reference gives.

    details: figures, as plain JSON, for the summary's `comparison`.
    against: what was compared, to complete "Matches ...".
    remarks: sentences that say what the figures mean.
    """

    matches: bool
    details: dict[str, Any] = attrs.Factory(dict)
    against: str = "the pooled run"
    remarks: tuple[str, ...] = ()


def same(ours: Any, theirs: Any, tolerance: float = 0.0) -> bool:
    """Deep equality of outcomes and payloads. Floats may differ by `tolerance`, absolute or relative."""
    if type(ours) in _SIMPLE and type(theirs) in _SIMPLE and ours == theirs:
        return True
    if isinstance(ours, Outcome) and isinstance(theirs, Outcome):
        return same([ours.result, ours.tables], [theirs.result, theirs.tables], tolerance)
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        return ours.keys() == theirs.keys() and all(same(ours[key], theirs[key], tolerance) for key in ours)
    if _is_numeric(ours) and _is_numeric(theirs):
        if np.shape(ours) != np.shape(theirs):
            return False
        if np.result_type(ours, theirs).kind == "f":
            return bool(np.allclose(ours, theirs, rtol=tolerance, atol=tolerance, equal_nan=True))
        return bool(np.array_equal(ours, theirs))
    ours, theirs = (value.tolist() if isinstance(value, np.ndarray | np.generic) else value for value in (ours, theirs))
    if isinstance(ours, list | tuple) and isinstance(theirs, list | tuple):
        if _SIMPLE.issuperset(map(type, chain(ours, theirs))) and ours == theirs:  # the bulk of a long result
            return True
        return len(ours) == len(theirs) and all(same(a, b, tolerance) for a, b in zip(ours, theirs))
    return bool(ours == theirs)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf")
