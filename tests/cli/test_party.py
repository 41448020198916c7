"""Processes on loopback, each in a folder that holds only its own table and key."""

import shutil
import subprocess
import sys
import time
from itertools import permutations

import pytest
import tomli_w

import ppsom
from benchmarks.loopback import free_ports
from ppsom.cli.main import main
from ppsom.task import same
from tests.support import DATA, names

NAMES = ("north", "south", "west")
SOM = {
    "task": "som",
    "partition": "horizontal",
    "open": ["cells", "scale", "hits"],
    "params": {"shape": [3, 3], "epochs": 2, "label": "species"},
}


class Sites:
    """A folder for each actor, and `pooled`, which holds all the tables for the simulation."""

    def __init__(self, root, parties, helpers):
        self.root, self.parties, self.helpers, self.processes = root, parties, helpers, []
        self.actors = (*parties, *helpers)
        for name in self.actors:
            main(["keygen", name, "--out", str(root / name)])
        for name, other in permutations(self.actors, 2):
            shutil.copy(root / name / f"{name}.crt", root / other)
        (root / "pooled").mkdir()

    def deal(self, table, keys, rows=slice(None)):
        """Only the servers get an address."""
        header, *lines = table.read_text().splitlines()
        entries = {name: {"name": name, "certificate": f"{name}.crt"} for name in self.actors}
        for name, port in zip(keys.get("servers", self.parties), free_ports(len(self.actors))):
            entries[name]["address"] = f"127.0.0.1:{port}"
        parties = [{**entries[name], "data": f"{name}.csv", "id": "id"} for name in self.parties]
        text = tomli_w.dumps({**keys, "party": parties, "helper": [entries[name] for name in self.helpers]})
        for name in (*self.actors, "pooled"):
            (self.root / name / "job.toml").write_text(text)
        for place, name in enumerate(self.parties):
            for home in (self.root / name, self.root / "pooled"):
                (home / f"{name}.csv").write_text("\n".join([header, *lines[rows][place :: len(self.parties)]]))

    def start(self, out, *options):
        command = [sys.executable, "-m", "ppsom", "party", "job.toml", "--out", out, "--timeout", "120", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started = {n: subprocess.Popen([*command, "--as", n], cwd=self.root / n, **pipes) for n in self.actors[::-1]}
        self.processes += started.values()
        return started

    def check_against_simulation(self, out, *options):
        printed = {}
        for name, process in self.start(out, *options).items():
            printed[name], complaints = process.communicate()
            assert (complaints, process.returncode) == ("", 0)
        simulated = ppsom.run(self.root / "pooled/job.toml", self.root / "pooled" / out)
        assert simulated.summary["matches_plain"]
        for name in self.parties:
            own = ppsom.load(self.root / name / out)
            assert list(own.outputs) == [name] and same(own.outputs[name], simulated.outputs[name])
            assert all(printed[name].count(f"  - {sentence}\n") == 1 for sentence in own.summary["discloses"])
            if not own.summary["resumed_from"]:
                assert own.summary["cost"] == simulated.summary["cost"]
                assert own.summary["sent"]["bytes"] == simulated.transcript.costs("sender")[name].bytes


@pytest.fixture
def sites(request, tmp_path):
    made = Sites(tmp_path, *getattr(request, "param", (NAMES, ())))
    yield made
    for process in made.processes:
        with process:
            process.kill()


def test_they_train_a_secure_map_and_place_new_rows_on_it(sites):
    sites.deal(DATA / "iris.csv", SOM, slice(0, None, 2))
    sites.check_against_simulation("trained")
    sites.deal(
        DATA / "iris.csv", {**SOM, "params": {"model": "trained", "epochs": 0, "label": "species"}}, slice(1, None, 10)
    )
    sites.check_against_simulation("placed")
    assert main(["inspect", str(sites.root / "west/placed")]) == main(["report", str(sites.root / "west/placed")]) == 0


def test_they_grow_a_tree(sites):
    sites.deal(DATA / "iris-thirds/train.csv", {"task": "id3", "open": ["levels"], "params": {"label": "species"}})
    sites.check_against_simulation("tree")


def test_killing_one_ends_the_others_who_name_it(sites):
    sites.deal(DATA / "iris.csv", {**SOM, "params": {**SOM["params"], "epochs": 1000}})
    processes = sites.start("run")
    while not all((sites.root / name / "run/transcript.sqlite").exists() for name in NAMES):
        assert all(process.poll() is None for process in processes.values())
        time.sleep(0.05)
    processes.pop("south").kill()
    for name, process in processes.items():
        assert "south" in process.communicate(timeout=60)[1] and process.returncode == 1
        assert ppsom.load(sites.root / name / "run").summary["status"] == "failed"
        assert not (sites.root / name / "run/parties").exists()


@pytest.mark.slow
@pytest.mark.parametrize("sites", [(names(10), ("x", "y", "z"))], indirect=True)
def test_ten_parties_and_three_servers_get_the_simulations_results(sites):
    sites.deal(DATA / "iris.csv", {**SOM, "tolerate": 1, "servers": ["x", "y", "z"]})
    sites.check_against_simulation("run")


@pytest.mark.slow
@pytest.mark.parametrize("sites", [(names(3), ("x",))], indirect=True)
def test_they_resume_after_a_server_with_no_data_was_killed(sites):
    params = {**SOM["params"], "epochs": 40}
    sites.deal(DATA / "iris.csv", {**SOM, "params": params, "tolerate": 1, "servers": ["p1", "p2", "x"]})
    processes = sites.start("run")
    while not list((sites.root / "x").glob("run/.resume/epoch-[3-9]-*")):
        assert all(process.poll() is None for process in processes.values())
        time.sleep(0.01)
    processes.pop("x").kill()
    for process in processes.values():
        assert "--resume" in process.communicate()[1] and process.returncode == 1
    sites.check_against_simulation("run", "--resume")
    assert 2 <= ppsom.load(sites.root / "p3/run").summary["resumed_from"] < 40
