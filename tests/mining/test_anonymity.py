"""k-anonymity by suppression, against brute force."""

import tracemalloc
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import ppsom
from ppsom.errors import InputError
from ppsom.mining.anonymity import grouping, nearest
from ppsom.mining.anonymity.release import anonymise, smallest_group
from tests.mining.records import alone, found, job, simulated
from tests.support import DATA, SCENARIOS


def fewest_stars(codes, k):
    @cache
    def best(rows):
        if len(rows) < k:
            return np.inf if rows else 0
        groups = ((rows[0], *rest) for size in range(k - 1, 2 * k - 1) for rest in combinations(rows[1:], size))
        return min(
            len(group) * int(np.ptp(codes[list(group)], axis=0).astype(bool).sum())
            + best(tuple(row for row in rows if row not in group))
            for group in groups
        )

    return best(tuple(range(len(codes))))


def released(data, **keys):
    outcome = simulated(alone("k-anonymity", data, **keys)).outputs["owner"]
    return outcome.result, outcome.tables["table"]


@pytest.mark.parametrize("seed", [*range(30), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(30, 400))])
def test_the_stars_are_within_the_ratio_of_brute_force(seed):
    random = np.random.default_rng(seed)
    k = int(random.integers(2, 5))
    codes = random.integers(random.integers(2, 4), size=(random.integers(k, 10), random.integers(1, 6)))
    columns = {f"a{at}": list(map(str, column)) for at, column in enumerate(codes.T)}
    table, least = anonymise(columns, list(columns), k)
    stars, optimum = sum(cells.count("*") for cells in table.values()), fewest_stars(codes, k)
    assert least <= optimum <= stars <= max(2 * k - 1, 3 * k - 5) * least
    assert min(Counter(zip(*table.values())).values()) >= k


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5, 6, 9])
def test_any_tree_is_cut_into_groups_of_bounded_size_that_share_no_edge(k):
    random = np.random.default_rng(k)
    for trial in range(300):
        size = int(random.integers(k, 5 * k + 1))
        reach = (2, 4, size)[trial % 3]
        parent = [-1] + [int(random.integers(max(0, node - reach), node)) for node in range(1, size)]
        parent = parent if trial else [-1] + [0] * (size - 1)
        groups = grouping.cut(grouping.Forest([[node] for node in range(size)], parent, [0] * size, 0), k)
        assert sorted(row for group in groups for row in group) == list(range(size))
        assert all(k <= len(group) <= grouping.ratio(k) for group in groups)
        used = Counter()
        for group in groups:
            below = np.isin(range(size), group).astype(int)
            for node in range(size - 1, 0, -1):
                below[parent[node]] += below[node]
            used.update(np.flatnonzero((below > 0) & (below < len(group))).tolist())
        assert max(used.values(), default=0) <= 1


def test_rare_values_are_pooled_into_a_group_that_is_large_enough():
    result, table = released({"colour": ["red"] * 6 + ["blue"] * 4 + ["green"] * 2 + ["grey"]}, k=4)
    assert Counter(table["colour"]) == {"red": 5, "blue": 4, "*": 4}
    assert (result["suppressed"], result["smallest_group"], result["smallest_group_before"]) == (4, 4, 1)


def test_a_blank_matches_only_blanks():
    assert smallest_group({"a": ["p", "p", None]}, ["a"]) == 1
    assert released({"a": ["p", "p", None], "b": ["x"] * 3}, k=2)[1] == {"a": ["*"] * 3, "b": ["x"] * 3}
    assert released({"a": ["p", None, "p", None], "b": ["x"] * 4}, k=2)[0]["suppressed"] == 0


