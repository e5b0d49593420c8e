"""Factorisations that a loop repeats on a matrix that does not change."""

import ast
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site
from numsearch.problems.rewrites.effects import is_constant_in, is_only_read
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
            name, value = (
                edit.fresh("factorised"),
                f"{edit.library('matrices.lazy_inverse')}({program.text(call.args[0])})",
            )
            edit.replace(call, f"{edit.library('matrices.product')}({name}, {program.text(call.args[1])})")
        else:
            name, value = edit.fresh(_NAMES[program.meaning(call.func)]), program.text(call)
            edit.replace(call, name)
        edit.splice(start, start, f"{indent}{name} = {value}\n")
        what = (
            f"the matrix of {program.summary(call)} is factorised"
            if solving
            else f"{program.summary(call)} is computed"
        )
        yield edit.done(site(program, call), f"{what} once, before the loop", 10)


def _outermost_loop(program: Code, call: ast.Call) -> ast.stmt | None:
    """The widest looping statement that makes the call on every pass, with the same matrix."""
    matrix, found = call.args[0], None
    pure = all(
        program.meaning(inner.func).startswith("numpy.") and ".random." not in program.meaning(inner.func)
        for inner in program.all(ast.Call, matrix)
    )
    if not pure or not (program.is_call(call, *_SOLVERS) or is_only_read(program, call)):
        return None
    for outer in program.ancestors(call):
        if isinstance(outer, ast.For | ast.While | ast.ListComp | ast.GeneratorExp):
            loop = program.statement(outer)
            if not all(is_constant_in(program, name, loop) for name in program.all(ast.Name, matrix)):
                break
            found = loop
        elif isinstance(outer, ast.If | ast.IfExp | ast.BoolOp | ast.Try | ast.Lambda | ast.FunctionDef):
            break
    return found
