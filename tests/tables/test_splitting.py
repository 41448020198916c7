"""Arrow's rows, with the ragged ones put back in place, are those of Python's csv module."""

import csv
import io
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppsom.errors import InputError
from ppsom.tables.splitting import split
from ppsom.tables.texts import Texts

seeded = settings(max_examples=150, derandomize=True, deadline=None)
CELLS = st.text('ab1 ,;§"\né', max_size=4)


def reference(text, delimiter):
    reader, line, rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1, []
    for cells in reader:
        if "".join(cells).strip():
            rows.append((line, tuple(cell.strip() for cell in cells)))
        line = reader.line_num + 1
    return rows


def ours(text, delimiter):
    rows = split(text.encode(), delimiter, "t")
    return rows.where(rows.filled()).tolist()


@seeded
@given(st.lists(st.lists(CELLS, max_size=4), min_size=1, max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_what_a_writer_wrote_is_read(rows, delimiter, quote_all):
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerows(rows)
    assert ours(text.getvalue(), delimiter) == reference(text.getvalue(), delimiter)


@seeded
@given(st.text('ab ,,""\n', max_size=16))
def test_any_text_is_read_as_the_csv_module_reads_it_or_refused_for_its_quotes(text):
    try:
        found = ours(text + "\n", ",")
    except InputError as error:
        assert '"' in text and "a quotation mark is open" in str(error)
    else:
        assert found == reference(text + "\n", ",")


def test_runs_of_spaces_and_long_delimiters_stay_within_quotes():
    assert ours('  1 \t "a  b"\t5"  \n', " ") == [(1, ("1", "a  b", '5"'))]
    assert ours('1§"a§b"\n', "§") == [(1, ("1", "a§b"))]


@seeded
@given(st.lists(st.text("0123456789+-.eE", min_size=1, max_size=8), min_size=1, max_size=2))
def test_numbers_in_bulk_are_pythons(texts):
    found = Texts.of(texts).floats(".")
    if found is not None:
        assert found.tolist() == [float(text) for text in texts]


@pytest.mark.parametrize("text", ["0.1", "1e-320", "123456789012345678901", "+5", "5.", ".5E+3"])
def test_usual_numbers_are_converted_in_bulk(text):
    assert Texts.of([text]).floats(".").tolist() == [float(text)]


@pytest.mark.parametrize("odd", ["", '1,"two\nlines",x\n', "ragged\n", '1,5" disk,x\n'])
def test_a_file_of_many_blocks_loses_no_row(odd):
    half = '1234567890,"quoted, with a comma",some more text\n' * 50_000
    rows = split((half + odd + half).encode(), ",", "t")
    assert (len(rows), rows.lines[-1]) == (100_000 + bool(odd), 100_000 + odd.count("\n"))
    assert rows.columns[0].without(["ragged", "1"]).floats(".")[-1] == 1234567890
    with pytest.raises(InputError, match="line 50001: a quotation mark is open"):
        split((half + '1,2,"open\n' + half.replace('"quoted, with a comma"', "bare") * 2).encode(), ",", "t")


def test_pieces_that_are_parsed_side_by_side_keep_their_lines(monkeypatch):
    monkeypatch.setattr("ppsom.tables.splitting._PIECE_BYTES", 1)
    text = "Title\n" + "1,2\n3,4\n\n5,6,7\n8,9\n1\n" * 9
    assert ours(text, ",") == reference(text, ",")


def read_or_refused(text):
    try:
        return ours(text, ",")
    except InputError as error:
        return str(error)


@seeded
@given(st.lists(st.text('ab ,,,""\n', max_size=12), min_size=1, max_size=8), st.sampled_from(["\n", "\r\n", "\r"]))
def test_neither_the_cuts_nor_the_kind_of_line_break_change_anything(lines, line_break):
    text = "\n".join(lines) + "\n"
    whole = read_or_refused(text)
    with mock.patch("ppsom.tables.splitting._PIECE_BYTES", 0):
        assert read_or_refused(text.replace("\n", line_break)) == whole


@seeded
@given(st.lists(st.lists(st.sampled_from(["", "1,5", "-2", "NA", "A", "."]), max_size=4), max_size=4), st.randoms())
def test_a_column_in_pieces_acts_as_a_list(pieces, random):
    cells = ["7", *(cell for piece in pieces for cell in piece)]
    texts = Texts.joined(map(Texts.of, [["0,1", "7"], *pieces]))[1:]
    rows = random.choices(range(len(cells)), k=5)
    for picked in rows, sorted(rows):
        assert texts[picked].tolist() == [cells[row] for row in picked]
    distinct, codes = texts.coded()
    assert [distinct[code] for code in codes] == cells
    assert texts.without(["NA", "."]).tolist() == ["" if cell in ("NA", ".") else cell for cell in cells]
    if "A" in cells:
        assert texts.floats(",", ["NA", "."]) is None
    else:
        expected = [{"7": 7, "1,5": 1.5, "-2": -2}.get(cell, np.nan) for cell in cells]
        np.testing.assert_array_equal(texts.floats(",", ["NA", "."]), expected)


@pytest.mark.parametrize("text", ["inf", "-Infinity", "NAN", "nan(1)", "0x10", "1_0", "1 0", "1,5", "1d3", "+-1"])
def test_words_are_no_numbers_in_bulk(text):
    assert Texts.of(["1", text]).floats(".") is None
    assert Texts.of(["1", text.replace(",", ".")]).floats(",") is None


@pytest.mark.parametrize("gap", ["-", ".", "-200,5", "NA"])
def test_a_gap_is_found_with_or_without_letters(gap):
    np.testing.assert_array_equal(Texts.of(["1,5", gap, ""]).floats(",", [gap]), [1.5, np.nan, np.nan])
