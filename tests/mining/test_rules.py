from fractions import Fraction
from functools import partial

import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules

import ppsom
from ppsom.mining.rules.thresholds import least_above
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from tests.mining.sites import deal, result, scenario
from tests.planting import assert_hides, assert_leaks
from tests.support import DATA

rules = partial(scenario, "association-rules", opened=["levels"])
WINES = pd.read_csv(DATA / "wine-baskets.csv")[["items"]]


def baskets(*cells):
    return pd.DataFrame({"items": cells})


@pytest.mark.parametrize(
    ("protocol", "sites", "preprocessing"),
    [("plain", 2, "ot"), ("secure", 3, "ot"), ("secure", 2, "dealer"), ("paper", 4, "dealer")],
)
def test_equals_mlxtend(protocol, sites, preprocessing):
    frequent = apriori(WINES["items"].str.get_dummies(";").astype(bool), 0.14, use_colnames=True)
    expected = association_rules(frequent, min_threshold=0.707)
    keys = {"protocol": protocol, "preprocessing": preprocessing, "support": 0.14, "confidence": 0.707}
    found = result(rules(deal(WINES, sites), opened=["levels", "support"], **keys))
    supports = {frozenset(items): count / found["baskets"] for items, count in zip(found["itemsets"], found["counts"])}
    assert supports == pytest.approx(dict(zip(frequent.itemsets, frequent.support)))
    assert max(map(len, supports)) >= 4
    ours = {(frozenset(rule["if"]), frozenset(rule["then"])): rule["confidence"] for rule in found["rules"]}
    assert ours == pytest.approx(dict(zip(zip(expected.antecedents, expected.consequents), expected.confidence)))


@pytest.mark.parametrize("protocol", ["secure", "paper"])
@pytest.mark.parametrize(("support", "frequent"), [(0.56, True), ("14/25", True), ("0.56000000000000000001", False)])
def test_a_threshold_is_exact(protocol, support, frequent):
    sites = [baskets(*["a"] * held, *[None] * (size - held)) for held, size in ((5, 10), (4, 8), (5, 7))]
    found = result(rules(sites, protocol=protocol, opened=[], levels={"items": ["a"]}, support=support))
    assert found == {"itemsets": [["a"]] * frequent, "rules": []}


def test_confidence_at_its_threshold_passes():
    sites = [baskets("a;b", "a", "a"), baskets("a ; b;b", "a", "a")]
    assert result(rules(sites, support=1 / 3, confidence="1/3"))["rules"] == [
        {"if": ["a"], "then": ["b"]},
        {"if": ["b"], "then": ["a"]},
    ]


def test_rounding_a_threshold_up_passes_no_share():
    shares = {Fraction(part, whole) for whole in range(1, 31) for part in range(whole + 1)}
    for top in range(1, 998):
        value = Fraction(top, 997)
        assert least_above(value, 30) == min(share for share in shares if share >= value)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        *(({"support": bad}, "above 0 and at most 1") for bad in (30, 0, "30%", "1/0", "nan", "1e-999999999")),
        ({"support": 0.5, "confidence": 80}, "at least 0 and at most 1"),
        ({}, "params.support is missing"),
        ({"support": 0.5, "opened": []}, 'add "levels" to `open`'),
        ({"support": 0.5, "levels": {"items": ["a"]}}, "'b' is not one of its values"),
        ({"support": 0.5, "items": "goods"}, "goods"),
    ],
)
def test_bad_input_is_refused(keys, words):
    with pytest.raises(ppsom.InputError, match=words):
        result(rules([baskets("a;b")] * 2, **keys))


def test_a_billion_itemsets_are_refused_unless_their_length_is_capped():
    sites = [baskets(";".join(f"item{n}" for n in range(30)))] * 3
    with pytest.raises(ppsom.InputError, match=r"frequent itemsets.*max_length"):
        result(rules(sites, support=0.5))
    assert len(result(rules(sites, support=0.5, max_length=2))["itemsets"]) == 465


def test_too_many_rules_are_refused():
    with pytest.raises(ppsom.InputError, match="rules to test"):
        result(rules([baskets(";".join("abcdefghijklmn"))] * 2, protocol="plain", support=0.5))


