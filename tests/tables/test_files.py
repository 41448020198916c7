"""A file as people save it gives the same table as a clean one, or a message with the cause."""

import csv
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ppsom.errors import InputError
from ppsom.tables import limits, read_table

DATA = Path(__file__).parents[2] / "scenarios" / "data"
CLEAN = "id,town,weight,visits\n007,Zürich,1234.5,3\n008,Málaga,,12\n009,Zürich,-0.25,1200\n"
CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")
needs_calamine = pytest.mark.skipif(sys.version_info < (3, 11), reason="workbooks need Python 3.11")
SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "semicolons": CONTINENTAL,
    "grouped, continental": CONTINENTAL.replace("1234", "1.234").replace("1200", "1.200"),
    "grouped": CLEAN.replace("1234.5", '"1,234.5"').replace("1200", '"1,200"'),
    "sep line": "sep=;\n" + CONTINENTAL,
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",,", ",NA,").replace(",", "  \t "),
    "spaces, decimal commas": CONTINENTAL.replace(";;", ";?;").replace(";", " "),
    "title": "Visits\n" + CLEAN,
    "padded title": "Visits, spring;;;\n;;;\n" + CONTINENTAL,
    "two titles": "Visits\nExported:,2026-01-05\n\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " , ").replace("Málaga", '"Málaga"'),
    "question mark": CLEAN.replace(",,", ",?,"),
    "dash": CLEAN.replace(",,", ",-,").replace("-0", "\N{MINUS SIGN}0"),
    "upper case": CLEAN.replace("id,town,weight", "ID,Town,WEIGHT"),
    "decomposed": CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}", 1),
    "row numbers": "".join(f"{n},{line}\n" for n, line in zip(["", 0, 1, 2], CLEAN.splitlines())),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return write_and_read


def check_visits(table):
    assert [name.lower() for name in table.names] == ["id", "town", "weight", "visits"]
    assert table.text("id") == ["007", "008", "009"]
    assert table.column("town").values == ["Zürich", "Málaga", "Zürich"]
    np.testing.assert_array_equal(table.column("weight").values, [1234.5, np.nan, -0.25])
    assert table.decimals("visits") == [3, 12, 1200]


def visits_frame():
    weight = [1234.5, None, -0.25]
    towns = ["Zürich", "Málaga", "Zürich"]
    return pd.DataFrame({"id": ["007", "008", "009"], "town": towns, "weight": weight, "visits": [3, 12, 1200]})


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, way):
    check_visits(read(SAVED[way]))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "penguins"])
