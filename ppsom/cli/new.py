"""`ppsom new`."""

import argparse
import sys

from ppsom.scenario.draft import draft


def main(args: argparse.Namespace) -> None:
    text = draft(args.tables, args.parties, args.partition)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # TOML is UTF-8 on every system
    print(text, end="")
