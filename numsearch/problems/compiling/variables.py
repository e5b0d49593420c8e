"""Reading and assigning variables, and what is known of them where paths meet."""

import ast
import functools
from collections.abc import Iterable
from dataclasses import dataclass

from numsearch.problems.compiling import arrays, records
from numsearch.problems.compiling.arrays import Elements
from numsearch.problems.compiling.inputs import admitted
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    FLOAT,
    PENDING,
    OutsideType,
    Static,
    Type,
    joined,
    loses_digits,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

_HOMES = (ast.FunctionDef, ast.Lambda, ast.Module)


@dataclass(frozen=True)
class Path:
    """The variables at the end of one path through the code."""

    variables: dict[str, Typed]
    unset: set[str]


def here(out: FunctionWriter) -> Path | None:
    return Path(dict(out.variables), set(out.unset)) if out.reachable else None


def meet(out: FunctionWriter, paths: Iterable[Path | None]) -> None:
    """Go on from the end of any of these."""
    reached = [path for path in paths if path]
    out.reachable, out.variables = bool(reached), {}
    out.unset = set().union(*(path.unset for path in reached))
    for name in dict.fromkeys(name for path in reached for name in path.variables):
        values = [path.variables[name] for path in reached if name in path.variables]
        if len(values) < len(reached):
            out.unset.add(name)
        if all(value == values[0] for value in values):
            out.variables[name] = values[0]
        elif not any(isinstance(value, Elements) for value in values):
            kind = functools.reduce(joined, (value.type for value in values))
            for value in values:
                keep_digits(out, name, value.type, kind)
            out.variables[name] = held_in(out, name, kind)


def keep_digits(out: FunctionWriter, name: str, own: Type, common: Type) -> None:
    """Numba turns a variable's integers into floats where paths meet, so large ones must be caught before."""
    if loses_digits(own, common):
        out.assembly.choose(("as float", out.node, name))


def held_in(out: FunctionWriter, name: str, kind: Type) -> Typed:
    return Typed("" if isinstance(kind, Static) else out.variable(name), kind)


def assign(out: FunctionWriter, name: str, value: Typed) -> None:
    value, variable, choices = arrays.settled(out, value), out.variable(name), out.assembly.choices
    inexact = ("as float", out.node, name) in choices and loses_digits(value.type, FLOAT)
    if value.code and (inexact or value.code != variable):
        out.emit(f"{variable} = {f'lib.exact({value.code})' if inexact else value.code}")
    if ("flagged", out.node, name) in choices:
        out.emit(f"{variable}_is_set = True")
    out.variables[name] = held_in(out, name, value.type)
    out.note(out.variables[name])
    out.unset.discard(name)
    out.known.clear()


def flags(out: FunctionWriter) -> None:
    """Numba reads zero from a variable that has no value, so a flag says whether it has one."""
    chosen = (
        each for each in out.assembly.choices if isinstance(each, tuple) and each[:2] == ("flagged", out.node)
    )
    for name in sorted(each[2] for each in chosen):
        out.emit(f"{out.variable(name)}_is_set = False")


def own(out: FunctionWriter, name: str) -> Typed:
    value = out.variables[name]
    usable(value.type)
    if name in out.unset:
        out.assembly.choose(("flagged", out.node, name))
        out.require(f"{out.variable(name)}_is_set")
    return value


def given(root: FunctionWriter, out: FunctionWriter, name: str, hint: str = "") -> Typed:
    """A variable that has its value when the compiled code starts."""
    path = root.variable(name)
    root.assembly.parameters[path] = name
    return admitted(out, path, root.assembly.locals[name], hint)


def read(out: FunctionWriter, node: ast.Name) -> Typed:
    program, name, root = out.program, node.id, out.root
    if name in out.variables:
        return own(out, name)
    owner = program.owner(node)
    if owner is program.tree:
        if name not in out.assembly.seen.globals:
            raise Refusal(f"`{name}`", "see the functions that the manual lists")
        return admitted(out, name, out.assembly.seen.globals[name])
    home = next(each for each in (owner, *program.ancestors(owner)) if isinstance(each, _HOMES))
    for writer in out.chain():
        if name in writer.variables and (
            writer.node is home or (writer is root and home in program.ancestors(root.node))
        ):
            if name in writer.unset or isinstance(writer.variables[name], Elements):
                raise Refusal(f"capturing `{name}`, which may have no value,", "give it one first")
            return out.borrow(writer, own(writer, name))
    if name in out.assembly.locals and (home is root.node or home in program.ancestors(root.node)):
        return given(root, out, name)
    for origin in filter(None, (writer.origin for writer in out.chain())):
        if captured := function_part(out, origin, f"{name}="):
            return captured
    if owner is out.node and any(program.span(each) > program.span(node) for each in program.bindings(node)):
        usable(PENDING)  # A later statement in the loop gives it its value.
    raise Refusal(f"`{name}`, which may have no value here,", "give it one before the loop")


def function_part(out: FunctionWriter, origin: OutsideType, start: str) -> Typed | None:
    """A default or a captured variable of a function that was made outside the compiled code."""
    for key, _ in origin.seen[0][2]:
        if key.startswith(start) and (seen := records.part_seen(origin.seen, key)):
            return admitted(out, f"{origin.path}.{key.rpartition('=')[2]}", seen)
    return None
