"""The truth for `unmask-inputs`: what each party gives the engine, seen by running the protocol again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.runs import View
from ppsom.runtime import Party
from ppsom.runtime.bus import Bus
from ppsom.scenario.job import Job
from ppsom.scenario.tasks import find_protocol
from ppsom.task import Task
from ppsom.transcript.recorder import Recorder


def truth_of(task: Task) -> Callable[..., NDArray[np.int64]]:
    """A truth function for one run of `task`, which it repeats once, from the recorded tapes."""
    given: dict[str, set[int]] = defaultdict(set)

    def engine_inputs(world: View, victim: str, coalition: Sequence[str]) -> NDArray[np.int64]:
        """The victim's distinct words, but for 0 and those that the coalition gave too."""
        if not given:
            _run_again(task, task.typed_view(world), given)
        return np.sort(np.fromiter(given[victim].difference({0}, *(given[name] for name in coalition)), np.int64))

    return engine_inputs


def _run_again(task: Task, world: View, given: dict[str, set[int]]) -> None:
    protocol = find_protocol(task, world.public.task, world.public.protocol)

    async def run(me: Party, value: Any) -> Any:
        scheme: Any = engine.scheme_of(me)

        def noting(method: Callable[..., Any], place: int) -> Callable[..., Any]:
            def noted(*arguments: Any) -> Any:
                if (own := arguments[place]) is not None and own.dtype == np.uint64:
                    given[me.name].update(own.view(np.int64).ravel().tolist())
                return method(*arguments)

            return noted

        scheme.input, scheme.private_matrix = noting(scheme.input, 2), noting(scheme.private_matrix, 1)
        return await protocol.run(me, value)

    job = Job(task, attrs.evolve(protocol, run=run), world.public, world.inputs)
    job.simulate(tapes=world.tapes, bus=Bus(world.public.actors, Recorder(payloads=False)))
