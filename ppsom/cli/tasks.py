"""`ppsom tasks`."""

import argparse

from ppsom.cli.console import print_json, print_table
from ppsom.scenario.tasks import TASKS, find_task, protocol_names


def main(args: argparse.Namespace) -> None:
    rows = [{"task": name, "protocols": protocol_names(name), "summary": find_task(name).summary} for name in TASKS]
    if args.json:
        print_json({"tasks": rows})
        return
    print_table(
        ["task", "protocols", "what it computes"], ([r["task"], ", ".join(r["protocols"]), r["summary"]] for r in rows)
    )
    print('\nYour own coroutine runs as task = "module:function".')
