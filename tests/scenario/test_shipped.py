"""Every scenario in scenarios/: it runs, it replays, and no crash makes it hang or answer wrongly."""

import random
import tomllib

import pytest

import ppsom
from ppsom.runtime.bus import Bus
from ppsom.runtime.faults import Fault, plant
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.scenario.tasks import TASKS
from ppsom.transcript.recorder import Recorder
from tests.support import SCENARIOS

SHIPPED = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(SCENARIOS.glob("*.toml"))}


def settings(name, shrunk, folder):
    """The scenario's file and overrides. A scenario that starts from a kept map gets one, trained here."""
    keys = SHIPPED[name]
    overrides = {"params.shape": [2, 3], "params.epochs": 1} if shrunk and keys["task"] == "som" else {}
    if shrunk and keys["task"] in ("frequency", "naive-bayes"):
        overrides = {"split.rows" if "split" in keys else "party.0.rows": [0, 12]}
    if "model" in keys.get("params", {}):
        trained = name.rsplit("-", 1)[0] + "-train"
        file, options = settings(trained, shrunk, folder)
        overrides = {"params.model": str(ppsom.run(file, folder / "model", options).path)}
    return SCENARIOS / f"{name}.toml", overrides


def test_every_task_has_a_scenario():
    assert set(TASKS) <= {keys["task"] for keys in SHIPPED.values()}


@pytest.mark.parametrize("shrunk", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SHIPPED)
def test_it_matches_the_reference_and_replays(name, shrunk, tmp_path):
    file, overrides = settings(name, shrunk, tmp_path)
    run = ppsom.run(file, tmp_path / "run", overrides)
    assert run.summary["matches_plain"] is (True if run.public.task in TASKS else None)
    assert run.summary["discloses"]
    assert ppsom.replay(run, allow_code=True).identical


@pytest.mark.parametrize("points", [1, pytest.param(10, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SHIPPED)
def test_a_crash_at_any_point_fails_the_run_and_names_the_party(name, points, tmp_path):
    """Each actor crashes at its first send and at seeded later ones. Of many customers, a few stand for all."""
    job, chance = prepare(load_scenario(*settings(name, True, tmp_path))), random.Random(name)
    sends = {actor: cost.messages for actor, cost in job.simulate(tape_seed=1).transcript.costs("sender").items()}
    for actor in sends if len(sends) <= 8 else [*chance.sample(list(sends), 2), list(sends)[-1]]:
        for after in {0, *(chance.randint(1, sends[actor]) for _ in range(points))}:
            bus = Bus(job.public.actors, Recorder(payloads=False))
            plant(bus, [Fault(kind="crash", party=actor, after=after)])
            with pytest.raises(ppsom.PartyFailed, match=f"^{actor} crashed after {after} sends"):
                job.simulate(tape_seed=1, bus=bus)
