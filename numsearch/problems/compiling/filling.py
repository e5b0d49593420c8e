"""A right-hand side that stores its values in the solver's vector, and so makes no list or array."""

import ast
from dataclasses import replace

from numsearch.problems.compiling import arrays, containers, indexing, scalars
from numsearch.problems.compiling.value_types import ArrayType, ListType, NumberType, TupleType
from numsearch.problems.compiling.writer import FunctionWriter, Typed
from numsearch.programs.code import Code


def _returned(program: Code, function: ast.AST) -> list[ast.expr]:
    if isinstance(function, ast.Lambda):
        return [function.body]
    returns = (each for each in program.all(ast.Return, function) if program.scope(each) is function)
    return [each.value for each in returns if each.value]


def target_of(out: FunctionWriter, node: ast.AST | None) -> Typed | None:
    """The vector in which an expression may store its value, since that is only returned."""
    return out.target if out.target and node in _returned(out.program, out.node) else None


def displays(program: Code, function: ast.AST) -> dict[ast.expr, list[ast.expr]]:
    """The lists and arrays that are written out only to be returned, each with its items."""
    found: dict[ast.expr, list[ast.expr]] = {}
    for node in _returned(program, function):
        if isinstance(node, ast.Name) and program.reads(node) == [node]:
            node = program.value(node)
        match node:
            case ast.List(elts=items) | ast.Tuple(elts=items):
                found[node] = items
            case ast.Call(args=[ast.List(elts=items) | ast.Tuple(elts=items)], keywords=[]) if (
                program.is_call(node, "numpy.array", "numpy.asarray")
            ):
                found[node] = items
    return found


def fill(out: FunctionWriter, target: Typed, value: Typed) -> ArrayType:
    """Returns the type of the target, with its size if that is now known."""
    vector = arrays.elements(out, target)
    value = as_vector(out, value, vector.type.dtype)
    sizes = (str(len(value.parts)),) if value.parts else (value := arrays.elements(out, value)).sizes
    arrays.same_sizes(out, vector.sizes, sizes)
    for place, part in enumerate(value.parts or ()):
        out.emit(f"{target.code}[{place}] = {part.code}")
    if not value.parts:
        indexing.store(out, vector, value)
    return replace(vector.type, shape=arrays.shape_of(sizes))


def as_vector(out: FunctionWriter, value: Typed, dtype: type) -> Typed:
    """A solver converts each number, so it need not be known which of them are integers."""
    if isinstance(value.type, NumberType):
        value = containers.make_tuple([value])
    if value.parts or isinstance(value.type, TupleType):
        parts = value.parts or containers.unpacked(out, value)
        return containers.make_tuple([scalars.cast(part, dtype) for part in parts])
    if isinstance(value.type, ListType):
        name, item = out.named(value, "items").code, containers.item_type(out, value.type)
        return arrays.computed(
            out, dtype, [f"len({name})"], lambda at: scalars.cast(Typed(f"{name}[{at[0]}]", item), dtype)
        )
    return value
