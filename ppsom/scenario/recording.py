"""Keeping a job in a run folder while it runs, however it ends."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import attrs

from ppsom.errors import Error, InputError, RunError
from ppsom.privacy.guarantee import unit
from ppsom.runs import Outcome
from ppsom.runs.plain_json import jsonable
from ppsom.runs.writer import FolderWriter
from ppsom.scenario import log, own_code
from ppsom.scenario.job import Job
from ppsom.scenario.model import Scenario
from ppsom.scenario.promise import noise_guarantee, not_private
from ppsom.task.partition import is_vertical
from ppsom.transcript import Transcript


def folder_for(scenario: Scenario, out: str | os.PathLike[str] | None, suffix: str = "", reuse: bool = False) -> Path:
    """`out`, or else the first of runs/NAME, runs/NAME-2, ... that is free now; with `reuse`, the one before it."""
    if out is not None:
        return Path(out)
    stem = ("run" if scenario.origin == "the scenario" else Path(scenario.origin).stem) + suffix

    def numbered(number: int) -> Path:
        return Path("runs", stem if number <= 1 else f"{stem}-{number}")

    free = next(number for number in count(1) if not os.path.lexists(numbered(number)))
    return numbered(free - 1 if reuse else free)


def claim_folder(scenario: Scenario, out: str | os.PathLike[str] | None, suffix: str = "") -> Path:
    """As `folder_for`, but make a folder of our own choice at once, so that no run beside this one takes it too."""
    if out is not None:
        return Path(out)
    while True:
        folder = folder_for(scenario, None, suffix)
        try:
            folder.mkdir(mode=0o700, parents=True)
        except OSError as error:
            if not os.path.lexists(folder):  # otherwise another run was first
                raise InputError(f"cannot make the run folder {folder}: {error.strerror}") from None
        else:
            return folder


@contextmanager
def recording(
    scenario: Scenario, job: Job, folder: Path, record: str, warnings: Sequence[str], **facts: Any
) -> Iterator[FolderWriter]:
    """Make the folder. If the block fails, the summary says how, and the error says where the transcript is."""
    public, keys = job.public, scenario.keys
    settings = {
        "record": record,
        "network": keys.network and attrs.asdict(keys.network),
        "fault": [attrs.asdict(fault) for fault in keys.fault],
        "cheat": own_code.cheat_names(scenario),
    }
    summary = {
        **{
            key: getattr(public, key)
            for key in ("task", "protocol", "partition", "preprocessing", "parties", "helpers")
        },
        **({"servers": public.servers, "tolerate": public.tolerate} if job.protocol.on_servers else {}),
        "adversary": public.adversary,
        **_privacy(scenario, job),
        "open": public.open,
        "params": public.params,
        "discloses": job.discloses(),
        "warnings": list(warnings),
        "file_warnings": job.warnings,
        **dict.fromkeys(("cost", "matched", "matches_plain", "seconds", "network_seconds")),
        **facts,
    }
    for warning in warnings:
        log.warning(warning)
    try:
        writer = FolderWriter(folder, public, settings, summary)
    except OSError as error:
        raise RunError(f"cannot write to {folder}: {error.strerror}") from error
    log.info("run started", task=public.task, protocol=public.protocol, folder=str(folder))
    try:
        yield writer
    except KeyboardInterrupt as interrupt:
        _give_up(writer, "interrupted", "interrupted")
        raise KeyboardInterrupt(f"interrupted; the transcript so far is in {folder}") from interrupt
    except (OSError, sqlite3.Error) as error:
        cause = f"cannot write to {folder}: {getattr(error, 'strerror', None) or error}"
        _give_up(writer, "failed", cause)
        raise RunError(f"{cause}; the transcript so far is kept") from error
    except Exception as error:
        _give_up(writer, "failed", str(error))
        if isinstance(error, Error):
            error.folder = folder
        raise
    log.info("run finished", seconds=writer.summary["seconds"], **writer.summary["cost"])


def settled_params(job: Job, outputs: Any) -> dict[str, Any]:
    """The parameters, with those that the parties settled as they ran."""
    params = jsonable(job.public.params)
    for output in outputs.values():
        params |= output.params if isinstance(output, Outcome) else {}
    return params


def matched_rows(outputs: Any) -> dict[str, list[int]] | None:
    """{party: [rows used, rows held]}, if the run matched ids."""
    return next((out.matched for out in outputs.values() if isinstance(out, Outcome) and out.matched), None)


def _privacy(scenario: Scenario, job: Job) -> dict[str, Any]:
    if not (job.public.privacy and job.task.spent):
        return {}
    spent, vertical = job.task.spent(job.public), is_vertical(job.public.partition)
    figures = {"unit": unit(vertical), "spent": spent.epsilon, "spent_delta": spent.delta}
    sentence = f"{noise_guarantee(job)} All must follow the protocol, and no more may collude than is tolerated."
    if not_private(scenario, job):
        sentence = f"None, for the reason in the warning. It would otherwise be this. {sentence}"
    return {"privacy": attrs.asdict(job.public.privacy) | figures, "guarantee": sentence}


def _give_up(writer: FolderWriter, status: str, cause: str) -> None:
    with suppress(OSError):  # the summary that is there already says "incomplete"
        writer.finish(status, error=cause)
        with suppress(InputError):
            writer.finish(status, cost=attrs.asdict(Transcript.open(writer.path).cost()))
