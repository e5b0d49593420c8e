"""Repeats a translation until its types have settled."""

import ast
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from numsearch.problems.compiling import arrays, conditions, expressions, statements, strings
from numsearch.problems.compiling.inputs import STRICT
from numsearch.problems.compiling.observing import Descriptions, Seen
from numsearch.problems.compiling.refusal import Reconsider, Refusal
from numsearch.problems.compiling.value_types import Type
from numsearch.problems.compiling.writer import FunctionWriter, TranslationPass
from numsearch.programs.code import Code

_Result = TypeVar("_Result")
# Far more than any function has been seen to need, which is about 30.
_MOST_PASSES = 200


def settle(
    program: Code,
    seen: Seen,
    local: Descriptions,
    place: ast.stmt | ast.expr,
    write: Callable[[FunctionWriter], _Result],
    chosen: Iterable[Hashable] = (),
) -> tuple[FunctionWriter, _Result | None]:
    """The last pass of `write`. If it has refusals, there is no result."""
    function = next(each for each in program.ancestors(place) if isinstance(each, ast.FunctionDef))
    choices, facts = frozenset(chosen), dict[Hashable, Type]()
    for _ in range(_MOST_PASSES):
        steps = expressions.value, conditions.truth, statements.block, arrays.settled, strings.as_key
        assembly = TranslationPass(program, seen, local, *steps, choices, facts)
        out, result = FunctionWriter(assembly, function, function, None), None
        try:
            result = write(out)
        except Refusal as refusal:
            assembly.refusals[program.statement(place)] = Refusal(
                refusal.construct, refusal.advice, refusal.line or place.lineno
            )
        except Reconsider as new:
            if not choices.issuperset(new.args):
                choices, facts = choices.union(new.args), {}
                continue
            break
        if assembly.learnt:
            continue
        if not assembly.refusals or STRICT in choices:
            return out, None if assembly.refusals else result
        choices, facts = choices | {STRICT}, {}
    assembly.refusals = {
        program.statement(place): Refusal(
            "code whose types do not settle", "keep each variable to one type", place.lineno
        )
    }
    return out, None
