"""From a user's table to the numbers to fit. Whatever is left out is said."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from numsearch.core import InputError
from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg.merit import Readings
from numsearch.tables.reading import Table, listed, read_table

MAX_INPUTS, MAX_SERIES = 30, 20
# Squares of the values must stay within double precision.
LARGEST_VALUE = 1e100
_FEWEST_ROWS = 4

Numbers = Callable[[str], np.ndarray]
"""A column by its name. Each is converted once, since on a long table that takes seconds."""


@dataclass(frozen=True)
class Columns:
    readings: Readings
    study: Study
    notes: Sequence[str] = ()
    table: str = ""
    """The name of the file, without its folder."""


def read_columns(
    path: str, target: str, inputs: Sequence[str], sigma: str | None = None, group: str | None = None
) -> Columns:
    given = {"the target": target, "the --sigma column": sigma, "the --group column": group}
    table = read_table(path, [*filter(None, given.values()), *inputs])
    roles, notes = dict[str, str](), list(table.notes)
    for role, name in given.items():
        if name is not None and roles.setdefault(table.find(name), role) != role:
            raise InputError(f"{name!r} is {roles[table.find(name)]}, so it cannot be {role}.")
    target, sigma, group = table.find(target), sigma and table.find(sigma), group and table.find(group)
    numbers = functools.cache(functools.partial(table.numbers, gaps=True))
    names = _chosen(table, roles, inputs) if inputs else _numeric(table, numbers, roles, notes)
    if not names:
        raise InputError(" ".join([f"{path} has no column of numbers to explain {target!r} by.", *notes]))
    if len(names) > MAX_INPUTS:
        raise InputError(
            f"{path} has {len(names)} inputs, and the limit is {MAX_INPUTS}. Pick some with --inputs."
        )
    read = {name: numbers(name) for name in (*names, target, *filter(None, [sigma]))}
    labels = _labels(table, group) if group else np.zeros(len(table))
    present = {name: np.isfinite(column) for name, column in read.items()}
    present |= {group: pd.notna(labels)} if group else {}
    whole = np.all(list(present.values()), axis=0)
    if not whole.all():
        holed = ", ".join(repr(name) for name, there in present.items() if not there.all())
        places = listed(table.line_word, [table.lines[row] for row in np.flatnonzero(~whole).tolist()])
        notes.append(
            f"{np.sum(~whole):,} of {len(whole):,} rows were left out, for gaps in {holed}: {places}."
        )
    if whole.sum() < _FEWEST_ROWS:
        need = f"{path} has {whole.sum()} complete rows, and a formula needs at least {_FEWEST_ROWS}."
        raise InputError(" ".join([need, *notes]))
    for name, column in read.items():
        if (huge := np.flatnonzero(whole & (np.abs(column) > LARGEST_VALUE))).size:
            raise InputError(
                f"{table.where(huge[0])}, column {name!r}: {column[huge[0]]:g} is past the "
                f"limit of {LARGEST_VALUE:g}. Use a larger unit."
            )
        if name == sigma and (flat := np.flatnonzero(whole & (column <= 0))).size:
            raise InputError(
                f"{table.where(flat[0])}, column {name!r}: {column[flat[0]]:g} is not a positive error bar."
            )
    X, series = np.column_stack([read[name][whole] for name in names]), []
    if group:
        series = series_of(labels[whole], group)
        X = np.hstack([X, marks(labels[whole], series)])
    readings = Readings(X, read[target][whole], read[sigma][whole] if sigma else None)
    return Columns(readings, Study(names, target, group or "", series), notes, Path(path).name)


def series_of(labels: np.ndarray, group: str) -> list[str | float]:
    """The different labels, in the order in which they come."""
    counts = Counter(labels.tolist())
    if not 2 <= len(counts) <= MAX_SERIES:
        raise InputError(
            f"{group!r} has {len(counts):,} different values, and must name 2 to {MAX_SERIES} series."
        )
    label, rows = counts.most_common()[-1]
    if rows < _FEWEST_ROWS:
        raise InputError(
            f"The series {label!r} of {group!r} has {rows} rows, and needs at least {_FEWEST_ROWS}."
        )
    return list(counts)


def marks(labels: np.ndarray, series: Sequence[str | float]) -> np.ndarray:
    """A column for each series, which is 1 on its rows."""
    return np.column_stack([labels == label for label in series]).astype(float)


def _labels(table: Table, group: str) -> np.ndarray:
    """Numbers if they all are, so that 25 and 25.0 are one series."""
    try:
        return table.numbers(group, gaps=True)
    except InputError:
        return np.array([cell.strip() or None for cell in table.text(group)], object)


def _chosen(table: Table, roles: Mapping[str, str], inputs: Sequence[str]) -> list[str]:
    asked = [part.strip() for given in inputs for part in ([given] if given in table else given.split(","))]
    names = list(dict.fromkeys(map(table.find, asked)))
    for name in names:
        if name in roles:
            raise InputError(f"{name!r} is {roles[name]}, so it cannot be one of the --inputs.")
    return names


def _numeric(table: Table, numbers: Numbers, roles: Mapping[str, str], notes: list[str]) -> list[str]:
    others = [name for name in table.names if name not in roles]
    text = [name for name in others if not table.is_numeric(name)]
    if text:
        notes.append(f"Not used, since they do not hold numbers: {', '.join(map(repr, text))}.")
    names = [name for name in others if name not in text]
    if len(names) > 1 and _counts_rows(table, numbers, names[0], names[1:]):
        notes.append(
            f"Not used, since it only counts the rows: {names.pop(0)!r}. Name it in --inputs to use it."
        )
    return names


def _counts_rows(table: Table, numbers: Numbers, name: str, others: Sequence[str]) -> bool:
    """One with a name of its own may be a quantity, unless another column in equal steps says the same."""
    headed = table.names[-1] != f"column{len(table.names)}"
    if not (headed and (np.diff(numbers(name)) == 1).all()):
        return False
    if re.fullmatch(r"column1|Unnamed: 0|#|index", name):
        return True
    steps = (np.diff(numbers(other)) for other in others)
    return any(each.size and each[0] != 0 and np.allclose(each, each[0], 1e-9, 0) for each in steps)
