import json

import numpy as np
import openpyxl
import pytest

from numsearch.core import InputError
from numsearch.tables import reading as tables
from numsearch.tables.reading import read_table

X, Y = [0.5, 1.25, -3.0, 1234.5], [2.0, 4.5, 0.001, 8.0]
SAVED = {
    "plain": "x,y\n0.5,2\n1.25,4.5\n-3,1e-3\n1234.5,8\n",
    "windows": "\ufeffx,y\r\n0.5,2\r\n1.25,4.5\r\n-3,1E-03\r\n1234.5,8\r\n,\r\n",
    "old mac": "x,y\r0.5,2\r1.25,4.5\r-3,.001\r1234.5,8",
    "tabs": "x\ty\n0.5\t2\n1.25\t4.5\n-3\t0.001\n1234.5\t8\n",
    "semicolons": "sep=;\nx;y\n0,5;2\n1,25;4,5\n-3;0,001\n1.234,5;8\n",
    "quoted commas": 'x,y\n"0,5",2\n"1,25","4,5"\n-3,"0,001"\n"1234,5",8\n',
    "thousands": 'x,y\n0.5,2\n1.25,4.5\n-3,0.001\n"1,234.5",8\n',
    "spaces": "  x     y\n 0.5    2\n1.25  4.5\n  -3 1D-3\n1234.5  8\n",
    "spaces and commas": "x y\n0,5 2\n1,25 4,5\n-3 0,001\n1234,5 8\n",
    "savetxt": "# Run 3\n# x y\n0.5 2\n1.25 4.5\n-3 0.001\n1234.5 8\n",
    "title": "Results, first day\nRows:,4\n\nx,y\n0.5,2\n\n1.25,4.5\n-3,0.001\n1234.5,8\nSource: the lab\n",
    "units row": "x,y\nm,kg\n0.5,2\n1.25,4.5\n-3,0.001\n1234.5,8\n",
    "dashes row": "x,y\n-,-\n0.5,2\n1.25,4.5\n-3,0.001\n1234.5,8\n",
    "units in names": "X (m) y [kg]\n0.5 2\n1.25 4.5\n-3 0.001\n1234.5 8\n",
    "total": "name,x,y\na,0.5,2\nb,1.25,4.5\nc,-3,0.001\nd,1234.5,8\nTotal,1233.25,14.501\n",
    "header again": "x,y\n0.5,2\n1.25,4.5\nx,y\n-3,0.001\n1234.5,8\n",
    "margins": ",x,y,\n,0.5,2,\n,1.25,4.5,\n,-3,0.001,\n,1234.5,8,\n",
    "typeset": "x, y\n0.5, +2\n1.25, 4.5\n\N{MINUS SIGN}3, 1 x 10^-3\n1\N{NO-BREAK SPACE}234.5, 8\n",
}


@pytest.fixture
def read(tmp_path):
    def read(text, expect=(), name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name, expect)

    return read


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_numbers(read, form):
    table = read(SAVED[form], ["y"])
    assert (table.numbers("x").tolist(), table.numbers("y").tolist()) == (X, Y)


def test_rows_keep_their_lines_and_what_is_passed_over_is_said(read):
    table = read(SAVED["title"], ["y"])
    assert list(table.lines) == [5, 7, 8, 9]
    assert table.where(1).endswith("table.csv, line 7")
    assert "lines 1, 2, 10" in table.notes[0]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 2024])
    sheet = book.create_sheet("data")
    for row in [["Run 3"], [], [None, "x", "y"], *([None, x, y] for x, y in zip(X, Y, strict=True))]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx", ["y"])
    assert (table.numbers("x").tolist(), table.numbers("y").tolist()) == (X, Y)
    assert table.where(0).endswith("row 4") and "'data'" in table.notes[0]


def test_cases_keep_every_digit_and_their_text(read):
    digits = "2967.892945875644466132617"
    cases = [{"f": "besselj(0, x) / x", "value": digits, "b": "-Infinity"}, {"f": "x", "value": 0.1, "b": 1}]
    table = read(json.dumps({"cases": cases}), name="cases.json")
    assert table.numerals("value") == [digits, "0.1"]
    assert table.numbers("value").tolist() == [float(digits), 0.1]
    assert table.numbers("b").tolist() == [-np.inf, 1]
    assert table.text("f") == ["besselj(0, x) / x", "x"] and not table.is_numeric("f")


def test_text_keeps_its_commas_and_spaces(read):
    assert read('f,a\n"j(0, x) / x",0\nsin(x) + 1,1\n').text("f") == ["j(0, x) / x", "sin(x) + 1"]


def test_one_column_of_text_is_not_cut_at_its_spaces(read):
    assert read("f\nsin(x) / x\ncos(x) + 1\n").text("f") == ["sin(x) / x", "cos(x) + 1"]


def test_without_a_header_the_columns_are_numbered(read):
    table = read("1 2\n3 4\n")
    assert table.numbers("column2").tolist() == [2, 4] and "No header" in table.notes[0]


def test_names_that_differ_only_in_case_stay_apart(read):
    table = read("M (kg),m (kg),масса\n1,2,3\n")
    assert [table.find(name) for name in ("M", "m", "МАССА")] == ["M (kg)", "m (kg)", "масса"]  # noqa: RUF001


def test_gaps_are_refused_unless_asked_for(read):
    table = read("x,y\n1,2\n2,\n3,n/a\n4,NaN\n")
    assert np.isnan(table.numbers("y", gaps=True)).tolist() == [False, True, True, True]
    with pytest.raises(InputError, match="line 3, column 'y'"):
        table.numbers("y")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("x,x\n1,2\n", "two columns called 'x'"),
        ("x,y\n1,2\n1,5,2,5\n3,4\n5,6\n", "line 3 has 4 cells for 2 columns"),
        ("x y z\n1 2 3\n1 2\n4 5 6\n7 8 9\n", "line 3 has 2 cells for 3 columns"),
        ("x,y\n1,2\nabout 3,4\n5,6\n", "line 3, column 'x': 'about 3' is not a number"),
        ("x\ty\n1,500\t2\n2,250\t3\n", "could be 1.500 or 1500"),
        ("x;y\n1,5;2\n2.5;3\n", "does not fit the decimal mark"),
        ("xx,y\n1,2\n", "Did you mean 'xx'"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text).numbers("x")


@pytest.mark.parametrize(("name", "cause"), [("a.xlsx", "not a readable xlsx"), ("a.json", "not valid JSON")])
def test_a_file_that_is_not_what_its_name_says(read, name, cause):
    with pytest.raises(InputError, match=cause):
        read("x,y\n1,2\n", name=name)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "none.csv")


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="200 columns"):
        read(",".join(f"c{i}" for i in range(201)) + "\n" + ",".join("1" * 201))
    monkeypatch.setattr(tables, "MAX_ROWS", 10)
    assert len(read("x,y\n" + "1,2\n" * 10)) == 10
    with pytest.raises(InputError, match="10 rows"):
        read("x,y\n" + "1,2\n" * 11)
