"""What the commands share: overrides, logs, progress bars and printing."""

import argparse
import logging
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ppsom.errors import InputError
from ppsom.runs.plain_json import to_json
from ppsom.scenario.log import LOGGER
from ppsom.words import printable


def overrides(args: argparse.Namespace) -> dict[str, Any]:
    """The values of --set."""
    from ppsom.scenario.loading import parse_value

    for setting in args.set:
        if "=" not in setting:
            raise InputError(f"--set takes KEY=VALUE, not {setting!r}")
    return {key.strip(): parse_value(value) for key, _, value in (setting.partition("=") for setting in args.set)}


def start_logs(args: argparse.Namespace, usual: int = logging.ERROR) -> None:
    """Logs go to standard error. Readable output repeats the warnings, so they are usually left out here."""
    level = logging.INFO if args.verbose else logging.WARNING if args.json else usual
    LOGGER.setLevel(level)
    LOGGER.handlers = [logging.StreamHandler(sys.stderr)]


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    """A function of (done, total) that draws a bar once a second has passed, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}% {bar} {elapsed}, {remaining} left"
    with tqdm(desc=title, total=1, delay=1, leave=False, bar_format=shape, miniters=0) as bar:

        def move(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield move


def print_json(document: Any) -> None:
    print(to_json(document))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from tabulate import tabulate

    cells = [[shown(cell) for cell in row] for row in rows]
    sides = [
        "right" if all(re.fullmatch(r"[-\d,.%e]*", row[i]) for row in cells) else "left" for i in range(len(headers))
    ]
    print(tabulate(cells, headers, colalign=sides if cells else None, disable_numparse=True))


def print_wrapped(text: str, first: str = "", rest: str = "  ") -> None:
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else sys.maxsize
    print(textwrap.fill(shown(text), width, initial_indent=first, subsequent_indent=rest, break_long_words=False))


def print_promise(promise: str | None, discloses: Sequence[str]) -> None:
    """Without a promise, these are disclosures that follow those of an earlier call."""
    if promise is None:
        print("With the others' sizes known, it also discloses:")
    else:
        print_wrapped(promise, "Promise: ")
        print("Discloses:" if discloses else "What it discloses depends on the parties' sizes.")
    print_items(discloses)
    sys.stdout.flush()


def print_items(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print_wrapped(sentence, "  - ", "    ")


def who_can_read(path: Path) -> str:
    """A sentence on a file or folder that holds secrets."""
    from ppsom.runs.writer import is_private

    if is_private(path):
        return "Only you can read it."
    return "ppsom could not restrict who can read it here, so restrict that yourself."


def shown(value: Any) -> str:
    """A value as text, with nothing in it that a terminal would obey."""
    text = f"{value:,}" if type(value) is int else "" if value is None else str(value)
    return printable(text, sys.maxsize)
