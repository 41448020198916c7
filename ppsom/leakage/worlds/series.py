"""A growing series of pairs of runs, one in each world."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from ppsom.leakage.worlds.confirm import Score, confirm
from ppsom.leakage.worlds.layout import Layout
from ppsom.leakage.worlds.search import search
from ppsom.leakage.worlds.snapshot import Snapshot
from ppsom.leakage.worlds.verdict import Evidence

Pair = tuple[Snapshot, Snapshot]


class Series:
    """Pairs from `play`, which must be independent of each other. It keeps the first `most` for searches."""

    def __init__(self, play: Callable[[], Pair], most: int) -> None:
        self._play, self._most = play, most
        self.pairs: list[Pair] = []
        self.omissions: set[str] = set()

    def examine(self, runs: int, level: float) -> tuple[Evidence, ...]:
        """Search the first `runs` pairs, and confirm on new ones. Chance alone succeeds at most `level` of the time."""
        while len(self.pairs) < runs:
            self.pairs.append(self._play())
        searched = self.pairs[:runs]
        layout, leads = search(searched)
        self.omissions.update(*(snapshot.omissions for pair in searched for snapshot in pair))
        if layout.cut_at:
            self.omissions.add(f"In this wide view, arrays were only summed past their first {layout.cut_at:,} words.")
        scores = confirm(layout, leads, islice(self._after(runs), max(64, 4 * runs)), level)
        by_items: Mapping[object, Evidence] = {
            evidence.items: evidence for evidence in (_evidence(layout, score) for score in reversed(scores))
        }
        return tuple(reversed(list(by_items.values())))

    def _after(self, count: int) -> Iterator[Pair]:
        yield from self.pairs[count:]
        while True:
            pair = self._play()
            if len(self.pairs) < self._most:
                self.pairs.append(pair)
            yield pair


def _evidence(layout: Layout, score: Score) -> Evidence:
    leaves = layout.leaves_at(score.clue.columns)
    items = dict.fromkeys(leaf.item for leaf in leaves)
    return Evidence(
        kind="shape" if all(leaf.role == "form" for leaf in leaves) else score.clue.kind,
        items=tuple(item.name for item in items),
        messages=tuple(item.name for item in items if item.source == "message"),
        right=score.wins,
        wrong=score.losses,
        pairs=score.pairs,
    )
