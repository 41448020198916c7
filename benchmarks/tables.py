"""Reading a CSV file, and making a scaled matrix of it, beside pandas: `python -m benchmarks.tables [ROWS]`."""

import csv
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from benchmarks.common import Row, show, timed
from ppsom.dataset.agreement import pooled_blocks
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.tables import Column, read_table

# How the file is written, and what pandas must be told to read it. ppsom is told nothing.
STYLES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "plain": ({}, {}),
    "text in quotes": ({"quoting": csv.QUOTE_NONNUMERIC}, {}),
    "semicolons, decimal commas, CRLF": (
        {"sep": ";", "decimal": ",", "lineterminator": "\r\n"},
        {"sep": ";", "decimal": ","},
    ),
}


def invented(rows: int) -> pandas.DataFrame:
    """Eight columns of decimals with 1% missing, one of counts, and one of categories."""
    random = np.random.default_rng(0)
    values = np.where(random.random((rows, 8)) < 0.01, np.nan, random.normal(50, 20, (rows, 8)).round(4))
    frame = pandas.DataFrame(values).add_prefix("x")
    return frame.assign(visits=random.poisson(9, rows), town=random.choice(["Graz", "Lyon", "Oslo"], rows))


def categories(rows: int) -> pandas.DataFrame:
    """Ten columns of three to twelve words, with gaps."""
    random = np.random.default_rng(0)
    words = ["", *(f"kind {number}" for number in range(12))]
    return pandas.DataFrame({f"t{i}": random.choice(words[: 4 + i], rows) for i in range(10)})


def typed_columns(path: Path) -> list[Column]:
    table = read_table(path)
    return [table.column(name) for name in table.names]


def scaled(path: Path) -> list[np.ndarray]:
    """The blocks that two parties of a SOM train on: checked, encoded, filled, and z-scored by exact moments."""
    keys = {"task": "som", "protocol": "plain", "partition": "horizontal", "open": ["cells", "scale", "levels"]}
    job = prepare(load_scenario(keys | {"split": {"data": path, "parties": 2}}))
    return [block.rows for block in pooled_blocks(job.public, job.inputs).values()]


def scaled_by_pandas(path: Path) -> np.ndarray:
    frame = pandas.get_dummies(pandas.read_csv(path), dtype=float)
    frame = frame.fillna(mean := frame.mean())
    return np.ascontiguousarray((frame - mean) / frame.std(ddof=0))


def measure(rows: int = 1_000_000) -> Iterator[Row]:
    numbers = invented(rows)
    files = {style: (numbers, *options) for style, options in STYLES.items()} | {"all text": (categories(rows), {}, {})}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for style, (frame, writing, reading) in files.items():
            frame.to_csv(path, index=False, **writing)
            if frame is numbers:
                np.testing.assert_array_equal(typed_columns(path)[0].values, frame["x0"])
            ours, theirs = timed(partial(typed_columns, path)), timed(partial(pandas.read_csv, path, **reading))
            yield Row(f"Read a CSV of {rows:,} × 10, {style}", ours, "pandas", theirs, goal=0.5)
            if not writing:
                ours, theirs = timed(partial(scaled, path)), timed(partial(scaled_by_pandas, path))
                yield Row("The same, on to a scaled matrix", ours, "pandas", theirs, goal=0.5)


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
