import csv

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ppsom.tables import read_table, write_csv

TEXT = st.text("ab1 ,;\t|\n\"'=+-@.?#é", min_size=1, max_size=6).filter(lambda text: text == text.strip())
CELL = st.none() | TEXT | st.sampled_from(["NA", "'NA", "007", "null"])
NUMBER = st.floats(allow_infinity=False)


def test_formulas_are_guarded_and_numbers_are_not(tmp_path):
    texts = ["=1+1", "@x", "-a", "\t+b", "-5", "007"]
    write_csv(tmp_path / "t.csv", {"=name": texts, "x": np.array([-1.5, 2, np.nan, 1e-30, 0, 7])})
    with open(tmp_path / "t.csv", newline="") as file:
        names, numbers = zip(*csv.reader(file))
    assert names == ("'=name", "'=1+1", "'@x", "'-a", "'\t+b", "-5", "007")
    assert numbers == ("x", "-1.5", "2", "", "1e-30", "0", "7")


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(CELL, NUMBER, CELL), min_size=1, max_size=5), st.integers(1, 3))
def test_what_is_written_reads_back(tmp_path_factory, rows, width):
    path = tmp_path_factory.getbasetemp() / "back.csv"
    columns = dict(list(zip(["=first name", "x;y", "z"], map(list, zip(*rows))))[:width])
    write_csv(path, columns)
    table = read_table(path, header=True)
    assert table.names == tuple(columns)
    for name, values in columns.items():
        if name == "x;y":
            np.testing.assert_array_equal(table.numbers(name), values)
        else:
            assert table.text(name) == values


def test_long_columns_are_spelled_as_python_spells_their_values(tmp_path):
    random = np.random.default_rng(0)
    edges = [0.0, -0.0, 1e-4, 9.9e-5, 1e15, 1e16, 100.0, 10.05, np.nan, np.inf, 5e-324]
    floats = np.concatenate([edges, random.normal(size=5000) * 10.0 ** random.integers(-8, 20, 5000)])
    write_csv(tmp_path / "t.csv", {"row": np.arange(len(floats)), "x": floats, "y": iter(floats.tolist())})
    texts = [repr(value).removesuffix(".0").replace("nan", "") for value in floats.tolist()]
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == [f"{i},{x},{x}" for i, x in enumerate(texts)]
