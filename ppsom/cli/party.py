"""`ppsom party`."""

import argparse
import logging
import sys
from contextlib import redirect_stdout

from ppsom.cli import console
from ppsom.cli.overview import print_next, print_overview
from ppsom.cli.results import print_in_short, print_results
from ppsom.scenario.deploying import deploy

_PASSED_ON = ("out", "key", "listen", "timeout", "record_secrets", "allow_insecure", "resume", "allow_code")


def main(args: argparse.Namespace) -> None:
    console.start_logs(args, logging.WARNING)
    options = {name: getattr(args, name) for name in _PASSED_ON}
    told: list[str] = []

    def show(promise: str | None, discloses: list[str]) -> None:
        console.print_promise(promise, discloses)
        told.extend(discloses)

    with console.progress_bar(args.name) as progress, redirect_stdout(sys.stderr if args.json else sys.stdout):
        overrides = console.overrides(args)
        done = deploy(args.scenario, args.name, overrides, progress=progress, show=show, **options)
    if args.json:
        console.print_json({**done.summary, "folder": str(done.path)})
        return
    print()
    print_in_short(done)
    print_overview(done, told)
    if epochs := done.summary.get("resumed_from"):
        print(f"Resumed after epoch {epochs:,}; the cost is that of the rest.")
    print_results(done)
    if args.record_secrets:
        console.print_wrapped(f"{done.path} holds {args.name}'s input and tape. {console.who_can_read(done.path)}")
    print_next(done, "inspect {}", "report {}")
