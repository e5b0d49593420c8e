"""The user's seed as a program, however it was given."""

import ast
import inspect
import os
import textwrap
from pathlib import Path
from typing import Any

from numsearch.core import InputError
from numsearch.programs.linking import Linked
from numsearch.programs.source import parse, read_program
from numsearch.programs.taking import take_out


def seed_program(given: Any, folder: Path, problem_file: Path | None) -> Linked:
    if callable(given):
        inner = inspect.unwrap(given)
        if not inspect.isfunction(inner) or not inner.__name__.isidentifier():
            raise InputError(f"The seed {given!r} is not a function written with `def`. Wrap it in one.")
        return take_out(given)
    home = problem_file
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and given.endswith(".py") and "\n" not in given
    ):
        source, home = read_program(folder / given), folder / given
    elif isinstance(given, str):
        source = textwrap.dedent(given) if given.lstrip("\n")[:1].isspace() else given
    else:
        raise InputError(
            f"The seed must be a function, Python source or the path of a .py file, not {given!r}."
        )
    seed = Linked(source, _places(source, home) if home else {})
    try:
        parse(source)
    except SyntaxError as error:
        file, line = seed.places.get(error.lineno or 1, ("the seed", error.lineno))
        raise InputError(f'The seed is not valid Python: File "{file}", line {line}: {error.msg}.') from error
    return seed


def _places(source: str, file: Path) -> dict[int, tuple[str, int]]:
    """Where the source stands in a file, as the whole of it or inside quotes."""
    lines, text = [line.strip() for line in source.split("\n")], read_program(file).split("\n")
    for above in range(len(text)):
        if all(line in "".join(text[above + n : above + n + 1]) for n, line in enumerate(lines)):
            return {n: (str(file), above + n) for n in range(1, len(lines) + 1)}
    return {}


def only_entry(source: str) -> str:
    """The one function that nothing else in the program uses."""
    body = parse(source).body
    defined = [s for s in body if isinstance(s, ast.FunctionDef) and not s.name.startswith("_")]
    free = [
        function.name
        for function in defined
        if not any(
            isinstance(node, ast.Name) and node.id == function.name
            for other in body
            if other is not function and not isinstance(other, ast.If)
            for node in ast.walk(other)
        )
    ]
    if len(free) != 1:
        has = (
            f"the functions {', '.join(function.name for function in defined)}" if defined else "no function"
        )
        raise InputError(f'The seed defines {has}. Say which one to call, with entry="NAME".')
    return free[0]
