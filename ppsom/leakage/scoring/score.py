"""A score, the rule that makes it a leak, and what the metrics share."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.leakage.findings import Example
from ppsom.leakage.truth import Truth

MARGIN = 0.05
LEVEL = 0.001
EXAMPLES = 3


@attrs.frozen
class Score:
    """`items` were scored, of the `total` in the truth. `p_value` is the chance of doing as well at the baseline."""

    recovered: float
    baseline: float
    p_value: float
    items: int
    total: int
    examples: tuple[Example, ...] = ()
    columns: tuple[str, ...] = ()

    @property
    def leak(self) -> bool:
        return self.recovered >= self.baseline + MARGIN and self.p_value < LEVEL


def p_of_gain(gain: NDArray[np.float64]) -> float:
    """The one-sided p-value of a t-test that these paired differences have a mean above 0."""
    from scipy.special import stdtr  # slow to import

    return float(stdtr(len(gain) - 1, -gain.mean() * np.sqrt(len(gain)) / max(gain.std(ddof=1), 1e-12)))


def table(values: Any) -> NDArray[np.float64]:
    """A number, vector or table as rows x columns."""
    array = np.asarray(values, dtype=np.float64)
    return array.reshape(-1, 1) if array.ndim < 2 else array.reshape(len(array), int(np.prod(array.shape[1:])))


def positions(part: Sequence[int] | None, total: int) -> NDArray[np.intp]:
    """The positions in the truth that a guess covers."""
    return np.arange(total) if part is None else np.asarray(part, dtype=np.intp)


def check_shape(guessed: tuple[int, ...], true: tuple[int, ...]) -> None:
    if guessed != true:
        raise ValueError(f"the guess has shape {guessed}, and the truth has {true}")


def example(truth: Truth, position: int, true: NDArray[np.float64], guessed: NDArray[np.float64]) -> Example:
    """A true row and its guess, in the data's units."""
    return Example(position, _shown(truth.restore(true)), _shown(truth.restore(guessed)), id_of(truth, position))


def id_of(truth: Truth, position: int) -> str | None:
    return None if truth.ids is None else truth.ids[position]


def _shown(row: NDArray[np.float64]) -> Any:
    """A row as plain values, with None for a gap; a row of one column as just its value."""
    values = [value if np.isfinite(value) else None for value in row.tolist()]
    return values[0] if len(values) == 1 else values
