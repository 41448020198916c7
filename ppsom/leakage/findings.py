"""What an audit finds."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from ppsom.words import counted

Coalition = tuple[str, ...]

_NAMED = 6
SOURCES = {"protocol": "the messages", "output": "the agreed output"}
MESSAGES, RESULT = "messages", "result"  # the evidence beside the items of `open`
LEAK, NOTHING_FOUND, NOT_EXAMINED = "leak", "nothing found", "not examined"


@attrs.frozen
class Example:
    """A true item beside the recovered one. `position` counts from 0, and is None for a member of a set."""

    position: int | None
    true: Any
    recovered: Any
    id: str | None = None


@attrs.frozen
class RowAtRisk:
    """A row, and how often membership inference finds it at the finding's rate of false positives."""

    id: str
    rate: float


@attrs.frozen(kw_only=True)
class Finding:
    """How one attack by one coalition did against one victim. docs/audit.md describes the fields."""

    attack: str
    coalition: Coalition
    victim: str
    source: str
    metric: str
    what: str
    recovered: float
    baseline: float
    p_value: float
    leak: bool
    statement: str
    too_few: bool = False
    tolerated: bool = True
    evidence: tuple[str, ...] = ()
    assumes: str = ""
    columns: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    runs: tuple[str, ...] = ()
    interval: tuple[float, float] | None = None
    epsilon_at_least: float | None = None
    at_risk: tuple[RowAtRisk, ...] = ()
    sentence: str = attrs.field(init=False)

    @sentence.default
    def _with_assumption(self) -> str:
        return f"{self.statement} It assumes {self.assumes}." if self.assumes else self.statement


@attrs.frozen(repr=False)
class Audit:
    """The findings of the `coalitions`. `notes` say what was left out.

    attacks: those that had something to work on.
    coverage: for the messages and each opened item, "leak", "nothing found" or "not examined".
    unprotected: the coalitions outside the protocol's promise for which no attack shows a leak in the messages.
    """

    findings: tuple[Finding, ...]
    attacks: tuple[str, ...]
    coalitions: tuple[Coalition, ...]
    coverage: dict[str, str]
    notes: tuple[str, ...] = ()
    unprotected: tuple[Coalition, ...] = ()

    @property
    def leaks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.leak]

    def smallest(self, source: str | None = None) -> dict[str, list[Coalition]]:
        """For each victim, the coalitions that succeed and contain no other that does."""
        succeed: dict[str, dict[Coalition, set[str]]] = {}
        for finding in self.leaks:
            if source in (None, finding.source):
                succeed.setdefault(finding.victim, {})[finding.coalition] = set(finding.coalition)
        return {
            victim: [name for name, members in found.items() if not any(other < members for other in found.values())]
            for victim, found in sorted(succeed.items())
        }

    def worst(self, source: str) -> Finding | None:
        """The plainest leak from a source: to a tolerated coalition, with no side knowledge, by the first attack
        listed, of the most, to the fewest.
        """

        def plainness(f: Finding) -> tuple[Any, ...]:
            return f.tolerated, not f.assumes, -self.attacks.index(f.attack), round(f.recovered, 2), -len(f.coalition)

        return max((finding for finding in self.leaks if finding.source == source), key=plainness, default=None)

    def examined_by(self, evidence: str) -> list[str]:
        """The attacks that worked on the messages or on an item."""
        return list(dict.fromkeys(finding.attack for finding in self.findings if evidence in finding.evidence))

    @property
    def verdict(self) -> list[str]:
        """A few sentences on each source."""
        sentences = [*self._on_messages(), *self._on_output()]
        if NOTHING_FOUND in self.coverage.values():
            sentences.append(f"Finding nothing is not a proof. Attacks tried: {', '.join(self.attacks)}.")
        return sentences

    def _on_messages(self) -> Iterator[str]:
        worst, doubt = self.worst("protocol"), self._doubt("protocol")
        beyond = worst if worst and not worst.tolerated else None
        whom = ", for the coalitions that the protocol guards against" if beyond or self.unprotected else ""
        if worst and not beyond:
            yield f"LEAK from the messages: {worst.sentence}"
        elif doubt:
            yield f"UNDECIDED for the messages: {doubt.sentence}"
        elif any(f.tolerated and MESSAGES in f.evidence for f in self.findings) and (
            self.coverage[MESSAGES] != NOT_EXAMINED
        ):
            yield f"No leak found in the messages{whom}."
        else:
            yield f"NOT EXAMINED: the messages{whom}. No attack had anything to work on; the leak test needs none."
        if beyond:
            yield f"LEAK from the messages, to a coalition that the protocol does not guard against: {beyond.sentence}"
        elif self.unprotected:
            more = f" (and {len(self.unprotected) - 1:,} more)" if len(self.unprotected) > 1 else ""
            yield (
                f"NOT PROTECTED from {named(self.unprotected[0])}{more}: that is outside the protocol's promise, "
                "though no attack here shows what it gets."
            )

    def _on_output(self) -> Iterator[str]:
        if worst := self.worst("output"):
            yield f"LEAK from the agreed output: {worst.sentence}"
        elif doubt := self._doubt("output"):
            yield f"UNDECIDED for the agreed output: {doubt.sentence}"
        items = {name: state for name, state in self.coverage.items() if name != MESSAGES}
        if cleared := [name for name in items if items[name] == NOTHING_FOUND]:
            yield f"No leak found in {_in_words(cleared)}."
        if untouched := [name for name in items if items[name] == NOT_EXAMINED]:
            yield f"NOT EXAMINED: {_in_words(untouched)}. No attack had enough to work on."

    def _doubt(self, source: str) -> Finding | None:
        return next((finding for finding in self.findings if finding.too_few and finding.source == source), None)

    def as_json(self) -> dict[str, Any]:
        smallest = {source: self.smallest(source) for source in SOURCES}
        return attrs.asdict(self) | {"smallest": smallest, "verdict": self.verdict}

    def __repr__(self) -> str:
        head = f"<Audit: {counted(len(self.leaks), 'leak')} in {counted(len(self.findings), 'finding')}>"
        return "\n".join([head, *self.verdict])


def _in_words(items: Sequence[str]) -> str:
    return ", ".join("the result" if item == RESULT else f"`{item}`" for item in items)


def named(coalition: Sequence[str]) -> str:
    """A coalition in a few words."""
    if len(coalition) <= _NAMED:
        return " + ".join(coalition)
    return f"{coalition[0]} + {coalition[1]} + ... + {coalition[-1]} ({len(coalition):,} actors)"


def whose(name: str) -> str:
    return f"{name}'" if name.endswith("s") else f"{name}'s"


def percent(share: float) -> str:
    """A share in whole percent, which is 100% only for everything."""
    return f"{min(share, 0.99) if share < 1 else 1:.0%}"
