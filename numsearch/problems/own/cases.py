"""The user's cases: made plain so that the store can keep them, and split three ways."""

import json
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from numsearch.core import InputError, Splits
from numsearch.sandbox import plain
from numsearch.scorers.own.signature import Signature, as_mapping
from numsearch.tables.reading import Table, read_table


def as_list(cases: Any) -> list[Any]:
    if hasattr(cases, "itertuples"):  # A pandas frame.
        cases = cases.to_dict("records")
    if isinstance(cases, str | bytes | Mapping) or not isinstance(cases, Iterable):
        raise InputError(
            f"`cases` must be a list with one item for each case, not {reprlib.repr(cases)}. "
            "For a file of cases, use --cases."
        )
    return list(cases)


def made_plain(cases: list[Any]) -> list[Any]:
    """The cases as the store will give them back."""
    try:
        return list(plain.decode(plain.encode([as_mapping(case) for case in cases])))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The cases cannot be stored: {error}. Use numbers, text, arrays, sparse matrices, data frames, "
            "and lists or dicts of those."
        ) from error


def restored(cases: list[Any], example: Any) -> list[Any]:
    """Plain cases as the user's dataclass or named tuple again, if `example` is one."""
    return cases if as_mapping(example) is example else [type(example)(**case) for case in cases]


def split(cases: list[Any], rng: np.random.Generator) -> Splits:
    """Half to train on, and a quarter each to rank and to test."""
    if len(cases) < 3:
        raise InputError(
            f"There are {len(cases)} cases, and a search needs at least 3: to train, to rank and to test. "
            "For a problem with one instance, leave out `cases` and write the score as score(answer)."
        )
    shuffled = [cases[index] for index in rng.permutation(len(cases))]
    quarter = max(len(cases) // 4, 1)
    return Splits(shuffled[2 * quarter :], shuffled[quarter : 2 * quarter], shuffled[:quarter])


def few(cases: list[Any]) -> list[Any]:
    return cases[: max(2, len(cases) // 4)]


def read_cases(path: str, signature: Signature, example: Any) -> tuple[list[Any], tuple[str, ...]]:
    """A table's rows in the form of the problem's own cases, if it has any, and the reader's notes."""
    example = as_mapping(example)
    named = tuple(example) if isinstance(example, Mapping) else signature.required
    table = read_table(path, expect=map(str, named))
    if example is None or isinstance(example, Mapping):
        chosen = {table.find(str(name)): name for name in named}
        columns = {
            chosen.get(name, name): _column(table, name, (example or {}).get(chosen.get(name)))
            for name in (chosen if example else table.names)
        }
        rows = zip(*columns.values(), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows], table.notes
    whole = not isinstance(example, tuple) and len(named) == 1
    values = (example,) if whole else tuple(example)
    names = list(dict.fromkeys([*map(table.find, named), *table.names]))
    if len(names) != len(values) and len(values) > len(named):
        raise InputError(
            f"{path} has the columns {names}, but this problem's cases hold {len(values)} values. Give it "
            f"{', '.join(named)} and then one column for each further value."
        )
    cells = [_column(table, name, value) for name, value in zip(names, values, strict=False)]
    return cells[0] if whole else list(zip(*cells, strict=True)), table.notes


def _column(table: Table, name: str, example: Any) -> list[Any]:
    texts = table.text(name)
    if isinstance(example, str):
        return texts
    if isinstance(example, list | tuple | np.ndarray) or (example is None and texts[0].startswith("[")):
        return [_array(table, row, text) for row, text in enumerate(texts)]
    if isinstance(example, bool) and {text.lower() for text in texts} <= {"true", "false"}:
        return [text.lower() == "true" for text in texts]
    if example is None and not table.is_numeric(name):
        return texts
    numbers = table.numbers(name).tolist()
    is_count = isinstance(example, int | np.integer) and all(number.is_integer() for number in numbers)
    return list(map(int, numbers)) if is_count else numbers


def _array(table: Table, row: int, text: str) -> np.ndarray:
    try:
        return np.array(json.loads(text), float)
    except (ValueError, TypeError, RecursionError):
        raise InputError(
            f"{table.where(row)}: {text[:60]!r} is not a list of numbers, as [1, 2] is."
        ) from None
