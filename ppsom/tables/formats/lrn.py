"""The .lrn files of the Databionic ESOM Tools.

After any `#` comments, four lines that begin with `%` give the number of rows, the number of columns, each column's
type and each column's name. Type 9 is the key, 1 is data, and 0 is to be ignored. Any other is read as categories.
"""

import re

from ppsom.errors import InputError
from ppsom.tables.layout import Grid, declared_grid
from ppsom.tables.lines import with_line_feeds
from ppsom.tables.splitting import SPACES, split
from ppsom.tables.text_file import TextFile

_COUNT = rb"%[ \t]*([0-9]{1,9})\s*\n"
_HEADER = re.compile(rb"(?:[ \t]*(?:#.*)?\n)*%s%s%%([0-9 \t]+)\n+%%(.*)\n(?=\s*(.*))" % (_COUNT, _COUNT))
_IGNORED, _DATA, _KEY = "0", "1", "9"


def read(file: TextFile) -> Grid | None:
    if not (header := _HEADER.match(file.head)):
        return None
    count, width, types = int(header[1]), int(header[2]), header[3].decode().split()
    names, first = header[4].decode().strip(), header[5].strip()
    named = names.split("\t") if names.count("\t") == width - 1 else names.split()
    if not len(types) == len(named) == width:
        raise InputError(
            f"{file.origin}: the header announces {width} columns, but has {len(types)} types and {len(named)} names"
        )
    body = b"\n" * header[0].count(b"\n") + with_line_feeds(file.text)[header.end() :]
    rows = split(body, "\t" if first.count(b"\t") == width - 1 else SPACES, file.origin)
    grid = declared_grid(rows.where(rows.filled()), named, file.origin)
    if len(grid.lines) != count:
        raise InputError(
            f"{file.origin}: the header announces {count:,} rows, but there are {len(grid.lines):,}."
            " If none is lost, correct the header"
        )
    kept = [i for i, kind in enumerate(types) if kind != _IGNORED]
    text = tuple(place for place, i in enumerate(kept) if types[i] not in (_DATA, _KEY))
    return Grid([grid.names[i] for i in kept], [grid.columns[i] for i in kept], grid.lines, text=text)
