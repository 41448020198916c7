"""Attacks on scalar products: the equations that Vaidya-Clifton hands over, and a dealer who takes a side."""

from collections.abc import Iterator

import numpy as np

from ppsom.blocks.decimals import unit
from ppsom.blocks.exact import signed
from ppsom.blocks.scalar_product.binary import solve_binary
from ppsom.blocks.scalar_product.dealt import SERVICE, draw_mask
from ppsom.blocks.scalar_product.paper import block_of, public_matrix
from ppsom.blocks.sums.attacks import as_numbers
from ppsom.blocks.wire import modulus_of
from ppsom.crypto.bits import from_words
from ppsom.crypto.generator import Generator
from ppsom.engine.additive import dealer, recipes
from ppsom.leakage.attack import Guess, attack, outsiders
from ppsom.runs import View


@attack("block-differences", assumes="that the victim's values are 0 and 1")
def block_differences(view: View) -> Iterator[Guess]:
    """Goethals et al.: a block of the reply has one mask, so a difference within it is an equation in y.

    It recovers a vector of 0s and 1s: up to 160 values by lattice reduction, and up to 1,000 by a linear program
    that needs mostly 0s or mostly 1s. A longer vector leaks the same equations, which it does not solve.
    """
    victim = view.public.parties[1]
    if victim not in outsiders(view):
        return
    for sent, reply in zip(view.select("product/u"), view.select("product/v")):
        matrix, (_, *v) = public_matrix(view.public.seed, len(sent.payload)).T, from_words(reply.payload)
        homes, modulus = block_of(len(matrix), view.public.params.blocks), modulus_of(reply.payload.shape[1])
        rows = np.flatnonzero(np.diff(homes) == 0)
        totals = [divmod(signed(v[row + 1] - v[row], modulus), unit(view.public)) for row in rows]
        if not totals or any(rest or abs(total) >> 53 for total, rest in totals):
            continue
        bits = solve_binary(matrix[rows + 1] - matrix[rows], np.array([total for total, _ in totals]))
        if bits is not None:
            note = f"It solves {len(rows)} equations in {len(bits)} unknowns."
            yield Guess(victim, bits.tolist(), metric="exact", truth="vector", choices=2, note=note)


@attack("dealer-and-party")
def dealer_and_party(view: View) -> Iterator[Guess]:
    """The dealer knows the victim's mask, and the other party has the masked vector."""
    seeds = {message.receiver: message.payload.tobytes() for message in view.select(dealer.SEED)}
    for victim in outsiders(view):
        if victim not in seeds:
            continue
        for message in view.select("product/masked", sender=victim):
            streams = {party: Generator(seeds[party]) for party in view.public.parties}
            for name, *sizes in (request.payload for request in view.select(dealer.REQUEST)):
                if name == SERVICE:
                    break
                if name in recipes.RECIPES:  # id matching came first, and moved the streams on
                    recipes.correction(list(streams.values()), recipes.RECIPES[name](*sizes))
            mask, modulus = draw_mask(streams[victim], *message.payload.shape), modulus_of(message.payload.shape[1])
            values = [signed(value - pad, modulus) for value, pad in zip(from_words(message.payload), mask)]
            yield Guess(victim, as_numbers(view, values), metric="exact", truth="vector")


ATTACKS = (block_differences, dealer_and_party)
