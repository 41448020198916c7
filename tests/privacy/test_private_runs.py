"""The SOM and k-means under [privacy], as users run them."""

import json

import numpy as np
import pandas as pd
import pytest

import ppsom
from benchmarks.loopback import endpoints, side_by_side
from ppsom.cli.main import main
from ppsom.homes import TASKS
from ppsom.privacy import noise
from ppsom.privacy.accounting import rho_for
from ppsom.prototypes.private.curator import Curator
from ppsom.prototypes.segments.portraits import in_short
from ppsom.runtime import Party
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.task import same
from tests.privacy.private_jobs import EVERYTHING, people, reference, scenario
from tests.support import SCENARIOS

SHIPPED = SCENARIOS / "som-private.toml"
HELPERS = {"servers": ["a", "x", "y"], "tolerate": 1}


@pytest.mark.parametrize(
    ("task", "partition", "keys"),
    [
        ("som", "horizontal", {}),
        ("som", "horizontal", {"preprocessing": "dealer"}),
        ("k-means", "horizontal", HELPERS),
        ("som", "vertical", HELPERS),
        ("k-means", "vertical", {"preprocessing": "dealer"}),
        pytest.param("som", "vertical", {}, marks=pytest.mark.slow),
    ],
)
def test_a_run_is_the_pooled_one_under_the_same_noise_and_spends_all_it_has(
    tmp_path, monkeypatch, task, partition, keys
):
    curators, made = [], Curator.__init__
    monkeypatch.setattr(Curator, "__init__", lambda self, *given: curators.append(self) or made(self, *given))
    run = ppsom.run(scenario(people(700), task, partition, **keys), tmp_path / "run")
    assert run.summary["matches_plain"] is True
    assert all(abs(curator.budget.left) < 1e-9 for curator in curators if curator.me)
    assert run.summary["privacy"].items() >= {"epsilon": 30, "delta": 1e-6, "spent": 30}.items()
    assert run.outputs["a"].tables["profiles"]["column"][:6] == [
        "time", "dose", "claim", "town=East", "town=North", "town=South"
    ]  # fmt: skip


@pytest.mark.parametrize("task", ["som", "k-means"])
@pytest.mark.parametrize("epsilon", [0.001, 1])
def test_a_party_of_one_row_and_tables_that_noise_drowns_still_run(tmp_path, task, epsilon):
    keys = scenario(people(501), task, epsilon=epsilon, tape_seed=0)
    run = ppsom.run(keys, tmp_path / "run")
    assert run.summary["matches_plain"] and "too small" in " ".join(run.summary["warnings"])
    assert main(["report", str(run.path)]) == 0


@pytest.mark.parametrize("partition", ["horizontal", "vertical"])
def test_weights_and_log_shape_the_distance_and_are_kept(tmp_path, partition):
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=800), "y": random.normal(size=800), "pay": np.tile([1e2, 1e6], 400)}
    table["pay"][:20] = np.nan
    keys = scenario(table, "k-means", partition, 1e4, {"clusters": 2}, open=["centres", "scale"], tolerate=1)
    keys["tape_seed"] = 0  # the noise in a count of gaps can move the mean by 3%
    for party in keys["party"][0 if partition == "horizontal" else 2 :]:
        party |= {"log": ["pay"], "weights": {"pay": 5}}
    run = ppsom.run(keys, tmp_path / "run")
    tables = run.outputs["c"].tables
    assert run.summary["matches_plain"] and tables["scale"]["mean"][-1] == pytest.approx(np.log(1e4), rel=0.02)
    assert np.allclose(np.sort(np.log10(tables["centres"]["pay"])), [2, 6], atol=0.15)
    assert run.task.measures(run.task.typed_run(run))["quantization_error"] < 3
    again = ppsom.run(keys | {"params": {"model": run.path, "iterations": 0}}, tmp_path / "again")
    assert same(again.outputs["c"].tables, tables)
    with pytest.raises(ppsom.InputError, match='`log` cannot go with "profiles"'):
        ppsom.check(keys | {"open": ["profiles"]})


