"""The one reader for users' tables: delimited text, xlsx, and JSON with a list of "cases".

Whatever it passes over is listed in `Table.notes`.
"""

import io
import itertools
import json
import os
import warnings
import zipfile
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from numsearch.core import InputError
from numsearch.tables import layout
from numsearch.tables.delimited import split_rows
from numsearch.tables.numerals import decimal_mark, is_gap, is_number, unit_of
from numsearch.tables.table import JOINT, SAMPLE, Table, column, folded

MAX_ROWS = 1_000_000
MAX_COLUMNS = 200
MAX_CELLS = 10_000_000
MAX_MEGABYTES = 200


def read_table(path: str | os.PathLike[str], expect: Iterable[str] = ()) -> Table:
    """`expect` names columns that the caller will ask for. It helps to tell the header from a title."""
    file, wanted, most = Path(path), set(map(folded, expect)), MAX_MEGABYTES << 20
    try:
        with file.open("rb") as stream:
            size = file.stat().st_size  # That of a pipe is 0.
            data = b"" if size > most else stream.read(-1 if size else most + 1)
        if max(size, len(data)) > most:
            raise InputError(f"{file} is larger than the limit of {MAX_MEGABYTES} MB. Use a sample of it.")
        if file.suffix.lower() in (".xlsx", ".xlsm"):
            return _workbook(str(file), data, wanted)
        if b"\0" in data:
            raise UnicodeError
        if file.suffix.lower() == ".json":
            return _json_cases(str(file), data.decode("utf-8-sig"))
        # Some programs leave a blank line after each row.
        _check_size(str(file), (max(data.count(b"\n"), data.count(b"\r")) - SAMPLE) // 2, 1)
        return _table(str(file), *split_rows(str(file), data), wanted, quoted=data.startswith(b'"'))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(f'{file} is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.') from error


def _workbook(path: str, data: bytes, wanted: set[str]) -> Table:
    import openpyxl

    def rows(sheet: Any) -> Iterator[str]:
        sheet.reset_dimensions()
        for row in itertools.islice(sheet.values, 2 * MAX_ROWS):
            yield JOINT.join("" if value is None else str(value) for value in row).rstrip(JOINT)

    try:
        if sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_MEGABYTES << 20:
            raise InputError(f"{path} unpacks to more than {MAX_MEGABYTES} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            tops = {s: _cells(JOINT.join(itertools.islice(rows(s), SAMPLE))) for s in sheets}
            sheet = max(tops, key=lambda s: (layout.mentions(tops[s], wanted), any(map(is_number, tops[s]))))
            notes = [f"Only the sheet {sheet.title!r} was read."] * (sum(map(bool, tops.values())) > 1)
            return _table(path, "", list(rows(sheet)), wanted, notes=notes)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"{path} is not a readable xlsx file ({error}). Save it again.") from error


def _json_cases(path: str, text: str) -> Table:
    _check_size(path, text.count(",") * MAX_ROWS // MAX_CELLS, 1)
    try:
        document = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    cases = document.get("cases") if isinstance(document, dict) else document
    if not (isinstance(cases, list) and cases and all(isinstance(case, dict) for case in cases)):
        raise InputError(f'{path} must hold a list of cases, as in {{"cases": [{{"a": 1, "b": 2}}]}}.')
    names = dict.fromkeys(name for case in cases for name in case)
    _check_size(path, len(cases), len(names))

    def cell(value: object) -> str:
        return value.replace(JOINT, "") if isinstance(value, str) else json.dumps(value) * (value is not None)

    rows = [JOINT.join(cell(case.get(name)) for name in names) for case in cases]
    places = {name: place for place, name in enumerate(names)}
    return Table(path, places, rows, range(1, len(rows) + 1), _unit_notes(places, rows), "case", None)


def _table(
    path: str,
    separator: str,
    rows: list[str],
    wanted: set[str],
    quoted: bool = False,
    notes: Sequence[str] = (),
) -> Table:
    """`rows` has one for each line. A sheet has no separator."""
    word = "line" if separator else "row"
    top = list(itertools.islice((index for index, row in enumerate(rows) if _cells(row)), SAMPLE))
    _check_size(path, 0, max((len(_cells(rows[index])) for index in top), default=0))
    sample = [_cells(rows[index]) for index in top]
    numeric = layout.numeric_places(sample)
    at, first = layout.header_and_data(sample, numeric, wanted)
    header = [] if at is None else sample[at]
    row_names = (quoted or separator != ",") and layout.has_row_names(header, sample[first:], quoted)
    width = len(header) + row_names or max(map(len, sample[first:]), default=1)
    skipped = [index + 1 for place, index in enumerate(top[:first]) if place != at]
    start = top[first] if first < len(top) else len(rows)
    rows[:start] = [""] * start
    for index in np.flatnonzero(~np.fromiter(map(layout.plain_row(header, width), rows), bool)).tolist():
        cells, rows[index] = _cells(rows[index]), ""
        if cells and layout.is_aside(cells, header, numeric):
            skipped.append(index + 1)
        elif len(cells) > width or (0 < len(cells) < width and separator.startswith(" ")):
            fix = "Name every column, and put quotation marks around a cell that holds the separator"
            raise InputError(f"{path}, {word} {index + 1} has {len(cells)} cells for {width} columns. {fix}.")
        elif cells:  # Unless spaces separate them, the missing cells are the last.
            rows[index] = JOINT.join(cells + [""] * (width - len(cells)))
    kept = list(filter(None, rows))
    lines = array("q", (np.flatnonzero(np.fromiter(rows, bool)) + 1).astype(np.int64).tobytes())
    if not kept:
        raise InputError(f"{path} has no rows of data. It needs a header, then a row for each case.")
    last = list(map(_cells, kept[-SAMPLE:]))
    for _ in range(layout.closing_rows(last, f"{path}, {word} {lines[-1]}") if numeric else 0):
        skipped.append(lines.pop())
        kept.pop()
    _check_size(path, len(kept), width)
    places, said = _places(path, header or [""] * width, kept, row_names), list(notes)
    said += ["The header is one name short, so the first cell of each row was taken as its name."] * row_names
    said += [f"No header was found, so the columns are called {', '.join(places)}."] * (at is None)
    passed_over = f"Passed over as titles, units, comments or totals: {listed(word, sorted(skipped))}."
    said += [passed_over] * bool(skipped) + list(_unit_notes(places, kept))
    return Table(path, places, kept, lines, tuple(said), word, _decimal(places, kept, separator))


def _cells(row: str) -> list[str]:
    """Without the empty ones at its end."""
    cells = [cell.strip() for cell in row.split(JOINT)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _places(path: str, header: list[str], rows: list[str], first: int) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, name in enumerate(header, first):
        if name or any(column(rows, place)):
            name = " ".join(
                ((name.lstrip("# ") if place == 0 else "") or name or f"column{place + 1}").split()
            )
            if places.setdefault(name, place) != place:
                raise InputError(f"{path} has two columns called {name!r}. Rename one of them.")
    return places


def _decimal(places: Mapping[str, int], rows: list[str], separator: str) -> str | None:
    """Only columns that hold nothing but numbers have a say, so a comma in a label has none."""
    tops = (list(itertools.filterfalse(is_gap, column(rows[:SAMPLE], place))) for place in places.values())
    numeric = [top for top in tops if all(map(is_number, top))]
    shown, text = set(map(decimal_mark, numeric)) - {None}, "".join(map("".join, numeric))
    if separator == "," and shown == {"."}:
        return "."
    usual = separator == ";" and not shown and ("," in text or "." not in text)
    return "," if usual or shown == {","} else None


def _unit_notes(places: Mapping[str, int], rows: list[str]) -> tuple[str, ...]:
    units = {name: unit_of(column(rows[:SAMPLE], place)) for name, place in places.items()}
    return tuple(f"The numbers of {name!r} are in {unit}." for name, unit in units.items() if unit)


def _check_size(path: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        limits = f"{MAX_ROWS:,} rows, {MAX_COLUMNS} columns and {MAX_CELLS:,} cells"
        raise InputError(f"{path} is past the limits of {limits}. Use a part of it.")


def listed(word: str, lines: Sequence[int]) -> str:
    """Such as "lines 3, 4, 9", cut short if there are many."""
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"{word}{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"
