"""Sources whose values carry types: workbooks, Parquet files, data frames, arrays and dicts."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ppsom.errors import InputError
from ppsom.tables import limits
from ppsom.tables.cells import Cells, name_key, spell
from ppsom.tables.layout import Ambiguous, Grid, NoRows
from ppsom.tables.rows import Rows
from ppsom.tables.texts import Texts


def sheet_rows(path: Path, sheet: str | None) -> Rows:
    """Return the rows of the named sheet, or of the only visible one that holds a table."""
    if sys.version_info < (3, 11):  # calamine 0.8, the last that runs there, cannot tell #DIV/0! from an empty cell
        raise InputError(f"{path} is a workbook, and reading one needs Python 3.11 or later. Save it as CSV")
    import python_calamine as calamine

    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        if sheet is None:
            visible = calamine.SheetVisibleEnum.Visible
            names = [about.name for about in book.sheets_metadata if about.visible == visible]
        else:
            names = [name for name in book.sheet_names if name_key(name) == name_key(sheet)]
        pages = [page for name in names if (page := book.get_sheet_by_name(name, load_merged_cells=False)).height]
    except calamine.CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error
    if len(wide := [page for page in pages if page.width > 1]) == 1:
        pages = wide  # the others hold notes
    if len(pages) != 1:
        listed = ", ".join(map(repr, book.sheet_names))
        if pages:
            largest = max(pages, key=lambda page: page.height * page.width)
            raise Ambiguous(f'{path} has several sheets: {listed}. Choose one with sheet = "..."', sheet=largest.name)
        wanted = "" if sheet is None else f" named {sheet!r}"
        raise InputError(f"{path} has no sheet{wanted} with data; its sheets are {listed}")
    limits.check_table(pages[0].height - 1, pages[0].width, str(path))
    rows = (
        [cell.value if isinstance(cell, calamine.CellError) else spell(cell) for cell in row]
        for row in pages[0].iter_rows(preserve_errors=True)
    )
    return Rows.of(rows, pages[0].width)


def parquet_grid(path: Path) -> Grid:
    """Return the columns of a Parquet file."""
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            limits.check_table(file.metadata.num_rows, len(file.schema_arrow), str(path))
            (table := file.read()).validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    columns = _range_index(table, path)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if not name.startswith("__index_level_"):
            columns.append((name, _arrow_values(column)))
    return _grid(columns, str(path), first_row=1)


def _arrow_values(column: pa.ChunkedArray) -> Any:
    if pa.types.is_floating(column.type) or (pa.types.is_integer(column.type) and not column.null_count):
        return column.to_numpy()
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string()):
        return Texts.of_nullable(column.cast(pa.large_string()))[0].trimmed()
    return column.to_pylist()


def _range_index(table: Any, path: Path) -> list[tuple[Any, Any]]:
    """Return a named index that counts evenly, such as ids from 1000 on. pandas stores only its start and step."""
    try:
        ranges = [
            (index["name"], range(index["start"], index["stop"], index["step"]))
            for index in (table.schema.pandas_metadata or {}).get("index_columns", ())
            if isinstance(index, dict) and index["name"] not in (None, *table.column_names)
        ]
        # A program that drops rows leaves pandas' note as it was.
        return [(name, np.array(ids, np.int64)) for name, ids in ranges if len(ids) == table.num_rows]
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path}: pandas' description of its index is damaged ({error!r})") from error


def memory_grid(source: Any, origin: str) -> Grid:
    """Return the columns of a dict of columns, a data frame, or an array of rows."""
    if isinstance(source, Mapping):
        return _grid(list(source.items()), origin)
    if hasattr(source, "iloc"):
        frame = source.to_frame() if source.ndim == 1 else source
        limits.check_table(len(frame), len(frame.columns), origin)
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        return _grid([(name, _series(series)) for name, series in frame.items()], origin)
    array = source if isinstance(source, np.ndarray) else np.array(source, dtype=object)
    if array.dtype.names:
        return _grid([(name, array[name]) for name in array.dtype.names], origin)
    if array.ndim not in (1, 2):
        raise InputError(f"{origin} must be a path, a data frame, a dict of columns or a 2-D array")
    if array.ndim == 1 and array.dtype == object and any(isinstance(row, list | tuple | Mapping) for row in array):
        raise InputError(f"{origin}: rows must be lists of one length")
    rows = array[:, None] if array.ndim == 1 else array
    limits.check_table(len(rows), rows.shape[1], origin)
    return _grid([(f"c{i + 1}", column) for i, column in enumerate(rows.T)], origin)


def _series(series: Any) -> Any:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return series.to_numpy()
    return series.astype(object).where(series.notna(), None).tolist()


def _grid(columns: list[tuple[Any, Any]], origin: str, first_row: int = 0) -> Grid:
    for name, values in columns:
        if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__len__"):
            raise InputError(f"{origin}: column {name!r} must be a list of values")
        if len(values) != len(columns[0][1]):
            raise InputError(
                f"{origin}: column {name!r} has {len(values)} values, but column"
                f" {columns[0][0]!r} has {len(columns[0][1])}"
            )
    rows = len(columns[0][1]) if columns else 0
    if not rows:
        raise NoRows(f"{origin} is empty", [spell(name).strip() for name, _ in columns])
    limits.check_table(rows, len(columns), origin)
    return Grid(
        [spell(name).strip() for name, _ in columns],
        [_cells(values, f"{origin}: column {name!r}") for name, values in columns],
        np.arange(first_row, first_row + rows, dtype=np.int64),
    )


def _cells(values: Any, where: str) -> Cells:
    if isinstance(values, Texts):
        return values
    if hasattr(values, "iloc"):
        values = _series(values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iuf":
        return np.array(values)
    if isinstance(values, np.ndarray) and values.ndim != 1:
        raise InputError(f"{where} must hold one value in each row, not several")
    return Texts.of(map(spell, values))
