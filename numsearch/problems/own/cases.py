"""The user's cases: made plain so that the store can keep them, split three ways, and turned into calls."""

import ast
import dataclasses
import json
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from numsearch.core import InputError, Splits
from numsearch.programs.source import parse
from numsearch.sandbox import plain
from numsearch.tables.reading import Table, read_table

Call = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass(frozen=True)
class Signature:
    """The seed's parameters. They decide what a program is given of a case; the rest stays with the judge."""

    entry: str
    required: tuple[str, ...]
    """Passed by position, so that a rewritten program may rename them."""
    others: tuple[str, ...]
    leading: int
    """How many items it takes of a case that has no names."""

    @classmethod
    def of(cls, source: str, entry: str) -> Self:
        found = [s for s in parse(source).body if isinstance(s, ast.FunctionDef) and s.name == entry]
        if not found:
            raise InputError(f"The seed has no top-level `def {entry}`. Name its function with `entry`.")
        arguments = found[-1].args
        positional = [item.arg for item in (*arguments.posonlyargs, *arguments.args)]
        count = len(positional) - len(arguments.defaults)
        others = (*positional[count:], *(item.arg for item in arguments.kwonlyargs))
        return cls(entry, tuple(positional[:count]), others, count or len(positional[:1]))

    def call(self, case: Any) -> Call:
        count, shown = self.leading, f"{self.entry}({', '.join(self.required)})"
        case = _as_mapping(case)
        if isinstance(case, Mapping):
            if missing := [name for name in self.required if name not in case]:
                raise InputError(
                    f"The seed {shown} takes `{missing[0]}`, but a case has only {reprlib.repr(list(case))}. "
                    "Name the seed's parameters after the keys that it needs."
                )
            keywords = {name: case[name] for name in self.others if name in case}
            return tuple(case[name] for name in self.required), keywords
        if count == 1 and not isinstance(case, tuple):
            return (case,), {}
        values = tuple(case) if isinstance(case, tuple | list) or np.ndim(case) else (case,)
        if len(values) < count:
            raise InputError(f"The seed {shown} takes {count} values, but a case is {reprlib.repr(case)}.")
        return values[:count], {}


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
        return list(plain.decode(plain.encode([_as_mapping(case) for case in cases])))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The cases cannot be stored: {error}. Use numbers, text, arrays, and lists or dicts of those."
        ) from error


def restored(cases: list[Any], example: Any) -> list[Any]:
    """Plain cases as the user's dataclass or named tuple again, if `example` is one."""
    return cases if _as_mapping(example) is example else [type(example)(**case) for case in cases]


def split(cases: list[Any], rng: np.random.Generator) -> Splits:
    """Half to train on, and a quarter each to rank and to test."""
    if len(cases) < 3:
        raise InputError(
            f"There are {len(cases)} cases, and a search needs at least 3: to train, to rank and to test."
        )
    shuffled = [cases[index] for index in rng.permutation(len(cases))]
    quarter = max(len(cases) // 4, 1)
    return Splits(shuffled[2 * quarter :], shuffled[quarter : 2 * quarter], shuffled[:quarter])


def few(cases: list[Any]) -> list[Any]:
    return cases[: max(2, len(cases) // 4)]


def read_cases(path: str, signature: Signature, example: Any) -> tuple[list[Any], tuple[str, ...]]:
    """A table's rows in the form of the problem's own cases, if it has any, and the reader's notes."""
    example = _as_mapping(example)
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


def _as_mapping(case: Any) -> Any:
    if dataclasses.is_dataclass(case):
        return {item.name: getattr(case, item.name) for item in dataclasses.fields(case) if item.init}
    return case._asdict() if hasattr(case, "_asdict") else case
