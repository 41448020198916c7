"""The attacks on outputs, each with a control in which it falls to its baseline."""

import json

import numpy as np
import pandas
import pytest

import ppsom
from ppsom.cli.main import main
from ppsom.mining.kmeans.manifest import OPENS as SEGMENT_ITEMS
from ppsom.som.results import OPENS as MAP_ITEMS
from scenarios import chosen_inputs
from tests.som.test_attacks import leaks, measurements
from tests.support import DATA

BIG = {"id": range(1, 7), "age": [30, 40, 50, 61, 35, 44], "bill": [100, 250, 300, 420, 90, 510]}
TINY = {"id": [7], "age": [83], "bill": [91234]}


@pytest.fixture
def run(tmp_path):
    def start(tables, opened, partition="horizontal", task="som", **params):
        parties = [
            {"name": f"p{i}", "data": pandas.DataFrame(table), **({"id": "id"} if "id" in table else {})}
            for i, table in enumerate(tables, 1)
        ]
        keys = {"task": task, "partition": partition, "protocol": "plain", "open": opened, "params": params, "seed": 1}
        return ppsom.run(keys | {"party": parties}, tmp_path / str(len(list(tmp_path.iterdir()))))

    return start


def found(runs, attack):
    return [finding for finding in ppsom.audit(runs, ["p1"]).findings if finding.attack == attack]


def people(count, seed=0, **columns):
    random = np.random.default_rng(seed)
    table = {"age": random.integers(20, 80, count), "bill": random.uniform(0, 900, count).round(2)}
    return pandas.DataFrame({"id": np.arange(count) + 1000 * seed, **table, **columns})


@pytest.mark.parametrize("task", ["som", "k-means"])
def test_an_opened_scale_gives_a_lone_row_and_no_row_of_many(run, task):
    params = {"clusters": 2} if task == "k-means" else {}
    (lone,) = found(run([BIG, TINY], ["scale"], task=task, **params), "moments-less-own")
    assert lone.leak and lone.evidence == ("scale",)
    assert (lone.examples[0].id, lone.examples[0].recovered) == ("7", pytest.approx([83, 91234]))
    (control,) = found(run([BIG, people(30, 1)], ["scale"], task=task, **params), "moments-less-own")
    assert control.recovered <= control.baseline


@pytest.mark.parametrize("common", [0, 5])
def test_an_opened_scale_gives_the_one_odd_value_of_a_column(run, common):
    claims = np.full(40, common, float)
    claims[17] = 48211.37
    _, odd = found(run([people(30, claim=common), people(40, 1, claim=claims)], ["scale"]), "moments-less-own")
    assert odd.leak and (odd.examples[0].id, odd.examples[0].recovered) == ("1017", pytest.approx(48211.37))
    claims[3] = 120
    control = found(run([people(30, claim=common), people(40, 1, claim=claims)], ["scale"]), "moments-less-own")
    assert not any(finding.leak for finding in control)


def test_an_opened_scale_gives_both_values_of_two_rows(run):
    findings = found(run([BIG, people(2, 1)], ["scale"]), "moments-less-own")
    assert [finding.what for finding in findings if finding.leak] == ["values of 'age'", "values of 'bill'"]


def test_scale_and_levels_give_the_others_text_values(run):
    ours, theirs = people(30, ward=["a", "b"] * 15), people(30, 1, ward=["a"] * 22 + ["b"] * 7 + ["isolation"])
    one, alike = (run([ours, other], ["scale", "levels"]) for other in (theirs, people(30, 1, ward=["a", "b"] * 15)))
    counts, (levels,) = found(one, "moments-less-own")[-1], found(one, "levels-less-own")
    assert counts.leak and {each.id: each.recovered for each in counts.examples}["ward=a"] == 22
    assert levels.leak and levels.examples[0].recovered == "ward=isolation"
    controls = found(alike, "moments-less-own") + found(alike, "levels-less-own")
    assert len(controls) == 3 and all(finding.recovered <= finding.baseline for finding in controls)


def test_two_runs_that_differ_by_a_row_give_that_row(run, capsys):
    theirs = people(40, 1, ward=["a"] * 39 + ["rare"], zero=[1, 0] * 20)
    ours = people(30, ward="a", zero=1)
    whole, less_one, less_two = (run([ours, theirs[:count]], ["scale", "levels"]) for count in (40, 39, 38))
    assert main(["audit", str(less_one.path), str(whole.path), "--coalition", "p1", "--json"]) == 0
    (finding,) = [each for each in json.loads(capsys.readouterr().out)["findings"] if len(each["runs"]) == 2]
    (example,), last = finding["examples"], theirs.iloc[-1]
    assert finding["leak"] and example["id"] == "1039"
    assert example["recovered"] == pytest.approx([last.age, last.bill, 0, 1, 0])
    (control,) = found([whole, less_two], "difference-of-runs")
    assert control.recovered == 0 and not found([whole, whole], "difference-of-runs")
    assert "together was not examined" in ppsom.audit([whole, whole], ["p1"]).notes[-1]


