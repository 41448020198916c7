"""`ppsom run`."""

import argparse

from ppsom.cli import console
from ppsom.cli.overview import print_next, print_overview
from ppsom.cli.results import print_in_short, print_results
from ppsom.errors import RunError
from ppsom.runs.reader import Run
from ppsom.scenario.running import run


def main(args: argparse.Namespace) -> None:
    console.start_logs(args)
    with console.progress_bar("running") as progress:
        done = run(args.scenario, args.out, console.overrides(args), progress=progress)
    if args.json:
        console.print_json({**done.summary, "folder": str(done.path)})
    else:
        _describe(done)
    if done.summary["matches_plain"] is False:
        raise RunError(f"the results in {done.path} differ from {done.summary['compared_with']}; do not use them")


def _describe(done: Run) -> None:
    print_in_short(done)
    print_overview(done)
    print_results(done)
    console.print_wrapped(
        f"{done.path} holds every party's input, so it is as sensitive as the pooled data. "
        + console.who_can_read(done.path)
    )
    audit = ["audit {}"] if done.transcript.has_payloads else []
    print_next(done, "inspect {}", *audit, "report {}", "replay {}")
