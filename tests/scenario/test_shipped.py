"""Every scenario in scenarios/: it runs, it replays, and and no crash or corrupt byte makes it hang."""

import random
from collections import Counter

import pytest
import tomli

import ppsom
from ppsom.homes import TASKS
from ppsom.runtime.bus import Bus
from ppsom.runtime.faults import Fault, plant
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.scenario.tasks import find_task, protocols_of
from ppsom.transcript.recorder import Recorder
from tests.support import SCENARIOS

SHIPPED = {path.stem: tomli.loads(path.read_text("utf-8")) for path in sorted(SCENARIOS.glob("*.toml"))}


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
    honest = "cheat" not in SHIPPED[name]
    assert run.summary["matches_plain"] is (honest if run.task.reference or run.public.task in TASKS else None)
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


def test_every_protocol_on_offer_exists():
    assert list(protocols_of(find_task("sum-to-product"))) == ["paper"]
    assert all(protocol.run for task in TASKS for protocol in protocols_of(find_task(task)).values())


def corrupted(job, actor, after, most):
    """The error of a run with one last byte inverted, if it has one. An actor that sends `most` messages is crashed."""
    bus = Bus(job.public.actors, Recorder(payloads=False))
    fuses = [Fault(kind="crash", party=name, after=most) for name in job.public.actors[:8]]
    plant(bus, [Fault(kind="corrupt", party=actor, after=after, byte=-1), *fuses])
    try:
        job.compare(job.simulate(tape_seed=1, bus=bus))
    except ppsom.Error as error:
        return error
    return None


QUICK = [("em", "secure"), ("frequency", "secure"), ("oblivious-transfer", "secure"), ("union", "paper")]
WAYS = [
    pytest.param(name, protocol, marks=[] if (name, protocol) in QUICK else pytest.mark.slow)
    for name, keys in SHIPPED.items()
    for protocol in (find_task(keys["task"]).protocols if keys["task"] in TASKS.keys() - {"som"} else [None])
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "protocol"), WAYS)
def test_a_corrupt_last_byte_ends_in_a_result_or_an_error(name, protocol, tmp_path):
    """It strikes an actor's first and last message with each tag; of many, a seeded few."""
    file, overrides = settings(name, True, tmp_path)
    job = prepare(load_scenario(file, overrides | ({"protocol": protocol} if protocol else {})))
    sent, first, last = Counter(), {}, {}
    for message in job.simulate(tape_seed=1).transcript:
        last[message.tag] = message.sender, sent[message.sender]
        first.setdefault(message.tag, last[message.tag])
        sent[message.sender] += 1
    points = sorted({*first.values(), *last.values()})
    for actor, after in random.Random(name).sample(points, min(len(points), 16)):
        error = corrupted(job, actor, after, most := 50 * max(sent.values()) + 5000)
        assert f"crashed after {most}" not in str(error)
        assert "MemoryError" not in str(error)
        if "not a point of the curve" in str(error) and name != "union":
            assert f"{actor} sent" in str(error) or f"from {actor})" in str(error)
