"""The default protocol: the codebook and every winner stay in shares from start to end.

Learns: each party, the items of `open` and the public sizes. That holds for any coalition that is tolerated.
Breaks: with `preprocessing = "dealer"`, the dealer together with any one party.
Cost: see `steps.price`. The messages' tags, sizes and order follow from public values alone.
"""

from ppsom.errors import InputError
from ppsom.prototypes.averaging import Averaging
from ppsom.prototypes.manifest import secure_protocol
from ppsom.prototypes.prices import Prices
from ppsom.runs import Public
from ppsom.som.method import METHOD
from ppsom.som.plan import Plan
from ppsom.som.secure import steps
from ppsom.task import Disclosure


def check(public: Public) -> None:
    if public.params.degree not in (1, 2):
        raise InputError(
            f'protocol "secure" takes params.degree 1 or 2, not {public.params.degree:g}: a higher power of a '
            "fixed-point number does not fit 64 bits, and a fractional one is not exact"
        )
    prices = Prices(Plan, public)
    if prices.plan.epochs and not prices.plan.online:
        Averaging(prices.plan, prices.precision)


def discloses(public: Public) -> list[Disclosure | str]:
    hidden = "every step's winner stays" if "codebook" in public.open else "the codebook and every step's winner stay"
    return [*METHOD.discloses(public), *steps.order_disclosed(public), f"Nothing else is opened: {hidden} in shares."]


PROTOCOL = secure_protocol(METHOD, steps.price, discloses=discloses, check=check)