def test_vertical_rows_are_matched_by_id(tmp_path):
    keys = scenario(people(300), "k-means", "vertical", epsilon=1e4, open=["centres"], **HELPERS)
    for shift, party in enumerate(keys["party"]):
        party |= {"id": "id", "data": {"id": np.arange(300) + 5 * shift, **party["data"]}}
    run = ppsom.run(keys, tmp_path / "run")
    assert run.summary["matches_plain"] and run.summary["matched"]["a"] == [290, 300]


def test_no_message_and_nothing_public_depends_on_a_horizontal_partys_rows(tmp_path):
    def seen(rows):
        table = {"x": np.random.default_rng(0).normal(size=rows)}
        scale = {"column": ["x"], "mean": [0], "spread": [1]}
        run = ppsom.run(scenario(table, params={"scale": scale}), tmp_path / str(rows))
        return run.settings, run.summary["estimated_bytes"], [(m.sender, m.tag, m.size) for m in run.transcript]

    assert seen(501) == seen(4000)


@pytest.mark.parametrize(("servers", "tolerate"), [("abc", 2), ("abc", 1), ("abxyz", 2)])
def test_the_servers_outside_a_coalition_add_all_the_noise_that_was_paid_for(monkeypatch, servers, tolerate):
    drawn, draw = [], noise.discrete_gaussian
    monkeypatch.setattr(noise, "discrete_gaussian", lambda *given: drawn.append(given[1]) or draw(*given))
    scale = {"column": ["x"], "mean": [0], "spread": [1]}
    keys = {"servers": list(servers), "tolerate": tolerate, "open": ["hits"]}
    reference(scenario({"x": np.zeros(600)}, epsilon=0.01, params={"scale": scale, "epochs": 0}, **keys))
    rows, hits = np.reshape(drawn, (2, len(servers)))[:, 0] * np.sqrt(len(servers) - tolerate)
    assert 0.98 < (1 / rows**2 + 1 / hits**2) / 2 / rho_for(0.01, 1e-6 - 1e-9) <= 1


@pytest.mark.parametrize("partition", ["horizontal", "vertical"])
def test_the_histogram_of_each_of_a_victims_columns_carries_the_victims_noise(partition):
    job = prepare(load_scenario(scenario(people(700), partition=partition, epsilon=1, params={"epochs": 1})))
    first, second = (
        job.task.noisy_reference(job.public, job.inputs, {"a": b"a", "b": b"b", "c": key})["a"].result["answers"]
        for key in (b"one", b"other")
    )
    changed = (first["magnitudes"] != second["magnitudes"]).mean(axis=1) > 0.9
    assert changed.tolist() == [partition == "horizontal"] * 2 + [True] * 2


@pytest.mark.parametrize("partition", ["horizontal", "vertical"])
def test_the_scale_is_found_with_no_ranges_and_a_lone_row_changes_nothing(partition):
    table = people(20_000)
    truth = pd.DataFrame(table).iloc[:, :3].astype(float).agg(["mean", "std"])
    table["claim"][-1], table["town"][-1] = 1e9, "Nowhere"
    outcomes = reference(scenario(table, partition=partition, epsilon=1, open=["scale", "levels"]))
    found = pd.concat(pd.DataFrame(own.tables["scale"]) for own in outcomes.values()).groupby("column").first()
    assert np.allclose(found.spread[truth.columns] / truth.loc["std"], 1, atol=0.25)
    assert np.allclose((found["mean"][truth.columns] - truth.loc["mean"]) / truth.loc["std"], 0, atol=0.1)
    assert outcomes["c"].result["levels"] == {"town": ["East", "North", "South"]}


