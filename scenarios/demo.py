"""`make demo`: one table under the published protocol and under the default one, each followed by its audit."""

import os
import shlex
import sys
from itertools import count
from pathlib import Path

from ppsom.cli.main import main

SCENARIO = os.path.relpath(Path(__file__).with_name("demo.toml"))


def step(title, *args):
    print(f"\n=== {title}\n$ ppsom {shlex.join(args)}\n", flush=True)
    if status := main(args):
        sys.exit(status)


folder = next(path for number in count(1) if not (path := Path("runs", f"demo-{number}")).exists())
paper, secure = str(folder / "paper"), str(folder / "secure")
step(
    "1. Three laboratories train a map as the paper describes",
    "run",
    SCENARIO,
    "--set",
    "protocol=paper",
    "--out",
    paper,
)
step("2. What the first of them can work out from the messages", "audit", paper, "--coalition", "winery")
step("3. The same tables under the default protocol", "run", SCENARIO, "--out", secure)
step("4. The same attacks, by every coalition", "audit", secure)
