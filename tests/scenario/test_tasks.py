"""A manifest from outside the package gets all that a built-in one gets."""

import shutil
import subprocess
import sys

import attrs
import pytest
import tomli

import ppsom
from ppsom.blocks.sums.manifest import TASK as SUM
from ppsom.cli.main import main
from ppsom.homes import TASKS
from ppsom.scenario.tasks import find_task
from ppsom.task import Prepared, Protocol, Task
from tests.mining.test_sites_apart import apart
from tests.support import SCENARIOS

OWN = SCENARIOS / "own-task.toml"
KEYS = tomli.loads(OWN.read_text())
HIGHEST = find_task("own_task:TASK", SCENARIOS)
RENAMED = attrs.evolve(SUM, protocols={"circle": SUM.protocols["paper"]})


@pytest.mark.parametrize("protocol", ["secure", "aloud", "plain"])
def test_it_runs_matches_its_reference_and_replays(protocol, tmp_path):
    run = ppsom.run(OWN, tmp_path / "run", {"protocol": protocol})
    assert (run.results["west"], run.summary["matches_plain"]) == ({"highest": 615}, True)
    assert (run.summary["params"], run.settings["sizes"]["west"]) == ({"limit": 1000}, {"count": 3})
    assert ppsom.replay(run.path, allow_code=True).identical


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"params.limt": 5}, "did you mean 'limit'"),
        ({"params.limit": 500}, "south: input must list whole numbers from 0 to params.limit, which is 500"),
        ({"protocol": "paper"}, "has no protocol 'paper'"),
        ({"open": ["bids"]}, "cannot open 'bids'"),
        ({"party.1.forbidden": "rules.csv"}, "unknown key party.1.forbidden"),
    ],
)
def test_its_scenario_is_checked(changes, message, tmp_path):
    with pytest.raises(ppsom.InputError, match=message):
        ppsom.run(OWN, tmp_path / "run", changes)


def test_its_attacks_and_exhibits_need_leave_to_run_from_a_folder(tmp_path):
    for name in ("own-task.toml", "own_task.py"):
        shutil.copy(SCENARIOS / name, tmp_path)
    run = ppsom.run(tmp_path / "own-task.toml", tmp_path / "run", {"protocol": "aloud"})
    (tmp_path / "own_task.py").unlink()
    for found in (ppsom.audit(run), ppsom.audit(run.path, allow_code=True)):
        assert found.smallest()["south"] == [("north",), ("west",)]
    assert "615 of 1000" in ppsom.write_report(run).read_text()
    assert main(["report", str(run.path), "--allow-code"]) == 0
    assert "615 of 1000" in (run.path / "report.html").read_text()
    (run.path / "task.py").write_text("raise SystemExit('this was run')")
    unasked = ppsom.audit(run.path)
    assert not unasked.attacks and "were not tried" in unasked.notes[0]
    assert "No leak found" not in " ".join(unasked.verdict)
    assert "were not tried" in ppsom.write_report(run.path).read_text()


def test_a_sweep_has_its_findings_and_measures(tmp_path):
    swept = ppsom.sweep(OWN, {"protocol": ["secure", "aloud"]}, tmp_path, audit=True, jobs=1)
    assert {(row["protocol"], row.get("leak"), row["bids_made"]) for row in swept.rows} == {
        ("secure", None, 6),
        ("aloud", True, 6),
    }
    ppsom.write_report(tmp_path)
    assert (tmp_path / "pictures/bids-made.png").is_file()


def test_it_deploys(tmp_path):
    source = KEYS | {"task": HIGHEST}
    assert apart(tmp_path, *[source] * 3) == {name: {"highest": 615} for name in ("north", "south", "west")}


def test_an_object_goes_by_the_name_that_holds_it(tmp_path):
    parties = [{"name": name, "input": 7} for name in "ab"]
    assert ppsom.run({"task": SUM, "party": parties}, tmp_path / "sum").public.task == "sum"
    assert ppsom.run(
        KEYS | {"task": RENAMED, "party": parties, "protocol": "circle"}, tmp_path / "own"
    ).public.task.endswith(":RENAMED")


def test_attacks_go_by_messages_and_not_by_the_protocols_name(tmp_path):
    parties = [{"name": name, "input": value} for name, value in zip("abcd", (5, 8, 2, 61))]
    run = ppsom.run({"task": RENAMED, "protocol": "circle", "party": parties}, tmp_path / "run")
    assert ppsom.audit(run).smallest("protocol")["b"] == [("a", "c")]


def test_loading_every_manifest_leaves_the_slow_libraries_alone():
    code = f"import sys, {', '.join(TASKS.values())}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "pandas", "scipy", "numba"} & set(loaded)


def test_a_manifest_with_no_records_for_input_and_sizes_still_gets_its_parameters(tmp_path):
    async def scaled(me, value):
        return {"value": value["x"] * me.params.limit + me.public.sizes[me.name]["n"]}

    bare = Task(
        summary="",
        params=HIGHEST.params,
        prepare=lambda holding, public: Prepared({"x": holding.input[0]}, {"n": len(holding.input)}),
        protocols={"secure": Protocol(run=scaled, discloses=lambda public: [])},
    )
    assert ppsom.run(KEYS | {"task": bare}, tmp_path / "run").results["west"] == {"value": 75_003}
