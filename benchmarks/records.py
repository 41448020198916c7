"""k-anonymity, frequency mining, naive Bayes and private classification, each under its default protocol.

The tables are read from the folder that PPSOM_TABLES names, by default scenarios/data. A job whose table is absent is
skipped. The tables that are called invented are drawn here, from a fixed seed.
"""

from typing import Any

import numpy as np

from benchmarks import mining
from benchmarks.common import Row, show
from benchmarks.mining import TABLES, split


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


JOBS = [
    ("k-anonymity, adult, k = 5", alone("k-anonymity", "adult", k=5, label="income")),
    ("k-anonymity, 30,000 × 14 invented, k = 5", alone("k-anonymity", invented(30_000, 14, 6), k=5)),
    ("Frequency, 10,000 invented customers", alone("frequency", invented(10_000, 1, 2))),
    ("Naive Bayes, votes, 3 sites", split("naive-bayes", "votes", "levels", label="party")),
    ("Naive Bayes, mushroom, 3 sites", split("naive-bayes", "mushroom", "levels", label="class")),
    ("Naive Bayes, votes, 435 customers", alone("naive-bayes", "votes", ("levels",), label="party")),
    ("Classify, 1,000 invented records by 50 rules", screening(1_000, 50)),
    ("Classify, 10,000 invented records by 50 rules", screening(10_000, 50)),
]


def measure() -> list[Row]:
    return mining.measure(JOBS)


if __name__ == "__main__":
    show(measure())
