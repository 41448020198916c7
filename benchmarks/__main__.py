"""`make bench`: the tables of docs/performance.md, in one run. Let nothing else use the machine meanwhile."""

import compileall
from importlib import import_module

from benchmarks import commands, tasks
from benchmarks.common import ROOT, show

# The SOM comes first, as its processes inherit our peak memory.
WITH_PEERS = ("secure_som", "argmin", "sets", "plain_som", "bus", "tables")

compileall.compile_dir(ROOT / "ppsom", quiet=1)  # as installing a wheel does
show(row for name in WITH_PEERS for row in import_module(f"benchmarks.{name}").measure())
tasks.main()
commands.main()
