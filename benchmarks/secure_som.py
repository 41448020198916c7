"""The secure SOM beside SecretFlow SPU, on large tables, and in use: 10 x 10 units, 10 epochs.

Our time is the summary's `seconds`, so set-up and recording the transcript count. Each run has a process of its own.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import ppsom
from benchmarks.common import DATA, ROOT, Row, peer, show
from ppsom.tables import write_csv

LABELS = {"breast_cancer": "diagnosis", "digits": "digit"}
PEERS = (("dealer", 3, "SEMI2K"), ("ot", 2, "CHEETAH"))
SOURCES = {"dealer": "dealer", "ot": "no dealer"}


def scenario(data: Path, parties: int, preprocessing: str, partition: str = "vertical", **keys: Any) -> dict[str, Any]:
    """Rows pair by position, as they do for the peer."""
    header = data.read_text().partition("\n")[0].split(",")
    return {
        "task": "som",
        "partition": partition,
        "preprocessing": preprocessing,
        "record": "full",
        "open": keys.pop("open", ["cells"] + ["scale"] * (partition == "horizontal")),
        "params": {"shape": [10, 10], "epochs": 10} | keys,
        "split": {
            "data": str(data),
            "parties": parties,
            "columns": [name for name in header if name not in ("id", *LABELS.values())],
        },
    }


def run(job: dict[str, Any], repeats: int = 1, keep: Path | None = None) -> dict[str, Any]:
    """The figures of the run whose time is the median."""
    found = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "benchmarks.secure_som", json.dumps(job), str(keep or folder)]
            found.append(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=ROOT).stdout))
    median = statistics.median_low(figures["seconds"] for figures in found)
    return next(figures for figures in found if figures["seconds"] == median)


def beside_spu() -> Iterator[Row]:
    run(scenario(DATA / "breast_cancer.csv", 2, "ot", epochs=1))  # numba's kernels are compiled once, as SPU's are
    for table in LABELS:
        for preprocessing, parties, protocol in PEERS:
            ours = run(scenario(DATA / f"{table}.csv", parties, preprocessing), 3)
            theirs = peer("bench_spu_som", DATA / f"{table}.csv", f"--protocol={protocol}", f"--parties={parties}")
            cells = (
                f"float64's cell for {ours['same_cell']:.1%} of rows, SPU {theirs['som']['same_cell_as_float64']:.1%}"
            )
            job = f"secure SOM, {table}, {parties} parties, {SOURCES[preprocessing]}"
            yield Row(job, ours["seconds"], f"SPU {protocol}", theirs["som"]["wall_s"], 10, f"{_sizes(ours)}; {cells}")


def large(folder: Path) -> Iterator[Row]:
    """Tables of 20 columns, drawn around 12 centres."""

    def table(rows: int) -> Path:
        random, path = np.random.default_rng(1), folder / f"{rows}.csv"
        values = 2 * random.normal(size=(12, 20))[random.integers(12, size=rows)] + random.normal(size=(rows, 20))
        write_csv(path, {f"x{number}": column for number, column in enumerate(values.round(4).T)})
        return path

    for preprocessing, parties, _ in PEERS:
        small, big = (run(scenario(table(rows), parties, preprocessing)) for rows in (2_000, 20_000))
        growth = f"{big['seconds'] / small['seconds']:.1f} times as long as 2,000 rows"
        job = f"secure SOM, 20,000 x 20, vertical, {parties} parties, {SOURCES[preprocessing]}"
        yield Row(job, big["seconds"], note=f"{growth}; {_sizes(big)}")
    likely = run(scenario(table(10_000), 3, "ot", "horizontal"))
    yield Row("secure SOM, 10,000 x 20, horizontal, 3 parties, no dealer", likely["seconds"], note=_sizes(likely))


def in_use(folder: Path) -> Iterator[Row]:
    """Whole runs that start from a kept map, each beside the run that it should not take longer than."""
    for preprocessing, parties, _ in PEERS:
        job, kept = (DATA / "breast_cancer.csv", parties, preprocessing), folder / preprocessing
        run(scenario(*job), keep=kept)
        start: dict[str, Any] = {"model": str(kept), "epochs": 0}
        pairs: dict[str, Any] = {
            "clustering 100 units": (start | {"open": ["clusters"]}, "training them", {"open": ["codebook"]}),
            "placing 569 rows": (start, "one epoch", start | {"epochs": 1, "open": ["codebook"]}),
        }
        for name, (keys, other, other_keys) in pairs.items():
            ours, theirs = run(scenario(*job, **keys), 3), run(scenario(*job, **other_keys), 3)
            what = f"{name}, {parties} parties, {SOURCES[preprocessing]}"
            yield Row(what, ours["seconds"], other, theirs["seconds"], 1, _sizes(ours))


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from beside_spu()
        yield from in_use(Path(folder))
        yield from large(Path(folder))


def _sizes(figures: dict[str, Any]) -> str:
    return "{bytes:,.0f} MB sent, {disk:,.0f} MB on disk, {memory:,.0f} MB of memory".format(**figures)


def _run_here(job: str, folder: str) -> dict[str, Any]:
    summary = ppsom.run(json.loads(job), folder).summary
    if not summary["matches_plain"]:
        raise ppsom.RunError("the run differs from its twin")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return {
        "seconds": summary["seconds"],
        "same_cell": summary["comparison"]["same_cell_as_float64"],
        "bytes": summary["cost"]["bytes"] / 1e6,
        "disk": sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e6,
        "memory": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
    }


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(_run_here(*sys.argv[1:])))
    else:
        show(measure())
