"""The SOM and k-means under `tolerate` and `servers`: the same results, from other messages."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
import tomli

import ppsom
from ppsom.errors import InputError
from ppsom.prototypes.keeping import kept_weights
from ppsom.scenario.draft import draft
from ppsom.task import same
from tests.engine.test_servers import without_common_masks
from tests.planting import assert_hides, assert_leaks
from tests.som.cases import job_of, own, split
from tests.support import DATA

SETTINGS = {
    "first three": {"tolerate": 1},
    "helpers": {"tolerate": 1, "servers": ["h1", "p2", "h2"]},
    "only helpers": {"tolerate": 1, "servers": ["h1", "h2", "h3"]},
    "two with a dealer": {"servers": ["p3", "h1"], "preprocessing": "dealer"},
    "two by OT": {"servers": ["p3", "p1"]},
}
ITEMS = ("cells", "codebook", "umatrix", "hits", "quality", "clusters", "scale", "levels")


def scenario(task, partition, **params):
    """Four parties. Penguins have text columns and missing values."""
    if task == "som":
        found = split(
            "penguins", 4, partition, "secure", ITEMS, [120, 180], **({"shape": [2, 3], "epochs": 2} | params)
        )
    else:
        found = split("penguins", 4, partition, "secure", ("segments", "centres", "scale", "levels"), [120, 180])
        found |= {"task": task, "params": {"label": "species", "clusters": 3, "iterations": 2} | params}
    return found


def by_position(found):
    found["split"].pop("id")
    header = pandas.read_csv(found["split"]["data"], nrows=0)
    found["split"]["columns"] = list(header.drop(columns=["id", "species"]))
    return found


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
@pytest.mark.parametrize(
    ("task", "setting"),
    [
        pytest.param(task, name, marks=pytest.mark.slow if name == "two by OT" else ())
        for task in ("som", "k-means")
        for name in SETTINGS
    ],
)
def test_every_setting_gives_the_twins_results_and_leaves_other_parties_to_the_servers(task, partition, setting):
    job = job_of(by_position(scenario(task, partition)), **SETTINGS[setting])
    run = job.simulate()
    assert job.compare(run).matches
    assert set(run.outputs) == set(run.public.parties)
    others = set(run.public.parties) - set(run.public.servers)
    assert not [m for m in run.transcript if {m.sender, m.receiver} <= others]
    if "dealer" not in run.public.helpers and len(run.public.servers) == 3:
        assert not [m.tag for m in run.transcript if m.tag.startswith(("ot/", "product/"))]


@pytest.mark.parametrize("params", [{"mode": "online", "epochs": 1}, {"degree": 1}])
@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
def test_online_steps_and_manhattan_distances(partition, params):
    found = by_position(
        split("iris", 4, partition, "secure", ITEMS, [40, 60], **({"shape": [2, 2], "epochs": 2} | params))
    )
    job = job_of(found, **SETTINGS["helpers"])
    assert job.compare(job.simulate()).matches


def test_three_parties_match_their_ids_and_the_estimate_holds():
    job = job_of(split("wine", 3, "vertical", "secure", ["cells"], shape=[4, 4], epochs=3), tolerate=1)
    run = job.simulate()
    assert job.compare(run).matches
    assert run.cost.bytes == pytest.approx(job.protocol.traffic(job.public), rel=0.15)


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
def test_a_kept_map_is_used_under_another_setting(partition, tmp_path):
    kept = ppsom.run(by_position(scenario("som", partition)) | SETTINGS["only helpers"], tmp_path / "kept")
    assert (kept.summary["servers"], kept.summary["tolerate"]) == (["h1", "h2", "h3"], 1)
    assert "The servers are h1 (no data), h2 (no data), h3 (no data)." in " ".join(kept.summary["discloses"])
    assert "p1" in ppsom.write_report(kept.path).read_text("utf-8")
    assert ppsom.replay(kept.path)
    for keys in ({"preprocessing": "dealer"}, SETTINGS["first three"]):
        again = by_position(scenario("som", partition, model=str(kept.path), epochs=0))
        run = job_of(again, **keys).simulate()
        assert np.array_equal(kept_weights(run.public, run.outputs), kept_weights(kept.public, kept.outputs))
        assert same(run.outputs["p4"].tables["cells"], kept.outputs["p4"].tables["cells"])


def test_a_map_of_format_1_is_used_with_a_helper(tmp_path):
    old = ppsom.load(shutil.copytree(Path(__file__).parents[2] / "runs" / "format-1", tmp_path / "run"))
    found = {
        "task": "som",
        "partition": "horizontal",
        "open": ["codebook"],
        "params": {"model": str(old.path), "epochs": 0},
        "party": [{"name": name, "data": old.inputs[name]["columns"]} for name in old.public.parties],
    }
    run = job_of(found, tolerate=1, servers=["north", "south", "east"]).simulate()
    assert list(run.outputs["north"].tables["codebook"]["x"]) == list(old.outputs["north"].tables["codebook"]["x"])


@pytest.mark.parametrize("agree", [True, False])
def test_the_servers_check_that_files_agree(agree, tmp_path):
    (tmp_path / "init.csv").write_text("x\n0\n1\n")
    found = own(*[{"x": [0.0, 1.0]}] * 4, protocol="secure", open=["codebook"], scale="none", shape=[1, 2], epochs=1)
    found["params"] |= {"init": str(tmp_path / "init.csv"), "min_rows": 1}
    job = job_of(found, **SETTINGS["helpers"])
    if agree:
        assert job.compare(job.simulate()).matches
        return
    job.inputs["p4"].init["x"] = np.array([0.0, 2.0])
    with pytest.raises(InputError, match=r"params\.init files hold different numbers"):
        job.simulate()


@pytest.mark.slow
@pytest.mark.parametrize("spy", ["p1", "p2", "p3"])
def test_a_server_and_another_party_learn_nothing_of_the_rest(spy, monkeypatch):
    def world(secret):
        tables = [{"x": [1.0, 2.0] if f"p{i}" in (spy, "p4") else [secret, -1.0]} for i in range(1, 6)]
        params = {"scale": "none", "shape": [1, 2], "epochs": 1, "sigma": 100.0, "min_rows": 1}
        return own(*tables, protocol="secure", open=["levels"], **params) | {"tolerate": 1}

    setting = None, (world(0.0), world(9.0)), [spy, "p4"]
    assert_hides(*setting, runs=8)
    without_common_masks(monkeypatch, spy)
    assert_leaks(*setting, runs=8)


def test_the_estimator_takes_both_keys():
    table = np.random.default_rng(0).normal(size=(30, 4))
    maps = [
        ppsom.SOM((2, 2), epochs=2, **keys).fit(table)
        for keys in ({"preprocessing": "dealer"}, {"tolerate": 1, "servers": ("p1", "p2", "helper")})
    ]
    assert np.array_equal(maps[0].codebook_, maps[1].codebook_)
    assert any("helper (no data)" in sentence for sentence in maps[1].discloses_)


def test_a_draft_for_three_parties_offers_tolerate_with_both_costs(tmp_path):
    assert "tolerate" not in draft([DATA / "iris.csv"], 2, "horizontal")
    text = draft([DATA / "iris.csv"], 3, "horizontal")
    usual, cheaper = (float(figure) for figure in re.findall(r"about (\d+) MB", text))
    run = ppsom.run(tomli.loads(text.replace("# tolerate = 1", "tolerate = 1")), tmp_path / "run")
    assert run.summary["matches_plain"]
    assert run.cost.bytes / 1e6 == pytest.approx(cheaper, rel=0.2) != usual
