"""`ppsom sweep`."""

import argparse
from collections.abc import Iterable, Mapping
from typing import Any

from ppsom.cli import console
from ppsom.errors import InputError
from ppsom.report.writing import write_report
from ppsom.scenario.loading import blaming
from ppsom.scenario.sweep import sweep
from ppsom.scenario.sweep.grid import parse_values

_FAILURES_SHOWN = 10


def main(args: argparse.Namespace) -> int:
    console.start_logs(args)
    vary = _vary(args.vary)
    with console.progress_bar("sweeping") as progress:
        done = sweep(
            args.scenario,
            vary,
            args.out,
            repeats=args.repeats,
            overrides=console.overrides(args),
            audit=args.audit,
            coalitions=args.coalition,
            attacks=args.attack,
            membership=args.membership,
            keep_runs=args.keep_runs,
            jobs=args.jobs,
            scheduler=args.scheduler,
            progress=progress,
        )
    failures, page = done.failures, write_report(args.out)
    wrong = list(dict.fromkeys(_setting(row, vary) for row in done.mismatches))
    if args.json:
        counts = {"cells": done.cells, "resumed": done.resumed, "failed": len(failures), "mismatched": len(wrong)}
        console.print_json({"results": str(done.results), "report": str(page), **counts, "rows": done.rows})
    else:
        earlier = f" ({done.resumed:,} of them earlier)" if done.resumed else ""
        console.print_wrapped(f"{done.cells - len(failures):,} of {done.cells:,} runs are done{earlier}.")
        for warning in dict.fromkeys(row["warnings"] for row in done.rows if row.get("warnings")):
            console.print_wrapped(f"Warning: {warning}")
        for row in failures[:_FAILURES_SHOWN]:
            console.print_wrapped(f"Failed: {_setting(row, vary)}: {row['error']}")
        for setting in wrong[:_FAILURES_SHOWN]:
            console.print_wrapped(f"Differs from its reference: {setting}")
        console.print_wrapped(f"{done.results} has {len(done.rows):,} rows, and {page} plots them.")
    return 1 if failures or wrong else 0


def _setting(row: Mapping[str, Any], varied: Iterable[str]) -> str:
    return " ".join(f"{key}={row[key]}" for key in [*varied, "repeat"])


def _vary(settings: list[str]) -> dict[str, list[Any]]:
    vary: dict[str, list[Any]] = {}
    for setting in settings:
        key, equals, values = (part.strip() for part in setting.partition("="))
        if not key or not equals:
            raise InputError(f"--vary takes KEY=V1,V2, not {setting!r}")
        if key in vary:
            raise InputError(f"--vary names {key} twice; list all its values at once")
        with blaming(f"--vary {key}"):
            vary[key] = parse_values(values)
    return vary