@pytest.mark.parametrize("size", [1e-300, 1e-12, 1, 1e15, 1e300])
@pytest.mark.parametrize("offset", [0, -7, 2**30])
def test_a_column_of_any_size_and_place_is_measured(size, offset):
    values = (np.random.default_rng(1).normal(size=5000) + offset * (size < 1e200)) * size
    scale = reference(scenario({"x": values}, epsilon=1, open=["scale"], params={"epochs": 0}))["a"].tables["scale"]
    assert scale["spread"][0] == pytest.approx(size, rel=0.2) and abs(scale["mean"][0] - values.mean()) < 0.2 * size


@pytest.mark.parametrize("task", ["som", "k-means"])
def test_with_hardly_any_noise_the_items_are_those_of_the_table(task):
    table = people(3000)
    outcomes = reference(scenario(table, task, epsilon=1e8, open=[*EVERYTHING[task], "segments"]))
    rows = pd.get_dummies(pd.DataFrame(table), columns=["town"], prefix_sep="=", dtype=float)
    segments = np.concatenate([own.tables["segments"]["segment"] for own in outcomes.values()])
    first = outcomes["a"]
    profiles, scale = pd.DataFrame(first.tables["profiles"]), pd.DataFrame(first.tables["scale"]).set_index("column")
    means, counts = (
        profiles.pivot(index="segment", columns="column", values=key)[rows.columns] for key in ("mean", "rows")
    )
    assert np.allclose((means - rows.groupby(segments).mean()) / scale.spread, 0, atol=0.002)
    assert counts.equals(rows.groupby(segments).count().rename_axis(index="segment", columns="column"))
    scaled = ((rows - scale["mean"]) / scale.spread).fillna(0)
    units = (pd.DataFrame(first.tables["codebook" if task == "som" else "centres"]) - scale["mean"]) / scale.spread
    distances = np.square(scaled.to_numpy()[:, None] - units[scaled.columns].to_numpy()).sum(axis=2)
    assert first.result["quantization_error"] == pytest.approx(distances.min(axis=1).mean(), rel=0.01)
    between = scaled.groupby(segments).transform("mean").var().sum() / scaled.var().sum()
    assert first.result["explained"]["3"] == pytest.approx(between, abs=0.02)
    if task == "som":
        assert np.abs(first.tables["hits"]["hits"] - np.bincount(distances.argmin(axis=1), minlength=12)).max() <= 3


@pytest.mark.parametrize("task", ["som", "k-means"])
def test_the_error_is_near_that_with_no_noise(task):
    from benchmarks.privacy import error_ratio, invented

    assert error_ratio(invented(20_000, 10), task, "horizontal", seed=0) < 1.1


def test_a_kept_map_carries_its_cost_and_its_segments(tmp_path):
    def run(name, **params):
        keys = scenario(people(700), epsilon=20, open=["segments", "levels"], params=params)
        return ppsom.run(keys, tmp_path / name)

    first = run("first")
    placed = run("placed", model=first.path, epochs=0)
    further = run("further", model=placed.path, epochs=1)
    assert [own.summary["privacy"]["spent"] for own in (first, placed, further)] == [20, 20, 40]
    assert further.summary["privacy"]["spent_delta"] == 2e-6 and further.summary["matches_plain"]
    assert same(placed.outputs["c"].tables["segments"], first.outputs["c"].tables["segments"])

    ordinary = scenario(
        people(700), privacy=None, open=["cells"], params={"model": first.path, "epochs": 1}, tolerate=1
    )
    with pytest.raises(ppsom.InputError, match=r"kept without \[privacy\]"):
        run("refused", model=ppsom.run(ordinary, tmp_path / "ordinary").path)


def test_the_guarantee_of_a_run_on_a_kept_map_includes_what_the_map_cost(tmp_path):
    first = ppsom.run(scenario(people(700), epsilon=3, open=["levels"]), tmp_path / "first")
    for epochs, total in ((0, "3"), (1, "3.01")):
        keys = scenario(people(700), epsilon=0.01, open=["codebook"], params={"model": first.path, "epochs": epochs})
        run = ppsom.run(keys, tmp_path / total)
        for sentence in (run.summary["guarantee"], ppsom.check(keys).promise):
            assert f"ε = {total} and" in sentence and "at most 96 times" in sentence
    assert "adds at most ε = 0.01 to what params.model has cost" in ppsom.check(keys, party="a").promise


