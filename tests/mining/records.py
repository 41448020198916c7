"""Scenarios for the tasks on single records, and running them with no folder."""

from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario


def alone(task, data, protocol="secure", opened=(), party=None, **params):
    parties = [{"name": "owner", "data": data, **(party or {})}]
    return {"task": task, "protocol": protocol, "open": list(opened), "params": params, "party": parties}


def job(source, **overrides):
    return prepare(load_scenario(source, overrides))


def simulated(source, **overrides):
    """A run that must match its reference."""
    prepared = job(source, **overrides)
    done = prepared.simulate()
    assert prepared.compare(done).matches
    return done


def found(audit, attack):
    """That attack's findings, by coalition."""
    return {finding.coalition: finding for finding in audit.findings if finding.attack == attack}
