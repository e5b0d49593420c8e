"""Sort, running sum, threshold: the idiom of projection on a simplex or an l1 ball, and of sparsemax.

With u in descending order, `u[k] > (sum(u[:k + 1]) - z) / (k + 1)` can hold only where u[k] > u[0] - z. So
only the entries within z of the largest need sorting.
"""

import ast
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting
from numsearch.programs.code import Code

# The tests, over the sorted entries `u`, their running sums less z `excess`, and `counts` = 1, 2, ...
_TESTS = {
    *("u > excess / counts", "excess / counts < u", "u - excess / counts > 0"),
    *("u * counts > excess", "counts * u > excess"),
}


def rewrites(program: Code) -> Iterator[Rewrite]:
    for test in filter(program.is_timed, program.all(ast.Compare)):
        roles: dict[str, list[ast.expr]] = {"u": [], "reach": [], "counts": []}
        if _shape(program, test, roles) not in _TESTS or len({ast.dump(each) for each in roles["u"]}) > 1:
            continue
        (ranked, *_), (reach,), (counts,) = roles.values()
        assert isinstance(ranked, ast.Name) and isinstance(counts, ast.Call)
        sort = program.value(ranked)
        assert isinstance(sort, ast.Subscript) and isinstance(sort.value, ast.Call)
        given = all(
            isinstance(each, ast.arg)
            for name in program.all(ast.Name, reach)
            for each in program.bindings(name)
        )
        if given and counts.lineno > sort.lineno and set(program.reads(ranked)) <= set(roles["u"]):
            edit, values = Rewriting(program), sort.value.args[0]
            edit.replace(
                values,
                f"{edit.library('scans.leading_entries')}({program.text(values)}, {program.text(reach)})",
            )
            edit.replace(counts.args[1], f"len({ranked.id}) + 1")
            yield edit.done(f"only the entries that can pass {program.summary(test)} are sorted", 5)


def _shape(program: Code, node: ast.expr, roles: dict[str, list[ast.expr]]) -> str:
    """The expression with its parts named by their roles, which are noted."""
    match value := program.value(node):
        case ast.Subscript(value=ast.Call(args=[ast.expr() as values], keywords=[]) as sort, slice=order):
            if program.is_call(sort, "numpy.sort") and ast.unparse(order) == "::-1" and value is not node:
                roles["u"].append(node)
                return (
                    "?" if program.is_call(values, "numsearch.seeds.speedup.scans.leading_entries") else "u"
                )
        case ast.Call(args=[ast.Constant(value=1), _], keywords=[]) if program.is_call(value, "numpy.arange"):
            roles["counts"].append(value)
            return "counts"
        case ast.Call(args=[summed], keywords=[]) if program.is_call(value, "numpy.cumsum"):
            return f"sums of {_shape(program, summed, roles)}"
        case ast.BinOp(left=left, op=op, right=right):
            first = _shape(program, left, roles)
            if first == "sums of u" and isinstance(op, ast.Sub):
                roles["reach"].append(right)
                return "excess"
            return ast.unparse(ast.BinOp(ast.Name(first), op, ast.Name(_shape(program, right, roles))))
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            sides = [ast.Name(_shape(program, side, roles)) for side in (left, right)]
            return ast.unparse(ast.Compare(sides[0], [op], [sides[1]]))
        case ast.Constant(value=0):
            return "0"
    return "?"
