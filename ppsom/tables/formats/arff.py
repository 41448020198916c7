"""Weka's ARFF files, dense or sparse. Their data is respelled as CSV, line for line.

SciPy's reader takes neither string attributes nor sparse rows, and names no line in its errors.
"""

import io
import re

import attrs

from ppsom.errors import InputError
from ppsom.tables import limits
from ppsom.tables.layout import Grid, declared_grid
from ppsom.tables.lines import with_line_feeds
from ppsom.tables.splitting import split
from ppsom.tables.text_file import TextFile

_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_START = re.compile(rb"(?:[ \t]*(?:%.*)?\n)*[ \t]*@relation\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{\s*({_QUOTED}|[^,}}]*)|(\w+))", re.IGNORECASE)
_QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,{{]){_QUOTED}|(?<![^\s,'\"}}])%.*")
_SPARSE_ROW = re.compile(r"^[ \t]*\{(.*)\}[ \t]*$", re.MULTILINE)
_SPARSE_CELL = re.compile(r'\s*([0-9]{1,9})\s+((?:"[^"]*")+|[^,]+)\s*(?:,|$)')
_ESCAPES = {"n": " ", "r": " ", "t": " "}  # a row stays on its line
_OMITTED = {"numeric": "0", "real": "0", "integer": "0", "string": "", "date": ""}


@attrs.frozen
class _Attribute:
    name: str
    nominal: bool
    omitted: str  # what a sparse row means by leaving it out, as CSV


def read(file: TextFile) -> Grid | None:
    if not _START.match(file.head):
        return None
    stream = io.BytesIO(with_line_feeds(file.text))
    attributes, above = _header(stream, file.origin)
    data = "\n" * above + stream.read().decode()
    if any(mark in data for mark in "'\"%"):
        data = _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0][0] == "%" else _as_csv(found[0]), data)
    if "{" in data:
        limits.check_table(len(_SPARSE_ROW.findall(data)), len(attributes), file.origin)
        data = _SPARSE_ROW.sub(lambda row: _dense(row, attributes, file.origin), data)
    tabs = "\t" in data.lstrip().partition("\n")[0] and "," not in data
    rows = split(data.encode(), "\t" if tabs else ",", file.origin)
    names, nominal = [a.name for a in attributes], [i for i, a in enumerate(attributes) if a.nominal]
    return declared_grid(rows.where(rows.filled()), names, file.origin, text=nominal)


def _header(stream: io.BytesIO, origin: str) -> tuple[list[_Attribute], int]:
    """Read up to `@data`, and return the attributes and the number of lines read."""
    attributes: list[_Attribute] = []
    for number, line in enumerate((line.decode().strip() for line in stream), start=1):
        if line.lower().startswith("@data") and attributes:
            return attributes, number
        if line.lower().startswith("@attribute"):
            found = _ATTRIBUTE.match(line)
            if not found or (found[3] and found[3].lower() not in _OMITTED):
                raise InputError(
                    f"{origin}, line {number}: an attribute needs a name, and to be numeric, nominal, string or date"
                )
            omitted = _OMITTED[found[3].lower()] if found[3] else _as_csv(found[2].strip())
            attributes.append(_Attribute(_unquoted(found[1]), not found[3], omitted))
    raise InputError(f"{origin} begins as an ARFF file, but has no @attribute lines followed by @data")


def _unquoted(word: str) -> str:
    if not word.startswith(("'", '"')):
        return word
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), word[1:-1])


def _as_csv(word: str) -> str:
    return '"' + _unquoted(word).replace('"', '""') + '"'


def _dense(row: re.Match[str], attributes: list[_Attribute], origin: str) -> str:
    """Return a sparse row, such as {1 X, 3 Y}, with all its cells."""
    cells, given, position = [attribute.omitted for attribute in attributes], row[1].strip(), 0
    while position < len(given):
        cell = _SPARSE_CELL.match(given, position)
        if not cell or int(cell[1]) >= len(cells):
            line = row.string.count("\n", 0, row.start()) + 1
            raise InputError(
                f"{origin}, line {line}: a sparse row lists pairs of an index from 0 to {len(cells) - 1} and a value"
            )
        cells[int(cell[1])], position = cell[2], cell.end()
    return ",".join(cells)
