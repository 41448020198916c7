"""A researcher's own code, named as "module:NAME", and the task that runs a lone coroutine."""

import inspect
import shutil
import sys
from decimal import Decimal
from importlib import import_module, util
from pathlib import Path
from typing import Any

from ppsom.errors import InputError, suggest
from ppsom.runs import Public, layout
from ppsom.scenario.loading import blaming
from ppsom.scenario.model import Scenario
from ppsom.task import Holding, Prepared, Protocol, Task

PROTOCOL_NAME = "own"


def import_function(name: str, folder: Path = Path(), file: Path | None = None) -> Any:
    """The function or manifest `name`, from `file`, from a module in `folder`, or else from an installed one."""
    module_name, _, function = name.partition(":")
    if not all(part.isidentifier() for part in [*module_name.split("."), function]):
        raise InputError(f"{name!r} is not of the form module:function")
    file = file or module_file(name, folder)
    sys.path.insert(0, str(folder.resolve()))
    try:
        module = _execute(module_name, file) if file else import_module(module_name)
    except Exception as error:
        raise InputError(f"cannot import {module_name!r} for {name}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(folder.resolve()))
    if not hasattr(module, function):
        known = [key for key, value in vars(module).items() if callable(value) or isinstance(value, Task)]
        raise InputError(f"module {module_name!r} has no {function!r}; {suggest(function, known)}")
    return getattr(module, function)


def task_file(scenario: Scenario) -> Path | None:
    """The file beside the scenario that holds its own task, if there is one."""
    task = scenario.keys.task
    return module_file(task, scenario.folder) if isinstance(task, str) and ":" in task else None


def cheats_of(scenario: Scenario, only: str | None = None) -> dict[str, Any]:
    """Each cheater's function; with `only`, no other party's is imported."""
    cheats = {}
    with blaming(scenario.origin):
        for cheat in scenario.keys.cheat:
            if cheat.party in cheats:
                raise InputError(f"{cheat.party} has two [[cheat]] entries; let one function call both")
            if only in (None, cheat.party):
                named = isinstance(cheat.code, str)
                cheats[cheat.party] = import_function(cheat.code, scenario.folder) if named else cheat.code
    return cheats


def cheat_names(scenario: Scenario) -> dict[str, str]:
    """What a run folder calls each cheater's function."""
    return {
        cheat.party: cheat.code if isinstance(cheat.code, str) else _name_of(cheat.code)
        for cheat in scenario.keys.cheat
    }


def code_files(scenario: Scenario) -> dict[str, Path]:
    """The files beside the scenario that hold its task and cheats, by the name under which a run folder keeps them."""
    files = {layout.CODE: task_file(scenario)}
    for party, name in cheat_names(scenario).items():
        files[layout.CHEAT_CODE.format(party)] = module_file(name, scenario.folder)
    return {kept: file for kept, file in files.items() if file}


def keep_code(scenario: Scenario, folder: Path) -> None:
    """So that a replay needs only the run folder."""
    for kept, file in code_files(scenario).items():
        shutil.copyfile(file, folder / kept)


def task_of(coroutine: Any) -> Task:
    """The manifest of a lone coroutine. Its `discloses` attribute, if it has one, is its list of sentences."""
    if not inspect.iscoroutinefunction(coroutine):
        raise InputError(f"task must be a name, a manifest or an `async def protocol(me, value)`, not {coroutine!r}")
    said = getattr(coroutine, "discloses", ["This protocol declares nothing; `ppsom.leak_test` can examine it."])
    sentences = [said] if isinstance(said, str) else said
    protocol: Protocol = Protocol(
        run=coroutine, discloses=lambda public: sentences, on_servers=True, resists_cheats=True
    )
    return Task(
        summary="A researcher's own coroutine",
        params=None,
        parties=(1, None),
        prepare=_prepare,
        protocols={PROTOCOL_NAME: protocol},
    )


def is_lone_coroutine(task: Task) -> bool:
    """Whether `task_of` made this manifest."""
    return PROTOCOL_NAME in task.protocols


def _name_of(function: Any) -> str:
    return f"{getattr(function, '__module__', '')}:{getattr(function, '__name__', type(function).__name__)}"


def module_file(name: str, folder: Path) -> Path | None:
    """The file in `folder` that holds the module of "module:function", if there is one."""
    file = folder.joinpath(*name.partition(":")[0].split(".")).with_suffix(".py")
    return file if file.is_file() else None


def _execute(module_name: str, file: Path) -> Any:
    """Afresh, so that an edited file, or another folder's file of the same name, is the one that runs."""
    module: Any = util.module_from_spec(util.spec_from_file_location(module_name, file))  # type: ignore[arg-type]
    sys.modules.setdefault(module_name, module)
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def _prepare(holding: Holding, public: Public) -> Prepared:
    """The party's `input`, or its table as {column: float64 array, or list of text}."""
    table = holding.table
    if table is None:
        return Prepared(_with_floats(holding.input))
    holding.row_ids()  # refuses gaps and repeats
    values = {
        name: table.text(name) if name in holding.id else table.column(name, holding.spelling).values
        for name in table.names
    }
    return Prepared(values, {"rows": len(table), "columns": len(holding.columns)})


def _with_floats(value: Any) -> Any:
    """A scenario keeps long decimals exactly, which a payload cannot."""
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    if isinstance(value, dict):
        return {key: _with_floats(item) for key, item in value.items()}
    return float(value) if isinstance(value, Decimal) else value
