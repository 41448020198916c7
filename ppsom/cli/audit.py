"""`ppsom audit`."""

import argparse
from typing import Any

from ppsom.cli import console
from ppsom.leakage.findings import SOURCES, Audit, Finding, named, percent, whose
from ppsom.scenario.auditing import audit

_COLUMNS_SHOWN = 6
_COALITIONS_SHOWN = 8


def main(args: argparse.Namespace) -> int:
    with console.progress_bar("auditing") as progress:
        found = audit(
            [args.run, *args.others],
            args.coalition,
            args.attack,
            membership=args.membership,
            allow_code=args.allow_code,
            progress=progress,
        )
    if args.json:
        console.print_json(found.as_json())
        return 0
    console.print_wrapped(f"Coalitions tried: {len(found.coalitions)}. Attacks: {', '.join(found.attacks) or 'none'}.")
    for note in found.notes:
        console.print_wrapped(note)
    for source in SOURCES:
        _print_source(found, source)
    _print_membership([finding for finding in found.findings if finding.interval])
    print("\nCoverage")
    covered = [(name, state, ", ".join(found.examined_by(name))) for name, state in found.coverage.items()]
    console.print_table(("evidence", "result", "read by"), covered)
    print("\nVerdict")
    for sentence in found.verdict:
        console.print_wrapped(sentence, "  ", "    ")
    return 0


def _print_source(found: Audit, source: str) -> None:
    print(f"\nFrom {SOURCES[source]}")
    findings = [finding for finding in found.findings if finding.source == source]
    if not findings:
        print("  No attack had anything to work on.")
        return
    headers = ("coalition", "victim", "attack", "what", "recovered", "baseline", "verdict")
    for runs in dict.fromkeys(finding.runs for finding in findings):
        if runs:
            console.print_wrapped(f"In {' and '.join(runs)}{', together' if len(runs) > 1 else ''}")
        console.print_table(headers, [_row(finding) for finding in findings if finding.runs == runs])
    for name, assumes in {finding.attack: finding.assumes for finding in findings if finding.assumes}.items():
        console.print_wrapped(f"* {name} assumes {assumes}.")
    if idle := [members for members in found.coalitions if all(f.coalition != members for f in findings)]:
        console.print_wrapped(f"Nothing to work on for: {_listed(idle)}.")
    if worst := found.worst(source):
        print("\nSmallest coalitions that succeed")
        for victim, coalitions in found.smallest(source).items():
            console.print_wrapped(f"against {victim}: {_listed(coalitions)}", "  ", "    ")
        _print_examples(worst)


def _print_membership(findings: list[Finding]) -> None:
    if findings:
        print("\nMembership")
    for finding in findings:
        at_risk = ", ".join(f"{row.id} ({row.rate:.0%})" for row in finding.at_risk)
        console.print_wrapped(finding.statement + (f" Most at risk: {at_risk}." if at_risk else ""), "  ", "    ")


def _row(finding: Finding) -> list[str]:
    shares = [f"R² {x:.2f}" if finding.metric == "r2" else percent(x) for x in (finding.recovered, finding.baseline)]
    attack = finding.attack + (" *" if finding.assumes else "")
    verdict = "LEAK" if finding.leak else "too few to tell" if finding.too_few else "not found"
    if finding.source == "protocol" and not finding.tolerated:
        verdict += ", beyond the promise"
    return [named(finding.coalition), finding.victim, attack, finding.what, *shares, verdict]


def _listed(coalitions: list[tuple[str, ...]]) -> str:
    more = len(coalitions) - _COALITIONS_SHOWN
    return "; ".join(map(named, coalitions[:_COALITIONS_SHOWN])) + (f"; and {more} more" if more > 0 else "")


def _print_examples(finding: Finding) -> None:
    if not finding.examples:
        return
    print()
    columns = f" ({_text(finding.columns)})" if finding.columns else ""
    console.print_wrapped(
        f"{whose(finding.victim)} {finding.what}{columns}, as {named(finding.coalition)} can work out"
    )
    rows = [(each.id or each.position, _text(each.true), _text(each.recovered)) for each in finding.examples]
    console.print_table(("id" if any(each.id for each in finding.examples) else "item", "true", "recovered"), rows)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value[:_COLUMNS_SHOWN])) + (", ..." if len(value) > _COLUMNS_SHOWN else "")
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 2**53 else f"{value:.6g}"
    return "?" if value is None else str(value)