def test_rows_are_grouped_by_basket():
    long = pd.DataFrame({"order": [1, 2, 1, 2, 2], "Good": ["a;b", "c", "c", "a;b", "c"]})
    found = result(rules([long, long], items="good", basket="order", support=1, opened=["levels", "support"]))
    assert found["itemsets"] == [["a;b"], ["c"], ["a;b", "c"]]
    assert found["baskets"] == 4


def split_orders(orders, parties):
    source = rules([], basket="order", support=0.5, opened=["levels", "support"])
    del source["party"]
    return source | {"split": {"data": pd.DataFrame({"order": orders, "items": list("aababb")}), "parties": parties}}


@pytest.mark.parametrize("orders", [[1, 2, 2, 3, 3, 3], [3, 2, 1, 2, 3, 2]])
def test_a_split_deals_whole_baskets(orders):
    found = result(split_orders(orders, 3))
    assert found["baskets"] == 3
    assert found["counts"][found["itemsets"].index(["a", "b"])] == 2
    with pytest.raises(ppsom.InputError, match="only 3 values of 'order'"):
        result(split_orders(orders, 4))


def test_table_keys_beside_input_are_refused():
    parties = [{"name": "a", "input": 1, "id": "x"}, {"name": "b", "input": 2}]
    with pytest.raises(ppsom.InputError, match="a: `id` is for a table"):
        result({"task": "sum", "party": parties})


def test_a_basket_that_rows_cut_in_two_is_refused(tmp_path):
    (file := tmp_path / "orders.csv").write_text("order,items\n1,a\n2,b\n2,a\n3,b\n")
    source = rules([file, file], basket="order", support=0.5)
    for party, rows in zip(source["party"], ([0, 2], [2, 4])):
        party["rows"] = rows
    with pytest.raises(ppsom.InputError, match="basket '2' has rows at both p1 and p2"):
        result(source)


@pytest.mark.parametrize("protocol", ["secure", "paper"])
def test_empty_baskets_give_nothing(protocol):
    found = result(rules([baskets(None, ";")] * 3, protocol=protocol, support=0.5))
    assert found["itemsets"] == found["rules"] == []


def test_paper_declares_the_sum_that_its_merged_list_shows():
    sites = [baskets("a;b"), baskets("a;c"), baskets("a")]
    keys = {"protocol": "paper", "opened": [], "levels": {"items": list("abcd")}, "support": 1}
    job = prepare(load_scenario(rules(sites, **keys)))
    merged = next(job.simulate().transcript.select(tag="sets/merged", receiver="p3")).payload
    sites_times_candidates, union = 3 * 4, 3
    assert sites_times_candidates + union - len(merged) == 2 + 2 + 1
    assert any("the sum over the sites" in sentence for sentence in job.discloses())


def test_a_gap_is_no_item_alone_or_in_a_list():
    assert result(rules([baskets("NA", "NA;b"), baskets("b; NA")], support=0.5))["itemsets"] == [["b"]]


def same_rules(**keys):
    """The last site's counts, items and number of baskets differ. What passes does not."""
    own = baskets(*["a;b"] * 6, "c")
    lasts = baskets("a", "b;c"), baskets(*["a;b"] * 5)
    return [rules([own, own, last], support=0.5, confidence=0.6, **keys) for last in lasts]


@pytest.mark.parametrize("preprocessing", ["dealer", pytest.param("ot", marks=pytest.mark.slow)])
def test_secure_hides_all_but_what_passes(preprocessing):
    assert_hides(None, same_rules(preprocessing=preprocessing), ["p1", "p2"], runs=8)


def test_paper_shows_a_site_to_its_neighbours():
    own, listed = baskets(*["a;b"] * 6), {"items": ["a", "b"]}
    keys = {"protocol": "paper", "opened": [], "levels": listed, "support": 0.5}
    worlds = [rules([own, baskets(*["a;b"] * size), own], **keys) for size in (1, 9)]
    assert_leaks(None, worlds, ["p1", "p3"], runs=8)
