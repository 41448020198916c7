"""A first SOM scenario for the user's tables, as `ppsom new` prints it. Each guess has a comment."""

from pathlib import Path
from typing import Any

import attrs
import tomli

from ppsom.errors import InputError
from ppsom.scenario.draft import columns, ids, layout
from ppsom.scenario.draft.sources import Request, read_sources
from ppsom.scenario.draft.writing import Draft
from ppsom.scenario.job import Job, prepare
from ppsom.scenario.loading import load_scenario
from ppsom.task.partition import HORIZONTAL, VERTICAL, is_vertical

_SMALL_MAP = {"protocol": "plain", "params.shape": [1, 2], "params.clusters": 1, "params.epochs": 1}


def draft(
    paths: list[Path], parties: int | None, partition: str | None, folder: Path | None = None, **options: Any
) -> str:
    """Return a scenario in TOML that runs: a party per file, or one file split among `parties` (default 2).

    `folder` is where the scenario will be saved, if that is known. `options` are the other fields of `Request`.
    """
    request = Request(paths=paths, parties=parties, partition=partition, **options)
    sources = read_sources(request)
    if len(sources) > 1:
        partition = request.partition or (VERTICAL if request.by_position else layout.guess_partition(sources))
    joined = len(sources) > 1 and is_vertical(partition)
    if joined and not request.by_position:
        ids.join(sources)
    elif not joined:
        for source in sources:
            ids.name_rows(source)
    label = columns.choose(sources, partition, request.label)
    if partition is None:
        partition = VERTICAL if len(sources[0].columns(label)) >= request.count else HORIZONTAL
    columns.check_enough(sources, label, request.count, partition)
    drafted = Draft(request, sources, partition, label)
    job = _try_out(drafted.text())
    traffic = job.protocol.traffic(job.public)
    return attrs.evolve(drafted, folder=folder).text(traffic, _traffic_on_three_servers(job))


def _try_out(text: str) -> Job:
    """Refuse a draft that a run would refuse, by training a tiny map in the clear."""
    keys = tomli.loads(text)
    try:
        job = prepare(load_scenario(keys))
        small = prepare(load_scenario(keys, _SMALL_MAP))
        if small.task.reference:
            small.task.reference(small.public, small.inputs)
    except InputError as error:
        raise InputError(
            f"no draft would run. {error.reason.rstrip('.')}. (`ppsom new` takes such keys as options: see its --help)"
        ) from None
    return job


def _traffic_on_three_servers(job: Job) -> int | None:
    """Under `tolerate = 1`, if that is another way to run the job."""
    public = attrs.evolve(job.public, asked_tolerate=1)
    try:
        job.task.settle(public)
    except InputError:
        return None
    return job.protocol.traffic(public) if len(public.servers) == 3 else None