def test_a_vertical_partys_own_start_is_declared_since_it_is_opened():
    init = {"time": [0, 1], "dose": [0, 1], "claim": [0, 1], "town=North": [0, 1]}
    keys = scenario(people(700), "k-means", "vertical", params={"clusters": 2, "init": init})
    assert "The others can learn params.init, with no noise" in " ".join(prepare(load_scenario(keys)).discloses())


@pytest.mark.parametrize("partition", ["horizontal", "vertical"])
def test_noise_is_stated_and_is_not_told_as_a_trait(partition):
    random = np.random.default_rng(0)
    table = {"x": np.tile([0, 100], 1500) + random.normal(size=3000), "y": random.normal(500, 50, 3000)}
    table["coin"] = np.array(["heads", "tails"], object)[random.integers(2, size=3000)]
    scale = {"column": ["x", "y"], "mean": [50, 500], "spread": [10, 500]}
    keys = scenario(table, "k-means", partition, 1, {"clusters": 2, "scale": scale}, open=["profiles", "levels"])
    errors = []
    for seed in range(12):
        outcome = reference(keys, seed)["a"]
        means, sigmas = outcome.tables["profiles"]["mean"], outcome.tables["noise"]["sigma"]
        errors += ((means - 500) / sigmas)[1::4].tolist()
        assert np.allclose(means[2::4] + means[3::4], 1)
        assert all(" x " in line and ";" not in line for line in in_short(outcome))
    assert 0.6 < np.std(errors) < 1.5


def test_given_files_levels_and_unscaled_values_are_used(tmp_path):
    table = {"x": np.repeat([100.0, 104.0], 400), "town": np.array(["North", "south", "Nowhere", "North"] * 200)}
    init = {"x": [105, 99], "town=North": [0, 0], "town=South": [0, 0]}
    params = {"clusters": 2, "init": init, "levels": {"town": ["North", "South"]}}
    for name, scale in (("file", {"column": ["x"], "mean": [100], "spread": [2]}), ("none", "none")):
        keys = scenario(table, "k-means", epsilon=1e4, open=["centres"], params=params | {"scale": scale, "bound": 128})
        run = ppsom.run(keys | HELPERS, tmp_path / name)
        centres = run.outputs["a"].tables["centres"]
        assert run.summary["matches_plain"] and np.allclose(centres["x"], [104, 100], atol=0.1)
        assert np.allclose(centres["town=South"], 0.25, atol=0.05)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"partition": "vertical", "open": ["cells"]}, "'cells' cannot be opened under"),
        ({"partition": "vertical", "open": ["segments"]}, "'segments' cannot be opened under"),
        ({"open": ["outliers"]}, "cannot open 'outliers' under"),
        *(({"protocol": name}, f"protocol '{name}'.*privacy") for name in ("plain", "paper", "open-winners")),
        ({"adversary": "active", "tolerate": 1}, r"privacy\].*active"),
        ({"params": {"mode": "online"}}, "params.mode"),
        ({"params": {"degree": 1}}, "params.degree"),
        ({"epsilon": 0}, "privacy.epsilon"),
        ({"epsilon": float("inf")}, "privacy.epsilon"),
        ({"privacy": {"epsilon": 1, "delta": 0}}, "privacy.delta"),
        ({"privacy": {}}, "privacy.epsilon is missing"),
        ({"open": ["codebook"]}, "'town' holds text"),
    ],
)
def test_what_cannot_be_covered_is_refused_by_name(tmp_path, keys, words):
    with pytest.raises(ppsom.InputError, match=words):
        ppsom.run(scenario(people(700), **keys), tmp_path / "run")


