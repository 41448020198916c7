"""Data files of SOM_PAK and the SOM Toolbox.

The first line gives the dimension. Each row has that many numbers, with `x` or `NaN` for a missing one, and then any
labels. Lines that begin with `#` are comments, but for `#n` and `#l`, which name the components and the labels.
"""

import io
import itertools
import re

from ppsom.errors import InputError
from ppsom.tables import numerals
from ppsom.tables.layout import Grid, declared_grid
from ppsom.tables.lines import with_line_feeds
from ppsom.tables.splitting import SPACES, split
from ppsom.tables.text_file import TextFile

_DIMENSION = re.compile(r"([1-9][0-9]{0,4})(?:\s+(?:hexa|rect)\s+[0-9]+\s+[0-9]+(?:\s+\w+)?)?")
_COMMENT = re.compile(rb"^[ \t]*#.*", re.MULTILINE)
_QUALIFIER = re.compile(rb"[ \t](weight|fixed)=")
_MISSING = ("x", "NaN")
_SAMPLE_LINES = 200
_SAMPLE_ROWS = 3


def read(file: TextFile) -> Grid | None:
    head = [line.decode().strip() for line in itertools.islice(io.BytesIO(file.head), _SAMPLE_LINES)]
    filled = [(number, line) for number, line in enumerate(head, start=1) if line and not line.startswith("#")]
    names, labels = _listed(head, "#n"), _listed(head, "#l")
    if not filled:
        return None
    stated = _DIMENSION.fullmatch(filled[0][1]) if len(names) != 1 or filled[0][1] == "1" else None
    dimension = int(stated[1]) if stated else len(names)
    sample = [line.split() for _, line in filled[bool(stated) :][:_SAMPLE_ROWS]]
    # Without names, a dimension of 1 is as likely the first value of a single column.
    if dimension < (1 if names else 2) or not sample or not all(_is_row(cells, dimension) for cells in sample):
        return None
    if names and len(names) != dimension:
        raise InputError(f"{file.origin}: #n names {len(names)} components, but the dimension is {dimension}")

    text = with_line_feeds(file.text)
    text = _COMMENT.sub(b"", text) if b"#" in text else text
    if b"=" in text and (qualifier := _QUALIFIER.search(text)):
        line = text.count(b"\n", 0, qualifier.start()) + 1
        raise InputError(f"{file.origin}, line {line}: ppsom cannot honour {qualifier[1].decode()}=. Remove it")
    rows = split(text, SPACES, file.origin)
    rows = rows.where(rows.filled() & (rows.lines > (filled[0][0] if stated else 0)))
    count = max(0, int(rows.widths.max()) - dimension)
    labels = [*labels, *(f"label{i + 1}" if i else "label" for i in range(len(labels), count))][:count]
    names = names or [f"c{i + 1}" for i in range(dimension)]
    rows.columns[:dimension] = [column.without(_MISSING) for column in rows.columns[:dimension]]
    return declared_grid(rows, names + labels, file.origin, least=dimension, text=range(dimension, dimension + count))


def _listed(head: list[str], key: str) -> list[str]:
    return next((words[1:] for words in map(str.split, head) if words[:1] == [key]), [])


def _is_row(cells: list[str], dimension: int) -> bool:
    return len(cells) >= dimension and all(c in _MISSING or numerals.PLAIN.fullmatch(c) for c in cells[:dimension])
