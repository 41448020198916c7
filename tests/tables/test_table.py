from decimal import Decimal

import numpy as np
import pytest

from ppsom.errors import InputError
from ppsom.tables import Spelling, read_table
from ppsom.tables.ids import read_ids


def test_names_match_in_any_case_and_a_wrong_one_gets_a_suggestion():
    table = read_table({"Body  Mass": [1], "age": [2]})
    assert table.select(["AGE", "body mass"]).names == ("age", "Body Mass")
    with pytest.raises(InputError, match="no column 'bodymass'; did you mean 'Body Mass'"):
        table.find("bodymass")
    with pytest.raises(InputError, match="twice"):
        table.select(["age", "Age"])


def test_a_slice_keeps_its_places_and_ignores_faults_outside_it():
    table = read_table({"x": [1, "oops", 3, 4]})
    assert list(table.slice(2, 4).numbers("x")) == [3, 4]
    with pytest.raises(InputError, match="row 1, column 'x': 'oops'"):
        table.slice(1, 4).column("x")
    with pytest.raises(InputError, match=r"within \[0, 4\]"):
        table.slice(2, 5)


def test_ids_stay_as_written():
    table = read_table({"a": ["007", "7"], "b": np.array([1.0, 2.0]), "c": np.array([2**62, 2**62 + 1])})
    assert [table.text(name) for name in "abc"] == [["007", "7"], ["1", "2"], [str(2**62), str(2**62 + 1)]]


@pytest.mark.parametrize(("ids", "message"), [(["x", "y", "x"], "row 2.*that of row 0"), ([1, None], "missing")])
def test_ids_refuse_repeats_and_gaps(ids, message):
    with pytest.raises(InputError, match=message):
        read_ids(read_table({"id": ids}), ["id"], Spelling.EXACT)


def test_decimals_are_exact():
    written = ["0.1", "9007199254740993", "0.30000000000000000001"]
    assert read_table({"x": [*written, "NA"]}).decimals("x") == [*map(Decimal, written), None]
    assert read_table(np.array([0.1, np.nan])).decimals("c1") == [Decimal("0.1"), None]


def test_grouped_digits_beside_decimal_commas_are_not_taken_for_fractions():
    table = read_table({"a": ["1,5"], "b": ["3.700"], "c": np.array([3.125])})
    assert [*table.numbers("a"), *table.numbers("c")] == [1.5, 3.125]
    with pytest.raises(InputError, match="could be 3.700 or 3700"):
        table.numbers("b")


def test_arrays_are_copied_and_infinity_is_refused():
    rows = np.array([[1, 2], [3, np.inf]])
    table = read_table(rows, origin="clinic")
    rows[:] = 0
    assert list(table.numbers("c1")) == [1, 3]
    with pytest.raises(InputError, match="clinic, row 1, column 'c2': 'inf' is infinite"):
        table.numbers("c2")


@pytest.mark.parametrize("source", [{}, [], 5, {"a": 1}, {"a": [1], "b": [1, 2]}, [[1, 2], [3]], np.ones((2, 2, 2))])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError, match="the data"):
        read_table(source)


def test_nearly_distinct_text_is_refused_by_name():
    columns = {"name": [f"n{min(i, 28)}" for i in range(30)], "kind": list("abc") * 10, "x": range(30)}
    with pytest.raises(InputError, match="'name' is text with 29 different values in 30 rows.*`columns`"):
        read_table(columns).refuse_distinct(columns)
    assert not any(map(read_table(columns, text=["name"]).too_distinct, columns))


@pytest.mark.parametrize("odd", ["<5", "unknown", "{}b", "~{}", "≥{}", "{} years"])
def test_numbers_do_not_become_categories_when_most_cells_are_flagged(odd):
    cells = [odd.format(10 + row % 9) if row % 4 else str(row % 7) for row in range(200)]
    with pytest.raises(InputError, match="row 1, column 'x'.* is not a number"):
        read_table({"x": cells}).column("x")


@pytest.mark.parametrize("values", ["<30 30-40 >40", "1 2a 2b 3a 4", "1 2 3 4 5 A1 A2 A3 B1 B2 B3"])
def test_bands_grades_and_codes_stay_categories(values):
    assert read_table({"x": values.split() * 9}).kind("x") == "text"


def test_full_width_letters_match_the_usual_ones():
    table = read_table({"code": ["ＡＢ－１２３", "AB-123", "AB-123", "１２.０", "12", "12"]})
    assert table.categories("code", Spelling.LOOSE) == ["AB-123"] * 3 + ["12"] * 3
    assert len(set(table.categories("code", Spelling.EXACT))) == 4
