"""`ppsom.simulate`: run a coroutine among parties, in memory."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from ppsom import runtime
from ppsom.errors import InputError
from ppsom.runs import Public
from ppsom.runtime import Coroutine, Helper, Party, Simulation
from ppsom.runtime.actor import run_awaited, run_blocking
from ppsom.scenario.preprocessing import preprocessing_helpers


async def simulate_async(
    protocol: Coroutine,
    inputs: Mapping[str, Any],
    *,
    preprocessing: str = "ot",
    tolerate: int | None = None,
    servers: Sequence[str] | None = None,
    adversary: str = "passive",
    helpers: Mapping[str, Helper] | None = None,
    **options: Any,
) -> Simulation:
    """Run `protocol(me, inputs[name])` for every party; the result has `outputs`, `cost`, `transcript` and `view`.

    params: public settings, each party's own copy of which is `me.params`.
    preprocessing: "dealer" adds the trusted helper that deals the engine's randomness.
    tolerate, servers: as in a scenario. A server that is no party runs `protocol` too. Its value is zeros if the
        parties' inputs are arrays of numbers of one shape, which it is thereby told, and otherwise None.
    adversary: "active" has the engine check every gate. What the protocol sends by itself is its own affair.
    helpers: further actors, each run as `helper(me)`.
    cheats: {name: function}, each called as `cheat(me, message)` on what that actor sends and reads.
    tape_seed: fixes the tapes, for experiments; such a run is not private.

    It may be awaited under trio or asyncio. The protocol itself always runs under trio.
    """
    public = options.setdefault("public", Public(parties=(), preprocessing=preprocessing))
    if tolerate is not None or servers is not None:
        public = options["public"] = _on_servers(attrs.evolve(public, parties=inputs), tolerate, servers)
    if adversary != "passive":
        public = options["public"] = attrs.evolve(public, parties=inputs, adversary=adversary)
        public.check_adversary()

    async def serve(me: Party) -> None:
        await protocol(me, _stand_in(inputs))

    helpers = {**dict.fromkeys(public.helper_servers, serve), **preprocessing_helpers(preprocessing), **(helpers or {})}
    return await run_awaited(partial(runtime.simulate_async, protocol, inputs, helpers=helpers, **options))


def simulate(protocol: Coroutine, inputs: Mapping[str, Any], **options: Any) -> Simulation:
    """`simulate_async`, for code that is not async. It works in a notebook too."""
    return run_blocking(partial(simulate_async, protocol, inputs, **options))


def _on_servers(public: Public, tolerate: Any, servers: Any) -> Public:
    if not (tolerate is None or (isinstance(tolerate, int | np.integer) and not isinstance(tolerate, bool))):
        raise InputError(f"tolerate must be a whole number, not {tolerate!r}")
    if not (servers is None or (isinstance(servers, list | tuple) and all(isinstance(name, str) for name in servers))):
        raise InputError(f"servers must be a list of names, not {servers!r}")
    public = attrs.evolve(public, asked_servers=servers, asked_tolerate=None if tolerate is None else int(tolerate))
    public.check_servers()
    return public


def _stand_in(inputs: Mapping[str, Any]) -> Any:
    try:
        together = np.array(list(inputs.values()))
    except ValueError:  # their shapes differ
        return None
    return np.zeros_like(together[0]) if together.dtype.kind in "biuf" else None
