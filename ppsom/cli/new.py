"""`ppsom new`."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

import psutil

from ppsom.errors import InputError
from ppsom.scenario.draft import draft


def main(args: argparse.Namespace) -> None:
    reading = {
        "header": None if args.header is None else args.header == "true",
        "sheet": args.sheet,
        "missing": _gaps(args.missing, args.decimal) or None,
        "encoding": args.encoding,
        "delimiter": "\t" if args.delimiter == "\\t" else args.delimiter,
        "decimal": args.decimal,
    }
    text = draft(
        args.tables,
        args.parties,
        args.partition,
        _output_folder(),
        by_position=args.by_position,
        spelling=args.spelling,
        label=args.label,
        id=args.id,
        columns=args.columns,
        text=args.text,
        rename=dict(map(_renaming, args.rename)),
        rows=args.rows and _range(args.rows),
        reading={key: value for key, value in reading.items() if value is not None},
    )
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # TOML is UTF-8 on every system
    print(text, end="")


def _output_folder() -> Path | None:
    """The folder of the file that the shell has sent the output to, unless it goes to a terminal or a pipe."""
    with contextlib.suppress(OSError, psutil.Error):
        output = os.fstat(sys.stdout.fileno())
        for file in psutil.Process().open_files():
            if os.path.samestat(os.stat(file.path), output):
                return Path(file.path).parent
    return None


def _gaps(given: list[str], decimal: str | None) -> list[str]:
    """Commas stand between spellings, unless they are the decimal mark."""
    return given if decimal == "," else [gap.strip() for text in given for gap in text.split(",")]


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = map(str.strip, text.partition("="))
    if not (old and new):
        raise InputError(f"--rename takes OLD=NEW, not {text!r}")
    return old, new


def _range(ends: list[str]) -> list[int]:
    if len(ends) != 2 or not all(map(str.isdecimal, ends)):
        raise InputError(f"--rows takes START,STOP, such as 0,100, not {','.join(ends)!r}")
    return list(map(int, ends))
