"""A run's summary, in words."""

import json
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ppsom.cli.console import print_wrapped
from ppsom.runs import Outcome, layout
from ppsom.runs.plain_json import jsonable
from ppsom.runs.reader import Run
from ppsom.scenario.tasks import task_of_run
from ppsom.transcript import Cost
from ppsom.words import counted

_MOST_NAMES = 50
_COUNTS = {
    "filled": "missing values (a number takes its column's mean)",
    "unseen": "values that training did not have, which count as missing",
    "clipped": "values beyond params.bound, which were clipped",
}
_DESCRIPTIVE = ("shape", "topology", "rows", "columns", "label", "explained", *_COUNTS)  # told elsewhere, or not news


def print_overview(run: Run) -> None:
    summary = run.summary
    cost = Cost(**summary["cost"]) if summary["cost"] else run.cost
    kind = ", ".join(filter(None, (summary["task"], summary["partition"], f"protocol {summary['protocol']}")))
    print_wrapped(f"{kind}: {_few(run.public.actors)}")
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
    print("Discloses:")
    for sentence in summary["discloses"]:
        print_wrapped(sentence, "  - ", "    ")
    if unused := summary["params"].get("unused"):
        print_wrapped(f"Unused under this protocol: {', '.join(f'params.{key}' for key in unused)}")
    for warning in summary["warnings"]:
        print_wrapped(warning, "Warning: ")


def _print_comparison(summary: Mapping[str, Any]) -> None:
    remarks = summary.get("comparison_remarks", ())
    figures = ", ".join(f"{key.replace('_', ' ')} {_brief(value)}" for key, value in summary["comparison"].items())
    line = f"Matches {summary.get('compared_with', 'its reference')}: {'yes' if summary['matches_plain'] else 'NO'}"
    print_wrapped(f"{line} ({figures})" if figures and not remarks else line)
    for remark in remarks:
        print_wrapped(remark, "  ")


def print_in_short(run: Run) -> None:
    """What the task makes of the results. Every actor that has something to say has the same."""
    outcomes = (output for output in run.outputs.values() if isinstance(output, Outcome))
    if (task := task_of_run(run)) and (lines := next(filter(None, map(task.in_short, outcomes)), None)):
        for line in lines:
            print_wrapped(line, "", "    ")
        if run.public.privacy:
            print_wrapped("All these figures carry noise, and those of small segments most.")
        print()


def print_results(run: Run) -> None:
    """Every actor's results; those whose lines would be the same share them.

    The helpers come first: where a miner has a result, it is the one that matters.
    """
    owners: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in (*run.public.helpers, *run.public.parties):
        if (output := run.outputs.get(name)) is not None:
            owners[_result_lines(output)].append(name)
    print(f"Results, in {run.path / layout.PARTIES}:")
    for (first, *rest), names in owners.items():
        print_wrapped(f"{_few(names)}: {first}", "  ", "    ")
        for line in rest:
            print_wrapped(line, "    ", "    ")


def _result_lines(output: Any) -> tuple[str, ...]:
    result = getattr(output, "result", output)
    fields = result if isinstance(result, dict) else {"value": result}
    files = [f"{stem}.csv" for stem in getattr(output, "tables", {})]
    values = [f"{key} = {_brief(value)}" for key, value in fields.items() if key not in _DESCRIPTIVE or not files]
    lines = [", ".join(files + values) or "nothing"]
    lines += [f"{words}: {_brief(fields[key], 400)}" for key, words in _COUNTS.items() if fields.get(key) and files]
    return tuple(lines)


def print_next(run: Run, *commands: str) -> None:
    print("Try next:")
    for command in commands:
        own_code = ":" in run.public.task and command.startswith(("audit", "report", "replay"))
        print("  ppsom " + command.format(shlex.quote(str(run.path))) + (" --allow-code" if own_code else ""))


def _traffic(cost: Cost) -> str:
    return f"{counted(cost.messages, 'message')}, {counted(cost.bytes, 'byte')}"


def _few(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[:3])}, ..., {', '.join(names[-2:])} ({len(names):,} in all)"


def _brief(value: object, width: int = 60) -> str:
    if isinstance(value, float) and float(f"{value:.12g}") != value:
        return f"{value:.6g}"
    text = json.dumps(jsonable(value), ensure_ascii=False)
    return text if len(text) <= width else text[: width - 4] + " ..."
