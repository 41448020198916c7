"""What the benchmarks share: timing, the peers' drivers, and the tables that they print."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import attrs

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "scenarios" / "data"
SPU_PYTHON = os.environ.get("SPU_PYTHON", str(ROOT / ".venv-spu" / "bin" / "python"))
MP_SPDZ = os.environ.get("MP_SPDZ")
# MP-SPDZ listens on every interface, so it runs in a network namespace that has only loopback.
_LOOPBACK_ONLY = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@attrs.frozen
class Row:
    """Seconds for one job: ours and, if there is one, a peer's for the same work."""

    job: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None
    note: str = ""


def timed(job: Callable[[], Any], repeats: int = 3) -> float:
    """The median wall time of `job`, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peer(driver: str, *args: Any) -> dict[str, Any]:
    """Run a driver from benchmarks/peers and return what it measured. SPU has an environment of its own."""
    python = SPU_PYTHON if "spu" in driver else sys.executable
    command = [python, str(ROOT / "benchmarks" / "peers" / f"{driver}.py"), *map(str, args)]
    if "mpspdz" in driver:
        command = [*_LOOPBACK_ONLY, *command, f"--source={MP_SPDZ}"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1])


def command_seconds(folder: Path, *lines: str, **environment: str) -> float:
    """The wall time of these `ppsom` commands, run at once in `folder`."""
    options: dict[str, Any] = {"cwd": folder, "env": os.environ | environment, "text": True}
    options |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}

    def run() -> None:
        started = [subprocess.Popen([sys.executable, "-m", "ppsom", *line.split()], **options) for line in lines]
        complaints = [process.communicate()[1] for process in started]
        if any(process.returncode for process in started):
            raise RuntimeError(f"{lines} failed: {complaints}")

    return timed(run, 1)


def print_table(lines: Iterable[Sequence[str]]) -> None:
    """Print Markdown, line by line as it is measured. The first line has the headings."""
    for number, cells in enumerate(lines):
        print("| " + " | ".join(cells) + " |", flush=True)
        if number == 0:
            print("|---" * len(cells) + "|")
    print()


def show(rows: Iterable[Row]) -> None:
    def cells(row: Row) -> list[str]:
        versus = [f"{row.theirs:.3g} s", f"{row.theirs / row.ours:.1f}"] if row.theirs else ["", ""]
        return [row.job, f"{row.ours:.3g} s", row.peer, *versus, str(row.goal or ""), row.note]

    print_table(chain([["Job", "ppsom", "Peer", "Peer's time", "Ratio", "Goal", "Note"]], map(cells, rows)))
