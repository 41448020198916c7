"""`ppsom.run`: simulate a scenario into a run folder."""

import os
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs

from ppsom.collector import collecting_seldom
from ppsom.runs.reader import Run, load
from ppsom.runs.writer import refuse_existing
from ppsom.runtime.bus import Bus
from ppsom.runtime.faults import plant
from ppsom.runtime.party import Progress
from ppsom.runtime.tape import tape_key
from ppsom.scenario import own_code
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import Source, load_scenario
from ppsom.scenario.promise import cautions
from ppsom.scenario.recording import claim_folder, folder_for, matched_rows, recording, settled_params
from ppsom.scenario.room import Room
from ppsom.transcript.recorder import Recorder


@collecting_seldom()  # thousands of customers are millions of objects
def run(
    scenario: Source,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    progress: Progress | None = None,
) -> Run:
    """Run a scenario, given as a file or as a dict with the same keys, and return its folder, opened.

    `out` must not exist; the default is a new folder under runs/. `overrides` is {"params.epochs": 5, ...}.
    """
    loaded = load_scenario(scenario, overrides)
    keys, folder = loaded.keys, folder_for(loaded, out)
    if out is not None:
        refuse_existing(folder)
    job = prepare(loaded)
    room = Room(job, keys.record, folder)
    traffic = room.check()
    tapes = {name: tape_key(name, keys.tape_seed) for name in job.public.actors}
    record, warnings = keys.record or "full", cautions(loaded, job)
    folder = claim_folder(loaded, out)
    with recording(loaded, job, folder, record, warnings, estimated_bytes=traffic or None) as writer:
        start = time.perf_counter()
        network = keys.network.build() if keys.network else None
        bus = Bus(job.public.actors, Recorder(folder, payloads=record == "full"), network)
        faulty = plant(bus, keys.fault)
        writer.keep_secrets(job.payloads, tapes)
        own_code.keep_code(loaded, folder)
        done = job.simulate(tapes=tapes, bus=bus, progress=progress, foresee=partial(room.revise, writer.summary))
        seconds = time.perf_counter() - start
        silent = [name for name in job.cheats if name in job.inputs and name not in done.outputs]
        match = None if silent else job.compare(done)
        warnings += [f"{name}, who cheats, stopped before the end, and has no results." for name in silent]
        warnings += [f"The {fault.kind} fault of {fault.party} never struck." for p in faulty for fault in p.pending]
        writer.keep_results(done.outputs, done.disclosed)
        writer.finish(
            "done",
            params=settled_params(job, done.outputs),
            matched=matched_rows(done.outputs),
            warnings=warnings,
            cost=attrs.asdict(done.cost),
            matches_plain=match and bool(match.matches),
            compared_with=match and match.against,
            comparison=match.details if match else {},
            comparison_remarks=match.remarks if match else (),
            seconds=seconds,
            network_seconds=done.network_seconds if keys.network or done.network_seconds else None,
        )
    return attrs.evolve(load(folder), task=job.task)
