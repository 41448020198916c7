"""Running one cell of a sweep, in whichever process, and describing it as rows."""

import json
import logging
import shutil
from collections.abc import Iterable, Mapping
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from typing import Any

from ppsom.errors import Error
from ppsom.leakage.findings import NOT_EXAMINED, Finding
from ppsom.runs.plain_json import jsonable
from ppsom.runs.reader import Run
from ppsom.scenario.auditing import audit
from ppsom.scenario.log import LOGGER
from ppsom.scenario.running import run
from ppsom.scenario.sweep.grid import Cell, Wishes

Row = dict[str, Any]

MEASURES = ("messages", "bytes", "rounds", "seconds", "network_seconds", "matches_plain")
FINDING = ("attack", "coalition", "victim", "source", "what", "metric", "recovered", "baseline", "p_value", "leak")
MEMBERSHIP = ("recovered_low", "recovered_high", "epsilon_at_least")
LAST = (*FINDING, "tolerated", *MEMBERSHIP, "attacks_tried", "not_examined", "run", "warnings", "error")


def task_measures(names: Iterable[str]) -> list[str]:
    """Of a row's or a table's columns, the task's own measures, which stand between MEASURES and LAST."""
    after = islice(dropwhile(lambda name: name != MEASURES[-1], names), 1, None)
    return list(takewhile(lambda name: name not in LAST, after))


def run_cell(cell: Cell, wishes: Wishes, folder: Path) -> list[Row]:
    """A row for each finding, or one row if there is none. Whatever goes wrong is reported in the row."""
    if cell.scenario is None:
        return failed(cell, cell.refusal)
    shutil.rmtree(folder, ignore_errors=True)  # left by an attempt whose process died
    row: Row = {}
    # A run's warnings go in its row. With no handler, a worker would also print them for every run.
    LOGGER.addHandler(silence := logging.NullHandler())
    try:
        done = run(cell.scenario, folder)
        row = _described(done)
        findings = _findings(done, wishes) if wishes.audit else [{}]
    except Exception as error:
        cause = error.description if isinstance(error, Error) else f"{type(error).__name__}: {error}"
        return failed(cell, cause, row)
    finally:
        LOGGER.removeHandler(silence)
    return [_flat({**cell.setting, "repeat": cell.repeat, "status": "done", **row, **found}) for found in findings]


def failed(cell: Cell, cause: str, known: Row | None = None) -> list[Row]:
    return [_flat({**cell.setting, "repeat": cell.repeat, "status": "failed", **(known or {}), "error": cause})]


def _described(done: Run) -> Row:
    summary = done.summary
    measures = {**summary["cost"], **summary}
    return {
        **{key: summary[key] for key in ("task", "protocol", "partition", "preprocessing", "open")},
        "parties": len(done.public.parties),
        "adversary": done.public.adversary,
        "seed": done.public.seed,
        "warnings": " ".join(summary["warnings"]),
        **{f"params.{key}": value for key, value in summary["params"].items()},
        **{key: measures[key] for key in MEASURES},
        **done.task.measures(done.task.typed_run(done)),
    }


def _findings(done: Run, wishes: Wishes) -> list[Row]:
    audited = audit(done, wishes.coalitions, wishes.own_attacks(), membership=wishes.membership)
    untouched = [name for name, state in audited.coverage.items() if state == NOT_EXAMINED]
    common = {"attacks_tried": ",".join(audited.attacks), "not_examined": ",".join(untouched)}
    return [common | row for row in list(map(_finding, audited.findings)) or [{}]]


def _finding(finding: Finding) -> Row:
    row = {key: getattr(finding, key) for key in (*FINDING, "tolerated")} | {"coalition": ",".join(finding.coalition)}
    return row | dict(zip(MEMBERSHIP, (*finding.interval, finding.epsilon_at_least))) if finding.interval else row


def _flat(row: Mapping[str, Any]) -> Row:
    """Lists and tables become JSON text."""
    return {
        key: json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
        for key, value in jsonable(row).items()
    }