def test_two_runs_that_differ_in_a_value_give_both_values(run):
    before = people(40, 1)
    after = before.assign(bill=before.bill.where(before.id != 1005, 77777.5))
    (finding,) = found([run([BIG, table], ["scale"]) for table in (before, after)], "difference-of-runs")
    assert finding.leak and [each.recovered for each in finding.examples] == pytest.approx([before.bill[5], 77777.5])


def test_a_lone_row_is_fitted_to_the_umatrix(run):
    lone = run([BIG, TINY], ["umatrix", "scale"], shape=[2, 2])
    (finding,) = found(lone, "fit-umatrix")
    assert finding.leak and finding.evidence == ("umatrix",)
    assert finding.examples[0].recovered == pytest.approx([83, 91234], abs=10)
    (control,) = found(run([BIG, TINY], ["umatrix"], shape=[2, 2], min_rows=5), "fit-umatrix")
    assert not control.recovered


def halves(name):
    table = measurements(name).sample(frac=1, random_state=0)
    return [table[::2], table[1::2]]


def test_a_codebook_without_hits_gives_whole_rows(run):
    assert leaks(run(halves("wine"), ["scale", "codebook"]), "unsmooth-codebook", "p1")["p2"] > 0.1


def test_a_column_that_is_constant_at_the_attacker_is_recovered_under_a_hidden_scale(run):
    own, other = halves("wine")
    tables = [own.assign(alcohol=own.alcohol.iloc[0]), other]
    assert leaks(run(tables, ["codebook", "hits"]), "unsmooth-codebook", "p1")["p2"] > 0.1


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
def test_the_error_of_k_means_less_ones_own_is_the_others(run, partition):
    table, scale = measurements("wine"), ["scale"] if partition == "horizontal" else []
    tables = halves("wine") if scale else [table.iloc[:, :6], table.iloc[:, 6:]]
    for opened, recovered in ((["quality", "centres", "segments"], 1), (["quality"], 0)):
        (finding,) = found(run(tables, opened + scale, partition, "k-means", clusters=3), "error-less-own")
        assert finding.recovered == recovered


def test_hits_and_quality_less_ones_own_are_the_others(run):
    done = run(halves("wine"), ["scale", "codebook", "hits", "quality"])
    assert leaks(done, "error-less-own", "p1")["p2"] == found(done, "hits-less-own")[0].recovered == 1
    blind = run(halves("wine"), ["scale", "hits", "quality"])
    assert not found(blind, "error-less-own")[0].recovered and found(blind, "hits-less-own")[0].recovered < 0.9


def test_cells_umatrix_and_ones_own_codebook_give_a_lone_column(run):
    table = measurements("wine")
    done = run([table.iloc[:, 1:5], table.iloc[:, :1]], ["cells", "umatrix", "codebook"], "vertical")
    assert leaks(done, "embed-umatrix", "p1")["p2"] > 0.65 and not found(done, "embed-umatrix")[0].assumes


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
@pytest.mark.parametrize(("task", "items"), [("som", MAP_ITEMS), ("k-means", SEGMENT_ITEMS)])
def test_every_item_is_examined_even_if_it_is_opened_alone(run, task, items, partition):
    """A vertical party's `scale` and `levels` are of its own columns, so there is nothing to examine."""
    table = pandas.read_csv(DATA / "penguins.csv").dropna()[::3][["sex", *measurements("penguins").columns[1:5]]]
    vertical = partition == "vertical"
    tables = [table.iloc[:, :3], table.iloc[:, 3:]] if vertical else [table[::2], table[1::2]]
    for item in items.keys() - ({"scale", "levels"} if vertical else set()):
        opened = [item] if vertical else [item, "scale", "levels"]
        clusters = {"clusters": 3} if task == "k-means" or item in ("segments", "profiles", "clusters") else {}
        done = run(tables, opened, partition, task, **clusters)
        assert ppsom.audit(done, ["p1"]).coverage[item] != "not examined", item


def test_parties_that_do_not_learn_which_ids_matched_can_be_audited(run):
    table = people(40)
    done = run([table[["id", "age"]], table[["id", "bill"]][5:]], ["umatrix", "outliers"], "vertical")
    assert {finding.coalition for finding in ppsom.audit(done).findings if finding.source == "output"} == {("p2",)}


def test_a_constant_column_makes_the_map_draw_the_victims_column(tmp_path):
    chosen, honest = chosen_inputs.constant_column(tmp_path, "plain")
    assert chosen > 0.95 and honest < chosen - 0.1


def test_probes_find_a_kept_maps_codebook(tmp_path):
    probed, control = chosen_inputs.probe_a_kept_map(tmp_path, "plain")
    assert probed > 0.9 and control < 0.1
