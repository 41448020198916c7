"""Which coalitions an audit tries when it is not told."""

from itertools import combinations

from ppsom.leakage.findings import Coalition
from ppsom.runs.public import BOX, Public

EVERY_COALITION = 5  # parties at most
EVERY_PAIR = 16


def worth_trying(public: Public) -> tuple[list[Coalition], list[str]]:
    """The coalitions, smallest first, and a sentence on those left out, if any are."""
    parties, count = public.parties, len(public.parties)
    notes = []
    if count <= EVERY_PAIR:
        sizes = range(1, count) if count <= EVERY_COALITION else (1, 2, count - 1)
        chosen = [members for size in sizes for members in combinations(parties, size)]
        if count > EVERY_COALITION:
            notes.append(f"Of the {count} parties, each single one, each pair and each all-but-one was tried.")
    else:
        chosen = [parties[:1], parties[1:2], (parties[1], parties[-1]), parties[:-1]]
        notes.append(
            f"Of the {count:,} parties, only these were tried: the first, the second, the first's two neighbours, "
            "and all but the last."
        )
    alone = [(), *(members for members in chosen if len(members) == 1)]
    chosen += [(*members, helper) for helper in public.helpers if helper != BOX for members in alone]
    return sorted(chosen, key=len), notes
