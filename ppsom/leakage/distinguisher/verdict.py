"""What the leak test reports."""

from collections.abc import Iterable

import attrs

from ppsom.leakage.distinguisher.snapshot import Item

KINDS = {
    "shape": "the size, type, number or order of what is seen differs",
    "value": "a value is seen unmasked",
    "bias": "a value's distribution differs, as under a biased or short mask",
    "short-mask": "a masked value still moves with the secret, since its mask is drawn from too small a range",
    "missing-value": "a value that occurs in one world never does in the other",
    "divisor": "an integer's remainder by some number differs, as when a secret divides it",
    "correlation": "values are correlated differently",
    "sum": "a few words, added or subtracted, cancel their masks",
    "xor": "an XOR of words or bits cancels their masks",
    "subset-sum": "a few values among decoys have the same sum in every run",
    "subset-xor": "a few values among decoys have the same XOR in every run",
    "modular-linear": "a linear relation modulo one of the protocol's moduli differs",
    "modular-quadratic": "a quadratic relation modulo one of the protocol's moduli differs",
    "ring-linear": "a linear relation modulo 2**64 differs",
    "ring-quadratic": "a quadratic relation modulo 2**64 differs",
    "bit-quadratic": "a quadratic relation over bits differs",
    "real-linear": "a linear relation over the reals differs",
    "real-quadratic": "a quadratic relation over the reals differs",
    "exact": "taken together, these are distributed differently",
}


@attrs.frozen
class Evidence:
    """One way to tell the worlds apart.

    `items` names the messages, draws and results that it uses, and `messages` only the messages. Of `pairs` held-out
    pairs of runs, it pointed to the right world in `right` and to the wrong one in `wrong`.
    An exact test holds out none.
    """

    kind: str
    items: tuple[str, ...]
    messages: tuple[str, ...]
    right: int
    wrong: int
    pairs: int

    @classmethod
    def of(cls, kind: str, items: Iterable[Item], right: int = 0, wrong: int = 0, pairs: int = 0) -> "Evidence":
        distinct = dict.fromkeys(items)
        messages = tuple(item.name for item in distinct if item.source == "message")
        return cls(kind, tuple(item.name for item in distinct), messages, right, wrong, pairs)

    def __str__(self) -> str:
        ties = "; the rest looked alike" if self.right + self.wrong < self.pairs else ""
        tally = f" (right in {self.right} and wrong in {self.wrong} of {self.pairs} held-out pairs{ties})"
        return f"{', '.join(self.items)}: {KINDS[self.kind]}{tally if self.pairs else ''}"


@attrs.frozen
class Verdict:
    """`runs` is how many runs of each world a search may use; `simulations` counts all that were made.

    After an exact test, `runs` is the number of tapes and `distance` the statistical distance between the two views.
    """

    coalition: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    not_covered: tuple[str, ...]
    runs: int
    simulations: int
    false_alarm_rate: float
    distance: float | None = None

    @property
    def leaks(self) -> bool:
        """Whether the coalition's view told the worlds apart."""
        return bool(self.evidence)

    @property
    def messages(self) -> tuple[str, ...]:
        """The messages that leak, named like "alice -> bob sum/masked #1"."""
        return tuple(dict.fromkeys(name for evidence in self.evidence for name in evidence.messages))

    def __str__(self) -> str:
        who = " + ".join(self.coalition)
        lines = [*map(str, self.evidence)] if self.leaks else self.not_covered
        return "\n  ".join([self._headline(who), *lines])

    def _headline(self, who: str) -> str:
        if self.distance is None and self.leaks:
            rate = f"false alarms: at most 1 in {1 / self.false_alarm_rate:,.0f}"
            return f"The view of {who} tells the worlds apart ({rate})."
        if self.distance is None:
            return f"No leak to {who} was found in {self.simulations} simulations. This is not a proof. Not covered:"
        tapes = f"over every tape ({self.runs:,} of them)"
        if self.leaks:
            return (
                f"The view of {who} tells the worlds apart: {tapes}, the statistical distance is {self.distance:.6g}."
            )
        return f"The view of {who} has the same distribution in these two worlds, {tapes}. Not covered:"
