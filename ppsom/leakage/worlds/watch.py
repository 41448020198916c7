"""What a coalition sees of a simulation, as a snapshot."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from ppsom.errors import InputError
from ppsom.leakage.worlds.snapshot import Item, Snapshot
from ppsom.runtime import Simulation
from ppsom.transcript import Message

MOST_VIEW_BYTES = 64 << 20


def watch(run: Simulation, coalition: Sequence[str]) -> Snapshot:
    """The members' messages, draws, observations, outputs and declared disclosures."""
    view = run.view(coalition, most_bytes=MOST_VIEW_BYTES)
    if not view.complete:
        raise InputError(f"the coalition's messages pass {MOST_VIEW_BYTES >> 20} MiB; test a smaller instance")
    snapshot = Snapshot()
    _add_messages(snapshot, view.messages)
    for member in view.coalition:
        seen: Counter[str] = Counter()
        for position, (label, value) in enumerate(run.observations[member]):
            seen[label] += 1
            item = Item(f"{member}'s {label} #{seen[label]}", "private")
            snapshot.add(item, value, position / len(run.observations[member]))
        snapshot.add(Item(f"{member}'s output", "result"), view.outputs.get(member), 1)
        for name, value in view.disclosed[member].items():
            snapshot.add(Item(f"{member}'s disclosure {name!r}", "result"), value, 1)
    return snapshot


def _add_messages(snapshot: Snapshot, messages: Sequence[Message]) -> None:
    links: defaultdict[str, list[Message]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for position, message in enumerate(messages):
        link = f"{message.sender} -> {message.receiver}"
        name = f"{link} {message.tag}"
        seen[name] += 1
        item = Item(f"{name} #{seen[name]}", "message")
        snapshot.add(item, message.payload, position / len(messages), [message.size])
        links[link].append(message)
    for link, sent in links.items():
        tags = zlib.crc32(repr([message.tag for message in sent]).encode())
        facts = [len(sent), sum(message.size for message in sent), tags]
        snapshot.add(Item(f"{link} (all messages)", "message"), None, 1, facts)
