"""Every task under every setting that it accepts, on invented tables, and how its time grows with rows and parties.

A time is the wall time of `ppsom.run` with its libraries loaded: reading the files, the protocol, the transcript, the
plain reference and the result files. To measure only some jobs, name their beginnings: `python -m benchmarks.tasks em`.
`python -m benchmarks.tasks --parties` varies the number of parties instead.
"""

import logging
import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import tomli_w

import ppsom
from benchmarks.common import command_seconds, print_table, timed
from benchmarks.invented import Inventor, Keys

SETTINGS: dict[str, Keys] = {
    "Default": {},
    "Dealer": {"preprocessing": "dealer"},
    "`tolerate = 1`": {"tolerate": 1},
    "Active": {"tolerate": 1, "adversary": "active"},
    "`[privacy]`": {"privacy": {"epsilon": 1}},
    "`paper`": {"protocol": "paper"},
    "`plain`": {"protocol": "plain"},
}
ROWS = {
    "som, vertical": 1000,
    "som, horizontal": 1000,
    "som, described": 1000,
    "k-means, vertical": 1000,
    "k-means, horizontal": 1000,
    "em": 1000,
    "em, open iterations": 10_000,
    "id3": 10_000,
    "association-rules": 10_000,
    "naive-bayes": 10_000,
    "naive-bayes, customers": 1000,
    "frequency": 1000,
    "k-anonymity": 10_000,
    "classify": 1000,
    "sum": 10_000,
    "union": 1000,
    "intersection-size": 1000,
    "scalar-product": 1000,
    "polynomial": 1000,
    "oblivious-transfer": 10_000,
}
# What a published protocol needs that the job's scenario lacks: two parties, or more opened items.
PAPER_PARTIES = {"som, horizontal": 2, "id3": 2}
PAPER_OPENS = {"som, horizontal": ["scale"]}

# Jobs that take any number of parties, and their rows when it varies.
CROWDS = {
    "som, vertical": 20,
    "sum": 3000,
    "union": 100,
    "intersection-size": 100,
    "id3": 300,
    "association-rules": 3000,
    "em, open iterations": 3000,
    "naive-bayes": 3000,
}
PARTIES = (2, 3, 5, 10)

_MOST_ROWS = 1_000_000
_BEYOND_SET_UP = 0.4  # seconds; in a shorter run, fixed costs hide how time grows
_SUSPECT = 11


def scenario(folder: Path, job: str, rows: int, setting: str, parties: int = 3) -> Keys:
    """With `tolerate`, a job of fewer than three parties gets three helpers for servers."""
    keys = SETTINGS[setting]
    is_paper = keys.get("protocol") == "paper"
    made = Inventor(folder, rows, PAPER_PARTIES.get(job, parties) if is_paper else parties).scenario(job, **keys)
    if is_paper and job in PAPER_OPENS:
        made["open"] += PAPER_OPENS[job]
    if "tolerate" in keys and len(made.get("party") or range(parties)) < 3:
        made["servers"] = ["s1", "s2", "s3"]
    return made


def run_seconds(job: str, rows: int, setting: str, parties: int = 3) -> float:
    with tempfile.TemporaryDirectory() as folder:
        made = scenario(Path(folder), job, rows, setting, parties)

        def run() -> None:
            if not ppsom.run(made, Path(folder, "run")).summary["matches_plain"]:
                raise RuntimeError(f"{job} gave a wrong result with {rows} rows, {parties} parties and {setting}")

        return timed(run, 1)


def from_python(job: str, setting: str) -> tuple[float, float]:
    """The time for the job's rows, and how many times as long ten times the rows take, once set-up no longer counts.

    Where that factor is suspect, it is taken again, from the best of three runs at each size.
    """
    seconds, rows = cache(lambda rows: run_seconds(job, rows, setting)), ROWS[job]
    run_seconds(job, rows // 10, setting)  # loads libraries and kernels
    try:
        while seconds(rows) < max(_BEYOND_SET_UP, 2 * seconds(rows // 10)) and rows < _MOST_ROWS:
            rows *= 10
    except ppsom.InputError:  # the protocol has a limit
        rows //= 10
    small, large = seconds(rows // 10), seconds(rows)
    if large > _SUSPECT * small:
        small, large = (
            min(seconds(count), run_seconds(job, count, setting), run_seconds(job, count, setting))
            for count in (rows // 10, rows)
        )
    print(f"{job}, {setting}: {large:.2f} s for {rows:,} rows, {large / small:.1f} times a tenth", file=sys.stderr)
    return seconds(ROWS[job]), large / small


def from_command_line(job: str, setting: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.toml").write_text(tomli_w.dumps(scenario(folder, job, ROWS[job], setting)))
        return command_seconds(folder, "run job.toml --out run")


def by_setting(*beginnings: str) -> Iterator[list[str]]:
    """A refused setting is left empty. Growth is the worst of all settings, and the command line's cost the median."""
    yield ["Job", "Rows", *SETTINGS, "Growth", "Command line"]
    for job, rows in ROWS.items():
        if beginnings and not job.startswith(beginnings):
            continue
        cells, growths, more = [], [], []
        for setting in SETTINGS:
            try:
                seconds, growth = from_python(job, setting)
            except ppsom.InputError:
                cells.append("")
                continue
            cells.append(f"{seconds:.2f}")
            growths.append(growth)
            more.append(from_command_line(job, setting) - seconds)
        yield [job, f"{rows:,}", *cells, f"{max(growths):.1f}", f"+{statistics.median(more):.1f}"]


def by_parties() -> Iterator[list[str]]:
    """Under the default. Ten parties take over 1 GB of memory."""
    yield ["Job", "Rows", *(f"{parties} parties" for parties in PARTIES)]
    for job, rows in CROWDS.items():
        run_seconds(job, rows, "Default", 2)
        yield [job, f"{rows:,}", *(f"{run_seconds(job, rows, 'Default', parties):.2f}" for parties in PARTIES)]


def main(*arguments: str) -> None:
    logging.getLogger("ppsom").setLevel(logging.ERROR)  # every `paper` run warns that it is not private
    print_table(by_parties() if arguments == ("--parties",) else by_setting(*arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
