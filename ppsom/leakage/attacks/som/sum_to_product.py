"""Against Algorithm 3 on its own: the first party solves each receiver's query for its summand."""

from collections.abc import Iterator

from ppsom.leakage.attack import Guess, attack, outsiders
from ppsom.leakage.attacks.som.wire import hidden_summand
from ppsom.runs import View


@attack("dot-plane")
def dot_plane(view: View) -> Iterator[Guess]:
    for victim in outsiders(view):
        for query in view.select("dot/query", sender=victim, receiver=view.public.parties[0])[:1]:
            summand = round(float(hidden_summand(query.payload)[0]), 12)  # drops the rounding noise from a zero
            yield Guess(victim, summand, what="number")


ATTACKS = (dot_plane,)
