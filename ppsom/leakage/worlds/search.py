"""Run every finder on some pairs of views, and keep the most promising clues."""

from collections.abc import Sequence

from ppsom.leakage.worlds.finders.bias import biased_pairs, biased_words
from ppsom.leakage.worlds.finders.parity import bit_relations
from ppsom.leakage.worlds.finders.reals import real_relations
from ppsom.leakage.worlds.finders.ring import ring_relations
from ppsom.leakage.worlds.finders.sums import short_parities, short_sums, short_xors
from ppsom.leakage.worlds.finders.values import repeated_values
from ppsom.leakage.worlds.layout import Layout
from ppsom.leakage.worlds.runs import Clue, Runs, surprise
from ppsom.leakage.worlds.snapshot import Snapshot

FEWEST_RUNS = 4
ALL_FINDERS_FROM = 8
_MOST_CLUES = 64

# A relation may hold in either world alone, so these look at each in turn.
_QUICK = (repeated_values, short_sums, short_xors)
_SLOW = (short_parities, ring_relations, bit_relations, real_relations)
_SYMMETRIC = (biased_words, biased_pairs)


def search(pairs: Sequence[tuple[Snapshot, Snapshot]]) -> tuple[Layout, dict[Clue, float]]:
    """Clues, each with its lead: how much more often it was true in the first world, -1 to 1."""
    first, second = zip(*pairs, strict=True)
    layout = Layout(first + second)
    runs = Runs(layout, layout.stack(first), layout.stack(second))
    if not runs.dependent.any():
        return layout, {}
    sides, thorough = (runs, runs.swapped()), len(runs) >= ALL_FINDERS_FROM
    finders = _QUICK + _SLOW if thorough else _QUICK
    clues = [clue for find in finders for side in sides for clue in find(side)]
    if thorough:
        clues += [clue for find in _SYMMETRIC for clue in find(runs)]

    leads = {}
    for clue in clues:
        in_a, in_b = clue.ask(runs.a), clue.ask(runs.b)
        lead = float(in_a.mean() - in_b.mean())
        if abs(lead) == 1 or surprise(in_a, in_b) >= 4:
            leads[clue] = lead
    best: dict[object, Clue] = {}
    for clue in sorted(leads, key=lambda clue: -abs(leads[clue])):
        best.setdefault((clue.kind, *layout.leaves_at(clue.columns)), clue)
    return layout, {clue: leads[clue] for clue in list(best.values())[:_MOST_CLUES]}
