"""A sweep's grid: every setting, checked, times its repeats."""

import hashlib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from ppsom.errors import InputError, suggest
from ppsom.leakage.attack import Attack
from ppsom.runs.plain_json import jsonable, to_json
from ppsom.scenario import own_code
from ppsom.scenario.auditing import as_attack, check_membership
from ppsom.scenario.job import Job, outline, prepare
from ppsom.scenario.loading import Source, load_scenario, parse_value
from ppsom.scenario.model import Scenario
from ppsom.tables import limits
from ppsom.transcript import encode

MOST_CELLS = 100_000


@attrs.frozen
class Wishes:
    """What to do with each run. `coalitions` None means those that the audit picks."""

    audit: bool = False
    coalitions: Sequence[Sequence[str]] | None = None
    keep_runs: bool = False
    attacks: tuple[str, ...] = ()
    membership: bool = False
    folder: Path = attrs.Factory(Path.cwd)

    def own_attacks(self) -> list[Attack]:
        """Imported from the folder in which the sweep began, whichever process asks."""
        return [as_attack(own_code.import_function(name, self.folder)) for name in self.attacks]

    def identity(self) -> list[Any]:
        """All of this that could change a cell's rows, with the attacks' code."""
        files = (own_code.module_file(name, self.folder) for name in self.attacks)
        code = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file]
        return [self.audit, self.coalitions, self.keep_runs, self.attacks, self.membership, code]


@attrs.frozen(eq=False)
class Cell:
    """One run. `name` changes with anything that could change its rows. A refused cell has no scenario."""

    setting: Mapping[str, Any]
    repeat: int
    name: str = ""
    scenario: Scenario | None = None
    refusal: str = ""


def parse_values(text: str) -> list[Any]:
    """Values split at the commas that are not inside a TOML string, list or table."""
    values, pending = [], ""
    for part in text.split(","):
        pending = f"{pending},{part}" if pending else part.lstrip()
        if not pending:
            raise InputError(f"{text!r} has an empty value")
        value = parse_value(pending.strip())
        if pending[0] not in "[{'\"" or value != pending.strip():
            values.append(value)
            pending = ""
    if pending:
        raise InputError(f"{pending!r} is not a TOML value; close its brackets, and quote the text inside them")
    return values


def plan_cells(
    source: Source, vary: Mapping[str, Sequence[Any]], repeats: int, overrides: Mapping[str, Any], wishes: Wishes
) -> list[Cell]:
    """A setting that cannot run becomes refused cells. If none can, the first one's error is raised."""
    _check_grid(vary, repeats, overrides)
    wishes.own_attacks()
    cells: list[Cell] = []
    for values in itertools.product(*vary.values()):
        setting = dict(zip(vary, values, strict=True))
        changes = {"tape_seed": None, **overrides, **setting}
        try:
            changes |= _shared_defaults(source, changes, vary.get("protocol", ()))
            cells += _repeats(load_scenario(source, changes), setting, repeats, wishes)
        except InputError as error:
            cells += [Cell(setting, repeat, refusal=str(error)) for repeat in range(repeats)]
    if all(cell.refusal for cell in cells):
        raise InputError(cells[0].refusal)
    return cells


def _check_grid(vary: Mapping[str, Sequence[Any]], repeats: int, overrides: Mapping[str, Any]) -> None:
    if repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}")
    if "tape_seed" in overrides:
        raise InputError("a sweep's runs use fresh tapes, so tape_seed cannot be set; vary it to fix them")
    for key, values in vary.items():
        if key in overrides:
            raise InputError(f"{key} is both set and varied")
        if not isinstance(values, list | tuple | range) or not values:
            raise InputError(f"{key} needs a list of values to vary over, not {values!r}")
    limits.check(repeats * math.prod(map(len, vary.values())), MOST_CELLS, "runs", "the sweep")
    for key, values in vary.items():
        if len({repr(value) for value in values}) < len(values):
            raise InputError(f"{key} lists a value twice; use repeats to run a setting again")


def _shared_defaults(source: Source, changes: Mapping[str, Any], protocols: Sequence[Any]) -> dict[str, Any]:
    """Where one of the protocols has defaults of its own, the others take them, so that all do the same job."""
    for name in protocols:
        with suppress(InputError):  # then the cells of that protocol are refused, and say why
            scenario = load_scenario(source, {**changes, "protocol": name})
            if keys := outline(scenario).protocol.own_defaults:
                params = jsonable(prepare(scenario).public.params)
                return {f"params.{key}": params[key] for key in keys}
    return {}


def _repeats(scenario: Scenario, setting: Mapping[str, Any], repeats: int, wishes: Wishes) -> Iterator[Cell]:
    job, keys = prepare(scenario), scenario.keys
    _check_audit(scenario, job, wishes)
    digest = _digest(scenario, job, [setting, wishes.identity()])
    record = keys.record or (None if wishes.audit or wishes.keep_runs else "headers")
    for repeat in range(repeats):
        own = attrs.evolve(keys, seed=keys.seed + repeat, record=record)
        yield Cell(setting, repeat, f"{digest}-{repeat}", Scenario(own, scenario.origin, scenario.folder.absolute()))


def _check_audit(scenario: Scenario, job: Job, wishes: Wishes) -> None:
    if wishes.audit and scenario.keys.record == "headers":
        raise InputError('an audit needs the payloads, which record = "headers" does not keep')
    if wishes.membership:
        check_membership(job.task)
    for name in itertools.chain(*wishes.coalitions or ()):
        if name not in job.public.actors:
            raise InputError(
                f"the coalition names {name!r}, who is not in this run; {suggest(name, job.public.actors)}"
            )


def _digest(scenario: Scenario, job: Job, more: Any) -> str:
    """Of the prepared data, the settings and the researcher's own code, but not of where the files lie."""
    keys = scenario.keys
    network = keys.network and attrs.asdict(keys.network)
    settings = [attrs.asdict(job.public), network, [attrs.asdict(fault) for fault in keys.fault], keys.record, more]
    settings += own_code.cheat_names(scenario).items()
    digest = hashlib.sha256(to_json(settings).encode() + encode(job.payloads))
    for file in own_code.code_files(scenario).values():
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
