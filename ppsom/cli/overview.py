"""A run's summary, in words."""

import json
import shlex
from collections.abc import Sequence

from ppsom.cli.console import print_wrapped
from ppsom.runs.plain_json import jsonable
from ppsom.runs.reader import Run
from ppsom.transcript import Cost

_MOST_RESULTS = 5
_DESCRIPTIVE = ("shape", "topology", "rows", "columns", "filled", "label")  # these only describe a map's tables


def print_overview(run: Run) -> None:
    summary = run.summary
    cost = Cost(**summary["cost"]) if summary["cost"] else run.cost
    kind = ", ".join(filter(None, (summary["task"], summary["partition"], f"protocol {summary['protocol']}")))
    print_wrapped(f"{kind}: {_few(run.public.actors)}")
    if summary["status"] != "done":
        cause = summary.get("error", "it was killed, or is still going")
        print_wrapped(
            f"This run did not finish ({cause}). It has no results; its transcript is what was sent until then."
        )
    time = f", {summary['seconds']:.2f} s" if summary["seconds"] is not None else ""
    print_wrapped(f"Cost: {cost.messages:,} messages, {cost.bytes:,} bytes, {cost.rounds:,} rounds{time}")
    if "sent" in summary:
        sent = Cost(**summary["sent"])
        print_wrapped(
            f"This folder is {summary['party']}'s side, which sent {sent.messages:,} messages, {sent.bytes:,} bytes"
        )
    if summary["network_seconds"] is not None:
        print_wrapped(f"On the scenario's network the messages would take {summary['network_seconds']:,.3f} s")
    if summary["matches_plain"] is not None:
        details = ", ".join(f"{key.replace('_', ' ')} {_brief(value)}" for key, value in summary["comparison"].items())
        verdict = "yes" if summary["matches_plain"] else "NO"
        print_wrapped(f"Matches the pooled run: {verdict}" + (f" ({details})" if details else ""))
    print("Discloses:")
    for sentence in summary["discloses"]:
        print_wrapped(sentence, "  - ", "    ")
    if unused := summary["params"].get("unused"):
        print_wrapped(f"Unused under this protocol: {', '.join(f'params.{key}' for key in unused)}")
    for warning in summary["warnings"]:
        print_wrapped(warning, "Warning: ")


def print_results(run: Run) -> None:
    """The helpers' results come first: where a miner has one, it is the one that matters."""
    names = [
        name for name in (*run.public.helpers, *run.public.parties[:_MOST_RESULTS]) if run.outputs.get(name) is not None
    ]
    print(f"Results, in {run.path / 'parties'}:")
    for name in names:
        output = run.outputs[name]
        result = getattr(output, "result", output)
        fields = result.items() if isinstance(result, dict) else [("value", result)]
        files = [f"{stem}.csv" for stem in getattr(output, "tables", {})]
        parts = files + [f"{key} = {_brief(value)}" for key, value in fields if key not in _DESCRIPTIVE or not files]
        print_wrapped(f"{name}: {', '.join(parts) or 'nothing'}", "  ", "    ")
        if filled := dict(fields).get("filled"):
            print_wrapped(f"missing values (a number takes its column's mean): {_brief(filled, 400)}", "    ", "    ")


def print_next(run: Run, *commands: str) -> None:
    print("Try next:")
    for command in commands:
        print("  ppsom " + command.format(shlex.quote(str(run.path))))


def _few(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 12 else [*names[:3], "...", *names[-2:]])


def _brief(value: object, width: int = 60) -> str:
    if isinstance(value, float) and float(f"{value:.12g}") != value:
        return f"{value:.6g}"
    text = json.dumps(jsonable(value), ensure_ascii=False)
    return text if len(text) <= width else text[: width - 4] + " ..."
