import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import ppsom
from tests.support import DATA

IRIS = pd.read_csv(DATA / "iris.csv")
X = IRIS.drop(columns=["id", "species"])
SMALL = {"shape": (3, 3), "epochs": 3}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({"protocol": "plain"}, id="plain"),
        pytest.param({"protocol": "plain", "partition": "horizontal"}, id="plain-horizontal"),
        pytest.param({}, id="secure-with-every-default", marks=pytest.mark.slow),
    ],
)
def test_it_passes_the_checks_of_scikit_learn(settings):
    statuses = [result["status"] for result in check_estimator(ppsom.SOM(**settings))]
    assert statuses.count("passed") > 40


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
def test_the_default_protocol_is_secure_and_gives_the_plain_map(partition):
    secure = ppsom.SOM(**SMALL, partition=partition).fit(X)
    plain = clone(secure).set_params(protocol="plain").fit(X)
    assert secure.protocol == "secure" and secure.cost_.messages > 100 * plain.cost_.messages
    np.testing.assert_allclose(secure.codebook_, plain.codebook_, atol=1e-3)
    assert (secure.labels_ == plain.labels_).mean() > 0.98
    assert "opens the codebook" in secure.discloses_[-1]
    assert not any("not for real data" in sentence for sentence in secure.discloses_)
    assert "not for real data" in plain.discloses_[0]


@pytest.mark.parametrize(("degree", "scale"), [(2, "zscore"), (1, "zscore"), (3, "none")])
def test_distances_agree_with_scipy(degree, scale):
    som = ppsom.SOM(**SMALL, protocol="plain", degree=degree, scale=scale).fit(X)
    spread = X.std(ddof=0).to_numpy() if scale == "zscore" else 1
    expected = cdist(X / spread, som.codebook_ / spread, "minkowski", p=degree)
    np.testing.assert_allclose(som.transform(X), expected, atol=1e-9)
    assert (som.predict(X) == expected.argmin(axis=1)).all()
    assert som.score(X) == pytest.approx(-np.mean(expected.min(axis=1) ** 2))


def test_it_trains_the_map_of_the_same_scenario_with_gaps(tmp_path):
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    som = ppsom.SOM(**SMALL, protocol="plain", random_state=7).fit(gappy)
    keys = {"task": "som", "partition": "vertical", "protocol": "plain", "seed": 7, "open": ["cells"]}
    run = ppsom.run({**keys, "params": SMALL, "split": {"data": gappy, "parties": 2}}, tmp_path / "run")
    assert som.predict(gappy).tolist() == som.labels_.tolist() == run.table("p1", "cells").unit.tolist()


@pytest.mark.parametrize(
    ("partition", "scale"), [("vertical", "zscore"), ("vertical", "none"), ("horizontal", "zscore")]
)
def test_weights_and_logarithms_hold_for_new_rows_as_in_the_scenario(tmp_path, partition, scale):
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    emphasis = {"weights": {"sepal_width": 3}, "log": ["petal_length"]}
    som = ppsom.SOM(**SMALL, protocol="plain", partition=partition, scale=scale, weights={1: 3}, log=emphasis["log"])
    keys = {"task": "som", "partition": partition, "protocol": "plain", "open": ["cells", "quality", "scale"]}
    split = {"data": gappy, "parties": 2, **emphasis}
    run = ppsom.run({**keys, "seed": 0, "params": SMALL | {"scale": scale}, "split": split}, tmp_path / "run")
    units = run.table("p1", "cells").unit.tolist()
    assert som.fit(gappy).predict(gappy).tolist()[: len(units)] == units
    assert -som.score(gappy) == pytest.approx(run.results["p1"]["quantization_error"])
    assert som.mean_[2] == pytest.approx(np.log1p(gappy.petal_length).mean())


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
def test_under_privacy_it_finds_the_segments_through_fresh_noise(partition):
    random = np.random.default_rng(0)
    kind = random.integers(2, size=6000)
    table = pd.DataFrame(random.normal(kind[:, None] * 10, 1, (6000, 2)), columns=["age", "bill"])
    table = table.assign(plan=np.array(["basic", "full"])[kind], note=[f"n{row}" for row in range(6000)])
    settings = {"partition": partition, "parties": 3, "tolerate": 1, "clusters": 2, "weights": {"bill": 2}}
    som = ppsom.SOM(**SMALL, **settings, privacy={"epsilon": np.float64(5)}).fit(table)
    assert max(np.mean(som.segments_ == kind), np.mean(som.segments_ != kind)) > 0.99
    np.testing.assert_array_equal(som.predict_segments(table), som.segments_)
    assert som.columns_ == ["age", "bill", "plan=basic", "plan=full", "note"] and "high bill" in som.describe()
    assert "ε = 5" in som.discloses_[-2] and not hasattr(som, "outliers_")
    assert not np.array_equal(som.codebook_, clone(som).fit(table).codebook_)


