"""The mining tasks on whole tables, each under its default protocol. The goal for each is a minute.

The tables are read from the folder that PPSOM_TABLES names, by default scenarios/data. A job whose table is absent
is skipped. Those called invented are drawn here, from a fixed seed.

Each table is a CSV file with a header and an `id` column. These are not bundled; the first four are in the
UCI Machine Learning Repository.

    car.csv        Car Evaluation: 6 attributes, `class`
    mushroom.csv   Mushroom: 22 attributes, `class`
    votes.csv      Congressional Voting Records: 16 votes, `party`
    adult.csv      Adult: 14 attributes, `income`
    groceries.csv  `Groceries`, of the R package arules: `items`, joined by ";"
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import ppsom
from benchmarks.common import DATA, Row, show

TABLES = Path(os.environ.get("PPSOM_TABLES", DATA))
SITES = 3


def split(task: str, table: str, opened: str, **params: Any) -> dict[str, Any]:
    """A scenario that deals a table out to the sites."""
    dealt = {"data": str(TABLES / f"{table}.csv"), "id": "id", "parties": SITES}
    return {"task": task, "partition": "horizontal", "open": [opened], "params": params, "split": dealt}


def alone(task: str, data: Any, opened: tuple[str, ...] = (), **params: Any) -> dict[str, Any]:
    """A scenario with one party, whose data is a table's name or its columns."""
    table = {"data": str(TABLES / f"{data}.csv"), "id": "id"} if isinstance(data, str) else {"data": data}
    return {"task": task, "open": list(opened), "params": params, "party": [{"name": "owner", **table}]}


def invented(rows: int, columns: int, values: int) -> dict[str, list[str]]:
    cells = np.random.default_rng(rows).integers(values, size=(columns, rows))
    return {f"a{column}": list(map(str, row)) for column, row in enumerate(cells)}


def screening(records: int, rules: int, columns: int = 10) -> dict[str, Any]:
    """Invented records, rules with about three clauses each, and as many forbidden rules with a clause a column."""
    cares = np.random.default_rng(0).random((columns, rules)) < 3 / columns
    clauses = {
        name: np.where(care, cells, "") for (name, cells), care in zip(invented(rules, columns, 4).items(), cares)
    }
    holder = {"name": "holder", "data": invented(records, columns, 4), "forbidden": invented(rules, columns, 5)}
    ruler = {"name": "ruler", "data": clauses | {"class": [f"class {rule % 5}" for rule in range(rules)]}}
    return {"task": "classify", "party": [holder, ruler]}


CUSTOMERS = alone("naive-bayes", "mushroom", ("levels",), label="class")
JOBS = [
    ("ID3, car", split("id3", "car", "levels", label="class")),
    ("ID3, mushroom", split("id3", "mushroom", "levels", label="class")),
    ("Association rules, groceries", split("association-rules", "groceries", "levels", support=0.01, confidence=0.3)),
    ("EM, wine", split("em", "wine", "iterations", clusters=3, label="cultivar") | {"open": []}),
    ("EM, wine, open iterations", split("em", "wine", "iterations", clusters=3, label="cultivar")),
    ("k-anonymity, adult, k = 5", alone("k-anonymity", "adult", k=5, label="income")),
    ("k-anonymity, 30,000 × 14 invented, k = 5", alone("k-anonymity", invented(30_000, 14, 6), k=5)),
    ("Frequency, 10,000 invented customers", alone("frequency", invented(10_000, 1, 2))),
    ("Naive Bayes, votes, 3 sites", split("naive-bayes", "votes", "levels", label="party")),
    ("Naive Bayes, mushroom, 3 sites", split("naive-bayes", "mushroom", "levels", label="class")),
    ("Naive Bayes, votes, 435 customers", alone("naive-bayes", "votes", ("levels",), label="party")),
    ("Naive Bayes, mushroom, 8,124 customers", alone("naive-bayes", "mushroom", ("levels",), label="class")),
    ("Naive Bayes, mushroom, 8,124 customers", CUSTOMERS),
    ("The same, `tolerate = 1`", CUSTOMERS | {"tolerate": 1, "servers": ["s1", "s2", "s3"]}),
    ("Classify, 1,000 invented records by 50 rules", screening(1_000, 50)),
    ("Classify, 10,000 invented records by 50 rules", screening(10_000, 50)),
]


def checked(job: str, scenario: dict[str, Any]) -> Row:
    """One run to a folder, held to its reference."""
    with tempfile.TemporaryDirectory() as folder:
        summary = ppsom.run(scenario, out=Path(folder) / "run").summary
    if not summary["matches_plain"]:
        raise RuntimeError(f"{job} gave a wrong result")
    cost = summary["cost"]
    return Row(
        job, summary["seconds"], note=f"{cost['bytes'] / 1e6:,.1f} MB in {cost['rounds']:,} rounds; the goal is 60 s"
    )


def measure() -> list[Row]:
    rows = []
    for job, scenario in JOBS:
        holders = scenario.get("party") or [scenario["split"]]
        paths = [Path(holder["data"]) for holder in holders if isinstance(holder.get("data"), str)]
        if absent := [path for path in paths if not path.exists()]:
            print(f"Skipped {job}: there is no {absent[0]}. Set PPSOM_TABLES to its folder.", file=sys.stderr)
        else:
            rows.append(checked(job, scenario))
    return rows


if __name__ == "__main__":
    show(measure())
