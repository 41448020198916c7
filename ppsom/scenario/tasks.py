"""Finding a task's manifest: by a built-in name, as a researcher's "module:NAME", or from a recorded run."""

import sys
from pathlib import Path
from typing import Any

from ppsom.errors import InputError, suggest
from ppsom.homes import TASKS, fetch
from ppsom.runs import Record, layout
from ppsom.runs.reader import Run
from ppsom.scenario import own_code
from ppsom.task import Protocol, Task
from ppsom.task.pooling import pooled


def find_task(given: Any, folder: Path = Path(), file: Path | None = None) -> Task:
    """The manifest that a scenario's `task` stands for. Own code is in `file`, in `folder`, or installed."""
    if isinstance(given, str) and ":" not in given:
        if given not in TASKS:
            raise InputError(f"unknown task {given!r}; {suggest(given, TASKS)}")
        return fetch(TASKS[given], "TASK")
    found = own_code.import_function(given, folder, file) if isinstance(given, str) else given
    return found if isinstance(found, Task) else own_code.task_of(found)


def task_name(given: Any) -> str:
    """What a run folder calls it. An object goes by the global variable that holds it."""
    if isinstance(given, str):
        return given
    if not isinstance(given, Task):
        return f"{given.__module__}:{given.__name__}"
    for name, home in TASKS.items():
        if getattr(sys.modules.get(home), "TASK", None) is given:
            return name
    modules = {name: getattr(module, "__dict__", {}).copy() for name, module in sys.modules.copy().items()}
    holders = (f"{home}:{name}" for home in modules for name in modules[home] if modules[home][name] is given)
    return next(holders, f"{given.prepare.__module__}:manifest")


def task_of_run(run: Record, allow_code: bool = False) -> Task | None:
    """The manifest of a recorded run. None if only code that its folder names could give it, and is not allowed."""
    if isinstance(run, Run) and run.task:
        return run.task
    task = _named_by(run, allow_code)
    return task.private if task and run.public.privacy else task


def _named_by(run: Record, allow_code: bool) -> Task | None:
    name = run.public.task
    if ":" not in name:
        return find_task(name) if name else None
    kept = run.path / layout.CODE if isinstance(run, Run) else None
    return find_task(name, file=kept if kept and kept.is_file() else None) if allow_code else None


def protocols_of(task: Task) -> dict[str, Protocol]:
    """A task's own protocols, and `plain` if it has a reference."""
    return {**task.protocols, "plain": pooled(task, task.reference)} if task.reference else dict(task.protocols)


def find_protocol(task: Task, task_name: str, name: str) -> Protocol:
    if own_code.is_lone_coroutine(task):  # then `protocol` is only a label
        return task.protocols[own_code.PROTOCOL_NAME]
    protocols = protocols_of(task)
    if name not in protocols:
        raise InputError(f"task {task_name!r} has no protocol {name!r}; {suggest(name, protocols)}")
    return protocols[name]