def test_bundled_data_reads_as_pandas_reads_it(name):
    table, frame = read_table(DATA / f"{name}.csv"), pd.read_csv(DATA / f"{name}.csv")
    assert table.names == tuple(frame)
    for column in map(table.column, table.names):
        if column.kind == "number":
            np.testing.assert_allclose(column.values, frame[column.name], rtol=1e-15)
        else:
            assert [value or "" for value in column.values] == list(frame[column.name].fillna(""))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        ("a,b\n", "no rows of data"),
        ("1,2\n3,4\n", "line 1 holds numbers.*header = false"),
        ("red,big,new,4\nblue,small,old,5\n", "line 1 holds numbers"),
        ("sun,hot\nrain,hot\nsun,cold\n", "line 1 holds values that come again"),
        ("Title\n\na,b\n1,2\n\n3,x\n5,6\n", "line 6, column 'b': 'x' is not a number"),
        ('a,b\n"two\nlines",1\nc,inf\nd,2\n', "line 4, column 'b': 'inf' is infinite"),
        ("a,b\n1,1e999\n", "line 2, column 'b'.*too large"),
        ("a,b\n1,1_000\n2,3\n", "'1_000' is not a number"),
        ("a,b\n1,$5\n2,$6\n", "'\\$5' is not a plain number"),
        ("a,b\n1,5 kg\n2,6.5 stone\n", "'5 kg' is not a plain number"),
        ("a;b\n1;1.234\n", "could be 1.234 or 1234.*decimal"),
        ('a,b\n1,"1,234"\n', "could be 1234 or 1.234"),
        ("a;b\n1;1,5\n2;2.5\n", "line 3.*decimal mark"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells, but line 1 has 3"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"),
        ('a,b\nx,1\n"y,2\n"z",3\n', "line 3: a quotation mark"),
        ('a,b\n1,x\n2,"y', "line 3: a quotation mark"),
        ("id,b,c\n,-,-\nx,1,2\ny,-,4\n", "line 2 has only dashes"),
        ("a|b\n--|--\nx|1\ny|2\n", "line 2 has only dashes"),
        ("a,A\n1,2\n", "columns 1 and 2 are named 'a' and 'A'"),
        ("a,,c\n1,5,3\n", "'c2' has values but no name"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4 is a total"),
        ("a,b\nx,1\ny,2\n,\nSource: survey,\n", "line 5.*looks like a note"),
        ("a,b,c\nx,y,z\na,b,c\n", "line 1 holds values that come again"),
        (b"a,b\n\x81,\x8d\n", "not text in UTF-8.*encoding"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        table = read(content)
        list(map(table.column, table.names))


def test_the_users_word_settles_each_doubt(read):
    assert read("1,2\n3,4\n", header=False).text("C2") == ["2", "4"]
    assert read("1,2\n3,4\n", header=True).text("2") == ["4"]
    assert read("x,,\ny,1,2\nz,3,4\n", header=False).text("c1") == ["x", "y", "z"]
    assert read("a;b\n1;1.234\n", decimal=",").decimals("b") == [1234]
    assert read("a;b\n1;1.234\n", decimal=".").decimals("b") == [Decimal("1.234")]
    assert read("a:b\n1:2\n", delimiter=":").names == ("a", "b")
    assert read("a,b\nМосква,1\n".encode("cp1251"), encoding="windows-1251").text("a") == ["Москва"]
    assert read("a,b\n1,2\n2,4\n3,more\n", text=["B"]).column("b").values == ["2", "4", "more"]
    assert read("a,,c\n1,5,3\n", rename={"c2": "b", "A": "z"}).column("b").values == [5]
    assert read("a;b\n1;-200,0\n2;x\n3;1,5\n", missing=["-200", "x"]).decimals("b") == [None, None, 1.5]


@pytest.mark.parametrize("encoding", ["ascii", "no-such"])
def test_a_wrong_encoding_is_refused(read, encoding):
    with pytest.raises(InputError, match=encoding):
        read(CLEAN, encoding=encoding)


@pytest.mark.parametrize("text", ["½", "€3 à", "東京", "Ã"])
def test_short_utf8_is_not_taken_for_windows_text(read, text):
    assert read(f"a,b\n{text},1\n").text("a") == [text]


@pytest.mark.parametrize(
    "lines",
    [
        ["full name", "Ann Lee", "Bo Ek"],
        ["items", "milk;bread", "milk", "tea;milk;jam", "bread;tea"],
        ["items", "1;2", "3", "4;5;6"],
        ["weight", "1,5", "2,5"],
    ],
)
def test_one_column_is_not_split(read, lines):
    assert read("\n".join(lines)).text(lines[0]) == lines[1:]


def test_a_first_row_of_minus_signs_is_data_among_signs(read):
    assert read("a,b\n-,-\n+,-\n-,+\n").text("a") == ["-", "+", "-"]


def test_a_row_that_is_only_called_total_is_data(read):
    assert len(read("column,mean\nage,40\nweight,70\ntotal,3\n")) == 3


@needs_calamine
def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "2026"
    book.active["B3"] = "Visits"
    book.active.append([])
    for number, row in enumerate(csv.reader(CLEAN.splitlines())):
        book.active.append([None, *row[:2], *(float(cell) if number and cell else cell for cell in row[2:])])
    book.create_sheet("blank").append(["A note"])
    book.save(path := tmp_path / "t.xlsx")
    check_visits(read_table(path))
    assert read_table(path).where(0).endswith("row 6")
    book["blank"].append(["another", "table"])
    book.save(path)
    check_visits(read_table(path, sheet="2026"))
    with pytest.raises(InputError, match="several sheets: '2026', 'blank'"):
        read_table(path)
    with pytest.raises(InputError, match="no sheet named '2025'"):
        read_table(path, sheet="2025")


@needs_calamine
def test_an_error_cell_is_not_a_gap(tmp_path):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1, 2], [3, "#DIV/0!"]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="row 3, column 'b': '#DIV/0!' is not a number"):
        read_table(tmp_path / "t.xlsx").column("b")


