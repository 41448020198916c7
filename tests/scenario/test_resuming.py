"""`resume`: checkpoints, and the seed of any noise."""

import shutil

import numpy as np
import pytest

import ppsom
from benchmarks.loopback import endpoints, side_by_side
from ppsom.prototypes.keeping import kept_weights
from ppsom.runs import Outcome
from ppsom.runtime import Party
from ppsom.task import same
from ppsom.transcript import decode

NAMES, EPOCHS = "abc", 4


async def doubling(me, value):
    """Shares of a number, which each epoch doubles, adds the inputs to and masks anew."""
    start, share = (me.restored.epochs, me.restored.state) if me.restored else (0, np.zeros(1, np.uint64))
    noise = me.lasting_key.hex() if me.name in me.params.get("noise", "") else None
    for epoch in range(start, EPOCHS):
        masks = {peer: me.tape.ring((1,)) for peer in me.peers}
        for peer, mask in masks.items():
            await me.send(peer, "mask", mask)
        share = 2 * share + value + sum((await me.gather("mask")).values()) - sum(masks.values())
        if FAIL_AT.get(me.name) == epoch:
            raise OSError(noise)
        me.checkpoint(epoch + 1, share)
    return Outcome({"noise": noise}, kept={"model": share})


FAIL_AT = {}


def scenario_in(folder, **keys):
    return {"task": doubling, "party": [{**place, "input": 1} for place in endpoints(NAMES, folder)], **keys}


def holds_the_result(folder):
    files = [folder / f"run-{name}/parties/{name}/model.bin" for name in NAMES]
    return all(file.exists() for file in files) and sum(decode(file.read_bytes()) for file in files) == 45


@pytest.fixture
def play(tmp_path, caplog):
    caplog.set_level("WARNING", "ppsom")  # an earlier test of the command line may have raised it

    async def all_of(scenario, failing=None, **options):
        FAIL_AT.update(failing or {})
        try:
            return await side_by_side(tmp_path, dict.fromkeys(NAMES, scenario), **options)
        finally:
            FAIL_AT.clear()

    return all_of


async def test_a_run_goes_on_from_the_last_epoch_that_all_had_saved(tmp_path, play):
    scenario = scenario_in(tmp_path)
    errors = await play(scenario, {"b": 1}, resume=True)  # with nothing saved, it starts afresh
    assert f"a with --resume --out {tmp_path / 'run-a'}" in str(errors["a"])
    assert "add --resume" in str((await play(scenario))["a"])
    await play(scenario, {"c": 3}, resume=True)
    runs = await play(scenario, resume=True)
    assert [run.summary["resumed_from"] for run in runs.values()] == [3, 3, 3] and holds_the_result(tmp_path)
    assert runs["a"].summary["sent"]["messages"] == 2
    assert ppsom.load(tmp_path / "run-a/earlier/2").summary["resumed_from"] == 1
    alone = await side_by_side(tmp_path, {"a": scenario}, resume=True)
    assert alone["a"].summary == runs["a"].summary


async def test_checkpoints_of_different_attempts_are_not_mixed(tmp_path, play):
    scenario = scenario_in(tmp_path)
    await play(scenario, {"b": 2})
    shutil.copytree(tmp_path / "run-a", tmp_path / "backup")
    await play(scenario, {"b": 3}, resume=True)
    shutil.rmtree(tmp_path / "run-a")
    (tmp_path / "backup").rename(tmp_path / "run-a")
    assert (await play(scenario, resume=True))["a"].summary["resumed_from"] in (None, 2)
    assert holds_the_result(tmp_path)


async def test_a_party_that_comes_with_the_wrong_folder_costs_the_others_nothing(tmp_path, play, caplog):
    scenario = scenario_in(tmp_path)
    await play(scenario, {"b": 3})
    (tmp_path / "run-c").rename(tmp_path / "aside")
    await play(scenario, {"c": 1}, resume=True)
    assert "starting afresh" in caplog.text
    shutil.rmtree(tmp_path / "run-c")
    (tmp_path / "aside").rename(tmp_path / "run-c")
    assert (await play(scenario, resume=True))["a"].summary["resumed_from"] == 3 and holds_the_result(tmp_path)


