"""The list that joins tasks, protocols and attacks. Entries are "module:NAME" below `ppsom`, imported on first use."""

from importlib import import_module
from typing import Any

import attrs

from ppsom.errors import InputError, suggest
from ppsom.runtime import Helper
from ppsom.task import Protocol, Task
from ppsom.task.pooling import pooled


@attrs.frozen
class Entry:
    """`attacks` are modules below `ppsom.leakage.attacks`, each with a tuple ATTACKS."""

    task: str
    protocols: dict[str, str]
    attacks: tuple[str, ...] = ()


def _entry(package: str, *attacks: str, **protocols: str) -> Entry:
    """A package with task.py, secure.py and paper.py, and any further protocols."""
    named = {"secure": "secure", "paper": "paper"} | {name.replace("_", "-"): home for name, home in protocols.items()}
    return Entry(f"{package}.task:TASK", {name: f"{package}.{home}:PROTOCOL" for name, home in named.items()}, attacks)


def _sound(module: str, *attacks: str) -> Entry:
    """One module whose published protocol is sound, so that `paper` and `secure` are the same."""
    return Entry(f"{module}:TASK", dict.fromkeys(("secure", "paper"), f"{module}:PROTOCOL"), attacks)


TASKS = {
    "som": _entry("som", "som", open_winners="open_winners"),
    "sum": _entry("blocks.sums", "blocks.sums"),
    "sum-to-product": Entry(
        "blocks.sum_to_product:TASK", {"paper": "blocks.sum_to_product:PROTOCOL"}, ("som.sum_to_product",)
    ),
    "union": _entry("blocks.union", "blocks.overlaps"),
    "intersection-size": _entry("blocks.intersection", "blocks.overlaps"),
    "scalar-product": _entry("blocks.scalar_product", "blocks.scalar_product", paillier="paillier"),
    "oblivious-transfer": _sound("blocks.transfer"),
    "polynomial": _sound("blocks.polynomial"),
    "k-anonymity": _sound("mining.anonymity.task", "mining.anonymity"),
    "id3": _entry("mining.id3", "mining.id3"),
    "association-rules": _entry("mining.rules", "mining.rules"),
    "em": _entry("mining.em", "mining.em"),
    "frequency": _entry("mining.frequency", "mining.frequency"),
    "naive-bayes": _entry("mining.bayes", "mining.bayes"),
    "classify": _entry("mining.classify", "mining.classify"),
}


def entry(task: str) -> Entry:
    if task not in TASKS:
        raise InputError(f"unknown task {task!r}; {suggest(task, TASKS)}")
    return TASKS[task]


def protocol_names(task: str) -> list[str]:
    """A task's own protocols, and `plain` if it has a reference."""
    return [*entry(task).protocols, *["plain"] * bool(find_task(task).reference)]


def find_task(task: str) -> Task:
    return _load(entry(task).task)


def find_protocol(task: str, protocol: str) -> Protocol:
    if protocol not in protocol_names(task):
        raise InputError(f"task {task!r} has no protocol {protocol!r}; {suggest(protocol, protocol_names(task))}")
    spec = find_task(task)
    if protocol == "plain" and spec.reference:
        return pooled(spec.reference, spec.recipients)
    return _load(entry(task).protocols[protocol])


def find_attacks(task: str) -> list[Any]:
    """The attacks written for a task; none for a researcher's own."""
    modules = TASKS[task].attacks if task in TASKS else ()
    return [attack for module in modules for attack in _load(f"leakage.attacks.{module}:ATTACKS")]


def preprocessing_helpers(preprocessing: str) -> dict[str, Helper]:
    """The helpers that a source of correlated randomness needs. The default has none, and spares loading the engine."""
    return {} if preprocessing == "ot" else _load("engine:helpers")(preprocessing)


def _load(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(import_module(f"ppsom.{module}"), attribute)
