"""Asking customers for bits, of which the miner learns the sums.

They answer under keys of their own or, with `tolerate` or `servers`, in shares that they send to the servers. A task
that uses this has `reuse_keys` among its parameters.
"""

from collections.abc import Sequence

import numpy as np

from ppsom.blocks import to_miner
from ppsom.blocks.servers import PROCESS_BYTES
from ppsom.errors import InputError
from ppsom.mining.frequency import counting
from ppsom.runs import Public
from ppsom.runtime import Party


async def answer(me: Party, customers: Sequence[str], bits: Sequence[int] | None, counts: int, tag: str) -> None:
    """The side of a customer, or with no `bits` of any other party or server. Only a server reads `customers`."""
    if me.public.collusion_keys:
        await to_miner.add_up(me, customers, None if bits is None else np.array(bits, np.uint64), counts, tag)
    elif bits is not None:
        await counting.answer(me, bits, me.params.reuse_keys)


async def tally(me: Party, customers: Sequence[str], counts: int, tag: str) -> list[int]:
    """The miner's side."""
    if me.public.collusion_keys:
        return (await to_miner.total(me, counts, tag)).view(np.int64).tolist()
    return await counting.tally(me, customers, counts, me.params.reuse_keys)


def traffic(public: Public, customers: int, counts: int) -> int:
    if public.collusion_keys:
        return to_miner.traffic(public, customers, counts)
    return counting.traffic(customers, counts, public.params.reuse_keys)


def memory(public: Public, customers: int, counts: int) -> int:
    return PROCESS_BYTES + to_miner.memory(public, customers, counts) if public.collusion_keys else 0


def refuse_reuse(public: Public) -> None:
    if public.params.reuse_keys:
        raise InputError(
            'params.reuse_keys lets the miner read every customer\'s answers, so only protocol = "paper" takes it'
        )
