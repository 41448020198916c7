"""A finished run's results, in words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ppsom.cli.console import print_wrapped
from ppsom.cli.overview import as_json, few
from ppsom.runs import Outcome, layout
from ppsom.runs.reader import Run
from ppsom.scenario.tasks import task_of_run


def print_in_short(run: Run) -> None:
    """What the task makes of the results. Every actor that has something to say has the same."""
    outcomes = (output for output in run.outputs.values() if isinstance(output, Outcome))
    if (task := task_of_run(run)) and (lines := next(filter(None, map(task.in_short, outcomes)), None)):
        for line in lines:
            print_wrapped(line, "", "    ")
        print()


def print_results(run: Run) -> None:
    """Every actor's results; those whose lines would be the same share them.

    The helpers come first: where a miner has a result, it is the one that matters.
    """
    task = task_of_run(run)
    owners: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in (*run.public.helpers, *run.public.parties):
        if (output := run.outputs.get(name)) is not None:
            owners[_result_lines(output, task.captions if task else {})].append(name)
    print(f"Results, in {run.path / layout.PARTIES}:")
    for (first, *rest), names in owners.items():
        print_wrapped(f"{few(names)}: {first}", "  ", "    ")
        for line in rest:
            print_wrapped(line, "    ", "    ")


def _result_lines(output: Any, captions: Mapping[str, str]) -> tuple[str, ...]:
    result = getattr(output, "result", output)
    fields = result if isinstance(result, dict) else {"value": result}
    files = [f"{stem}.csv" for stem in getattr(output, "tables", {})]
    captions = captions if files else {}
    values = [f"{key} = {as_json(value)}" for key, value in fields.items() if key not in captions]
    lines = [", ".join(files + values) or "nothing"]
    lines += [f"{words}: {as_json(fields[key], 400)}" for key, words in captions.items() if words and fields.get(key)]
    return tuple(lines)
