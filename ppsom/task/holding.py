"""One party's raw material, and what it makes of it."""

from collections.abc import Mapping
from typing import Annotated, Any, Generic, TypeVar

import attrs
from msgspec import Meta

from ppsom.errors import InputError
from ppsom.tables import Spelling, Table, read_table
from ppsom.tables.ids import Ids, read_ids

V = TypeVar("V")
S = TypeVar("S")

Weight = Annotated[float, Meta(ge=0.001, le=1000)]


@attrs.frozen(kw_only=True)
class Holding:
    """All that one party has before the run.

    table: its own rows, cut to `columns`, the id and any column that a parameter names (such as the label).
    id: the columns that together name a row; none if rows go by position.
    columns: the columns to work on, in the table's spelling; never the id or a column that a parameter names.
    input: the scenario's `input`, in place of a table.
    files: by parameter or party key, the path (or, from Python, the object) that it names.
    chosen: whether the user listed `columns`.
    weights, log: those table keys, for some of `columns`.
    doubts: warnings about what `columns` has.
    """

    name: str
    table: Table | None = None
    id: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    chosen: bool = False
    weights: Mapping[str, float] = attrs.Factory(dict)
    log: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    input: Any = None
    files: Mapping[str, Any] = attrs.Factory(dict)
    spelling: Spelling = Spelling.DEFAULT
    _warned: list[str] = attrs.field(factory=list, init=False)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was assumed in reading the table, and the files that have been `read`."""
        return (*(self.table.warnings if self.table else ()), *self.doubts, *self._warned)

    @property
    def data(self) -> Table:
        """The table, for a task that cannot do without one."""
        if self.table is None:
            raise InputError("this task needs a table: give `data` in place of `input`")
        return self.table

    def row_ids(self) -> Ids:
        """What the rows go by: their ids, or else their positions from 0."""
        if self.id:
            return read_ids(self.data, self.id, self.spelling)
        positions = list(map(str, self.data.positions().tolist()))
        return Ids(positions, positions)

    def read(self, key: str, **options: Any) -> Table:
        """The table that the parameter or party key `key` names."""
        table = read_table(self.files[key], **options)
        self._warned.extend(table.warnings)
        return table


@attrs.frozen
class Prepared(Generic[V, S]):
    """`value` is the party's input to the protocol, and `sizes` is announced to all.

    `warnings` about its files are shown where the party runs, and are not sent.
    """

    value: V
    sizes: S = attrs.field(factory=dict)  # type: ignore[assignment]
    warnings: tuple[str, ...] = ()
