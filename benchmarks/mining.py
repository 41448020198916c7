"""The mining tasks on whole tables, each under its default protocol. The goal for each is a minute.

The tables are read from the folder that PPSOM_TABLES names, by default scenarios/data. docs/mining.md describes those
that are not bundled. A job whose table is absent is skipped.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import ppsom
from benchmarks.common import DATA, Row, show

TABLES = Path(os.environ.get("PPSOM_TABLES", DATA))
SITES = 3


def split(task: str, table: str, opened: str, **params: Any) -> dict[str, Any]:
    """A scenario that deals a table out to the sites."""
    dealt = {"data": str(TABLES / f"{table}.csv"), "id": "id", "parties": SITES}
    return {"task": task, "partition": "horizontal", "open": [opened], "params": params, "split": dealt}


JOBS = [
    ("ID3, car", split("id3", "car", "levels", label="class")),
    ("ID3, mushroom", split("id3", "mushroom", "levels", label="class")),
    ("Association rules, groceries", split("association-rules", "groceries", "levels", support=0.01, confidence=0.3)),
    ("EM, wine", split("em", "wine", "iterations", clusters=3, label="cultivar")),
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


def measure(jobs: list[tuple[str, dict[str, Any]]] = JOBS) -> list[Row]:
    rows = []
    for job, scenario in jobs:
        holders = scenario.get("party") or [scenario["split"]]
        paths = [Path(holder["data"]) for holder in holders if isinstance(holder.get("data"), str)]
        if absent := [path for path in paths if not path.exists()]:
            print(f"Skipped {job}: there is no {absent[0]}. Set PPSOM_TABLES to its folder.", file=sys.stderr)
        else:
            rows.append(checked(job, scenario))
    return rows


if __name__ == "__main__":
    show(measure())
