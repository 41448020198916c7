"""Every command, as a new process, on a vertical SOM of two sizes a factor of ten apart. Times are wall seconds.

The `secure` run, with `tolerate = 1`, has few large messages. The `paper` run has many small ones, and leaks.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import tomli_w

from benchmarks.common import ROOT, command_seconds, print_table
from benchmarks.invented import Inventor, Keys
from benchmarks.loopback import endpoints

RUNS: dict[str, tuple[int, Keys]] = {"secure": (20_000, {"tolerate": 1}), "paper": (1000, {"protocol": "paper"})}
LINES = {
    "new": "new table-0.csv --parties 3",
    "check": "check job.toml",
    "run": "run job.toml --out run",
    "inspect": "inspect run",
    "audit": "audit run",
    "audit --membership": "audit run --membership",
    "report": "report run",
    "replay": "replay run",
    "sweep": "sweep job.toml --vary seed=1,2 --out sweep",
    "tamper": "tamper job.toml --party p1 --runs 4",
}


def simulated(rows: int, keys: Keys) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.toml").write_text(tomli_w.dumps(Inventor(folder, rows, 3).scenario("som, vertical", **keys)))
        return {command: command_seconds(folder, line) for command, line in LINES.items()}


def deployed(rows: int, keys: Keys) -> float:
    """All three parties at once, on free ports of this machine."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make = Inventor(folder, rows, 3)
        ids = make.ids()
        scenario = make.each("som", lambda: {"id": ids} | make.measures(5), partition="vertical", open=["codebook"])
        scenario |= keys | {"params": {"shape": [4, 5], "epochs": 2}}
        names = [party["name"] for party in scenario["party"]]
        for party, place in zip(scenario["party"], endpoints(names, folder)):
            party.update(place, id="id")
        (folder / "job.toml").write_text(tomli_w.dumps(scenario))
        return command_seconds(folder, *(f"party job.toml --as {name} --out {name} --allow-insecure" for name in names))


def by_command() -> Iterator[list[str]]:
    sizes = [(name, rows // part, keys) for name, (rows, keys) in RUNS.items() for part in (10, 1)]
    yield ["Command", *(f"`{name}`, {rows:,} rows" for name, rows, _ in sizes)]
    columns = [simulated(rows, keys) | {"party": deployed(rows, keys)} for _, rows, keys in sizes]
    for command in columns[0]:
        yield [f"`{command}`", *(f"{column[command]:.1f}" for column in columns)]


def first_run() -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "scenarios").symlink_to(ROOT / "scenarios")
        first, later = (command_seconds(folder, "run scenarios/demo.toml", NUMBA_CACHE_DIR=name) for _ in range(2))
    return f"The demo's scenario takes {first:.1f} s when it first compiles its kernels, and {later:.1f} s after that."


def main() -> None:
    print_table(by_command())
    print(first_run())


if __name__ == "__main__":
    main()