@pytest.mark.parametrize("task", sorted(TASKS.keys() - EVERYTHING.keys()))
def test_every_other_task_refuses_it(task):
    with pytest.raises(ppsom.InputError, match=r"cannot honour \[privacy\]"):
        ppsom.check({**scenario(people(600)), "task": task})


def test_the_guarantee_is_printed_and_a_small_table_is_pointed_out_beforehand(tmp_path, capsys):
    def said(*words):
        assert main([*map(str, words)]) == 0
        return " ".join(capsys.readouterr().out.split())

    for command in (["check", SHIPPED, "--as", "p1"], ["run", SHIPPED, "--out", tmp_path / "run"]):
        assert "at most 74 times in 100" in (text := said(*command)) and "too small" not in text
    assert "too small" in said("check", SHIPPED, "--set", "split.rows=[0, 300]")
    assert "'smoker' holds text" in said("check", SHIPPED, "--as", "p1", "--set", 'open=["umatrix"]')
    assert "Guarantee: None" in said("run", SHIPPED, "--set", "tape_seed=1", "--out", tmp_path / "seeded")
    assert json.loads(said("audit", tmp_path / "run", "--json"))["coverage"]["codebook"] == "not examined"
    said("report", tmp_path / "run"), said("replay", tmp_path / "run"), said("inspect", tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "at most 74 times in 100" in page and "All figures carry noise" in page and "nor do a party" not in page


def test_a_sweep_plots_the_error_against_epsilon(tmp_path):
    from ppsom.report.sweeps import study

    ppsom.sweep(SHIPPED, {"privacy.epsilon": [0.05, 5]}, tmp_path / "sweep", jobs=1)
    noisy, quiet = pd.read_csv(tmp_path / "sweep/results.csv").quantization_error
    assert noisy > 1.5 * quiet and "Quantization error" in study(tmp_path / "sweep").pictures


async def test_a_resumed_run_draws_the_same_noise(tmp_path, monkeypatch):
    keys, save = scenario(people(700)), Party.checkpoint
    keys["party"] = [party | place for party, place in zip(keys["party"], endpoints("abc", tmp_path))]
    answers, ask = {}, Curator.ask

    async def noting(curator, question, *others):
        answer = await ask(curator, question, *others)
        answers.setdefault(question, []).append(answer.values.tobytes())
        return answer

    monkeypatch.setattr(Curator, "ask", noting)
    with monkeypatch.context() as failing:
        failing.setattr(Party, "checkpoint", lambda me, epochs, state: 1 / (3 - epochs) and save(me, epochs, state))
        assert "ZeroDivisionError" in str(await side_by_side(tmp_path, dict.fromkeys("abc", keys)))
    runs = await side_by_side(tmp_path, dict.fromkeys("abc", keys), resume=True)
    assert runs["a"].summary["resumed_from"] == 2 and runs["a"].summary["privacy"]["spent"] == 30
    assert len(answers["epoch 2"]) > 3 == len(answers["epoch 1"])
    assert all(len(set(given)) == 1 for given in answers.values())


@pytest.mark.slow
@pytest.mark.parametrize("partition", ["horizontal", "vertical"])
@pytest.mark.parametrize("cut", [1, 10])
def test_the_audits_bound_stays_below_epsilon_unless_the_noise_is_cut(tmp_path, monkeypatch, partition, cut):
    draw = noise.discrete_gaussian
    monkeypatch.setattr(noise, "discrete_gaussian", lambda stream, sigma, count: draw(stream, sigma // cut, count))
    table = dict(zip("xyz", np.random.default_rng(0).normal(size=(3, 700))))
    params = {"clusters": 1, "iterations": 1, "scale": {"column": list(table), "mean": [0] * 3, "spread": [1] * 3}}
    run = ppsom.run(scenario(table, "k-means", partition, 1, params, open=["centres"]), tmp_path / "run")
    (finding,) = [one for one in ppsom.audit(run, [["a", "b"]], membership=True).findings if one.attack == "membership"]
    assert (finding.epsilon_at_least > 1) == (cut == 10), finding.epsilon_at_least
