"""Who sent what to whom: totals over the whole transcript, and a sample of its messages."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from ppsom.errors import InputError, MalformedMessage
from ppsom.runs import Public, Record
from ppsom.transcript import Message, Transcript
from ppsom.words import brief, printable

FIRST_MESSAGES, LAST_MESSAGES = 2000, 500
MOST_LANES = 12
MOST_TAGS = 40
_OF_EACH_KIND = 200  # messages with one phase and tag, beyond the first ones
_MOST_SAMPLED = 8000  # and after so many in all, only one of each new kind, up to twice as many
_MOST_DECODED = 1 << 20  # bytes in one payload
_PAYLOAD_TEXT = 3_000_000  # characters on a page, shared equally among the kinds
_LEAST_TEXT, _MOST_TEXT = 200, 50_000  # characters for one payload


@attrs.define
class Total:
    messages: int = 0
    bytes: int = 0


@attrs.frozen
class Traffic:
    """`lanes` are the actors, of whom the last may stand for many. `links` is keyed by two places in `lanes`.

    For the page's script, `sample` holds the first and the last messages and some of every phase and tag, and
    `counts` the number of all messages by sender's lane, receiver's lane, tag and phase.
    """

    lanes: list[str]
    links: dict[tuple[int, int], Total]
    tags: dict[str, Total]
    phases: dict[str, Total]
    total: Total
    rounds: int
    sample: list[list[Any]]
    counts: list[list[Any]]


@attrs.frozen
class _Seen:
    """A message with its number and round among those that the page may show."""

    number: int
    round: int
    message: Message

    @property
    def kind(self) -> tuple[str, str]:
        return self.message.phase, self.message.tag


def traffic(run: Record, party: str | None = None) -> Traffic:
    """With `party`, only what it sent or received, numbered afresh.

    Payloads are then left out too: under a protocol that leaks, what a party receives holds the others' values.
    """
    lanes = _lanes(run.public, party)
    places = defaultdict(lambda: len(lanes) - 1, {name: place for place, name in enumerate(lanes)})
    kinds: dict[tuple[int, int, str, str], Total] = defaultdict(Total)
    of_kind: Counter[tuple[str, str]] = Counter()
    kept: dict[int, _Seen] = {}
    last: deque[_Seen] = deque(maxlen=LAST_MESSAGES)
    rounds = last_round = 0
    for number, m in enumerate(run.transcript.select(parties=None if party is None else [party], payloads=False)):
        total = kinds[places[m.sender], places[m.receiver], m.tag, m.phase]
        total.messages += 1
        total.bytes += m.size
        rounds, last_round = rounds + (m.round != last_round), m.round
        last.append(seen := _Seen(number, rounds, m))
        quota = _OF_EACH_KIND if len(kept) < _MOST_SAMPLED else 1 if len(kept) < 2 * _MOST_SAMPLED else 0
        if number < FIRST_MESSAGES or of_kind[seen.kind] < quota:
            of_kind[seen.kind] += 1
            kept[number] = seen
    kept |= {seen.number: seen for seen in last}
    links = _summed((kind[:2], total) for kind, total in kinds.items())
    tags, phases = (_summed((kind[part], total) for kind, total in kinds.items()) for part in (2, 3))
    total = Total(sum(link.messages for link in links.values()), sum(link.bytes for link in links.values()))
    sample = _rows([kept[number] for number in sorted(kept)], places, run.transcript if party is None else None)
    counts = [[*kind[:2], *map(_short, kind[2:]), each.messages] for kind, each in kinds.items()]
    return Traffic(lanes, links, tags, phases, total, rounds, sample, counts)


def _rows(sample: list[_Seen], places: Mapping[str, int], payloads: Transcript | None) -> list[list[Any]]:
    of_kind = Counter(seen.kind for seen in sample)
    rows = []
    for seen in sample:
        m = seen.message
        width = min(_MOST_TEXT, max(_LEAST_TEXT, _PAYLOAD_TEXT // (len(of_kind) * of_kind[seen.kind])))
        texts = map(_short, (m.sender, m.receiver, m.tag, m.phase))
        payload = "" if payloads is None else preview(payloads, m, width, digits=12)
        rows.append([places[m.sender], places[m.receiver], *texts, seen.number, m.step, seen.round, m.size, payload])
    return rows


def _short(text: str) -> str:
    return printable(text, 200)


def _lanes(public: Public, party: str | None) -> list[str]:
    if len(public.actors) <= MOST_LANES:
        return list(public.actors)
    chosen = list(dict.fromkeys([*public.helpers, *([party] if party else []), *public.parties[:MOST_LANES]]))[:7]
    return [*chosen, f"{len(public.actors) - len(chosen):,} others*"]  # no party's name has a star


def _summed(totals: Iterable[tuple[Any, Total]]) -> dict[Any, Total]:
    """The sum for each key, most bytes first."""
    sums: dict[Any, Total] = defaultdict(Total)
    for key, total in totals:
        sums[key].messages += total.messages
        sums[key].bytes += total.bytes
    return dict(sorted(sums.items(), key=lambda item: -item[1].bytes))


def preview(transcript: Transcript, message: Message, width: int = 90, digits: int = 5) -> str:
    """The beginning of a message's payload, as text."""
    if not transcript.has_payloads:
        return ""
    if message.size > _MOST_DECODED:
        return "(too long to show)"
    try:
        return brief(transcript[message.number].payload, width, digits)
    except (MalformedMessage, InputError):
        return "(unreadable)"
