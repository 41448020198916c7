"""A column that names the rows is not trained on because the scenario did not mention it."""

import numpy as np
import pytest

from ppsom.errors import InputError
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario

ROWS = 40
SOM = {"task": "som", "partition": "horizontal", "open": ["cells"]}
K_MEANS = {"task": "k-means", "partition": "horizontal", "open": ["segments"], "params": {"clusters": 2}}
EM = {"task": "em", "open": ["iterations"], "params": {"clusters": 2}}
PRIVATE = K_MEANS | {"open": ["profiles"], "privacy": {"epsilon": 1.0}}


def table(**first):
    return first | dict(zip("xy", np.random.default_rng(1).normal(size=(2, ROWS))))


def prepared(job, data, split=False, **keys):
    own = {"data": data, **keys}
    parties = {"split": own | {"parties": 2}} if split else {"party": [own | {"name": name} for name in "ab"]}
    return prepare(load_scenario(job | parties))


@pytest.mark.parametrize("job", [SOM, SOM | {"partition": "vertical"}, K_MEANS, EM, PRIVATE])
@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("name", ["id", "customer_id", "RowNumber", "patient"])
def test_an_id_is_refused_until_a_key_settles_it(job, split, name):
    data = table(**{name: np.arange(ROWS) * 7})
    with pytest.raises(InputError, match=f'looks like an id.*set id = "{name}".*`columns`'):
        prepared(job, data, split)
    for keys in {"id": name}, {"columns": ["x", "y"]}, {"columns": [name, "x", "y"]}:
        assert not any("an id" in warning for warning in prepared(job, data, split, **keys).warnings)


def test_a_second_id_is_refused_even_if_it_repeats():
    with pytest.raises(InputError, match="'customer_id' looks like an id"):
        prepared(SOM, table(id=np.arange(ROWS), customer_id=np.arange(ROWS) // 3), id="id")


@pytest.mark.parametrize("job", [PRIVATE, PRIVATE | {"partition": "vertical"}])
@pytest.mark.parametrize("values", [np.arange(ROWS), np.zeros(ROWS)])
def test_under_privacy_the_cells_decide_nothing(job, values):
    with pytest.raises(InputError, match="'id' looks like an id"):
        prepared(job, table(id=values))
    assert prepared(job, table(n=values)).warnings == prepared(job, table(n=np.ones(ROWS))).warnings


@pytest.mark.parametrize("column", [{"Kunde": np.arange(ROWS) + 500}, {"shop_id": np.arange(ROWS) % 3}])
def test_a_name_alone_or_values_alone_are_warned_of(column):
    assert any("may be an id" in warning for warning in prepared(SOM, table(**column)).warnings)


def test_measurements_and_declared_categories_pass():
    data = table(sample=np.linspace(0, 1, ROWS), shop_id=np.arange(ROWS) % 8)
    assert not prepared(SOM | {"open": ["cells", "levels"]}, data, text=["shop_id"]).warnings


@pytest.mark.parametrize("task", ["id3", "naive-bayes"])
def test_tasks_on_categories_refuse_an_id_too(task):
    data = {"id": np.arange(ROWS), "x": ["u", "v"] * (ROWS // 2), "y": ["u", "v"] * (ROWS // 2)}
    with pytest.raises(InputError, match="column 'id'.*make it the `id`"):
        prepared({"task": task, "open": ["levels"], "params": {"label": "y"}}, data)
