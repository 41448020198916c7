"""Holding private inputs to what is promised of them. Only a scheme that resists cheats spends a message on that.

Learns: whether a condition holds. So it must follow from one party's input and public values: otherwise a cheater
could ask a question about the others' data, and read the answer from whether the run stops.
"""

from numpy.typing import ArrayLike

from ppsom.engine.arrays import Bits, Shared
from ppsom.engine.choice import Holder, scheme_of
from ppsom.engine.compare import negative
from ppsom.engine.hidden import Shape, stack
from ppsom.engine.logic import all_of
from ppsom.engine.sharing import hand_in, publish
from ppsom.errors import Cheating


async def require(holds: Bits, otherwise: str) -> None:
    """Raise `Cheating(otherwise)` at every actor unless all the bits are set."""
    if not await publish(await all_of(holds, None), "engine/require"):
        raise Cheating(otherwise)


async def within(x: Shared, low: ArrayLike, high: ArrayLike, what: str) -> Shared:
    """Hand in `x`, whose owners promise that low <= x <= high. The bounds must be below 2**62 in size."""
    x = await hand_in(x)
    if x.scheme.resists_cheats:
        await require(~await negative(stack([x - low, -x + high])), f"{what} is beyond the public bounds")
    return x


async def random(me: Holder, shape: Shape) -> Shared:
    """Uniform words that nobody knows, and that no tolerated coalition can choose."""
    return await scheme_of(me).random(shape)


def close_inputs(me: Holder) -> None:
    """From now on a scheme that resists cheats takes no private input, so that none can come in unchecked."""
    scheme_of(me).takes_inputs = False
