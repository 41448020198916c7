"""Scenarios for horizontal sites whose tables are data frames."""

import numpy as np

from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from tests.support import names


def deal(frame, sites):
    return [frame.iloc[rows].reset_index(drop=True) for rows in np.array_split(np.arange(len(frame)), sites)]


def scenario(task, frames, opened=(), protocol="secure", preprocessing="dealer", **params):
    parties = [{"name": name, "data": frame} for name, frame in zip(names(len(frames)), frames)]
    keys = {"task": task, "protocol": protocol, "preprocessing": preprocessing, "open": list(opened)}
    return {**keys, "params": params, "party": parties}


def result(source):
    """The first party's result, from a run with no folder that must match its reference."""
    job = prepare(load_scenario(source))
    done = job.simulate()
    assert job.compare(done).matches
    return done.outputs["p1"].result
