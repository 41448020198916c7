"""What the tasks that run on servers have in common: a joint seed, what a helper is told, and their memory."""

from ppsom.runs import Public
from ppsom.runtime import Party

PROCESS_BYTES = 300 << 20  # Python, its libraries and the compiled loops


def helpers_learn(public: Public, what: str = "") -> list[str]:
    """The sentence on the servers that have no data, if there are any. `what` they learn beyond the public sizes."""
    if not public.helper_servers:
        return []
    return [f"A server with no data learns what is public, and {what or 'nothing else'}."]


async def joint_seed(me: Party, size: int, tag: str) -> bytes:
    """`size` public bytes, in whole words, that no tolerated coalition can choose."""
    from ppsom import engine  # slow to import

    return (await engine.publish(await engine.random(me, (size // 8,)), tag)).tobytes()


def engine_memory(public: Public) -> int:
    """About the peak of a simulation on small hidden arrays. With OT, it grows with the pairs of servers."""
    from ppsom import engine  # slow to import

    return PROCESS_BYTES + engine.costs_of(public).memory(0)
