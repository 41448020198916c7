"""Finding the columns that name the rows: those that join several files, or one file's own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from ppsom.errors import InputError
from ppsom.scenario.draft.sources import Key, Source
from ppsom.tables import Table, clues
from ppsom.tables.clues import NEARLY_UNIQUE, named_like_id
from ppsom.tables.ids import read_ids

_MOST_PARTS = 3  # of an id that is found unasked
_MOST_CANDIDATES = 6  # columns of a file to combine or compare
_ROW_NUMBER = re.compile(r"(?i)index|row|n|no\.?|nr\.?|#|x|unnamed: \d+")
_ID_PART = re.compile(r"(?i)site|cent(re|er)|clinic|branch|visit|wave|round|year|date|day|time")


def join(sources: list[Source]) -> None:
    """Give every file the id by which its rows meet the others'. A flawed one is refused."""
    if not sources[0].id:
        shared = shared_key(sources) or _shared_flawed(sources, named=True)
        found = [shared] * len(sources) if shared else named_apart(sources)
        if not found and (shared := _shared_flawed(sources, named=False)):
            found = [shared] * len(sources)
        if not found:
            raise InputError(
                "the tables have different columns, and no id was found that joins their rows. Name it with --id, or "
                "give --by-position if line n of every table is about the same one. Tables that share neither rows "
                "nor columns are neither a vertical nor a horizontal partition; --rename matches columns whose names "
                "differ"
            )
        for source, key in zip(sources, found):
            source.id = tuple(map(source.table.find, key))
            source.id_is_guess = len(set(found)) > 1 or not all(map(named_like_id, key))
    for source in sources:
        if not source.is_sound(source.id):
            read_ids(source.table, source.id, source.spelling)  # says why
    if len({len(source.id) for source in sources}) == 1 and not _overlap(sources, [s.id for s in sources]):
        raise InputError(
            f"no value of {_called(sources)} is in all tables. If they do hold the same rows, name the right columns "
            "with --id, and write the ids alike. If not, they differ in both rows and columns, which is neither a "
            "vertical nor a horizontal partition"
        )


def name_rows(source: Source) -> None:
    """Give a file that is not joined its own id, if it has a sound one."""
    if source.id:
        return
    table = source.table
    likely = sorted((n for n in table.names if clues.looks_like_id(table, n)), key=lambda n: not named_like_id(n))
    pairs = [pair for name in likely for pair in _with_neighbour(table, name)]
    source.id = next((key for key in [*((name,) for name in likely), *pairs] if source.is_sound(key)), ())
    source.id_is_guess = not all(map(named_like_id, source.id))


def shared_key(sources: list[Source], most_parts: int = _MOST_PARTS) -> Key | None:
    """The fewest columns, under the same names, that tell the rows of every file apart and that the files meet in."""
    if sources[0].id:
        return sources[0].id if all(name in s.table for s in sources for name in sources[0].id) else None
    names = _shared_names(sources)
    keys: list[Key] = [(name,) for name in names]
    keys += [key for size in range(2, most_parts + 1) for key in combinations(names[:_MOST_CANDIDATES], size)]
    first = sources[0].table
    for key in keys:
        if all(source.is_sound(key) for source in sources):
            # Measurements can be unique, and meet, by chance; so they must meet in many rows.
            telling = len(key) == 1 and (clues.looks_like_id(first, key[0]) or first.kind(key[0]) == "text")
            if _overlap(sources, [key] * len(sources)) > (0 if telling else 0.5):
                return tuple(sorted(key, key=first.names.index))
    return None


def agree(one: Source, other: Source, keys: Sequence[Key], name: str) -> bool:
    """Whether two files say nearly the same in column `name`, in the rows that their `keys` join."""
    ours, theirs = (dict(zip(_row_keys(source, key), source.keys(name))) for source, key in zip((one, other), keys))
    both = [row for row in ours.keys() & theirs.keys() if ours[row] and theirs[row]]
    return bool(both) and sum(ours[row] == theirs[row] for row in both) >= 0.9 * len(both)


