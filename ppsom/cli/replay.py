"""`ppsom replay`."""

import argparse

from ppsom.cli import console
from ppsom.runs.reader import load
from ppsom.scenario.replaying import replay


def main(args: argparse.Namespace) -> int:
    run = load(args.run)
    with console.progress_bar("replaying") as progress:
        found = replay(run, allow_code=args.allow_code, progress=progress)
    if args.json:
        console.print_json({"identical": found.identical, "matched": found.matched, "difference": found.difference})
    elif found.difference:
        console.print_wrapped(f"Not the same: {found.difference}.")
    else:
        how = "byte for byte" if run.transcript.has_payloads else "in their headers, which are all that was recorded"
        print(f"All {found.matched:,} messages are identical, {how}.")
    return 0 if found.identical else 1