async def test_a_party_that_adds_no_noise_cannot_change_its_input_under_the_others(tmp_path, play):
    scenario = scenario_in(tmp_path, params={"noise": "b"})
    await play(scenario, {"a": 0})
    scenario["party"][0]["input"] = 2
    assert all("a did not resume it" in str(error) for error in (await play(scenario, resume=True)).values())


async def test_a_changed_input_is_refused(tmp_path, play):
    scenario = scenario_in(tmp_path, params={"noise": NAMES})
    await play(scenario, {"b": 0})
    scenario["party"][0]["input"] = 2
    error = (await side_by_side(tmp_path, {"a": scenario}, resume=True))["a"]
    assert isinstance(error, ppsom.InputError) and "a's data has changed" in str(error)


async def test_noise_is_drawn_once(tmp_path, play):
    scenario = scenario_in(tmp_path, params={"noise": NAMES})
    first = str((await play(scenario, {"b": 0}))["b"])
    (tmp_path / "run-c").rename(tmp_path / "aside")
    for error in (await play(scenario, resume=True)).values():
        assert "c did not resume it" in str(error)
    (tmp_path / "aside").rename(tmp_path / "run-c")
    assert f"OSError: {(await play(scenario, resume=True))['b'].results['b']['noise']}" in first


@pytest.mark.parametrize(
    "keys",
    [
        {"task": "som", "partition": "vertical", "open": ["cells"], "params": {"shape": [2, 2], "epochs": 3}},
        {
            "task": "k-means",
            "partition": "horizontal",
            "open": ["centres", "scale"],
            "params": {"clusters": 2, "iterations": 3},
        },
    ],
    ids=lambda keys: keys["task"],
)
async def test_training_that_resumes_ends_with_the_undisturbed_result(tmp_path, monkeypatch, keys):
    tables = np.random.default_rng(0).normal(size=(2, 20, 2))
    parties = [{**place, "data": table} for place, table in zip(endpoints("ab", tmp_path), tables)]
    scenario, save = {**keys, "party": parties}, Party.checkpoint
    with monkeypatch.context() as failing:
        failing.setattr(Party, "checkpoint", lambda me, epochs, state: 1 / (3 - epochs) and save(me, epochs, state))
        assert "ZeroDivisionError" in str(await side_by_side(tmp_path, dict.fromkeys("ab", scenario)))
    runs = await side_by_side(tmp_path, dict.fromkeys("ab", scenario), resume=True)
    simulated, outputs = ppsom.run(scenario, tmp_path / "simulated"), {name: runs[name].outputs[name] for name in "ab"}
    assert same(outputs, dict(simulated.outputs)) and runs["a"].summary["resumed_from"] == 2
    assert same(kept_weights(simulated.public, outputs), kept_weights(simulated.public, simulated.outputs))
    assert {message.step for message in runs["a"].transcript if message.phase == "train"} == {2}


async def test_a_finished_run_does_not_pass_for_that_of_another_scenario(tmp_path, play, caplog):
    scenario = scenario_in(tmp_path)
    await play(scenario)
    other = await side_by_side(tmp_path, {"a": scenario | {"seed": 5}}, resume=True)
    assert isinstance(other["a"], ppsom.InputError) and "another scenario" in str(other["a"])
    same_again = await side_by_side(tmp_path, {"a": scenario}, resume=True)
    assert same_again["a"].summary["status"] == "done" and "nothing was run again" in caplog.text


async def test_a_folder_that_cannot_be_made_is_refused_before_the_others_are_awaited(tmp_path):
    (tmp_path / "file").touch()
    found = await side_by_side(tmp_path, {"a": scenario_in(tmp_path)}, out=tmp_path / "file/run")
    assert isinstance(found["a"], ppsom.InputError) and "cannot make the run folder" in str(found["a"])
