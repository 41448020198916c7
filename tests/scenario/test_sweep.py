import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import ppsom
from ppsom.cli.main import main
from ppsom.scenario.sweep import sweep
from ppsom.scenario.sweep.grid import parse_values
from tests.support import DATA

CODE = """
import os

async def tell(me, value):
    if me.params["how"] == "raise":
        raise ValueError("planted")
    if me.params["how"] == "die":
        os._exit(9)
    await me.broadcast("words", me.tape.ring(me.params["words"]))
    await me.gather("words")
"""
OWN = """
task = "talk:tell"
seed = 7
tape_seed = 1
params = {how = "well", words = 1}
party = [{name = "a", input = 1}, {name = "b", input = 2}]
"""
SOM = """
task = "som"
partition = "vertical"
protocol = "plain"
open = ["cells", "codebook"]
params = {shape = [2, 2], epochs = 1, label = "species"}
split = {data = "iris.csv", id = "id", parties = 2, rows = [30, 70]}
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "talk.py").write_text(CODE)
    (tmp_path / "own.toml").write_text(OWN)
    return tmp_path / "own.toml"


@pytest.fixture
def som(tmp_path):
    shutil.copy(DATA / "iris.csv", tmp_path)
    (tmp_path / "som.toml").write_text(SOM)
    return tmp_path / "som.toml"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def results(out):
    return pd.read_csv(out / "results.csv")


def test_values_are_toml_and_bare_words():
    text = "1, 2.5,paper,true,[3, 3],[[1],[2]],'a,b',{x = 1, y = [2,3]}"
    assert parse_values(text) == [1, 2.5, "paper", True, [3, 3], [[1], [2]], "a,b", {"x": 1, "y": [2, 3]}]


def test_a_row_per_setting_and_repeat(own, out, capsys):
    grid = ["--vary", "params.words=1,101", "network.latency_ms=10,20", "--repeats", "2"]
    assert main(["sweep", str(own), *grid, "--jobs", "1", "--keep-runs", "--json", "--out", str(out)]) == 0
    assert json.loads(capsys.readouterr().out)["cells"] == 8
    table = results(out)
    assert table["params.words"].tolist() == [1] * 4 + [101] * 4
    assert table["seed"].tolist() == [7, 8] * 4 and set(table["params.how"]) == {"well"}
    assert table["network_seconds"].tolist() == pytest.approx([0.01, 0.01, 0.02, 0.02] * 2)
    runs = [ppsom.load(out / path) for path in table["run"]]
    assert table["bytes"].tolist() == [run.cost.bytes for run in runs]
    assert len({run.tapes["a"] for run in runs}) == 8
    assert out.stat().st_mode & 0o777 == 0o700


def test_a_stopped_sweep_resumes_and_can_grow(own, out):
    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    vary = {"params.words": [1, 2, 3]}
    with pytest.raises(KeyboardInterrupt, match="2 of 3"):
        sweep(own, vary, out, jobs=1, progress=stop)
    before = results(out)["seconds"].tolist()
    assert sweep(own, vary, out, jobs=1).resumed == 2
    assert results(out)["seconds"].tolist()[:2] == before
    grown = sweep(own, {"params.words": [1, 2, 3, 4]}, out, repeats=2, jobs=1)
    assert (grown.resumed, len(grown.rows)) == (3, 8)
    assert sorted(path.name for path in out.iterdir()) == ["cells", "results.csv"]


@pytest.mark.parametrize(("file", "old", "new"), [("own.toml", "input = 2", "input = 3"), ("talk.py", "planted", "x")])
def test_results_of_other_data_or_code_are_neither_reused_nor_overwritten(own, out, file, old, new):
    sweep(own, {}, out, jobs=1)
    before, path = (out / "results.csv").read_bytes(), own.with_name(file)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ppsom.InputError, match="not in this sweep"):
        sweep(own, {}, out, jobs=1)
    assert (out / "results.csv").read_bytes() == before


def test_results_of_another_cheat_are_not_reused(own, out):
    own.write_text(OWN + 'cheat = [{party = "a", code = "sly:idle"}]')
    own.with_name("sly.py").write_text("def idle(me, message): pass")
    sweep(own, {}, out, jobs=1)
    own.with_name("sly.py").write_text("def idle(me, message): message.payload = 0")
    with pytest.raises(ppsom.InputError, match="not in this sweep"):
        sweep(own, {}, out, jobs=1)


def test_a_cheat_may_be_a_function(out):
    parties = [{"name": name, "input": 1} for name in ("a", "b", "c")]
    scenario = {"task": "sum", "party": parties, "cheat": [{"party": "a", "code": lambda me, message: None}]}
    assert [row["status"] for row in sweep(scenario, {}, out, jobs=1).rows] == ["done"]


def test_coalitions_are_named_as_for_an_audit(out):
    parties = [{"name": name, "input": 1.5} for name in ("ash", "birch", "cedar")]
    done = sweep({"task": "sum", "protocol": "plain", "party": parties}, {}, out, coalitions=["ash,birch"], jobs=1)
    assert {row["coalition"] for row in done.rows} == {"ash,birch"}


def test_a_failed_cell_loses_no_other_and_is_tried_again(own, out, capsys):
    command = ["sweep", str(own), "--vary", "params.how=raise,well", "--vary", "preprocessing=ot,nonsense"]
    for _ in range(2):
        assert main([*command, "--jobs", "1", "--out", str(out)]) == 1
        table = results(out)
        assert table["status"].tolist() == ["failed", "failed", "done", "failed"]
        assert "planted" in table["error"][0] and "transcript" not in table["error"][0]
        assert "nonsense" in table["error"][1]
    assert "1 of 4 runs are done (1 of them earlier)" in capsys.readouterr().out


def test_a_process_that_dies_loses_no_other_cell(own, out):
    done = sweep(own, {"params.how": ["well", "die", "fine"]}, out, jobs=2)
    assert [row["status"] for row in done.rows] == ["done", "failed", "done"], done.failures
    assert "died" in done.failures[0]["error"]


def test_on_a_dask_cluster(own, out):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "worker_dashboard_address": None}
    options = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local, **options) as cluster:
        vary = {"params.how": ["well", "raise"], "params.words": [1, 2]}
        done = sweep(own, vary, out, scheduler=cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 4
    assert [row["status"] for row in done.rows] == ["done", "done", "failed", "failed"]


def test_protocols_train_the_same_map_and_the_audit_adds_findings(som, out, capsys):
    vary = ["--vary", "protocol=plain,paper"]
    assert main(["sweep", str(som), *vary, "--audit", "--coalition", "p1", "--jobs", "1", "--out", str(out)]) == 0
    table = results(out)
    assert set(table["params.mode"]) == {"online"} and table["matches_plain"].all()
    assert table["quantization_error"].tolist() == pytest.approx([table["quantization_error"][0]] * len(table))
    assert capsys.readouterr().out.count("'paper' is not for real data") == 1
    assert set(table["coalition"]) == {"p1"} and set(table["victim"]) == {"p2"}
    assert table[(table["protocol"] == "paper") & (table["source"] == "protocol")]["leak"].any()


def test_ones_own_attack_and_membership_run_in_the_workers(som, out, tmp_path, monkeypatch, capsys):
    code = "from ppsom.leakage.attack import Guess\ndef blind(view):\n"
    code += "    yield Guess('p2', '?', 'exact', truth='whole_input')\n"
    (tmp_path / "guesses.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    options = ["--attack", "guesses:blind", "--membership", "--coalition", "p1", "--jobs", "2", "--out", str(out)]
    command = ["sweep", str(som), "--set", "protocol=plain", "--vary", "params.epochs=1,2", *options]
    assert main(command) == 0
    table = results(out)
    inferred = table[table["attack"] == "membership"]
    assert len(inferred) == (table["attack"] == "blind").sum() == 2 and (inferred["epsilon_at_least"] > 4).all()
    assert (inferred["recovered_low"] <= inferred["recovered_high"]).all()
    assert "ε is at least" in (out / "report.html").read_text("utf-8")
    (tmp_path / "guesses.py").write_text(code + "# changed\n")
    assert main(command) == 2 and "not in this sweep" in capsys.readouterr().err


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
def test_map_quality_is_the_same_whatever_is_opened(som, out, partition):
    more = ["scale"] if partition == "horizontal" else []
    vary = {"open": [[item, *more] for item in ("quality", "codebook", "cells")]}
    sweep(som, vary, out, overrides={"partition": partition}, jobs=1)
    table = results(out)
    assert table["quality_of"].tolist() == ["run", "run", "reference"]
    for column in ("quantization_error", "topographic_error"):
        assert table[column].tolist() == pytest.approx([table[column][0]] * 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vary", "params.epoch=1,2"], "epochs"),
        (["--vary", "seed"], "KEY=V1,V2"),
        (["--vary", "seed=1,,2"], "empty value"),
        (["--vary", "seed=1,1"], "twice"),
        (["--vary", "seed=1", "seed=2"], "twice"),
        (["--vary", "params.shape=[2,2],[3"], "close its brackets"),
        (["--vary", "seed=1", "--set", "seed=2"], "both set and varied"),
        (["--vary", "split.data=a.csv,b.csv"], "a.csv"),
        (["--repeats", "0"], "repeats"),
        (["--repeats", "1000000"], "too many runs"),
        (["--jobs", "0"], "jobs"),
        (["--set", "tape_seed=1"], "fresh tapes"),
        (["--audit", "--set", "record=headers"], "payloads"),
        (["--coalition", "p3"], "'p3'"),
    ],
)
def test_bad_input_is_refused_before_any_run(som, out, capsys, arguments, cause):
    assert main(["sweep", str(som), *arguments, "--out", str(out)]) == 2
    assert cause in capsys.readouterr().err and not out.exists()


def test_a_folder_with_other_files_is_left_alone(own):
    with pytest.raises(ppsom.InputError, match="not a sweep's folder"):
        sweep(own, {}, own.parent)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_sweep_that_is_ended_takes_its_workers(own, tmp_path, how):
    announce = "os.write(1, b'%d\\n' % os.getpid())"  # one write, or the two workers' lines can run into each other
    waiting = f"import os, time\nasync def tell(me, value):\n    {announce}\n    time.sleep(100)\n"
    (tmp_path / "talk.py").write_text(waiting)
    command = [sys.executable, "-c", "from ppsom.cli.main import main; main()", "sweep", own, "--vary", "seed=1,2"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--jobs", "2", "--out", tmp_path / "out"], **quiet) as process:
        assert process.pid not in {int(process.stdout.readline()) for _ in range(2)}
        getattr(process, how)()
        process.communicate(timeout=60)  # the pipe ends only when every worker has let go of it
