"""The one reader for users' tables: delimited text, xlsx, and JSON with a list of "cases".

Every cell is kept as text until a column is asked for as numbers, so that no digit is lost and a message
can quote what the user typed. Whatever the reader passes over is listed in `Table.notes`.
"""

import csv
import io
import itertools
import json
import os
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from numsearch.core import InputError, suggestion
from numsearch.tables.numerals import decimal_mark, is_gap, is_number, plain_numeral

MAX_ROWS = 1_000_000
MAX_COLUMNS = 200
MAX_CELLS = 10_000_000
MAX_MEGABYTES = 200

Row = tuple[int, list[str]]
"""A line's number, and its cells."""

# The layout of a file is judged from this many of its first rows.
_SAMPLE = 300
# Cells set apart by two or more spaces; and by any space, with a unit in brackets kept on its name.
_ALIGNED = re.compile(r"\S+(?: \S+)*")
_SPACED = re.compile(r'"[^"]*"|\S+(?:\s[(\[][^)\]]*[)\]])?')
_SEPARATORS: tuple[str | re.Pattern[str], ...] = ("\t", ";", ",", "|", _SPACED, _ALIGNED)
_UNIT = re.compile(r"[(\[].*[)\]]|-?")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    path: str
    cells: Mapping[str, Sequence[str]]
    """Each column's text, by its name. One without a name is called column1, column2... by its place."""
    lines: Sequence[int]
    """For each row, its line in the file, its row in the sheet or its place among the cases."""
    notes: tuple[str, ...] = ()
    """Sentences on what was passed over, such as a title. Show them to the user."""
    line_word: str = "line"
    decimal: str | None = "."
    """The decimal mark of a column that does not show its own. None if the file leaves it open."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.cells)

    def where(self, row: int) -> str:
        """The place of a row, to begin a message: "cases.csv, line 7"."""
        return f"{self.path}, {self.line_word} {self.lines[row]}"

    def find(self, name: str) -> str:
        """The column that a user means by `name`, who may have left out its unit or its capitals."""
        matches = self._matches(name)
        if len(matches) > 1:
            raise InputError(f"In {self.path}, {name!r} could be any of {matches}. Give the full name.")
        if not matches:
            hint = " ".join([suggestion(name, self.cells), *self.notes])
            raise InputError(f"{self.path} has no column {name!r}. {hint}")
        return matches[0]

    def text(self, name: str) -> list[str]:
        return list(self.cells[self.find(name)])

    def is_numeric(self, name: str) -> bool:
        """Whether the column is meant as numbers: most of what it holds are."""
        filled = itertools.filterfalse(is_gap, self.cells[self.find(name)])
        sample = list(itertools.islice(filled, _SAMPLE))
        return 2 * sum(map(is_number, sample)) > len(sample)

    def numerals(self, name: str, *, gaps: bool = False) -> list[str]:
        """The column as text that `float` and mpmath read, with all its digits. A gap becomes "nan"."""
        name = self.find(name)
        column = self.cells[name]
        mark = decimal_mark(column) or self.decimal
        numerals = []
        for row, cell in enumerate(column):
            try:
                if is_gap(cell) and not gaps:
                    raise ValueError("is not a value. Fill it in, or remove the row")
                numerals.append("nan" if is_gap(cell) else plain_numeral(cell, mark))
            except ValueError as error:
                raise InputError(f"{self.where(row)}, column {name!r}: {cell[:60]!r} {error}.") from None
        return numerals

    def numbers(self, name: str, *, gaps: bool = False) -> np.ndarray:
        """The column, correctly rounded to float64. A gap is refused or, with `gaps`, becomes NaN."""
        column = self.cells[self.find(name)]
        if self.decimal != ",":
            try:
                values = np.fromiter(map(float, column), float, len(column))
            except ValueError:
                pass
            else:
                if gaps or not np.isnan(values).any():
                    return values
        return np.fromiter(map(float, self.numerals(name, gaps=gaps)), float, len(column))

    def _matches(self, name: str) -> list[str]:
        if name in self.cells:
            return [name]
        loose = [known for known in self.cells if _folded(name) in (_folded(known), _bare(known))]
        return [known for known in loose if known.startswith(name)] or loose


def read_table(path: str | os.PathLike[str], expect: Iterable[str] = ()) -> Table:
    """`expect` names columns that the caller will ask for. It helps to tell the header from a title."""
    file, wanted = Path(path), {_folded(name) for name in expect}
    try:
        if file.stat().st_size > MAX_MEGABYTES << 20:
            raise InputError(f"{file} is larger than the limit of {MAX_MEGABYTES} MB. Use a sample of it.")
        if file.suffix.lower() in (".xlsx", ".xlsm"):
            return _workbook(file, wanted)
        text = file.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        if file.suffix.lower() == ".json":
            return _json_cases(str(file), text)
        return _delimited(str(file), text, wanted)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(f'{file} is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.') from error
    except csv.Error as error:
        raise InputError(f"{file} is not a table: {error}. Is a quotation mark left open?") from error


def _delimited(path: str, text: str, wanted: set[str]) -> Table:
    if text.count("\n") > 2 * MAX_ROWS:  # Some programs write a blank line after every row.
        raise _too_large(path)
    separator = max(_SEPARATORS, key=lambda separator: _fitness(text[: 1 << 20], separator))
    if not _fitness(text[: 1 << 20], separator)[0]:
        separator = "\0"  # A single column.
    rows = _bounded(path, _split(text, separator))
    decimal = {",": ".", ";": ","}.get(separator) if isinstance(separator, str) else None
    return _table(path, rows, wanted, "line", decimal, ragged=isinstance(separator, str))


def _split(text: str, separator: str | re.Pattern[str]) -> Iterator[Row]:
    lines = io.StringIO(text)
    if isinstance(separator, str):
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return ((reader.line_num, list(map(str.strip, cells))) for cells in reader)
    found = (separator.findall(re.sub(r"^\s*#\s+", "#", line)) for line in lines)
    return enumerate(([cell.strip('"') for cell in cells] for cells in found), 1)


def _fitness(text: str, separator: str | re.Pattern[str]) -> tuple[bool, bool]:
    """Whether a separator cuts most rows to one width, and whether a header has that width too."""
    try:
        rows = [
            cells for _, cells in itertools.islice((r for r in _split(text, separator) if any(r[1])), _SAMPLE)
        ]
    except csv.Error:
        return False, False
    body = [cells for cells in rows[len(rows) // 2 :] if not cells[0].startswith("#")]
    widths = Counter(len(cells) for cells in body if len(cells) > 1)
    if 2 * widths.total() < max(len(body), 1):
        return False, False
    ((width, _),) = widths.most_common(1)
    numbers = max(sum(map(is_number, cells)) for cells in body)
    headers = [cells for cells in rows[: len(rows) // 2 + 1] if 2 * sum(map(is_number, cells)) < numbers]
    if isinstance(separator, str):
        ends_rows = not body[0][-1]
        return True, not numbers or any(len(cells) >= max(2, width - ends_rows) for cells in headers)
    # Spaces also occur inside text, so they count only between the numbers of a table.
    headed = 2 * numbers >= width and any(len(cells) == width for cells in headers)
    return headed or 2 * numbers > width, headed


def _workbook(file: Path, wanted: set[str]) -> Table:
    import openpyxl

    try:
        with zipfile.ZipFile(file) as archive:
            if sum(item.file_size for item in archive.infolist()) > MAX_MEGABYTES << 20:
                raise InputError(f"{file} unpacks to more than {MAX_MEGABYTES} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"), file.open("rb") as stream:
            sheets = {}
            for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()
                cells = (["" if v is None else str(v).strip() for v in row] for row in sheet.values)
                sheets[sheet.title] = _bounded(str(file), enumerate(cells, 1))
    except (InputError, OSError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"{file} is not a readable xlsx file ({error}). Save it again.") from error

    def promise(title: str) -> tuple[int, bool]:
        top = [cell for _, cells in sheets[title][:_SAMPLE] for cell in cells]
        return _mentions(top, wanted), any(map(is_number, top))

    title = max(sheets, key=promise, default="")
    notes = [f"Only the sheet {title!r} was read."] if sum(map(bool, sheets.values())) > 1 else []
    return _table(str(file), sheets.get(title, []), wanted, "row", None, ragged=True, notes=notes)


def _json_cases(path: str, text: str) -> Table:
    try:
        document = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    cases = document.get("cases") if isinstance(document, dict) else document
    if not (isinstance(cases, list) and cases and all(isinstance(case, dict) for case in cases)):
        raise InputError(f'{path} must hold a list of cases, as in {{"cases": [{{"a": 1, "b": 2}}]}}.')
    names = dict.fromkeys(name for case in cases for name in case)
    if len(cases) > MAX_ROWS or len(names) > MAX_COLUMNS or len(cases) * len(names) > MAX_CELLS:
        raise _too_large(path)

    def cell(value: object) -> str:
        return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)

    cells = {name: [cell(case.get(name)) for case in cases] for name in names}
    return Table(path, cells, range(1, len(cases) + 1), line_word="case", decimal=None)


def _bounded(path: str, rows: Iterable[Row]) -> list[Row]:
    """The rows that are not empty, without the empty cells at their ends."""
    kept: list[Row] = []
    widest = 0
    for line, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            kept.append((line, cells))
            widest = max(widest, len(cells))
            if len(kept) > MAX_ROWS + 1 or widest > MAX_COLUMNS or (len(kept) - 1) * widest > MAX_CELLS:
                raise _too_large(path)
    return kept


def _too_large(path: str) -> InputError:
    limits = f"{MAX_ROWS:,} rows, {MAX_COLUMNS} columns and {MAX_CELLS:,} cells"
    return InputError(f"{path} is past the limits of {limits}. Use a part of it.")


def _table(
    path: str,
    rows: list[Row],
    wanted: set[str],
    word: str,
    decimal: str | None,
    *,
    ragged: bool,
    notes: Sequence[str] = (),
) -> Table:
    """`ragged` says that a short row has gaps at its end. Between spaces, a gap could be anywhere."""
    sample = [cells for _, cells in rows[:_SAMPLE]]
    numeric = _numeric_places(sample)
    at, first = _header_and_data(sample, numeric, wanted)
    header = [] if at is None else [" ".join(cell.split()) for cell in rows[at][1]]
    body, skipped = [], [line for index, (line, _) in enumerate(rows[:first]) if index != at]
    for index, (line, cells) in enumerate(rows[first:], first):
        remark = len(cells) == 1 < len(header) and (numeric[:1] != [0] or not is_number(cells[0]))
        total = index >= len(rows) - 3 and _TOTAL.fullmatch(cells[0])
        if cells == header or (numeric and (remark or total)) or (cells[0][:1] == "#" and _is_comment(cells)):
            skipped.append(line)
        else:
            body.append((line, cells))
    if not body:
        raise InputError(f"{path} has no rows of data. It needs a header, then a row for each case.")
    usual = Counter(len(cells) for _, cells in body[:_SAMPLE]).most_common(1)[0][0]
    width = len(header) or (max(len(cells) for _, cells in body) if ragged else usual)
    for line, cells in body:
        if len(cells) > width or (len(cells) < width and not ragged):
            fix = "Name every column, and put quotation marks around a cell that holds the separator"
            raise InputError(f"{path}, {word} {line} has {len(cells)} cells for {width} columns. {fix}.")
        cells.extend([""] * (width - len(cells)))
    columns = list(zip(*(cells for _, cells in body), strict=True))
    named = _named(path, header or [""] * width, columns)
    said = list(notes)
    if at is None:
        said.append(f"No header was found, so the columns are called {', '.join(named)}.")
    if skipped:
        said.append(f"Passed over as titles, units, comments or totals: {listed(word, skipped)}.")
    shown = decimal_mark(cell for _, cells in body[:_SAMPLE] for cell in cells)
    if shown is None and decimal == "," and not any("," in cell for _, row in body[:_SAMPLE] for cell in row):
        shown = "."
    return Table(path, named, [line for line, _ in body], tuple(said), word, shown or decimal)


def _numeric_places(rows: list[list[str]]) -> list[int]:
    """The columns that hold numbers in the lower half of the rows, where no title reaches."""
    columns = itertools.zip_longest(*(row for row in rows[len(rows) // 2 :] if len(row) > 1), fillvalue="")
    filled = [list(itertools.filterfalse(is_gap, column)) for column in columns] or [[r[0] for r in rows[1:]]]
    return [place for place, cells in enumerate(filled) if 2 * sum(map(is_number, cells)) >= len(cells) > 0]


def _header_and_data(rows: list[list[str]], numeric: list[int], wanted: set[str]) -> tuple[int | None, int]:
    """The indices of the header, if there is one, and of the first row of data."""

    def at_numbers(row: list[str]) -> list[str]:
        return [row[place] if place < len(row) else "" for place in numeric]

    def is_data(row: list[str]) -> bool:
        filled = list(itertools.filterfalse(is_gap, at_numbers(row)))
        return not _is_comment(row) and 2 * sum(map(is_number, filled)) > len(filled)

    def likeness(index: int) -> tuple[int, int, bool, bool, int]:
        row = rows[index]
        words = sum(bool(cell) and not is_number(cell) for cell in (at_numbers(row) if numeric else row))
        units = all(map(_UNIT.fullmatch, row))
        return _mentions(row, wanted), words, not units, not _is_comment(row), index if numeric else -index

    def is_units(row: list[str]) -> bool:
        labels = [cell for place, cell in enumerate(row) if place not in numeric]
        worded = not any(map(is_number, row)) and (not all(map(is_gap, row)) or set(row) <= {"", "-"})
        return _is_comment(row) or (worded and all(map(_UNIT.fullmatch, labels)))

    def first_data(start: int) -> int:
        return next((index for index in range(start, len(rows)) if is_data(rows[index])), start)

    above = [index for index, row in enumerate(rows) if _mentions(row, wanted)][:5]
    above += range(first_data(0) if numeric else len(rows))
    at = max(above, key=likeness, default=None)
    if at is None or (numeric and not any(likeness(at)[:2])):
        return None, first_data(0)
    at = rows.index(rows[at])  # Files that were joined end to end repeat their header.
    below = (index for index in range(at + 1, len(rows)) if not is_units(rows[index]))
    return at, next(below, at + 1) if numeric else at + 1


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and not re.fullmatch(r"#\d*|#[A-Z/0]+[!?]?", row[0])


def _named(path: str, header: list[str], columns: Sequence[Sequence[str]]) -> dict[str, Sequence[str]]:
    named: dict[str, Sequence[str]] = {}
    for place, (name, column) in enumerate(zip(header, columns, strict=True), 1):
        if name or any(column):
            name = (name.lstrip("# ") if place == 1 else "") or name or f"column{place}"
            if name in named:
                raise InputError(f"{path} has two columns called {name!r}. Rename one of them.")
            named[name] = column
    return named


def listed(word: str, lines: Sequence[int]) -> str:
    """Such as "lines 3, 4, 9", cut short if there are many."""
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"{word}{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


def _mentions(cells: Iterable[str], wanted: set[str]) -> int:
    return len(wanted & {form(cell.lstrip("# ")) for cell in cells for form in (_folded, _bare)})


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _bare(name: str) -> str:
    """A name without its unit."""
    return re.sub(r"\s*[(\[][^()\[\]]*[)\]]$", "", _folded(name))
