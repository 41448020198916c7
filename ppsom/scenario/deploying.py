"""Running one actor of a scenario as its own process, with only its own data.

All finish or all know: an actor saves its results once all have finished the protocol, says so, and reports success
only when every other has said the same. Whatever fails, what it has saved stays, and `resume` goes on from there.
"""

import os
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from ppsom.errors import Cheating, InputError, PartyFailed, RunError
from ppsom.runs import layout
from ppsom.runs.plain_json import jsonable
from ppsom.runs.reader import Run, load, read_summary
from ppsom.runs.writer import FolderWriter, refuse_existing, write_summary
from ppsom.runtime.actor import act, run_blocking, suspecting
from ppsom.runtime.cheating import Cheater, CheatingPort
from ppsom.runtime.checkpoints import Checkpoint
from ppsom.runtime.party import Party, Port, Progress
from ppsom.runtime.tape import tape_key
from ppsom.runtime.tls.frames import Lost, Silent
from ppsom.runtime.tls.mesh import Mesh, digest
from ppsom.runtime.tls.port import LinkPort
from ppsom.runtime.tls.session import MAX_NOTICE, Session, Stage
from ppsom.scenario import deployable, log, own_code
from ppsom.scenario.job import Job, check_announced, outline, prepare_inputs, settle, with_inputs
from ppsom.scenario.journal import (
    Journal,
    Standing,
    check_lasting_keys,
    common_checkpoint,
    discard_journal,
    saved_by_all,
)
from ppsom.scenario.loading import Source, blaming, load_scenario
from ppsom.scenario.model import Scenario
from ppsom.scenario.promise import cautions, foreseen_disclosures, promise
from ppsom.scenario.recording import claim_folder, folder_for, matched_rows, recording, settled_params
from ppsom.scenario.room import Room
from ppsom.transcript import decode, encode
from ppsom.transcript.recorder import Recorder


@attrs.frozen(kw_only=True)
class Options:
    """The options of `ppsom party`.

    `show` is given the promise and what is disclosed, before any connection is made. If the others' sizes turn out to
    add to what is disclosed, it is called again with that, before any data moves.
    """

    out: str | os.PathLike[str] | None = None
    key: Path | None = None
    listen: str | None = None
    timeout: float = 600.0
    resume: bool = False
    record_secrets: bool = False
    allow_insecure: bool = False
    allow_code: bool = False
    progress: Progress | None = None
    show: Callable[[str | None, list[str]], None] = lambda promise, discloses: None


@attrs.frozen
class Presence:
    """What an actor tells all the others when they meet. The nonces together name the attempt."""

    sizes: dict[str, Any]
    standing: Standing
    nonce: str


def deploy(scenario: Source, name: str, overrides: Mapping[str, Any] | None = None, **options: Any) -> Run:
    """Play `name` against the other actors' processes, and return this actor's own run folder."""
    return run_blocking(partial(deploy_async, load_scenario(scenario, overrides), name, Options(**options)))


async def deploy_async(scenario: Scenario, name: str, options: Options) -> Run:
    if not 0 < options.timeout < float("inf"):
        raise InputError(f"--timeout cannot be {options.timeout}; give a positive number of seconds")
    folder = folder_for(scenario, options.out, f"-{name}", reuse=options.resume)
    if not options.resume:
        _refuse_used(folder)
    _refuse_unwritable(folder)
    with blaming(scenario.origin):
        deployable.refuse_code([scenario.keys.task, *(cheat.code for cheat in scenario.keys.cheat)], options.allow_code)
        job = attrs.evolve(outline(scenario), cheats=own_code.cheats_of(scenario, only=name))
        topology, endpoints = deployable.places(scenario, job, name)
        deployable.refuse_insecure(scenario, job, options.allow_insecure)
        key = options.key or endpoints[name].certificate.with_suffix(".key")
        mesh = Mesh(name, topology, endpoints, key, deployable.terms(scenario, job), options.listen)
    if (summary := _finished_summary(folder, name)) is None:
        return await _Actor(scenario, job, mesh, folder, options).take_part()
    if summary.get("terms") != mesh.terms:
        raise InputError(
            f"{folder} holds a finished run of another scenario, or of another version of ppsom; "
            "choose a new folder with --out"
        )
    log.warning(f"The run in {folder} had finished before, so no data was read and nothing was run again.")
    discard_journal(folder)
    if summary.get("unconfirmed"):
        await mesh.tell_finished(summary["attempt"], summary["unconfirmed"], options.timeout)
        _note_unconfirmed(folder, [peer for peer in summary["unconfirmed"] if peer not in mesh.met])
    return load(folder)


