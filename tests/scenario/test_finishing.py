"""All finish or all know, and `resume` finishes the rest. Three processes train a map, and one of them has a mishap."""

import errno
import multiprocessing
import os
import socket
from functools import partial
from itertools import count, permutations

import numpy as np
import pytest

import ppsom
from benchmarks.loopback import endpoints
from ppsom.prototypes.keeping import kept_weights
from ppsom.runs.writer import FolderWriter
from ppsom.runtime.tls import mesh
from ppsom.runtime.tls.frames import Framed, Kind
from ppsom.runtime.tls.port import LinkPort
from ppsom.runtime.tls.session import Session
from ppsom.scenario import deploying
from ppsom.scenario.journal import Journal
from ppsom.task import same
from ppsom.transcript import decode

NAMES = "abc"
TABLES = np.random.default_rng(0).normal(size=(3, 12, 2))
SOM = {
    "task": "som",
    "partition": "vertical",
    "open": ["cells"],
    "tolerate": 1,
    "params": {"shape": [2, 2], "epochs": 2},
}
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "ppsom.som.manifest"])


def scenario_in(folder):
    return {**SOM, "party": [{**place, "data": table} for place, table in zip(endpoints(NAMES, folder), TABLES)]}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    return ppsom.run(scenario_in(folder), folder / "run")


def cut(peer, what, messages):
    """End the link to `peer` in place of the notice `what`, or of the message that has `what` others after it."""
    post, numbers = Framed.post, count(1)

    def failing(link, *frames):
        kind, body = frames[-1]
        if link.peer == peer and (
            (kind == Kind.NOTICE and decode(body)[0] == what)
            or (kind == Kind.MESSAGE and messages[peer] - next(numbers) == what)
        ):
            socket.socket.shutdown(link.stream.socket, socket.SHUT_RDWR)
        post(link, *frames)

    Framed.post = failing


def die(owner, method, afterwards, messages):
    owner = owner or deploying  # a module cannot be handed to another process
    original = getattr(owner, method)
    setattr(owner, method, lambda *args, **options: (afterwards and original(*args, **options), os._exit(9)))


def fill_disk(messages):
    def refuse(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    FolderWriter.keep_results = refuse


DEATHS = {
    "after a checkpoint that it has not announced": (Journal, "checkpoint", True),
    "before it says that it has finished": (LinkPort, "finish", False),
    "before it saves": (FolderWriter, "keep_results", False),
    "before it notes that it has saved": (Journal, "note_saved", False),
    "before it says that it has saved": (Journal, "note_saved", True),
    "before it reports success": (FolderWriter, "finish", False),
    "before it discards its checkpoints": (None, "discard_journal", False),
    "before its farewell": (Session, "farewell", False),
}


def mishaps():
    for name, peer in permutations(NAMES, 2):
        for what in (2, 1, 0, "FINISHED", "SAVED", "DONE"):
            yield f"{name} to {peer} is cut at {what}", name, partial(cut, peer, what)
    for name in NAMES:
        for stage, death in DEATHS.items():
            yield f"{name} dies {stage}", name, partial(die, *death)
        yield f"{name} has a full disk", name, fill_disk


SAMPLE = {"b to a is cut at SAVED", "b dies before it says that it has saved", "c has a full disk"}


def party(scenario, name, folder, mishap, resume):
    mesh.LINGER_SECONDS = 5
    if mishap:
        mishap()
    try:
        deploying.deploy(scenario, name, out=folder / name, timeout=60, resume=resume)
    except ppsom.RunError:
        os._exit(1)


def exit_codes(scenario, folder, mishaps, resume):
    started = [PROCESSES.Process(target=party, args=(scenario, n, folder, mishaps.get(n), resume)) for n in NAMES]
    for process in started:
        process.start()
    for process in started:
        process.join()
    return [process.exitcode for process in started]


def all_hold_the_map(folder, undisturbed):
    outputs = {name: ppsom.load(folder / name).outputs[name] for name in NAMES}
    maps = (kept_weights(undisturbed.public, outcomes) for outcomes in (outputs, undisturbed.outputs))
    files = (folder / name / "parties" / name / "model.bin" for name in NAMES)
    return same(outputs, dict(undisturbed.outputs)) and np.array_equal(*maps) and all(map(os.path.isfile, files))


@pytest.mark.parametrize(
    ("name", "mishap"),
    [pytest.param(*case, id=id_, marks=[] if id_ in SAMPLE else pytest.mark.slow) for id_, *case in mishaps()],
)
def test_all_hold_the_map_or_nobody_reports_success(tmp_path, undisturbed, name, mishap):
    scenario, links = scenario_in(tmp_path), undisturbed.transcript.costs("link")
    messages = {peer: cost.messages for (sender, peer), cost in links.items() if sender == name}
    if getattr(mishap, "func", None) is cut and mishap.args[1] in range(messages[mishap.args[0]], 3):
        pytest.skip("this link has fewer messages")
    codes = exit_codes(scenario, tmp_path, {name: partial(mishap, messages)}, resume=False)
    summaries = [ppsom.load(tmp_path / name).summary for name in NAMES]
    assert any(codes) or any(summary["unconfirmed"] for summary in summaries), "the mishap never struck"
    if 0 in codes or any(summary["status"] == "done" for summary in summaries):
        assert all_hold_the_map(tmp_path, undisturbed)
    assert exit_codes(scenario, tmp_path, {}, resume=True) == [0, 0, 0]
    assert all_hold_the_map(tmp_path, undisturbed)
    for name in NAMES:
        assert ppsom.load(tmp_path / name).summary["status"] == "done" and not (tmp_path / name / ".resume").exists()
