"""Naive Bayes from sites and from customers, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import CategoricalNB

import ppsom
from ppsom.errors import InputError
from ppsom.mining import categories
from ppsom.mining.bayes import task
from ppsom.mining.frequency.counting import KEYS
from tests.mining.records import alone, found, job, simulated
from tests.mining.sites import deal, result, scenario
from tests.mining.test_sites_apart import apart
from tests.planting import assert_hides, assert_leaks
from tests.support import DATA, SCENARIOS

PENGUINS = pd.read_csv(DATA / "penguins.csv", dtype=str, keep_default_na=False)[["island", "sex", "year", "species"]]
FEW = PENGUINS.iloc[::9].reset_index(drop=True)
LEVELS = {"a": ["x", "y"], "c": ["p", "q"]}


def sites(frame, count, protocol="secure", **params):
    return scenario("naive-bayes", deal(frame, count), ["levels"], protocol, label=frame.columns[-1], **params)


def customers(frame, protocol="secure", **params):
    return alone("naive-bayes", frame, protocol, ["levels"], label=frame.columns[-1], **params)


def small(*rows):
    return pd.DataFrame(map(list, rows), columns=["a", "c"])


def assert_is_sklearns(found, frame, smoothing):
    codes = frame.apply(lambda column: pd.factorize(column, sort=True)[0])
    reference = CategoricalNB(alpha=smoothing).fit(codes.iloc[:, :-1], frame.iloc[:, -1])
    assert found["classes"] == dict(zip(reference.classes_, reference.class_count_))
    for name, counts in zip(frame.columns, reference.category_count_):
        assert [list(row.values()) for row in found["counts"][name].values()] == counts.T.tolist()
    assert found["predictions"] == reference.predict(codes.iloc[:, :-1]).tolist()
    assert found["accuracy"] == reference.score(codes.iloc[:, :-1], frame.iloc[:, -1])


@pytest.mark.parametrize(
    ("protocol", "count", "smoothing"), [("secure", 3, 1), ("secure", 2, 40), ("paper", 4, 0.5), ("plain", 3, 1)]
)
def test_sites_learn_sklearns_model(protocol, count, smoothing):
    assert_is_sklearns(
        result(sites(PENGUINS, count, protocol, smoothing=smoothing, test=PENGUINS)), PENGUINS, smoothing
    )


def test_the_shipped_sites_read_digits_as_sklearn_does():
    digits = pd.read_csv(DATA / "digits.csv", dtype=str).drop(columns="id")
    done = simulated(SCENARIOS / "naive-bayes.toml", preprocessing="dealer")
    assert_is_sklearns(done.outputs["p4"].result, digits, 1)


@pytest.mark.parametrize(("protocol", "reuse"), [("secure", False), ("paper", True), ("plain", False)])
def test_the_miner_learns_sklearns_model_from_customers(protocol, reuse):
    outputs = simulated(customers(FEW, protocol, reuse_keys=reuse, test=FEW)).outputs
    assert_is_sklearns(outputs["miner"].result, FEW, 1)
    assert [name for name, output in outputs.items() if output is not None] == ["miner"]


def test_under_paper_every_count_has_keys_of_its_own():
    done = simulated(customers(small("xp", "yq", "xq"), "paper"))
    keys = np.stack([message.payload for message in done.transcript if message.tag == KEYS])
    assert keys.shape[:3] == (3, 6, 2)
    assert len(np.unique(keys.reshape(36, -1), axis=0)) == 36
    assert all("miner" in (message.sender, message.receiver) for message in done.transcript)


def test_an_empty_class_an_unseen_value_a_tie_and_no_smoothing():
    def predictions(rows, test, **params):
        levels = {"a": ["x", "y", "z"], "c": ["empty", "p", "q"]}
        return result(sites(small(*rows), 2, levels=levels, test={"a": test}, **params))["predictions"]

    assert predictions(["xp", "yq", "yq"], ["x", "z", "new"], smoothing=0) == ["p", "q", "q"]
    assert predictions(["xq", "yp"], ["x", "z", "new"]) == ["q", "p", "p"]


def test_sites_apart_get_the_simulations_result(tmp_path):
    source = sites(PENGUINS, 2, preprocessing="ot", test=FEW)
    assert apart(tmp_path, source, source) == dict.fromkeys(["p1", "p2"], result({**source, "protocol": "plain"}))


@pytest.mark.parametrize(("protocol", "check"), [("secure", assert_hides), ("paper", assert_leaks)])
def test_two_neighbours_learn_only_the_pooled_counts_unless_on_a_ring(protocol, check):
    ours, one, other = small("xp", "yq"), small("xp", "xp"), small("yq", "yq")
    worlds = [
        scenario("naive-bayes", [ours, second, ours, fourth], (), protocol, "ot", label="c", levels=LEVELS)
        for second, fourth in ((one, other), (other, one))
    ]
    check(None, worlds, ["p1", "p3"])


def test_the_miner_and_a_customer_learn_only_the_counts():
    assert_hides(None, [customers(small("xp", *rest)) for rest in (("xp", "yq"), ("yq", "xp"))], ["miner", "c1"])


def test_the_audit_reads_a_sites_counts_on_the_ring_or_by_subtraction():
    coalitions = [["p1"], ["p1", "p3"], ["p1", "p2", "p3"]]
    paper, secure = (ppsom.audit(simulated(sites(PENGUINS, 4, name)), coalitions) for name in ("paper", "secure"))
    ring = found(paper, "ring-neighbours")
    assert ("p1",) not in ring and ring["p1", "p3"].leak and ring["p1", "p3"].recovered == 1
    assert [(f.coalition, f.source, f.recovered) for f in secure.findings] == [(("p1", "p2", "p3"), "output", 1)]


def test_the_audit_reads_the_customers_rows_only_if_keys_are_reused():
    done = simulated(SCENARIOS / "naive-bayes-customers.toml", protocol="paper", **{"params.reuse_keys": True})
    finding = found(ppsom.audit(done, [["miner"]]), "reused-keys")["miner",]
    assert finding.leak and finding.recovered == 1
    assert not ppsom.audit(simulated(customers(FEW, "paper")), [["miner"]]).findings


def test_a_class_of_one_shows_its_row():
    (finding,) = ppsom.audit(simulated(customers(small("xp", "xp", "yq"))), [["miner"]]).findings
    assert (finding.source, finding.leak, finding.examples[0].recovered) == ("output", True, ("y", "q"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (customers(FEW, reuse_keys=True), 'only protocol = "paper"'),
        (sites(FEW, 2, "paper", reuse_keys=True), "is for customers"),
        ({**customers(FEW), "open": []}, 'add "levels" to `open`'),
        ({**sites(FEW, 2), "open": []}, 'add "levels" to `open`'),
        (customers(FEW, smoothing=-1), "params.smoothing"),
        (customers(FEW, levels={"sex": ["male"]}), "not one of its values"),
        (customers(FEW, test=FEW[["sex"]]), "no column 'island'"),
        (customers(FEW[:1]), "at least 2 rows"),
    ],
)
def test_bad_input_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        job(source)


def test_too_many_answers_are_refused(monkeypatch):
    monkeypatch.setattr(task, "MOST_ANSWERS", 17)
    with pytest.raises(InputError, match="too many encrypted answers: 18"):
        job(customers(small("xp", "yq", "xq")))


def test_rows_with_gaps_can_be_put_back_as_they_were_taken_out():
    rows = categories.Rows({"a": categories.Column.of(["x", None, "w", None])}, None)
    assert rows.with_text(rows.as_text()).as_text() == {"a": ["x", "", "w", ""]}
