"""Which coalitions a run's promise covers, and which an audit tries when it is not told."""

from collections.abc import Collection, Iterator
from itertools import combinations, islice

from ppsom.leakage.findings import Coalition
from ppsom.runs.public import BOX, DEALER, Public

EVERY_COALITION = 5  # parties at most
EVERY_PAIR = 16
SETS_OF_SERVERS = 6  # tried on each side of the threshold


def is_tolerated(public: Public, members: Collection[str]) -> bool:
    """Whether the run's promise covers the coalition: at most `tolerate` servers, and a dealer only by itself."""
    if DEALER in members:
        return set(members).isdisjoint((*public.parties, *public.servers))
    return not public.collusion_keys or len(set(members).intersection(public.servers)) <= public.tolerate


def worth_trying(public: Public) -> tuple[list[Coalition], list[str]]:
    """The coalitions, smallest first, and a sentence on those left out, if any are."""
    parties, count = public.parties, len(public.parties)
    notes = []
    also = " So were coalitions of servers at the threshold and beyond it." if public.collusion_keys else ""
    if count <= EVERY_PAIR:
        sizes = range(1, count) if count <= EVERY_COALITION else (1, 2, count - 1)
        chosen = [members for size in sizes for members in combinations(parties, size)]
        if count > EVERY_COALITION:
            notes.append(f"Of the {count} parties, each single one, each pair and each all-but-one was tried.{also}")
    else:
        chosen = [parties[:1], parties[1:2], (parties[1], parties[-1]), parties[:-1]]
        notes.append(
            f"Of the {count:,} parties, only these were tried: the first, the second, the first's two neighbours, "
            f"and all but the last.{also}"
        )
    alone = [(), *(members for members in chosen if len(members) == 1)]
    chosen += [(*members, helper) for helper in public.helpers if helper != BOX for members in alone]
    if public.collusion_keys:
        chosen += [tuple(name for name in public.actors if name in members) for members in _at_the_threshold(public)]
    return sorted(dict.fromkeys(chosen), key=len), notes


def _at_the_threshold(public: Public) -> Iterator[set[str]]:
    """The largest tolerated coalitions, the smallest beyond, and all servers. Each leaves a party to attack."""
    parties, servers = set(public.parties), public.servers
    others = [name for name in public.parties if name not in servers]
    for some in islice(combinations(servers, public.tolerate), SETS_OF_SERVERS):
        largest = {*some, *others}
        yield largest if parties - largest else largest - {(others or public.parties)[-1]}
    for some in (*islice(combinations(servers, public.tolerate + 1), SETS_OF_SERVERS), servers):
        if parties.difference(some):
            yield set(some)
