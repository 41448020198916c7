"""`ppsom check`."""

import argparse
import re

import attrs

from ppsom import words
from ppsom.cli import console
from ppsom.errors import InputError
from ppsom.scenario.check import Check, check
from ppsom.scenario.check.rehearsal import Estimate
from ppsom.scenario.check.stand_ins import Size

_BASES = {
    "measured": "Cost, from a rehearsal in memory",
    "extrapolated": "Cost, from the protocol's formula and the pace of a short rehearsal in memory",
    "at least": "Cost, at least (a rehearsal in memory was cut short, and the rest depends on the data)",
    "formula": "Cost, from the protocol's formula",
}


def main(args: argparse.Namespace) -> None:
    console.start_logs(args)
    sizes = dict(map(_size, args.size))
    found = check(args.scenario, args.name, console.overrides(args), sizes=sizes, allow_code=args.allow_code)
    if args.json:
        console.print_json(attrs.asdict(found))
    else:
        _print_check(found)
    if found.obstacle:
        raise InputError(found.obstacle)


def _size(text: str) -> tuple[str, Size]:
    if not (parts := re.fullmatch(r"(.+)=(\d{1,15})?(?:x(\d{1,15}))?", text)) or not (parts[2] or parts[3]):
        raise InputError(f"--size takes NAME=ROWS, NAME=ROWSxCOLUMNS or NAME=xCOLUMNS, not {text!r}")
    return parts[1], (int(parts[2]) if parts[2] else None, int(parts[3]) if parts[3] else None)


def _print_check(found: Check) -> None:
    console.print_wrapped(f"{found.task}, protocol {found.protocol}")
    console.print_promise(found.promise, found.discloses)
    if found.columns:
        print()
        console.print_table(
            ("party", "column", "use", "read as", "rows", "missing", "distinct", "least", "greatest"),
            (
                [f"{cell:g}" if isinstance(cell, float) else cell for cell in attrs.astuple(one)]
                for one in found.columns
            ),
        )
        print()
    for sentence in found.assumed:
        console.print_wrapped(sentence, "Assumed: ")
    if found.estimate:
        _print_estimate(found.estimate)
    for warning in found.warnings:
        console.print_wrapped(warning, "Warning: ")
    print("Nothing was sent or written.")


def _print_estimate(estimate: Estimate) -> None:
    print(f"{_BASES[estimate.basis]}:")
    here = ", for all parties on this machine"
    print(f"  Traffic: {'not known' if estimate.bytes is None else words.size(estimate.bytes)}")
    print(f"  Memory: {words.size(estimate.memory_bytes) + here if estimate.memory_bytes else 'not known'}")
    print(f"  Time: {'not known' if estimate.seconds is None else _duration(estimate.seconds) + here}")
    if estimate.network_seconds is not None:
        print(f"  On the scenario's network, the messages alone: {_duration(estimate.network_seconds)}")


def _duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
