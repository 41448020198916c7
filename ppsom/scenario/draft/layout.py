"""Whether several files split a table by its columns, by its rows, or in neither way."""

from itertools import combinations

from ppsom.errors import InputError
from ppsom.scenario.draft import ids
from ppsom.scenario.draft.columns import LABEL_NAMES
from ppsom.scenario.draft.sources import Source
from ppsom.tables.cells import name_key
from ppsom.tables.clues import named_like_id
from ppsom.task.partition import HORIZONTAL, VERTICAL

_NEITHER = "the tables are neither a vertical nor a horizontal partition"


def guess_partition(sources: list[Source]) -> str:
    """Vertical if an id joins files that each add columns; else horizontal if they share most of their columns."""
    names = [_measured(source) for source in sources]
    if not any(source.headed for source in sources):
        if any(own != names[0] for own in names):
            return VERTICAL
        if sources[0].id or ids.named_apart(sources):
            raise InputError(
                "the tables have no header, equally many columns and ids that may be the same, so they could hold "
                "other columns of the same rows or other rows. Say which with --partition"
            )
        return HORIZONTAL
    each_adds = all(own.difference(*names[:at], *names[at + 1 :]) for at, own in enumerate(names))
    key = ids.shared_key(sources) if each_adds else ids.shared_key(sources, most_parts=1)
    if key:
        first, second = sources[:2]
        rest = sorted(set.intersection(*names) - set(map(name_key, key)))
        same_rows = all(ids.agree(first, second, [key, key], name) for name in rest)
        if same_rows and each_adds:
            return VERTICAL
        if same_rows and rest:
            raise InputError(
                f"{_NEITHER}: {first.path} and {second.path} have rows in common, with the same {key[0]!r} and the "
                "same values, so those would count twice. Remove them from one, or choose with --partition"
            )
    alike = {(i, j): _alike(names[i], names[j]) for i, j in combinations(range(len(names)), 2)}
    if all(alike.values()):
        return HORIZONTAL
    if any(alike.values()) and not each_adds:
        (i, j), (k, m) = max(alike, key=alike.__getitem__), min(alike, key=alike.__getitem__)
        raise InputError(
            f"{_NEITHER}: {sources[i].path} and {sources[j].path} have the same columns, but {sources[k].path} and "
            f"{sources[m].path} have different ones. Every party must hold other columns of the same rows, or other "
            "rows of the same columns. Draft a scenario for each such group, or match names with --rename"
        )
    return VERTICAL


def _measured(source: Source) -> set[str]:
    """A file's columns, ids and labels aside."""
    names = {name_key(name) for name in source.table.names if name not in source.id and not named_like_id(name)}
    return names.difference(LABEL_NAMES)


def _alike(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) > max(len(one), len(other))