def test_named_parties_keep_the_order_of_the_columns():
    parties = {"petals": ["petal_width", 2], "sepals": [1, 0]}
    som = ppsom.SOM(**SMALL, protocol="plain", parties=parties).fit(X)
    assert som.discloses_[1].startswith("petals sees")
    np.testing.assert_allclose(som.mean_, X.mean())
    assert ((som.codebook_ >= X.min().to_numpy()) & (som.codebook_ <= X.max().to_numpy())).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parties": 5}, "only 4 feature"),
        ({"parties": 0}, "must be a count"),
        ({"parties": {"a": [0, 1], "b": [2]}}, "'petal_width' has 0 owners"),
        ({"parties": {"a": [0, 1], "b": [1, 2, 3]}}, "has 2 owners"),
        ({"parties": {"a": ["petal_widht"]}}, "did you mean 'petal_width'"),
        ({"parties": {"a": [150]}, "partition": "horizontal"}, "no sample 150"),
        ({"protocol": "secrue"}, "did you mean 'secure'"),
        ({"scale": "scale.csv"}, "zscore"),
        ({"sigma": float("nan")}, "sigma"),
        ({"weights": {"petal_widht": 2}}, "weights: .*did you mean 'petal_width'"),
        ({"weights": [1, 1, 2, 2]}, "weights must be like"),
        ({"weights": {0: -1}}, "weights"),
        ({"log": [4]}, "log: X has no feature 4"),
        ({"privacy": {"epsilon": 0}}, "epsilon"),
        ({"privacy": {}}, "epsilon"),
        ({"privacy": {"epsilon": 1}, "protocol": "plain"}, "cannot honour"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ppsom.InputError, match=message):
        ppsom.SOM(**settings).fit(X)


def test_it_is_a_useful_step_in_a_pipeline():
    model = make_pipeline(ppsom.SOM((4, 4), protocol="plain"), KNeighborsClassifier())
    assert model.fit(X[::2], IRIS.species[::2]).score(X[1::2], IRIS.species[1::2]) > 0.85


def test_importing_ppsom_imports_nothing_heavy():
    code = "import sys, ppsom; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "ppsom" in loaded and not {"sklearn", "matplotlib", "pandas", "numpy", "IPython"} & set(loaded)


@pytest.mark.parametrize("partition", ["vertical", "horizontal"])
def test_it_describes_the_segments_of_a_frame_with_text(partition):
    penguins = pd.read_csv(DATA / "penguins.csv").drop(columns=["id", "species", "year"]).sample(frac=1, random_state=0)
    som = ppsom.SOM((5, 5), clusters=3, partition=partition, protocol="plain", min_rows=1).fit(penguins)
    means = pd.DataFrame(som.profiles_).pivot(index="segment", columns="column", values="mean")
    np.testing.assert_allclose(means["body_mass_g"], penguins.groupby(som.segments_).body_mass_g.mean())
    np.testing.assert_array_equal(som.predict_segments(penguins), som.segments_)
    errors = som.transform(penguins).min(axis=1) ** 2
    np.testing.assert_array_equal(som.outliers_, errors > 4 * errors.mean())
    assert "island=Biscoe" in som.columns_ and list(som.explained_) == list(range(2, 13))
    assert "high body_mass_g" in som.describe() and "island always Biscoe" in som.describe()
    with pytest.raises(NotFittedError, match="set `clusters`"):
        som.set_params(clusters=None).fit(penguins).describe()


def test_spelling_settles_whether_short_values_differ():
    genes = pd.DataFrame({"x": np.arange(6.0), "type": ["Aa", "aa", "AA"] * 2})
    with pytest.raises(ppsom.InputError, match="spelling"):
        ppsom.SOM((1, 2), protocol="plain").fit(genes)
    for spelling, columns in (("exact", 4), ("loose", 2)):
        assert ppsom.SOM((1, 2), protocol="plain", spelling=spelling).fit(genes).codebook_.shape == (2, columns)
