"""`ppsom.sweep`: run a scenario over a grid of settings, into one tidy table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import attrs

from ppsom.errors import InputError
from ppsom.runtime.party import Progress
from ppsom.scenario.auditing import coalitions_of
from ppsom.scenario.loading import Source
from ppsom.scenario.sweep.cell import Row
from ppsom.scenario.sweep.folder import SweepFolder
from ppsom.scenario.sweep.grid import Wishes, plan_cells
from ppsom.scenario.sweep.workers import on_cluster, on_cores


@attrs.frozen
class Sweep:
    """`rows` are those of the file `results`. Of the `cells`, `resumed` were found finished."""

    results: Path
    rows: list[Row] = attrs.field(repr=False)
    cells: int
    resumed: int

    @property
    def failures(self) -> list[Row]:
        return [row for row in self.rows if row["status"] == "failed"]

    @property
    def mismatches(self) -> list[Row]:
        """The rows of runs that finished with other results than their reference's."""
        return [row for row in self.rows if row.get("matches_plain") is False]


def sweep(
    scenario: Source,
    vary: Mapping[str, Sequence[Any]],
    out: str | os.PathLike[str],
    *,
    repeats: int = 1,
    overrides: Mapping[str, Any] | None = None,
    audit: bool = False,
    coalitions: Iterable[str | Iterable[str]] | None = None,
    attacks: Sequence[str] = (),
    membership: bool = False,
    keep_runs: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run every combination of the values in `vary`, such as {"params.epochs": [1, 5]}, `repeats` times each.

    Cells that `out` already holds are not run again. One that fails gets a row that says why, and the others go on.
    `coalitions`, `attacks` (each "module:function") and `membership` are those of `ppsom.audit`, and imply `audit`.
    """
    if jobs is not None and (jobs < 1 or scheduler):
        raise InputError("jobs must be at least 1, and does not apply to a Dask cluster")
    attacks = (attacks,) if isinstance(attacks, str) else tuple(attacks)
    if not all(isinstance(name, str) for name in attacks):
        raise InputError('a sweep\'s attacks run in other processes, so give each as "module:function"')
    chosen = coalitions_of(coalitions or ())
    wishes = Wishes(bool(audit or chosen or attacks or membership), chosen or None, keep_runs, attacks, membership)
    cells = plan_cells(scenario, vary, repeats, overrides or {}, wishes)
    folder = SweepFolder(Path(out), cells, wishes)
    resumed = len(folder.rows)
    try:
        orders = [(cell, wishes, folder.place_for(cell)) for cell in cells if cell not in folder.rows]
        with closing(on_cluster(orders, scheduler) if scheduler and orders else on_cores(orders, jobs)) as finished:
            for number, rows in finished:
                folder.keep(orders[number][0], rows)
                if progress:
                    progress(len(folder.rows), len(cells))
    except KeyboardInterrupt as interrupt:
        state = f"{len(folder.rows)} of {len(cells)} runs are in {folder.results}"
        raise KeyboardInterrupt(f"interrupted; {state}, and the same command resumes") from interrupt
    finally:
        rows = folder.close()
    return Sweep(folder.results, rows, len(cells), resumed)
