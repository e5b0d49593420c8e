"""Compiles a function that a solver of another library will call."""

import ast
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from numsearch.problems.compiling import arrays, calls, functions, scalars
from numsearch.problems.compiling.finishing import define, function_text
from numsearch.problems.compiling.observing import Seen
from numsearch.problems.compiling.passes import settle
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.regions import available, with_definitions
from numsearch.problems.compiling.solving import EITHER_FLOAT, STATE
from numsearch.problems.compiling.value_types import ArrayType, NumberType, Type, class_text
from numsearch.problems.compiling.wrapper import entry_lines, guard_lines, kernel_arguments, python_function
from numsearch.problems.compiling.writer import FunctionWriter
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit

FLOAT = EITHER_FLOAT
VECTOR = ArrayType(np.float64, (None,), STATE)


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


def callback(
    program: Code,
    seen: Seen,
    edit: Edit,
    function: ast.expr,
    leading: Sequence[Type],
    extra: Sequence[ast.expr] = (),
    fills: bool = False,
) -> CompiledCallback:
    """Adds the definitions to `edit`, or raises a `Refusal`.

    With `fills`, the kernel stores the function's values in the vector `out`.
    """
    call = next(each for each in program.ancestors(function) if isinstance(each, ast.Call))
    if not isinstance(program.scope(program.statement(call)), ast.FunctionDef) or isinstance(
        program.scope(call), ast.Lambda
    ):
        raise Refusal("a solver that is called outside a `def`", "call it in a function", call.lineno)

    def write(out: FunctionWriter) -> CompiledCallback:
        names = [out.assembly.fresh(name) for name in ("x", "y", "z")[: len(leading)]]
        callee, (args, _) = out.value(function), calls.arguments(out, extra)
        given_types = dict(zip(names, leading, strict=True))
        dtype, target = np.float64 if fills else None, out.assembly.fresh("out")
        value, extras = functions.adapted(out, callee, given_types, args, fills=dtype, into=target)
        out.emit(value.code if fills else f"return {scalars.held_as(value, 'float')}")
        arguments, hint = kernel_arguments(out), value.code.partition("_compiled")[0]
        given = out.assembly.fresh("given")
        lines = [f"{arrays.tuple_text(list(arguments))} = {given}"] * bool(arguments) + entry_lines(out)
        lines += [*out.lines[:-1], f"extras = {extras}", out.lines[-1]]
        kernel = define(
            out,
            f"{hint}_kernel",
            function_text(out, "lib.kernel", [*names, *[target] * fills, given], lines),
        )
        body = [*guard_lines(out), f"return {arrays.tuple_text([each.text for each in arguments.values()])}"]
        bind = python_function(
            out, f"{hint}_extras", f"What `{kernel}` needs, or None if it cannot be used.", body
        )
        result = class_text(value.type.widest) if isinstance(value.type, NumberType) else ""
        return CompiledCallback(kernel, bind, result, lines_of(out))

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


def lines_of(out: FunctionWriter) -> frozenset[int]:
    return frozenset(
        line for each in out.assembly.statements for line in range(each.lineno, (each.end_lineno or 0) + 1)
    )
