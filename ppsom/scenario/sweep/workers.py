"""Where a sweep's cells run: on this machine's cores, or on a Dask cluster. Each yields (number, rows) as they end."""

import os
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import joblib

from ppsom.collector import collect_seldom
from ppsom.errors import InputError, RunError
from ppsom.scenario.sweep.cell import Row, failed, run_cell
from ppsom.scenario.sweep.grid import Cell, Wishes

Order = tuple[Cell, Wishes, Path]
Finished = Generator[tuple[int, list[Row]], None, None]

_DIED = "its process died, perhaps for lack of memory"
_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.25


def on_cores(orders: Sequence[Order], jobs: int | None) -> Finished:
    """A process that dies takes the pool with it. The cells that may have been in it then run alone, to find which."""
    jobs = min(jobs or joblib.cpu_count(), max(2, len(orders)))
    waiting = dict(enumerate(orders))
    suspects: list[int] = []
    while waiting:
        batch = [suspects.pop(0)] if suspects else list(waiting)
        pool = joblib.Parallel(
            jobs, return_as="generator_unordered", batch_size=1, initializer=_start, initargs=(os.getpid(),)
        )
        try:
            for number, rows in pool(joblib.delayed(_numbered)(number, waiting[number]) for number in batch):
                del waiting[number]
                yield number, rows
        except BrokenProcessPool:
            if len(batch) == 1:
                yield batch[0], failed(waiting.pop(batch[0])[0], _DIED)
            else:
                suspects = list(waiting)[: 2 * jobs]


def _start(sweep: int) -> None:
    collect_seldom()
    _end_with(sweep)


def _end_with(sweep: int) -> None:
    """Have this worker stop when the process `sweep` is gone, even if that was killed with no chance to tell it."""

    def watch() -> None:
        while os.getppid() == sweep:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    if os.name == "posix":  # on Windows a process keeps its parent's id, and that may be a launcher's
        threading.Thread(target=watch, daemon=True).start()


def on_cluster(orders: Sequence[Order], address: str) -> Finished:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask; install it with: pip install distributed") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is not a Dask scheduler's address: {error}") from None
    except OSError as error:
        raise RunError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        numbers = {client.submit(_numbered, *job, pure=False): job[0] for job in enumerate(orders)}
        for future in distributed.as_completed(numbers, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:
                yield numbers[future], failed(orders[numbers[future]][0], f"{type(error).__name__}: {error}")


def _numbered(number: int, order: Order) -> tuple[int, list[Row]]:
    return number, run_cell(*order)
