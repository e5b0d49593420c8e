"""Turns a function into a program of its own, with the imports, helpers and values that it uses.

Values are copied as they stand, since the statements that made them may have drawn random numbers or read
files. This works in a notebook too, where a function has source but its module has none.
"""

import ast
import inspect
import linecache
import math
import sys
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from numsearch.core import InputError
from numsearch.programs.names import bound_by, globals_in
from numsearch.programs.source import parse

# Their constants and ufuncs do not say where they come from.
_SILENT_MODULES = ("numpy", "math", "scipy.special", "scipy.constants")
_LARGEST_COPY = 10_000


@dataclass(frozen=True)
class Seed:
    source: str
    places: Mapping[int, tuple[str, int]]
    """For a line of the source, the user's file and line."""


def program_of(function: Any) -> Seed:
    inner = inspect.unwrap(function)
    if not inspect.isfunction(inner) or not inner.__name__.isidentifier():
        raise InputError(f"The seed {function!r} is not a function written with `def`. Wrap it in one.")
    gatherer = _Gatherer(inner)
    gatherer.bring(inner.__name__, function)
    return gatherer.seed()


class _Gatherer:
    def __init__(self, function: Any) -> None:
        self._globals = function.__globals__
        self._file = function.__code__.co_filename
        self._seen: set[str] = set()
        self._imports: set[str] = set()
        self._blocks: list[tuple[str, str, int | None]] = []

    def seed(self) -> Seed:
        lines = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        places: dict[int, tuple[str, int]] = {}
        for text, file, first in self._blocks:
            lines += [""] * (2 if "\n" in text or "\n" in "".join(lines[-1:]) else 1) * bool(lines)
            above = sum(line.count("\n") + 1 for line in lines)
            if first is not None:
                places |= {above + 1 + n: (file, first + n) for n in range(text.count("\n") + 1)}
            lines.append(text)
        return Seed("\n".join(lines) + "\n", places)

    def bring(self, name: str, value: Any) -> None:
        if name in self._seen:
            return
        self._seen.add(name)
        if isinstance(value, ModuleType):
            self._imports.add(f"import {value.__name__}" + f" as {name}" * (name != value.__name__))
        elif self._is_local(inspect.unwrap(value)):
            self._define(name, inspect.unwrap(value))
        elif statement := self._import_of(name, value):
            self._imports.add(statement)
        elif (literal := self._literal(value)) is not None:
            self._blocks.append((f"{name} = {literal}", "", None))
        elif assignments := self._assignments(name):
            for assignment in assignments:
                self._add(self._text(assignment), self._file, assignment.lineno, self._globals)
        else:
            raise InputError(
                f"The seed uses `{name}`, a {type(value).__name__} that cannot be copied into a program. "
                "Make it inside the seed, or give the seed as a file."
            )

    def _is_local(self, value: Any) -> bool:
        if inspect.isclass(value):
            return bool(value.__module__ == self._globals.get("__name__"))
        return (
            inspect.isfunction(value) and value.__globals__ is self._globals and value.__name__ != "<lambda>"
        )

    def _define(self, name: str, value: Any) -> None:
        try:
            lines, first = inspect.getsourcelines(value)
        except (OSError, TypeError) as error:
            raise InputError(
                f"Python has no source for `{name}`. Give the seed as text or as a file."
            ) from error
        indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
        text = "".join(line.removeprefix(indent) for line in lines).rstrip()
        closure = inspect.getclosurevars(value).nonlocals if inspect.isfunction(value) else {}
        self._seen.add(value.__name__)
        self._add(text, inspect.getfile(value), first, ChainMap(dict(closure), self._globals))
        if name != value.__name__:
            self._blocks.append((f"{name} = {value.__name__}", "", None))

    def _add(self, text: str, file: str, first: int, scope: Mapping[str, Any]) -> None:
        for statement in parse(text).body:
            for used in globals_in(statement.value if isinstance(statement, ast.Assign) else statement):
                if used in scope and used not in ("__file__", "__name__"):
                    self.bring(used, scope[used])
        if (text, file, first) not in self._blocks:
            self._blocks.append((text, file, first))

    def _import_of(self, name: str, value: Any) -> str | None:
        """An import of this very object, from the most public module that has it."""
        parts = str(getattr(value, "__module__", "")).split(".")
        homes = [".".join(parts[: count + 1]) for count in range(len(parts))]
        for home in (*homes, *_SILENT_MODULES):
            members = getattr(sys.modules.get(home), "__dict__", self._globals)
            for member in (name, getattr(value, "__name__", name)):
                if members is not self._globals and member in members and members[member] is value:
                    return f"from {home} import {member}" + f" as {name}" * (member != name)
        return None

    def _literal(self, value: Any) -> str | None:
        if isinstance(value, np.ndarray):
            if value.size > _LARGEST_COPY or value.dtype.kind not in "biufc":
                return None
            self.bring("np", np)
            return f"np.array({self._literal(value.tolist())}, {value.dtype.name!r})"
        value = value.item() if isinstance(value, np.generic) else value
        if type(value) in (list, tuple, set, dict) and 0 < len(value) <= _LARGEST_COPY:
            items = [*value, *value.values()] if isinstance(value, dict) else value
            texts = [text for text in map(self._literal, items) if text is not None]
            if len(texts) < len(items):
                return None
            if isinstance(value, dict):
                texts = [f"{key}: {text}" for key, text in zip(texts, texts[len(value) :], strict=False)]
            if isinstance(value, tuple):
                return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
            return f"[{', '.join(texts)}]" if isinstance(value, list) else f"{{{', '.join(texts)}}}"
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        is_empty = type(value) in (list, tuple, set, dict) and not value
        return repr(value) if is_empty or value is None or type(value) in _SCALARS else None

    def _assignments(self, name: str) -> list[Any]:
        try:
            body = parse("".join(linecache.getlines(self._file))).body
        except SyntaxError:  # A notebook's cell may hold magics.
            return []
        return [
            statement
            for statement in body
            if isinstance(statement, ast.Assign | ast.AnnAssign)
            and statement.value is not None
            and name in bound_by(statement)
        ]

    def _text(self, statement: ast.stmt) -> str:
        return "".join(linecache.getlines(self._file)[statement.lineno - 1 : statement.end_lineno]).rstrip()


_SCALARS = (bool, int, float, complex, str, bytes)
_ARRAY_NAMES = ("np", "numpy", "array")