class _Actor:
    def __init__(self, scenario: Scenario, job: Job, mesh: Mesh, folder: Path, options: Options) -> None:
        self._scenario, self._mesh, self._options, self._name = scenario, mesh, options, mesh.name
        own = prepare_inputs(scenario, job, only=self._name)
        self._job = with_inputs(job, own)
        self._sizes = _announceable(scenario, self._name, own[self._name].sizes if own else {})
        self._foreseen = foreseen_disclosures(scenario, self._job, self._sizes)
        self._journal = Journal(folder, self._name, (mesh.terms, self._job.payloads))

    async def take_part(self) -> Run:
        """Until all have met, a peer that is lost may come back."""
        mesh, journal, timeout = self._mesh, self._journal, self._options.timeout
        self._options.show(promise(self._scenario, self._job), self._foreseen)
        log.info("waiting for the others", party=self._name)
        try:
            while True:
                async with mesh.joined(timeout) as links:
                    if mesh.finished:
                        self._confirm(mesh.finished, [p for p in mesh.topology.peers(self._name) if p not in mesh.met])
                        return load(journal.folder)
                    async with Session(self._name, mesh.topology, links, timeout).opened() as session:
                        if roll := await self._call_roll(session):
                            await self._go_on(session, roll)
                            return load(journal.folder)
        except RunError as error:
            error.advice = self._advice()
            raise

    async def _call_roll(self, session: Session) -> dict[str, Presence] | None:
        own = attrs.asdict(Presence(self._sizes, self._journal.standing, secrets.token_hex(16)))
        try:
            with suspecting(self._job.public.is_active):
                roll = await session.serve(partial(session.meet, Stage.PRESENT, own, Presence))
                for party in self._job.public.parties:
                    check_announced(self._job, party, roll[party].sizes)
                return roll
        except Silent:
            raise
        except Lost as error:
            log.warning("waiting for the others again", because=str(error))
            return None

    async def _go_on(self, session: Session, roll: Mapping[str, Presence]) -> None:
        standings = {actor: presence.standing for actor, presence in roll.items()}
        if not (attempt := saved_by_all(standings)):
            check_lasting_keys(standings)
            attempt = await self._attempt(session, roll)
        self._confirm(attempt, list(session.links))
        _note_unconfirmed(self._journal.folder, await session.serve(session.farewell))

    async def _attempt(self, session: Session, roll: Mapping[str, Presence]) -> str:
        """Run the protocol, from the last common checkpoint. Return the attempt's name once all have saved."""
        scenario, options, journal = self._scenario, self._options, self._journal
        job = settle(scenario, self._job, {p: roll[p].sizes for p in self._job.public.parties})
        with blaming(scenario.origin):
            deployable.check_actors(job, self._mesh.topology)
        if further := [sentence for sentence in job.discloses() if sentence not in self._foreseen]:
            options.show(None, further)
        record = "full" if options.record_secrets and scenario.keys.record != "headers" else "headers"
        room = Room(job, scenario.keys.record if record == "full" else record, journal.folder, self._name)
        room.check()
        if not (options.resume and journal.folder.exists()):
            journal.folder = claim_folder(scenario, options.out, f"-{self._name}")
            refuse_existing(journal.folder)
        attempt = digest(jsonable(roll))  # uncut: a cheater picks its nonce last, and could search for a collision
        keepers = deployable.keepers(job)
        start = common_checkpoint({actor: roll[actor].standing for actor in keepers})
        if journal.standing.checkpoints and not start:
            without = [actor for actor in keepers if not roll[actor].standing.checkpoints]
            log.warning("starting afresh, since no checkpoint is common to all", without_any=", ".join(without))
        restored = journal.begin(attempt, start if self._name in keepers else None)
        resumed_from = start[0] if start else None
        facts = {"party": self._name, "terms": self._mesh.terms, "attempt": attempt, "resumed_from": resumed_from}
        with recording(scenario, job, journal.folder, record, cautions(scenario, job), **facts) as writer:
            keeper = _Keeper(journal, session, len(keepers), restored)
            with suspecting(job.public.is_active):
                await session.serve(partial(self._play, session, job, keeper, writer, record, room))
        return attempt

    async def _play(
        self, session: Session, job: Job, keeper: "_Keeper", writer: FolderWriter, record: str, room: Room
    ) -> None:
        name, key, start = self._name, tape_key(self._name, self._scenario.keys.tape_seed), time.perf_counter()
        recorder = Recorder(writer.path, payloads=record == "full")
        try:
            if self._options.record_secrets:
                writer.keep_secrets(job.payloads, {name: key})
            attempts = await session.meet(Stage.READY, writer.summary["attempt"], str)
            if others := [actor for actor in attempts if attempts[actor] != attempts[name]]:
                kind = Cheating if job.public.is_active else PartyFailed
                raise kind(f"{name} and {', '.join(others)} were told different things when all met")
            port = LinkPort(session, job.public.actors, recorder)
            me = Party(
                name,
                job.public,
                _with_any_cheat(port, job, name, key),
                key,
                progress=self._options.progress,
                keeper=keeper,
                foresee=partial(room.revise, writer.summary),
            )
            role = (job.run, decode(encode(job.payloads[name]))) if name in job.inputs else (job.helpers[name],)
            output = await act(me, *role)
            cost = await port.finish()
        finally:
            recorder.close()
        outputs = {name: output} if name in job.inputs or output is not None else {}
        facts = {"cost": attrs.asdict(cost), "sent": attrs.asdict(port.sent), "seconds": time.perf_counter() - start}
        writer.keep_results(outputs, {name: me.disclosed})
        self._journal.note_saved(
            jsonable({"params": settled_params(job, outputs), "matched": matched_rows(outputs), **facts})
        )
        await session.meet(Stage.SAVED)
        writer.finish("done", **self._journal.facts, unconfirmed=list(session.links))

    def _confirm(self, attempt: str, unconfirmed: list[str]) -> None:
        """Every actor is known to hold the results of `attempt`, so the run is done."""
        folder = self._journal.folder
        if attempt != self._journal.standing.saved:
            raise InputError(
                f"the others have finished this run, and {folder} does not hold {self._name}'s side of it; "
                "give --resume and the same --out as before"
            )
        summary = {key: value for key, value in read_summary(folder).items() if key != "error"}
        write_summary(folder, {**summary, **self._journal.facts, "status": "done", "unconfirmed": unconfirmed})
        discard_journal(folder)

    def _advice(self) -> str:
        standing, again = self._journal.standing, f"--resume --out {self._journal.folder}"
        if standing.saved:
            return (
                f"{self._name} has saved its results, but has not heard that all the others have. They are good "
                f"if any party reports success. To settle it, let all run again, {self._name} with {again}"
            )
        if standing.checkpoints or standing.keyed:
            return f"To go on from what is saved, let all run again, {self._name} with {again}"
        return ""