def test_parquet_frames_and_dicts(tmp_path):
    frame = visits_frame()
    frame.set_axis([5, 9, 2]).to_parquet(tmp_path / "t.parquet")
    for source in tmp_path / "t.parquet", frame, frame.convert_dtypes(), frame.set_index("id"), frame.to_dict("list"):
        check_visits(read_table(source))


@pytest.mark.parametrize("name", [pytest.param("t.xlsx", marks=needs_calamine), "t.parquet"])
def test_a_damaged_file_is_refused(read, name):
    with pytest.raises(InputError, match=f"{name} cannot be read as"):
        read("a,b\n1,2\n", name)


@pytest.mark.parametrize("name", ["absent.csv", "absent.xlsx", "."])
def test_an_unreadable_path_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / name)


def test_limits(read):
    with pytest.raises(InputError, match="too many rows: 5,000,001"):
        read("a\n" + "1\n" * (limits.ROWS + 1))
    with pytest.raises(InputError, match="too many columns"):
        read(",".join(f"x{i}" for i in range(limits.COLUMNS + 1)))
    with pytest.raises(InputError, match="too many cells"):
        read_table(np.broadcast_to(0.0, (1_000_000, 1000)))


def test_reading_a_csv_does_not_load_pandas():
    code = "import sys, ppsom.tables as t; f = t.read_table(sys.argv[1]); *map(f.column, f.names),; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, DATA / "penguins.csv"], text=True).split()
    assert "pyarrow" in loaded and "pandas" not in loaded


@pytest.mark.parametrize(
    ("content", "line"), [("v\n1\n\n3\n4\n", 3), ("v\n\n1\n3\n", 2), ("v,\n1,\n,\n3,\n", 3), ("v\n\n1\n\n\n\n3\n", 4)]
)
def test_a_blank_line_in_one_column_is_refused(read, content, line):
    with pytest.raises(InputError, match=f'line {line} is blank.*Write ""'):
        read(content)


@pytest.mark.parametrize("content", ["v\n\n1\n\n3\n\n", "v\r\r\n1\r\r\n3\r\r\n", "\nv\n1\n3\n\n\n"])
def test_spacing_in_one_column_is_not_a_gap(read, content):
    assert read(content).text("v") == ["1", "3"]


def test_a_quoted_blank_is_a_gap_and_a_cell_of_two_lines_skips_nothing(read):
    assert read('v\n1\n""\n3\n').text("v") == ["1", None, "3"]
    assert not read('a,b\n"x\n\ny",1\nz,2\n,\n').skip_warnings
    assert not read(SAVED["empty rows"]).skip_warnings
    assert "line 3 and 1 more" in read('a,b\nx,1\n,\ny,2\n""\nz,3\n').skip_warnings[0]


def test_items_have_only_the_users_gaps(read):
    table = read("a,b\nNA,x\n,x\n1.0,x\n007,x\n-9.0,x\n1.05,x\n", missing=[-9])
    assert table.items("a") == ["NA", None, "1", "007", None, "1.05"]


def test_text_and_integers_with_gaps_come_from_parquet_as_written(tmp_path):
    words, counts = [" a ", None, "b"], pd.array([2**60 + 1, None, 3], "Int64")
    frame = pd.DataFrame({"plain": words, "coded": pd.Categorical(words), "count": counts, "none": [None] * 3})
    frame.to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert table.text("plain") == table.text("coded") == ["a", None, "b"]
    assert (table.text("count"), table.text("none")) == ([str(2**60 + 1), None, "3"], [None] * 3)
