"""Oblivious polynomial evaluation, as a shared scalar product of the coefficients with the powers of the point."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, repeat
from typing import Any

import attrs
import gmpy2

from ppsom.blocks import limbs
from ppsom.blocks.inputs import given, whole
from ppsom.blocks.servers import helpers_learn
from ppsom.blocks.wire import receive_integers, to_words, words_for
from ppsom.engine.ot import products
from ppsom.errors import InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.task import Disclosure, Holding, Prepared, Protocol, Release, Task

MAX_MODULUS_BITS = 4096

_HIDING_BITS = 128


async def offer_polynomials(
    me: Party, receiver: str, polynomials: Sequence[Sequence[int]], modulus: int, *, tag: str = "polynomial"
) -> None:
    """Let `receiver` evaluate each polynomial at one point. All have one degree, with the lowest coefficient first.

    Learns: the receiver gets the values and the degree. The sender gets nothing.
    Cost: for each coefficient but the lowest, as many transfers as `modulus` has bits.
    """
    shares = await _shared_sums(me, receiver, [coefficients[1:] for coefficients in polynomials], modulus)
    values = [(share + coefficients[0]) % modulus for share, coefficients in zip(shares, polynomials)]
    await me.send(receiver, f"{tag}/shares", to_words(values, words_for(modulus)))


async def evaluate_polynomials(
    me: Party, sender: str, points: Sequence[int], degree: int, modulus: int, *, tag: str = "polynomial"
) -> list[int]:
    """Return each of the polynomials that `sender` offers at its point, modulo `modulus`."""
    powers = [_powers(point, degree, modulus)[1:] for point in points]
    shares = await _shared_sums(me, sender, powers, modulus)
    me.observe(f"{tag}/shares", to_words(shares, words_for(modulus)))
    theirs = await receive_integers(me, sender, f"{tag}/shares", (len(points), words_for(modulus)))
    return [(ours + other) % modulus for ours, other in zip(shares, theirs)]


def _powers(point: int, degree: int, modulus: int) -> list[int]:
    """From the power 0 up."""
    return list(accumulate(repeat(point % modulus, degree), lambda power, x: power * x % modulus, initial=1))


async def _shared_sums(me: Party, peer: str, rows: Sequence[Sequence[int]], modulus: int) -> list[int]:
    """Shares of the scalar product of each row with the peer's."""
    flat = [value % modulus for row in rows for value in row]
    shares = iter(await products.multiply_mod(me, peer, flat, modulus) if flat else ())
    return [sum(next(shares) for _ in row) % modulus for row in rows]


async def _on_servers(me: Party, value: Any, degree: int, modulus: int) -> int | None:
    """The scalar product over the integers, in which a last term adds a random multiple of the modulus.

    Learns: the receiver gets the value. The multiple hides the quotient, but for a chance of 2**-128.
    """
    sender, receiver = me.parties
    multiples, own = (degree + 1) * modulus << _HIDING_BITS, []
    if me.name == sender:
        own = [*(coefficient % modulus for coefficient in value), me.tape.below(multiples)]
    elif me.name == receiver:
        own = [*_powers(value, degree, modulus), modulus]
    bits = await limbs.hidden_product(me, own, degree + 2, multiples)
    opened = await Release.of(me).open("value", bits, "polynomial/bits")
    return None if opened is None else limbs.number(opened) % modulus


@attrs.frozen(kw_only=True)
class Params:
    """`modulus` is a prime; as text if it is too long for a scenario file."""

    modulus: int | str = 2**61 - 1


@attrs.frozen
class Sizes:
    degree: int = 0  # of the first party's polynomial


def _modulus(public: Public[Params, Sizes]) -> int:
    return whole(public.params.modulus, "params.modulus")


def _check(public: Public[Params, Sizes]) -> None:
    modulus = _modulus(public)
    if modulus.bit_length() > MAX_MODULUS_BITS:
        raise InputError(f"params.modulus has {modulus.bit_length()} bits, and the limit is {MAX_MODULUS_BITS}")
    if modulus < 2 or not gmpy2.is_prime(modulus):
        raise InputError(f"params.modulus must be a prime, and {modulus} is not one")


def _prepare(holding: Holding, public: Public[Params, Sizes]) -> Prepared:
    value = given(holding)
    if holding.name != public.parties[0]:
        return Prepared(whole(value, "the second party's input, the point,"), Sizes())
    if not isinstance(value, list) or not value:
        raise InputError(f"the first party's input must be a list of coefficients, lowest first, not {value!r}")
    coefficients = [whole(item, f"item {at} of input") for at, item in enumerate(value, 1)]
    return Prepared(coefficients, Sizes(len(coefficients) - 1))


def _degree(public: Public[Params, Sizes]) -> int:
    return public.sizes[public.parties[0]].degree


def _reference(public: Public[Params, Sizes], inputs: Mapping[str, Any]) -> dict[str, Outcome]:
    (sender, receiver), modulus, value = public.parties, _modulus(public), 0
    for coefficient in reversed(inputs[sender]):
        value = (value * inputs[receiver] + coefficient) % modulus
    return {sender: Outcome(), receiver: Outcome(result={"value": value})}


async def _run(me: Party, value: Any) -> Outcome:
    Release.of(me).permit("value")
    if not me.public.all_serve:
        result = await _on_servers(me, value, _degree(me.public), _modulus(me.public))
        return Outcome({} if result is None else {"value": result})
    if me.name == me.parties[0]:
        await offer_polynomials(me, me.parties[1], [value], _modulus(me.public))
        return Outcome()
    (result,) = await evaluate_polynomials(me, me.parties[0], [value], _degree(me.public), _modulus(me.public))
    return Outcome(result={"value": result})


def _discloses(public: Public[Params, Sizes]) -> list[Disclosure | str]:
    sender, receiver = public.parties
    return [
        Disclosure(
            "value",
            (receiver,),
            f"{receiver} learns the polynomial's value at its point, and the number of coefficients.",
        ),
        f"{sender} learns nothing.",
        *helpers_learn(public),
    ]


def _traffic(public: Public[Params, Sizes]) -> int:
    if not public.all_serve:
        return limbs.traffic(public, _degree(public) + 2, (_degree(public) + 1) * _modulus(public) << _HIDING_BITS)
    bits = _modulus(public).bit_length()
    return _degree(public) * bits * (bits // 8 + 16)


PROTOCOL = Protocol(run=_run, discloses=_discloses, traffic=_traffic)
TASK = Task(
    summary="The second party gets the first party's polynomial at a point, which stays secret",
    params=Params,
    input=list[int] | int,
    sizes=Sizes,
    parties=(2, 2),
    check=_check,
    prepare=_prepare,
    reference=_reference,
    dealer_infers="",
    protocols={"secure": attrs.evolve(PROTOCOL, on_servers=True), "paper": PROTOCOL},
)