def _shared_names(sources: list[Source]) -> list[str]:
    """The columns of all files that could be part of an id, the likeliest first.

    Row numbers that a program added would pair the rows by position. Even when called an id, they come last.
    """
    if not all(source.headed for source in sources):
        return []
    first = sources[0].table
    names = [n for n in first.names if all(n in s.table and clues.distinct_share(s.table, n) for s in sources)]
    counters = {name for name in names if all(clues.counts_rows(source.table, name) for source in sources)}
    names = [name for name in names if not (name in counters and _ROW_NUMBER.fullmatch(name))]
    return sorted(names, key=lambda name: (not clues.looks_like_id(first, name), name in counters))


def _shared_flawed(sources: list[Source], named: bool) -> Key | None:
    """A column of all files that was meant as their id: it is `named` like one, or else nearly unique."""
    for name in _shared_names(sources):
        shares = [clues.distinct_share(source.table, name) for source in sources]
        if named and clues.looks_like_id(sources[0].table, name) and max(shares) >= 0.5:
            return (name,)
        if not named and max(shares) >= NEARLY_UNIQUE and not all(s.is_sound((name,)) for s in sources):
            return (name,)
    return None


def named_apart(sources: list[Source]) -> list[Key]:
    """A column in each file, whatever its name, such that most values of one are in all the others."""
    first, *others = sources
    firsts, *candidates = map(_own_candidates, sources)
    best: tuple[float, list[Key]] = 0.5, []
    for key in firsts:
        keys = [key]
        for other, theirs in zip(others, candidates):
            keys.append(max(theirs, key=lambda own: _overlap([first, other], [key, own]), default=()))
        if all(keys) and _convincing([(source.table, own[0]) for source, own in zip(sources, keys)]):
            best = max(best, (_overlap(sources, keys), keys), key=lambda pair: pair[0])
    return best[1]


def _own_candidates(source: Source) -> list[Key]:
    table = source.table
    found: list[Key] = [
        (name,)
        for name in table.names
        if (clues.looks_like_id(table, name) or clues.distinct_share(table, name) >= NEARLY_UNIQUE)
        and not (name in table.unnamed and table.kind(name) == "number")
        and not (_ROW_NUMBER.fullmatch(name) and clues.counts_rows(table, name))
    ]
    return sorted(found, key=lambda key: not clues.looks_like_id(table, key[0]))[:_MOST_CANDIDATES]


def _convincing(columns: list[tuple[Table, str]]) -> bool:
    """Whether it means something that these columns share values. Any two files share 1, 2, 3."""
    if all(clues.counts_rows(*column) for column in columns):
        return False
    if not any(clues.looks_like_id(table, name) or table.too_distinct(name) for table, name in columns):
        return False
    held = [set(clues.keys(table, name)) for table, name in columns]
    nearly_equal = len(set.intersection(*held)) >= max(10, 0.9 * len(set.union(*held)))
    return nearly_equal or all(clues.looks_like_id(*column) or clues.is_sparse(*column) for column in columns)


def _with_neighbour(table: Table, name: str) -> Iterator[Key]:
    """An id that restarts, such as a number within each site, with the column beside it that may complete it."""
    place = table.names.index(name)
    if clues.distinct_share(table, name) < NEARLY_UNIQUE:
        for start in range(max(place - 1, 0), min(place + 1, len(table.names) - 1)):
            pair = table.names[start : start + 2]
            if all(own == name or _ID_PART.fullmatch(own) or named_like_id(own) for own in pair):
                yield pair


def _row_keys(source: Source, key: Key) -> Iterable[object]:
    return source.keys(key[0]) if len(key) == 1 else zip(*map(source.keys, key))


def _overlap(sources: list[Source], keys: Sequence[Key]) -> float:
    """The share of the ids, of the file that has fewest, that are in every file."""
    held = [set(_row_keys(source, key)) for source, key in zip(sources, keys)]
    return len(set.intersection(*held)) / min(map(len, held))


def _called(sources: list[Source]) -> str:
    return " and ".join(dict.fromkeys(repr(", ".join(source.id)) for source in sources))