def test_each_released_row_is_its_persons_row_with_stars():
    people = pd.read_csv(DATA / "penguins.csv", dtype=str, keep_default_na=False).rename(columns={"id": "ring"})
    names = ["island", "bill_depth_mm", "sex", "year"]
    party = {"columns": [*names, "ring", "species"]}
    result, table = released(people, party=party, k=7, columns=names)
    table = pd.DataFrame(table).fillna("")
    assert table.groupby(names).size().min() == result["smallest_group"] >= 7
    assert table["ring"].tolist() != people["ring"].tolist()
    table, people = table.set_index("ring").loc[people["ring"]], people.set_index("ring")[table.columns.drop("ring")]
    assert ((table == people) | (table == "*")).all(axis=None)
    assert table["species"].equals(people["species"])
    assert (table == "*").sum(axis=None).sum() == result["suppressed"]


def test_only_what_is_asked_for_is_released():
    people = {"id": [1, 2, 3, 4], "name": list("abcd"), "zip": ["1", "1", "2", "3"], "ill": ["y", "n", "y", "y"]}
    source = alone("k-anonymity", people, party={"id": "id"}, k=2, columns=["ZIP"])
    assert list(simulated(source).outputs["miner"].tables["table"]) == ["zip"]
    assert "Left out: name, ill." in " ".join(job(source).discloses())
    bills = {"sex": list("FFFMMM"), "bill": [598.69, 194.83, 7712.05, 310.2, 0, 0], "dx": ["flu", "hiv", "flu"] * 2}
    for party, expected in ({}, ["sex", "dx"]), ({"columns": ["sex", "bill"]}, ["sex", "bill", "dx"]):
        assert list(released(bills, party=party, k=3, columns=["sex"], label="dx")[1]) == expected


def test_memory_is_linear_in_the_rows():
    codes = np.random.default_rng(0).integers(6, size=(4000, 8))
    grouping.link(codes[:10], 3)  # loads the kernel
    tracemalloc.start()
    grouping.link(codes, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(codes)  # a byte for each pair of rows would be four times as much


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"k": 4}, "only 3 rows"),
        ({"k": 0}, "params.k"),
        ({}, "params.k is missing"),
        ({"k": 2, "columns": ["c"]}, "no column 'c'"),
        ({"k": 2, "columns": ["b"], "label": "b"}, "the id or the label"),
    ],
)
def test_bad_input_is_refused(params, message):
    with pytest.raises(InputError, match=message):
        job(alone("k-anonymity", {"a": list("xyz"), "b": list("xxy")}, **params))


def test_too_long_a_search_is_refused(monkeypatch):
    monkeypatch.setattr(grouping, "MOST_COMPARISONS", 8)
    job(alone("k-anonymity", {"a": list("xxyz")}, k=2))
    with pytest.raises(InputError, match="too many comparisons"):
        job(alone("k-anonymity", {"a": list("xyz")}, k=2))


def test_the_audit_reads_uniform_groups_and_nothing_from_mixed_ones(tmp_path):
    run = ppsom.run(SCENARIOS / "k-anonymity.toml", tmp_path / "run")
    finding = found(ppsom.audit(run), "uniform-group")["miner",]
    assert finding.leak and finding.source == "output"
    assert (tmp_path / "run/parties/station/table.csv").read_text().count("*") == run.results["station"]["suppressed"]
    mixed = {"zip": [str(row // 2) for row in range(60)], "ill": ["y", "n"] * 30}
    assert not ppsom.audit(simulated(alone("k-anonymity", mixed, k=2, label="ill"))).findings


@pytest.mark.parametrize(("values", "columns"), [(3, 9), (400, 3), (2, 300)])
def test_the_nearest_row_is_the_first_at_the_least_distance_in_another_tree(values, columns):
    random = np.random.default_rng(0)
    rows = random.permutation(np.unique(random.integers(values, size=(2500, columns)), axis=0))
    blocks, trees = nearest.in_blocks(rows), random.integers(3, size=len(rows))
    assert len(blocks) == 3
    for row in [*range(0, len(rows), 50), len(rows) - 1]:
        distances = np.where(trees == trees[row], np.inf, (rows != rows[row]).sum(axis=1))
        assert nearest.nearest(blocks, row, trees) == (distances.argmin(), distances.min())
