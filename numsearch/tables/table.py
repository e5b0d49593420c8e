"""A table that has been read.

Every cell is kept as text until a column is asked for as numbers, so that no digit is lost and a message
can quote what the user typed.
"""

import contextlib
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numsearch.core import InputError, suggestion
from numsearch.tables.numerals import decimal_mark, is_gap, plain_numeral, unit_of, without_unit

JOINT = "\0"
# The layout of a file is judged from this many of its first rows.
SAMPLE = 300


@dataclass(frozen=True)
class Table:
    path: str
    places: Mapping[str, int]
    """Each column's place in a row, by its name. One without a name is called column1, column2..."""
    rows: Sequence[str]
    """The cells of each, joined by `JOINT`. That takes far less time and memory than a list."""
    lines: Sequence[int]
    """For each row, its line in the file, its row in the sheet or its place among the cases."""
    notes: tuple[str, ...] = ()
    """Sentences on what was passed over, such as a title. Show them to the user."""
    line_word: str = "line"
    decimal: str | None = "."
    """The decimal mark that the file's other numbers suggest, for a cell such as 1,500. None if in doubt."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.places)

    def where(self, row: int) -> str:
        """The place of a row, to begin a message: "cases.csv, line 7"."""
        return f"{self.path}, {self.line_word} {self.lines[row]}"

    def find(self, name: str) -> str:
        """The column that a user means by `name`, who may have left out its unit or its capitals."""
        matches = self._matches(name)
        if len(matches) > 1:
            raise InputError(f"In {self.path}, {name!r} could be any of {matches}. Give the full name.")
        if not matches:
            hint = " ".join([suggestion(name, self.places), *self.notes])
            raise InputError(f"{self.path} has no column {name!r}. {hint}")
        return matches[0]

    def text(self, name: str) -> list[str]:
        return list(column(self.rows, self.places[self.find(name)]))

    def is_numeric(self, name: str) -> bool:
        """Whether the column is meant as numbers: most of what it holds are."""
        return self._unit(name) is not None

    def numerals(self, name: str, *, gaps: bool = False) -> list[str]:
        """The column as text that `float` and mpmath read, with all its digits. A gap becomes "nan"."""
        name = self.find(name)
        cells, unit, numerals = self.text(name), self._unit(name) or "", []
        # The column's own cells decide. Others never turn 1.250 into 1250, but may cast doubt on it.
        doubt = self.decimal == "," and any("." in cell for cell in cells)
        mark = decimal_mark(without_unit(cell)[0] for cell in cells) or ("?" if doubt else self.decimal)
        for row, cell in enumerate(cells):
            try:
                if is_gap(cell) and not gaps:
                    raise ValueError("is not a value. Fill it in, or remove the row")
                number, own_unit = without_unit(cell) if unit and not is_gap(cell) else (cell, unit)
                if own_unit != unit:
                    raise ValueError(f"is not in {unit}, as others are. Use one unit throughout")
                numerals.append("nan" if is_gap(cell) else plain_numeral(number, mark))
            except ValueError as error:
                raise InputError(f"{self.where(row)}, column {name!r}: {cell[:60]!r} {error}.") from None
        return numerals

    def numbers(self, name: str, *, gaps: bool = False) -> np.ndarray:
        """The column, correctly rounded to float64. A gap is refused or, with `gaps`, becomes NaN."""
        values = self._plain_columns.get(self.find(name))
        if values is not None and (gaps or not np.isnan(values).any()):
            return values.copy()
        return np.array(self.numerals(name, gaps=gaps), float)

    @cached_property
    def _plain_columns(self) -> dict[str, np.ndarray]:
        """All columns of numbers at once, if numpy's reader can take them."""
        plain = {name: place for name, place in self.places.items() if self._unit(name) == ""}
        for converter in (None, _number_or_gap) if plain and all(self.rows) else ():
            rows = (
                (r.replace(".", "?").replace(",", ".") for r in self.rows)
                if self.decimal == ","
                else self.rows
            )
            with contextlib.suppress(ValueError):
                values = np.loadtxt(
                    rows, float, None, JOINT, converter, usecols=list(plain.values()), ndmin=2
                )
                return dict(zip(plain, values.T, strict=True))
        return {}

    def _unit(self, name: str) -> str | None:
        filled = itertools.filterfalse(is_gap, column(self.rows, self.places[self.find(name)]))
        return unit_of(itertools.islice(filled, SAMPLE))

    def _matches(self, name: str) -> list[str]:
        if name in self.places:
            return [name]
        loose = [known for known in self.places if folded(name) in (folded(known), bare(known))]
        return [known for known in loose if known.startswith(name)] or loose


def column(rows: Sequence[str], place: int) -> Iterator[str]:
    return (row.split(JOINT, place + 1)[place].strip() for row in rows)


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def bare(name: str) -> str:
    """A name without its unit."""
    return re.sub(r" ?[(\[][^()\[\]]*[)\]]$", "", folded(name))


def _number_or_gap(cell: str) -> float:
    return np.nan if is_gap(cell.strip()) else float(cell)
