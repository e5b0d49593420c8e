"""Compiles a function that a solver of another library will call."""

import ast
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from numsearch.problems.compiling import arrays, calls, functions, indexing, scalars
from numsearch.problems.compiling.finishing import define, function_text
from numsearch.problems.compiling.observing import Seen
from numsearch.problems.compiling.passes import settle
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.regions import available, with_definitions
from numsearch.problems.compiling.solving import EITHER_FLOAT
from numsearch.problems.compiling.value_types import ArrayType, NumberType, Type, class_text
from numsearch.problems.compiling.wrapper import entry_lines, guard_lines, kernel_arguments, python_function
from numsearch.problems.compiling.writer import FunctionWriter, Typed
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit

FLOAT = EITHER_FLOAT
VECTOR = ArrayType(np.float64, (None,), frozenset({"the solver's state"}))


@dataclass(frozen=True)
class CompiledCallback:
    kernel: str
    """The name of a compiled function of the solver's arguments, then perhaps `out`, then `extras`."""
    extras: str
    """An expression for the place of the call. It gives `extras`, or None if the guard fails."""
    result: str
    """The class of the number that the original returns, if it returns one."""
    lines: frozenset[int]
    """Those of the program that it replaces."""
    size: int
    """How many numbers it returns, if they are written out, and otherwise 0."""


def callback(
    program: Code,
    seen: Seen,
    edit: Edit,
    function: ast.expr,
    leading: Sequence[Type],
    extra: Sequence[ast.expr] = (),
    into: int = 0,
) -> CompiledCallback:
    """Adds the definitions to `edit`, or raises a `Refusal`.

    With `into`, the kernel stores the function's values in `out`: a vector, or with `into=2` a matrix.
    """
    call = next(each for each in program.ancestors(function) if isinstance(each, ast.Call))
    if not isinstance(program.scope(program.statement(call)), ast.FunctionDef) or isinstance(
        program.scope(call), ast.Lambda
    ):
        raise Refusal("a solver that is called outside a `def`", "call it in a function", call.lineno)

    def write(out: FunctionWriter) -> CompiledCallback:
        names = [out.assembly.fresh(name) for name in ("x", "y", "z")[: len(leading)]]
        callee, (args, _) = out.value(function), calls.arguments(out, extra)
        if into == 1:
            _return_tuples(out, functions.function_of(out, callee).node)
        value, extras = functions.adapted(out, callee, dict(zip(names, leading, strict=True)), args)
        target = out.assembly.fresh("out")
        if into:
            _fill(out, Typed(target, ArrayType(np.float64, (None,) * into, frozenset({target}))), value)
        else:
            out.emit(f"return {scalars.held_as(value, 'float')}")
        arguments, hint = kernel_arguments(out), value.code.partition("_compiled")[0]
        given = out.assembly.fresh("given")
        lines = [f"{arrays.tuple_text(list(arguments))} = {given}"] * bool(arguments) + entry_lines(out)
        uses = next(place for place, line in enumerate(out.lines) if value.code in line)
        lines += [*out.lines[:uses], f"extras = {extras}", *out.lines[uses:]]
        kernel = define(
            out,
            f"{hint}_kernel",
            function_text(out, "lib.kernel", [*names, *[target] * bool(into), given], lines),
        )
        body = [*guard_lines(out), f"return {arrays.tuple_text([each.text for each in arguments.values()])}"]
        bind = python_function(
            out, f"{hint}_extras", f"What `{kernel}` needs, or None if it cannot be used.", body
        )
        result = class_text(value.type.widest) if isinstance(value.type, NumberType) else ""
        return CompiledCallback(kernel, bind, result, lines_of(out), len(getattr(value.type, "items", ())))

    out, found = settle(program, seen, available(program, seen, call), call, write)
    if found is None:
        refusal = next(iter(out.assembly.refusals.values()))
        raise (
            refusal
            if refusal.construct
            else Refusal("the solver's function", "give its variables plain types", refusal.line)
        )
    names = {
        name: edit.fresh(name) for name in out.assembly.definitions.values()
    }  # The edit may hold others.
    rename = functools.partial(re.compile(r"\b_\w+").sub, lambda word: names.get(word[0], word[0]))
    out.assembly.definitions = {rename(text): names[name] for text, name in out.assembly.definitions.items()}
    with_definitions(out, edit)
    return replace(found, kernel=names[found.kernel], extras=rename(found.extras))


def _return_tuples(out: FunctionWriter, function: ast.AST) -> None:
    """Values that are written out only to be returned to the solver need no list or array."""
    displays, evaluate = _returned(out.program, function), out.assembly.evaluate
    if len({len(items) if items else 0 for items in displays.values()}) != 1:
        return

    def value(writer: FunctionWriter, node: ast.expr) -> Typed:
        if not (items := displays.get(node)):
            return evaluate(writer, node)
        parts = [arrays.settled(writer, part) for part in calls.arguments(writer, items)[0]]
        return _as_floats(writer, calls.containers.make_tuple(parts))

    out.assembly.evaluate = value


def _returned(program: Code, function: ast.AST) -> dict[ast.expr, list[ast.expr] | None]:
    """The expressions whose values go nowhere but out of the function, each with its written items."""
    returns = (each.value for each in program.all(ast.Return, function) if program.scope(each) is function)
    found: dict[ast.expr, list[ast.expr] | None] = {}
    for node in [function.body] if isinstance(function, ast.Lambda) else filter(None, returns):
        if isinstance(node, ast.Name) and program.reads(node) == [node]:
            node = program.value(node)
        match node:
            case ast.List(elts=items):
                found[node] = items
            case ast.Call(args=[ast.List(elts=items) | ast.Tuple(elts=items)], keywords=[]) if (
                program.is_call(node, "numpy.array", "numpy.asarray")
            ):
                found[node] = items
            case ast.Call(func=ast.Name() as name) if program.reads(name) == [name] and isinstance(
                callee := next(iter(program.bindings(name)), None), ast.FunctionDef
            ):
                found |= _returned(program, callee)
            case _:
                found[node] = None
    return found


def _fill(out: FunctionWriter, target: Typed, value: Typed) -> None:
    array = arrays.elements(out, target)
    if isinstance(value.type, NumberType):
        arrays.same_sizes(out, array.sizes, ["1"] * len(array.sizes))
    else:
        value = arrays.elements(out, _as_floats(out, value))
        arrays.same_sizes(out, array.sizes, value.sizes)
    indexing.store(out, array, value)


def _as_floats(out: FunctionWriter, value: Typed) -> Typed:
    """A solver takes integers among the values as floats, so their type need not be known."""
    if isinstance(value.type, arrays.TupleType) and all(
        isinstance(item, NumberType) for item in value.type.items
    ):
        return calls.containers.make_tuple(
            [scalars.cast(part, np.float64) for part in calls.containers.unpacked(out, value)]
        )
    if isinstance(value.type, arrays.ListType) and isinstance(
        item := arrays.item_type(out, value.type), NumberType
    ):
        name = out.named(value, "items").code
        return arrays.computed(
            out,
            np.float64,
            [f"len({name})"],
            lambda at: scalars.cast(Typed(f"{name}[{at[0]}]", item), np.float64),
        )
    return value


def lines_of(out: FunctionWriter) -> frozenset[int]:
    return frozenset(
        line for each in out.assembly.statements for line in range(each.lineno, (each.end_lineno or 0) + 1)
    )