@attrs.define
class _Keeper:
    """Saves a protocol's checkpoints, and lets go of those that all `keepers` are known to have passed."""

    journal: Journal
    session: Session
    keepers: int
    restored: Checkpoint | None

    def checkpoint(self, checkpoint: Checkpoint) -> None:
        reached = self.session.heard(Stage.CHECKPOINT, int)
        self.journal.checkpoint(checkpoint, keep_from=min(reached.values()) if len(reached) == self.keepers else 0)
        self.session.announce(Stage.CHECKPOINT, int(checkpoint.epochs))

    def lasting_key(self, fresh: bytes) -> bytes:
        return self.journal.lasting_key(fresh)


def _with_any_cheat(port: Port, job: Job, name: str, key: bytes) -> Port:
    if name not in job.cheats:
        return port
    return CheatingPort(port, job.cheats[name], Cheater(name, job.public, job.payloads.get(name), key))


def _refuse_used(folder: Path) -> None:
    if (folder / layout.JOURNAL).is_dir():
        raise InputError(f"{folder} holds a run that did not finish; add --resume, or choose another folder with --out")
    refuse_existing(folder)


def _refuse_unwritable(folder: Path) -> None:
    """The folder is made only once all have met, and by then this fault would stop the others too."""
    if not folder.exists():
        parent = next(path for path in folder.absolute().parents if path.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise InputError(f"cannot make the run folder {folder}: {parent} is not a folder that you can write to")


def _finished_summary(folder: Path, name: str) -> dict[str, Any] | None:
    if not (folder / layout.SUMMARY).is_file():
        return None
    summary = read_summary(folder)
    return summary if summary["status"] == "done" and summary.get("party") == name else None


def _note_unconfirmed(folder: Path, peers: list[str]) -> None:
    """`peers` may not know that the run is done. It is, whether or not this can be written."""
    with suppress(OSError):
        write_summary(folder, {**read_summary(folder), "unconfirmed": peers})


def _announceable(scenario: Scenario, name: str, sizes: Any) -> dict[str, Any]:
    if (size := len(encode(jsonable(sizes)))) > MAX_NOTICE:
        raise InputError(
            f"{scenario.origin}: {name}'s public sizes and column names take {size:,} bytes, and a deployment "
            f"announces {MAX_NOTICE:,} at most; use fewer `columns`, or shorten their names with `rename`"
        )
    return jsonable(sizes)
