import json
import os
import threading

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
    "a comma in a label": 'n,x,y\n"7,5",0.500,2.000\nb,1.250,4.500\nc,-3.000,0.001\nd,1234.500,8.000\n',
    "statistics": "n,x,y\na,0.5,2\nb,1.25,4.5\nc,-3,0.001\nd,1234.5,8\n\nAverage,3,6\nSt dev,1,3\nn,4,4\n",
    "a named total": "n,x,y\na,0.5,2\nb,1.25,4.5\nc,-3,0.001\nd,1234.5,8\nSum (of four):,9,9\n",
    "a mean among numbers": "x,y\n0.5,2\n1.25,4.5\n-3,0.001\n1234.5,8\nmean,3.6\n",
    "subtotals": "n,x,y\na,0.5,2\nb,1.25,4.5\nSubtotal,2,6\nc,-3,0.001\nd,1234.5,8\nSubtotal,9,8\n",
    "names like statistics": "n,x,y\nMax,0.5,2\nSD,1.25,4.5\nb,-3,0.001\nSD,1234.5,8\n",
    "R": '"x" "y"\n"4" 0.5 2\n"9" 1.25 4.5\n"a b" -3 0.001\n"12" 1234.5 8\n',
    "R with tabs": "x\ty\n1\t0.5\t2\n2\t1.25\t4.5\n3\t-3\t0.001\n4\t1234.5\t8\n",
    "R with commas": '"x","y"\n"1",0.5,2\n"2",1.25,4.5\n"3",-3,0.001\n"4",1234.5,8\n',
    "accounts": "y x\n2 0.5\n4.5 1.25\n0.001 (3)\n8 1234.5\n",
    "numbered columns": "x,y\n(1),(2)\n0.5,2\n1.25,4.5\n-3,0.001\n1234.5,8\n",
    "units in cells": "x,y\n0.5 m/s,$2\n1.25 m/s,$4.5\n-3m/s,$0.001\n1234.5 m/s,$8\n",
    "aligned": "a run  x     y\nan a   0.5   2\nb      1.25  4.5\nc      -3    0.001\nd    1234.5  8\n",
    "markdown": "| x | y |\n|---|---|\n| 0.5 | 2 |\n| 1.25 | 4.5 |\n| -3 | 0.001 |\n| 1234.5 | 8 |\n",
    "a note over two lines": 'x,y,n\n0.5,2,"dry,\ncold"\n1.25,4.5,5" pipe\n-3,0.001,\n1234.5,8,\n',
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


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_comma_in_text_never_scales_other_columns(read, separator):
    rows = ["x y note", "1.125 2.250 a", '2.375 4.750 "8,5"', '3.625 7.250 "wet,cold"', "4.875 9.750 d"]
    assert read("\n".join(rows).replace(" ", separator)).numbers("x").tolist() == [1.125, 2.375, 3.625, 4.875]


def test_each_column_shows_its_own_mark(read):
    table = read("x;y;z\n0,5;0.25;1,125\n1,250;1.125;2,375\n")
    assert [table.numbers(name).tolist() for name in "xy"] == [[0.5, 1.25], [0.25, 1.125]]
    with pytest.raises(InputError, match=r"line 2, column 'z'.*could be 1\.125 or 1125"):
        table.numbers("z")


def test_first_rows_in_brackets_are_data(read):
    assert read("x y\n1 (6)\n2 (3)\n3 0\n4 3\n5 6\n").numbers("y").tolist() == [-6, -3, 0, 3, 6]


def test_a_unit_is_said_and_a_label_or_an_imaginary_number_is_none(read):
    table = read("x,m,well,z\n1,2.5 kg,1a,2j\n2,n/a,2b,3j\n3,4 kg,3c,4j\n")
    assert [table.is_numeric(name) for name in table.names] == [True, True, False, False]
    assert table.notes == ("The numbers of 'm' are in kg.",)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_a_long_table_keeps_its_numbers_and_lines_among_asides(read, separator):
    rows = [f"r{n} {n / 8} {'NA' if n % 97 == 0 else -n}" for n in range(3000)]
    asides = {700: "#a b c", 1100: "name x y", 1500: "", 1900: "Total 1 2", 3000: "Mean 1 2"}
    for place in sorted(asides, reverse=True):
        rows.insert(place, asides[place])
    text = "\n".join(["name x y", *rows]).replace(" ", separator).replace("r2500", '"r,25"')
    text = text.replace(".", ",") if separator == ";" else text
    table = read(text)
    assert table.numbers("x").tolist() == [n / 8 for n in range(3000)]
    assert np.flatnonzero(np.isnan(table.numbers("y", gaps=True))).tolist() == list(range(0, 3000, 97))
    assert (table.text("name")[2500], table.lines[2500]) == ("r,25", 2506)
    assert "lines 702, 1103, 1905, 3006" in table.notes[0]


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
        ("x;y\n1.250;0,5\n2.500;1,5\n", "line 2, column 'x': '1.250' could be 1250 or 1.250"),
        ('x,y\n"1,500",2\n"2,250",3\n', "could be 1.500 or 1500"),
        ('x,y,n\n1,2,a\n2,4,"\n3,6\n4,8\n', "line 3 has a quotation mark"),
        ('x,y,n\n1,2,a\n2,4,"\n3,6,b\n4,8,"\n5,9,c\n', "line 3 has a quotation mark"),
        ('n,x\na,1\n"b,2\nc,3\n', "line 3 has a quotation mark"),
        ("x,y\n1 kg,2\n2 kg,3\n300 g,4\n", "line 4, column 'x': '300 g' is not in kg"),
        ("n,x\nAda,1\nBo,2\nMax,3\n", "line 4 is labelled 'Max'. Is it data"),
        ("n,x\nFat,1\nSalt,2\nTotal sugar,3\n", "line 4 is labelled 'Total sugar'"),
        ("x,y\n1,2,9\n2,4,9\n3,6,9\n", "line 2 has 3 cells for 2 columns"),
        ("xx,y\n1,2\n", "Did you mean 'xx'"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text).numbers("x")


def test_decimal_commas_in_a_sheet_or_in_quotes_cast_doubt_on_a_point(tmp_path):
    book = openpyxl.Workbook()
    for row in (("x", "y"), ("1,25", "1.200"), ("3,5", "2.400")):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.csv").write_text('x,y\n"1,25",1.200\n"3,5",2.400\n')
    for table in map(read_table, tmp_path.glob("a.*")):
        assert table.numbers("x").tolist() == [1.25, 3.5]
        with pytest.raises(InputError, match=r"could be 1200 or 1\.200"):
            table.numbers("y")


@pytest.mark.parametrize(("name", "cause"), [("a.xlsx", "not a readable xlsx"), ("a.json", "not valid JSON")])
def test_a_file_that_is_not_what_its_name_says(read, name, cause):
    with pytest.raises(InputError, match=cause):
        read("x,y\n1,2\n", name=name)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "none.csv")


def test_a_pipe_is_held_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_MEGABYTES", 1)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(b"1,2\n" * 2**18 + b"1",), daemon=True).start()
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(pipe)


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="200 columns"):
        read(",".join(f"c{i}" for i in range(201)) + "\n" + ",".join("1" * 201))
    with pytest.raises(InputError, match="a line past the limit"):
        read("1," * 2**21)
    monkeypatch.setattr(tables, "MAX_ROWS", 10)
    assert len(read("x,y\n" + "1,2\n" * 10)) == 10
    with pytest.raises(InputError, match="10 rows"):
        read("x,y\n" + "1,2\n" * 11)
