"""The rows of a text file or sheet as they stand there, before it is known which of them are the table."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.tables.texts import Mask, Texts

Row = tuple[int, Sequence[str]]  # its line in the source, and its cells

_CHUNK_CELLS = 20_000


@attrs.frozen(eq=False)
class Rows:
    """Rows held by column. A row has `widths` cells of its own, and is padded with empty ones."""

    columns: list[Texts]
    lines: NDArray[np.int64]
    widths: NDArray[np.int64]
    lone_gaps: Mask  # a row of just "", which is how CSV writers put a gap in a table of one column

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], width: int) -> "Rows":
        """Take rows of `width` cells each, the first of them on line 1."""
        rows, chunks = iter(rows), [Texts.blank(0)]
        while chunk := list(itertools.islice(rows, 1 + _CHUNK_CELLS // width)):
            chunks.append(Texts.of(itertools.chain.from_iterable(chunk)))
        cells = Texts.joined(chunks)
        count = len(cells) // width
        cells = cells[np.arange(len(cells)).reshape(count, width).T.ravel()]
        columns = [cells[i * count : (i + 1) * count] for i in range(width)]
        return cls(columns, np.arange(1, count + 1), np.full(count, width), ~columns[0].filled() & (width == 1))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> "Rows":
        columns = [column[rows] for column in self.columns]
        return Rows(columns, self.lines[rows], self.widths[rows], self.lone_gaps[rows])

    def where(self, wanted: Mask) -> "Rows":
        """Return the wanted rows, without copying them if they lie together."""
        rows = np.flatnonzero(wanted)
        together = rows.size and rows[-1] - rows[0] + 1 == rows.size
        return self[int(rows[0]) : int(rows[-1]) + 1] if together else self[rows]

    def filled(self, start: int = 0) -> Mask:
        """Tell for each row whether it holds something, in the columns from `start` on."""
        found = np.zeros(len(self), np.bool_)
        for column in self.columns[start:]:
            found |= column.filled()
            if found.all():
                break
        return found

    def tolist(self) -> list[Row]:
        padded = zip(*(column.tolist() for column in self.columns))
        return [(line, cells[:width]) for line, width, cells in zip(self.lines.tolist(), self.widths.tolist(), padded)]
