"""Running a block or a small task on a list of inputs."""

from functools import partial

from hypothesis import settings

import ppsom
from tests.support import names

seeded = partial(settings, derandomize=True, deadline=None, database=None)


def named(inputs):
    return dict(zip(names(len(inputs)), inputs))


def agreed(block, inputs, preprocessing="ot", **options):
    """The output of `block`, which every party must share."""
    outputs = ppsom.simulate(partial(block, **options), named(inputs), preprocessing=preprocessing).outputs
    assert all(outputs[name] == outputs["p1"] for name in named(inputs))
    return outputs["p1"]


def scenario(task, inputs, protocol="secure", preprocessing="ot", **params):
    """An input that is a dict stands for the party's keys."""
    parties = [{"name": n, **(v if isinstance(v, dict) else {"input": v})} for n, v in named(inputs).items()]
    return {"task": task, "protocol": protocol, "preprocessing": preprocessing, "params": params, "party": parties}
