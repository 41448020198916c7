"""What a job costs: measured by running it in memory for a few seconds, and beyond that from its protocol's formula.

Time has no formula, since it depends on the machine. The bytes that are left are taken to go at the pace of the second
half of those that were rehearsed, in which the start-up costs no longer show.

A job that would send over 300 MB has its tables cut to 2,000 rows. The formula takes the parameters that the
rehearsal settles.
"""

import bisect
import sys
import time
from contextlib import AbstractContextManager
from typing import Literal

import attrs
from numba.core import event

from ppsom.runs import Public
from ppsom.runtime.bus import Bus
from ppsom.runtime.network import Network
from ppsom.scenario.job import Job
from ppsom.scenario.room import Room
from ppsom.task import same
from ppsom.transcript.recorder import Entry, Recorder

ENOUGH_SECONDS = 5.0
_MOST_SECONDS = 30.0
_ENOUGH_BYTES = 20 << 20  # well past any set-up


@attrs.frozen
class Estimate:
    """A figure is None where nothing is known. `seconds` and `memory_bytes` are for all actors on this one machine.

    basis: "measured" if the whole job was rehearsed; "extrapolated" if a part was; "at least" if a part was, and the
        rest depends on the data; "formula" if none was.
    network_seconds: how long the messages would take on the scenario's network, if it has one.
    """

    basis: Literal["measured", "extrapolated", "at least", "formula"]
    bytes: int | None
    seconds: float | None = None
    memory_bytes: int | None = None
    network_seconds: float | None = None


class _Enough(BaseException):
    """Ends a rehearsal, past any handler in the protocol's code."""


class _Meter(Recorder):
    """Records only how many bytes had been sent by when."""

    def __init__(self) -> None:
        super().__init__(payloads=False)
        self.totals, self.times = [0], [0.0]
        self._start = time.perf_counter()

    def add(self, entry: Entry) -> bool:
        self.totals.append(total := self.totals[-1] + entry.size)
        self.times.append(now := self.elapsed())
        if now > (ENOUGH_SECONDS if total > _ENOUGH_BYTES else _MOST_SECONDS):
            raise _Enough
        return super().add(entry)

    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    def leave_out(self, seconds: float) -> None:
        self._start += seconds

    def seconds_per_byte(self) -> float:
        half = bisect.bisect_right(self.totals, self.totals[-1] // 2) - 1
        return (self.times[-1] - self.times[half]) / max(self.totals[-1] - self.totals[half], 1)


def by_formula(job: Job) -> Estimate:
    return Estimate("formula", job.protocol.traffic(job.public) or None, memory_bytes=_memory(job))


def rehearse(job: Job, sample: Job, network: Network | None, room: Room) -> Estimate:
    """The cost of `job`, from a run of `sample`, which is the same job or one with fewer rows."""
    meter, foreseen = _Meter(), 0

    def foresee(public: Public, more: int) -> None:
        """The parameters that the sample settles as it runs stand for the job's."""
        nonlocal job, foreseen
        if attrs.has(type(public.params)):
            before, now = (attrs.asdict(each.params, recurse=False) for each in (sample.public, public))
            found = {key: now[key] for key in now if not same(now[key], before[key])}
            params = attrs.evolve(job.public.params, **found)
            job = attrs.evolve(job, public=attrs.evolve(job.public, params=params))
        foreseen = room.check(job.public, more)

    is_whole, bus, finished = sample is job, Bus(sample.public.actors, meter, network), False
    try:
        with _without_compiling(meter):
            sample.simulate(bus=bus, cheats={}, foresee=foresee)
        finished = True
    except _Enough:
        pass
    sent, seconds, formula = meter.totals[-1], meter.elapsed(), job.protocol.traffic(job.public)
    on_network = max(port.time for port in bus.ports.values()) if network else None
    if finished and is_whole:
        return Estimate("measured", sent, seconds, _memory(job) or _peak_memory(), on_network)
    if formula <= sent:
        return Estimate("at least", max(sent, foreseen), seconds, _memory(job), on_network)
    seconds += (formula - sent) * meter.seconds_per_byte()
    return Estimate("extrapolated", formula, seconds, _memory(job), on_network and on_network * formula / sent)


def _without_compiling(meter: _Meter) -> AbstractContextManager[object]:
    """Kernels are compiled on their first use on a machine, and a later run finds them in the cache."""

    class Pause(event.TimingListener):
        counted = 0.0

        def on_end(self, ended: object) -> None:
            super().on_end(ended)
            if self.done:
                meter.leave_out(self.duration - self.counted)
                self.counted = self.duration

    return event.install_listener("numba:compile", Pause())


def _memory(job: Job) -> int | None:
    return job.protocol.memory(job.public) or None


def _peak_memory() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
