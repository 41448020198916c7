"""Choosing the columns to train on, and the label."""

from collections import Counter
from itertools import combinations

from ppsom.errors import InputError
from ppsom.scenario.draft import ids
from ppsom.scenario.draft.sources import Source
from ppsom.tables import Spelling, Table, clues, numerals
from ppsom.tables.cells import name_key
from ppsom.task.partition import is_horizontal, is_vertical

LABEL_NAMES = ("label", "class", "target", "species", "diagnosis", "outcome", "cultivar", "variety", "digit")

_MOST_LABELS = 50
_MOST_GRADES = 10


def choose(sources: list[Source], partition: str | None, label: str | None) -> str | None:
    """Leave out what cannot be trained on, unless the user listed it. Return the label."""
    grades = [name for source in sources for name in source.columns(label) if _is_graded(source.table, name)]
    for source in sources:
        if text := list(dict.fromkeys(source.table.find(name) for name in grades if name in source.table)):
            source.guessed["text"] = [*source.stated.pop("text", ()), *text]
            source.table = source.table.as_text(text)
    for source in sources:
        if source.listed is None:
            source.left_out |= {n: why for n in source.columns(label) if (why := _unusable(source, n))}
    if is_horizontal(partition):
        _leave_out_unshared(sources, label)
    label = label or _guess_label(sources)
    if is_vertical(partition):
        _leave_out_copies(sources, label)
    return label


def check_enough(sources: list[Source], label: str | None, count: int, partition: str) -> None:
    for source in sources:
        if not source.columns(label):
            reasons = "".join(f"; {name!r} is {why}" for name, why in source.left_out.items())
            raise InputError(f"{source.path} has no column to train on{reasons}")
    first = sources[0]
    size, what = (len(first.columns(label)), "columns") if is_vertical(partition) else (len(first.table), "rows")
    if len(sources) == 1 and size < count:
        raise InputError(f"{first.path} has only {size} {what} to deal out to {count} parties")


def _unusable(source: Source, name: str) -> str | None:
    table = source.table
    if name in (source.stated | source.guessed).get("text", ()):
        return None
    if why := table.too_distinct(name):
        return f"{why}, so not categories"
    if name in table.unnamed:
        return "without a name in the header"
    if clues.looks_like_id(table, name):
        return "named like an id" if clues.named_like_id(name) else "like an id"
    if not any(any(rows.text(name)) for rows in (clues.head(table), table)):
        return "empty"
    if code := _code_among_numbers(table, name):
        return f"numbers mixed with codes such as {code[:40]!r}"
    return None


def _is_graded(table: Table, name: str) -> bool:
    """Whether a column is a few numbers and words that all come again and again, such as 2, 4 and "more"."""
    if not _strays(table, name):
        return False
    counts = Counter(filter(None, table.text(name)))
    return len(counts) <= _MOST_GRADES and min(counts.values()) >= max(5, len(table) // 20)


def _code_among_numbers(table: Table, name: str) -> str | None:
    """A word or a unit among numbers is not passed over, but refused: that column can be mended."""
    return next((cell for cell in _strays(table, name) if any(map(str.isdigit, cell)) and cell[0] != "#"), None)


def _strays(table: Table, name: str) -> list[str]:
    """The values that are no amounts, in a column of numbers that a run would refuse."""
    if table.kind(name) == "text":
        return []
    try:
        table.numbers(name)
    except InputError:
        return [cell for cell in dict.fromkeys(table.text(name)) if cell and not numerals.is_amount(cell)]
    return []


def _leave_out_unshared(sources: list[Source], label: str | None) -> None:
    shared = set.intersection(*({name_key(name) for name in source.columns(label)} for source in sources))
    for source in sources:
        for name in source.columns(label):
            if name_key(name) not in shared:
                source.left_out[name] = "not usable in every file (`rename` matches names that differ)"


def _leave_out_copies(sources: list[Source], label: str | None) -> None:
    """A column that two joined files both have would weigh twice."""
    for one, other in combinations([source for source in sources if source.id and source.headed], 2):
        theirs = set(map(name_key, one.columns(label)))
        for name in other.columns(label):
            if name_key(name) in theirs and ids.agree(one, other, [one.id, other.id], name):
                other.left_out[name] = f"also in {one.path.name!r}"


def _guess_label(sources: list[Source]) -> str | None:
    """A column of few values that has a usual name, or else a last column of text."""
    usual = [(s, name) for s in sources for name in s.columns() if name_key(name) in LABEL_NAMES]
    last = [(s, name) for s in reversed(sources) for name in s.columns()[-1:] if s.table.kind(name) == "text"]
    for source, name in usual + [(s, name) for s, name in last if s.listed is None]:
        values = set(source.table.categories(name, Spelling.LOOSE))
        if 1 < len(values) <= _MOST_LABELS and all(s.columns(name) for s in sources):
            return name
    return None
