"""Each disclosure that a small task prints is one that its protocol needs in order to run."""

import attrs
import pytest

import ppsom
from ppsom.homes import TASKS
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.scenario.tasks import find_task
from ppsom.task import Disclosure
from tests.scenario.test_shipped import SHIPPED, settings

WAYS = [
    (name, protocol)
    for name, keys in SHIPPED.items()
    if keys["task"] in TASKS.keys() - {"som", "k-means"}
    for protocol in find_task(keys["task"]).protocols
]


@pytest.mark.parametrize(("name", "protocol"), [*WAYS, ("sum", "plain")])
def test_a_run_stops_where_it_would_open_what_is_not_declared(name, protocol, tmp_path):
    file, overrides = settings(name, True, tmp_path)
    job = prepare(load_scenario(file, overrides | {"protocol": protocol}))
    declared = [item for item in job.protocol.discloses(job.public) if isinstance(item, Disclosure)]
    assert declared
    for missing in declared:
        rest = [item for item in declared if item != missing]
        lacking = attrs.evolve(job.protocol, discloses=lambda public, rest=rest: rest)
        with pytest.raises(ppsom.RunError, match=f"would open '{missing.name}', which it has not declared"):
            attrs.evolve(job, protocol=lacking).simulate()
