"""`ppsom tasks`."""

import argparse
from typing import Any

from ppsom.cli.console import print_json, print_table
from ppsom.homes import TASKS
from ppsom.scenario.tasks import find_task, protocols_of


def main(args: argparse.Namespace) -> None:
    tasks = {name: find_task(name) for name in TASKS}
    rows: list[dict[str, Any]] = [
        {"task": name, "protocols": list(protocols_of(task)), "summary": task.summary} for name, task in tasks.items()
    ]
    if args.json:
        print_json({"tasks": rows})
        return
    print_table(
        ["task", "protocols", "what it computes"], ([r["task"], ", ".join(r["protocols"]), r["summary"]] for r in rows)
    )
    print('\nYour own coroutine or manifest runs as task = "module:NAME".')
