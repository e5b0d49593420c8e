"""From a user's table to the numbers to fit. Whatever is left out is said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from numsearch.core import InputError
from numsearch.tables.reading import Table, listed, read_table

MAX_INPUTS = 30
# Squares of the values must stay within double precision.
LARGEST_VALUE = 1e100
_FEWEST_ROWS = 4


@dataclass(frozen=True)
class Columns:
    X: np.ndarray
    y: np.ndarray
    names: Sequence[str]
    target: str
    notes: Sequence[str] = ()
    table: str = ""
    """The name of the file, without its folder."""


def read_columns(path: str, target: str, inputs: Sequence[str]) -> Columns:
    table = read_table(path, [target, *inputs])
    target, notes = table.find(target), list(table.notes)
    names = _chosen(table, target, inputs) if inputs else _numeric(table, target, notes)
    if not names:
        raise InputError(" ".join([f"{path} has no column of numbers to explain {target!r} by.", *notes]))
    if len(names) > MAX_INPUTS:
        raise InputError(
            f"{path} has {len(names)} inputs, and the limit is {MAX_INPUTS}. Pick some with --inputs."
        )
    values = np.column_stack([table.numbers(name, gaps=True) for name in (*names, target)])
    whole = np.isfinite(values).all(axis=1)
    if not whole.all():
        holed = ", ".join(
            repr(n) for n, ok in zip((*names, target), np.isfinite(values).all(axis=0), strict=True) if not ok
        )
        places = listed(table.line_word, [table.lines[row] for row in np.flatnonzero(~whole).tolist()])
        notes.append(
            f"{np.sum(~whole):,} of {len(whole):,} rows were left out, for gaps in {holed}: {places}."
        )
    if whole.sum() < _FEWEST_ROWS:
        need = f"{path} has {whole.sum()} complete rows, and a formula needs at least {_FEWEST_ROWS}."
        raise InputError(" ".join([need, *notes]))
    if (huge := np.argwhere(whole[:, None] & (np.abs(values) > LARGEST_VALUE))).size:
        row, column = huge[0]
        raise InputError(
            f"{table.where(row)}, column {(*names, target)[column]!r}: {values[row, column]:g} is past the "
            f"limit of {LARGEST_VALUE:g}. Use a larger unit."
        )
    return Columns(values[whole, :-1], values[whole, -1], names, target, notes, Path(path).name)


def _chosen(table: Table, target: str, inputs: Sequence[str]) -> list[str]:
    asked = [part.strip() for given in inputs for part in ([given] if given in table else given.split(","))]
    names = list(dict.fromkeys(map(table.find, asked)))
    if target in names:
        raise InputError(f"{target!r} is the target, so it cannot be one of the --inputs.")
    return names


def _numeric(table: Table, target: str, notes: list[str]) -> list[str]:
    others = [name for name in table.names if name != target]
    text = [name for name in others if not table.is_numeric(name)]
    if text:
        notes.append(f"Not used, since they do not hold numbers: {', '.join(map(repr, text))}.")
    names = [name for name in others if name not in text]
    if (
        len(names) > 1
        and re.fullmatch(r"column1|Unnamed: 0|#|index", names[0])
        and _counts_rows(table, names[0])
    ):
        notes.append(
            f"Not used, since it only counts the rows: {names.pop(0)!r}. Name it in --inputs to use it."
        )
    return names


def _counts_rows(table: Table, name: str) -> bool:
    headed = table.names[-1] != f"column{len(table.names)}"
    return headed and bool((np.diff(table.numbers(name, gaps=True)) == 1).all())
