"""What a program is given of a case."""

import ast
import dataclasses
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from numsearch.core import InputError
from numsearch.programs.source import parse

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
        case = as_mapping(case)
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
        values = tuple(case) if has_items(case) else (case,)
        if len(values) < count:
            raise InputError(f"The seed {shown} takes {count} values, but a case is {reprlib.repr(case)}.")
        return values[:count], {}


def as_mapping(case: Any) -> Any:
    if dataclasses.is_dataclass(case):
        return {item.name: getattr(case, item.name) for item in dataclasses.fields(case) if item.init}
    return case._asdict() if hasattr(case, "_asdict") else case


def has_items(case: Any) -> bool:
    return isinstance(case, tuple | list) or (isinstance(case, np.ndarray) and case.ndim > 0)
