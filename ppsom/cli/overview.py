"""A run's summary, in words."""

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ppsom.cli.console import print_items, print_wrapped
from ppsom.runs.plain_json import jsonable
from ppsom.runs.reader import Run
from ppsom.transcript import Cost
from ppsom.words import counted

_MOST_NAMES = 50


def print_overview(run: Run, told: Collection[str] = ()) -> None:
    """What is disclosed is left out, if the user has been `told` all of it."""
    summary = run.summary
    cost = Cost(**summary["cost"]) if summary["cost"] else run.cost
    kind = ", ".join(filter(None, (summary["task"], summary["partition"], f"protocol {summary['protocol']}")))
    print_wrapped(f"{kind}: {few(run.public.actors)}")
    if cause := run.why_unfinished:
        results = "Its results were saved, but are not confirmed" if run.outputs else "It has no results"
        print_wrapped(f"This run did not finish ({cause}). {results}; its transcript is what was sent until then.")
    if matched := summary.get("matched"):
        counts = "; ".join(f"{name} {used:,} of {held:,}" for name, (used, held) in matched.items())
        print_wrapped(f"Rows matched by id, and used: {counts}")
    time = f", {summary['seconds']:.2f} s" if summary["seconds"] is not None else ""
    print_wrapped(f"Cost: {cost}{time}")
    if "sent" in summary:
        sent = Cost(**summary["sent"])
        print_wrapped(f"This folder is {summary['party']}'s side, which sent {_traffic(sent)}")
    if summary["network_seconds"] is not None:
        print_wrapped(f"On the scenario's network the messages would take {summary['network_seconds']:,.3f} s")
    if summary["matches_plain"] is not None:
        _print_comparison(summary)
    if "guarantee" in summary:
        print_wrapped(summary["guarantee"], "Guarantee: ")
    if not (told and set(summary["discloses"]) <= set(told)):
        print("Discloses:")
        print_items(summary["discloses"])
    if unused := summary["params"].get("unused"):
        print_wrapped(f"Unused under this protocol: {', '.join(f'params.{key}' for key in unused)}")
    for warning in summary["warnings"]:
        print_wrapped(warning, "Warning: ")


def _print_comparison(summary: Mapping[str, Any]) -> None:
    remarks = summary.get("comparison_remarks", ())
    figures = ", ".join(f"{key.replace('_', ' ')} {as_json(value)}" for key, value in summary["comparison"].items())
    line = f"Matches {summary.get('compared_with', 'its reference')}: {'yes' if summary['matches_plain'] else 'NO'}"
    print_wrapped(f"{line} ({figures})" if figures and not remarks else line)
    for remark in remarks:
        print_wrapped(remark, "  ")


def print_next(run: Run, *commands: str) -> None:
    print("Try next:")
    for command in commands:
        own_code = ":" in run.public.task and command.startswith(("audit", "report", "replay"))
        print("  ppsom " + command.format(shlex.quote(str(run.path))) + (" --allow-code" if own_code else ""))


def _traffic(cost: Cost) -> str:
    return f"{counted(cost.messages, 'message')}, {counted(cost.bytes, 'byte')}"


def few(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[:3])}, ..., {', '.join(names[-2:])} ({len(names):,} in all)"


def as_json(value: object, width: int = 60) -> str:
    if isinstance(value, float) and float(f"{value:.12g}") != value:
        return f"{value:.6g}"
    text = json.dumps(jsonable(value), ensure_ascii=False)
    return text if len(text) <= width else text[: width - 4] + " ..."
