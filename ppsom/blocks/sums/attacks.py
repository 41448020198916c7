"""Attacks on sums: by a party's neighbours on the rings, on a missing mask, and from the total alone."""

from collections.abc import Iterator, Sequence

from ppsom.blocks.decimals import nearest, scaled_range
from ppsom.blocks.exact import signed
from ppsom.blocks.sums.paper import layout, neighbours
from ppsom.blocks.wire import modulus_of
from ppsom.crypto.bits import from_words
from ppsom.crypto.generator import Generator
from ppsom.leakage.attack import Guess, attack, outsiders
from ppsom.leakage.coalitions import is_tolerated
from ppsom.runs import View


def ring_values(view: View, victim: str, rings: int = 1, tag: str = "ring") -> list[list[int]]:
    """The victim's scaled values in each `ring_sum` under `tag`. Empty unless the view has all its ring messages.

    What a party adds is what leaves it less what reaches it. To the first party the total returns, so that is added.
    """
    terms = []
    for ring, order in enumerate(layout(view.public.parties, rings)):
        before, after = neighbours(order, victim)
        terms.append((1, view.select(f"{tag}/pass{ring}", sender=victim, receiver=after)))
        terms.append((-1, view.select(f"{tag}/pass{ring}", sender=before, receiver=victim)))
    if victim == view.public.parties[0]:
        terms.append((1, view.select(f"{tag}/total", receiver=after)))
    signs, sums = [sign for sign, _ in terms], []
    for messages in zip(*(found for _, found in terms)):
        arrays = [message.payload for message in messages]
        totals = [sum(s * value for s, value in zip(signs, column)) for column in zip(*map(from_words, arrays))]
        sums.append([signed(total, modulus_of(arrays[0].shape[1])) for total in totals])
    return sums


@attack("ring-neighbours")
def ring_neighbours(view: View) -> Iterator[Guess]:
    """A victim falls to the coalition of its neighbours on every ring, and to no smaller one."""
    rings = len({message.tag for message in view.select("ring/pass*")})
    for victim in outsiders(view) if rings else []:
        for values in ring_values(view, victim, rings):
            yield _guess(view, victim, values)


@attack("unmasked-start")
def unmasked_start(view: View) -> Iterator[Guess]:
    """If the first message of the ring looks like an input, the first party's mask may be missing."""
    first = view.public.parties[0]
    if first in outsiders(view):
        for message in view.select("ring/pass0", sender=first):
            values = [signed(value, modulus_of(message.payload.shape[1])) for value in from_words(message.payload)]
            if max(map(abs, values)) <= scaled_range(view.public).largest:
                yield _guess(view, first, values)


@attack("unmask-summand")
def unmask_summand(view: View) -> Iterator[Guess]:
    """Under `secure`, more servers than are tolerated have the keys of all the masks on a victim's values."""
    public = view.public
    if not public.collusion_keys or is_tolerated(public, view.coalition):
        return
    for victim in outsiders(view):
        sent, received = view.select("sum/key", sender=victim), view.select("sum/key", receiver=victim)
        partners = len(public.members) - 1 if victim in public.servers else len(public.servers)
        adds_others = victim == public.servers[0] and not set(public.parties) <= set(public.servers)
        if len(sent) + len(received) < partners or adds_others:
            continue
        for masked in (message.payload for message in view.select("sum/masked", sender=victim)[:1]):
            values = from_words(masked)
            for key in (*sent, *received):
                pads, sign = from_words(Generator(key.payload).ring(masked.shape)), 1 if key in sent else -1
                values = [value - sign * pad for value, pad in zip(values, pads)]
            yield _guess(view, victim, [signed(value, modulus_of(masked.shape[1])) for value in values])


@attack("total-less-own", source="output")
def total_less_own(view: View) -> Iterator[Guess]:
    """All parties but one subtract their inputs from the total."""
    members = [party for party in view.public.parties if party in view.coalition]
    if len(victims := outsiders(view)) == 1 and members and members[0] in view.outputs:
        exact = view.outputs[members[0]].result["exact"]
        texts, places = [exact] if isinstance(exact, str) else exact, view.public.params.decimals
        totals = [int(whole + rest.ljust(places, "0")) for whole, _, rest in (text.partition(".") for text in texts)]
        rest = [total - sum(own) for total, *own in zip(totals, *(view.inputs[member] for member in members))]
        yield _guess(view, victims[0], rest)


def as_numbers(view: View, scaled: Sequence[int]) -> list[int | float]:
    """Scaled values in the user's units."""
    return nearest(scaled, view.public.params.decimals)


def _guess(view: View, victim: str, scaled: Sequence[int]) -> Guess:
    return Guess(victim, as_numbers(view, scaled), metric="exact", truth="numbers")


ATTACKS = (ring_neighbours, unmasked_start, unmask_summand, total_less_own)
