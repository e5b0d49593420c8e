"""Factorisations that a loop repeats on a matrix that does not change.

Each is still made at its first use, so a loop that never gets there raises nothing.
"""

import ast
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site
from numsearch.problems.rewrites.effects import is_constant_in, may_change, may_escape
from numsearch.programs.code import Code

_COSTLY = {
    **{"inv": "inverse", "pinv": "pseudoinverse", "det": "determinant", "slogdet": "log_determinant"},
    **{"cholesky": "cholesky_factor", "expm": "exponential", "eigh": "eigenpairs", "eig": "eigenpairs"},
}
_NAMES = {
    f"{module}.linalg.{function}": name for module in ("numpy", "scipy") for function, name in _COSTLY.items()
}
_SOLVERS = ("numpy.linalg.solve", "scipy.linalg.solve")


def rewrites(program: Code) -> Iterator[Rewrite]:
    for call in program.calls(*_NAMES, *_SOLVERS):
        solving = program.is_call(call, *_SOLVERS)
        if call.keywords or len(call.args) != 1 + solving or not (loop := _outermost_loop(program, call)):
            continue
        edit = Rewriting(program)
        start = edit.line_start(loop)
        indent = program.source[start : program.span(loop)[0]]
        if indent.strip():
            continue
        if solving:
            name, what = edit.fresh("solved"), f"the matrix of {program.summary(call)} is factorised"
            solver, matrix, right = map(program.text, (call.func, *call.args))
            value = f"{edit.library('matrices.repeated_solver')}({solver}, lambda: {matrix})"
            edit.replace(call, f"{name}({right})")
        else:
            name, what = (
                edit.fresh(_NAMES[program.meaning(call.func)]),
                f"{program.summary(call)} is computed",
            )
            value = f"{edit.imported('functools.cache')}(lambda: {program.text(call)})"
            edit.replace(call, f"{name}()")
        edit.splice(start, start, f"{indent}{name} = {value}\n")
        yield edit.done(site(program, call), f"{what} once for the whole loop", 10)


def _outermost_loop(program: Code, call: ast.Call) -> ast.stmt | None:
    """The widest looping statement in which the call always gets the same matrix."""
    matrix, found = call.args[0], None
    pure = all(
        program.meaning(inner.func).startswith("numpy.") and ".random." not in program.meaning(inner.func)
        for inner in program.all(ast.Call, matrix)
    )
    for outer in program.ancestors(call) if pure else ():
        if isinstance(outer, ast.Lambda):
            return None
        if isinstance(outer, ast.FunctionDef):
            shared = may_change(program, call, outer) or may_escape(program, call, outer)
            return None if shared and not program.is_call(call, *_SOLVERS) else found
        looping = isinstance(outer, ast.For | ast.While | ast.ListComp | ast.GeneratorExp)
        if looping and is_constant_in(program, matrix, program.statement(outer)):
            found = program.statement(outer)
    return None
