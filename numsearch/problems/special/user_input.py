"""`--range` and `--cases`."""

import math
import re
from collections.abc import Sequence

import numpy as np

from numsearch.core import InputError, suggestion
from numsearch.problems.special.cases import Box, references, with_truth
from numsearch.scorers.special.batch import Batch, joined
from numsearch.scorers.special.function import ALL_COMPLEX, SpecialFunction
from numsearch.tables.reading import Table

MOST_CASES = 200_000
STRATUM = "your cases"
_IMAGINARY = re.compile(r"\d[ij]\W*$")
_RESULT_COLUMNS = ("value", "derivative")


def parse_ranges(function: SpecialFunction, texts: Sequence[str]) -> Box:
    """The function's own ranges, with those that the user named replaced."""
    chosen: dict[str, tuple[float, float]] = {}
    example = f"{function.arguments[-1]}=0:10"
    for text in (part for given in texts for part in re.split(r"[,;]\s*(?=[^\W\d]\w*\s*=)", given)):
        name, equals, span = (part.strip() for part in text.partition("="))
        ends = span.replace("\N{MINUS SIGN}", "-").split(":")
        try:
            low, high = map(float, ends)
        except ValueError:
            fault = (
                "is empty" if equals and not span.strip(": ") else "is not two numbers with a colon between"
            )
            raise InputError(f"The range {text!r:.80} {fault}. Write it like --range {example}.") from None
        if name not in function.arguments:
            known = ", ".join(function.arguments)
            hint = suggestion(name, function.arguments)
            raise InputError(f"{function.name}({known}) has no argument {name!r:.40} for --range. {hint}")
        if name in chosen:
            raise InputError(f"--range names {name} twice. Give one range for each argument.")
        if not (math.isfinite(low) and math.isfinite(high)):
            raise InputError(f"The range {text!r:.80} is not finite. Give it two finite ends.")
        if low > high:
            raise InputError(f"The range {text!r:.80} is reversed. Write {name}={high:g}:{low:g}.")
        if name in function.integers and math.ceil(low) > high:
            raise InputError(f"The range {text!r:.80} is empty: {name} must be a whole number.")
        if low == high:
            raise InputError(
                f"The range {text!r:.80} is empty. Give it some width, or fix {name} with a --cases file."
            )
        chosen[name] = (math.ceil(low), math.floor(high)) if name in function.integers else (low, high)
    return {name: chosen.get(name, function.ranges[name]) for name in function.arguments}


def read_cases(function: SpecialFunction, table: Table) -> dict[str, Batch]:
    """A column for each argument, and optionally `value`. Values that are not given are computed."""
    rows = np.arange(len(table))
    if "function" in table:
        rows = np.flatnonzero(np.array(table.text("function")) == function.name)
    if not 0 < len(rows) <= MOST_CASES:
        raise InputError(
            f"{table.path} has {len(rows):,} cases of {function.name}. Give it from 1 to {MOST_CASES:,}."
        )
    columns = _arguments(function, table, rows)
    given = [
        _column(table, name, gaps=True)[rows] for name in _RESULT_COLUMNS[: function.outputs] if name in table
    ]
    found = {}
    # 2+0j is complex: it lies on the branch cut, where the real function has no value.
    cells = table.text("args" if "args" in table else function.arguments[-1])
    is_complex = np.array([bool(_IMAGINARY.search(cells[row]) and function.all_complex) for row in rows])
    in_parameters = np.iscomplex(columns[:-1]).any(axis=0)
    kinds = np.where(in_parameters, ALL_COMPLEX, np.where(is_complex, "complex", "real"))
    for kind, count_real in (("real", len(columns)), ("complex", len(columns) - 1), (ALL_COMPLEX, 0)):
        if (chosen := kinds == kind).any():
            points = [
                c[chosen].real if n < count_real else c[chosen].astype(complex) for n, c in enumerate(columns)
            ]
            found[kind] = _batch(function, table, rows[chosen], points, [column[chosen] for column in given])
    return found


def merged(first: dict[str, Batch], second: dict[str, Batch]) -> dict[str, Batch]:
    return {kind: joined([side[kind] for side in (first, second) if kind in side]) for kind in first | second}


def _arguments(function: SpecialFunction, table: Table, rows: np.ndarray) -> list[np.ndarray]:
    if "args" in table:
        columns = list(np.array([_listed(function, table, row) for row in rows]).T)
    else:
        columns = [_column(table, name)[rows] for name in function.arguments]
    may_be_complex = function.all_complex is not None
    for name, column in zip(function.arguments, columns, strict=True):
        for row in rows[~np.isfinite(column) | ((column.imag != 0) & (not may_be_complex))][:1]:
            raise InputError(
                f"{table.where(row)}: {name} must be a finite{'' if may_be_complex else ', real'} number."
            )
    for index in map(function.arguments.index, function.integers):
        for row in rows[(columns[index] != np.round(columns[index])) | (np.abs(columns[index]) > 1e9)][:1]:
            raise InputError(
                f"{table.where(row)}: {function.arguments[index]} must be a whole number up to 1e9."
            )
        columns[index] = columns[index].real.astype(int)
    return columns


def _listed(function: SpecialFunction, table: Table, row: int) -> list[complex]:
    cell = table.text("args")[row]
    try:
        numbers = [complex(part.strip(' "')) for part in cell.strip("[]() ").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(function.arguments):
        raise InputError(
            f"{table.where(row)}: args must list {', '.join(function.arguments)}, not {cell!r:.60}."
        )
    return numbers


def _column(table: Table, name: str, gaps: bool = False) -> np.ndarray:
    """Real numbers or, if some are written like 1+2j or 1+2i, complex ones."""
    cells = table.text(name)
    if not any(_IMAGINARY.search(cell) for cell in cells):
        return table.numbers(name, gaps=gaps)
    numbers = np.full(len(cells), np.nan, complex)
    for row, cell in enumerate(cells):
        try:
            numbers[row] = complex(
                re.sub(r"i(?=\)?$)", "j", cell.replace(" ", "").replace(table.decimal or ".", ".")) or "nan"
            )
        except ValueError:
            raise InputError(
                f"{table.where(row)}: {name} is {cell!r:.60}, not a number such as 1.5+2j."
            ) from None
    return numbers


def _batch(
    function: SpecialFunction,
    table: Table,
    rows: np.ndarray,
    columns: list[np.ndarray],
    given: list[np.ndarray],
) -> Batch:
    truth = np.full((len(rows), function.outputs), np.nan, columns[-1].dtype)
    for index, column in enumerate(given):
        truth[:, index] = column if truth.dtype.kind == "c" else column.real
    missing = np.flatnonzero(np.isnan(truth).any(axis=1))
    known, computed = references(function, [column[missing] for column in columns])
    for row in rows[missing[~known]][:1]:
        raise InputError(
            f"{table.where(row)}: {function.name} is undefined there, or has no value that can be proved. "
            "Remove the row, or give its value in a column `value`."
        )
    truth[missing] = np.where(np.isnan(truth[missing]), computed, truth[missing])
    return with_truth(function, columns, truth, STRATUM)
