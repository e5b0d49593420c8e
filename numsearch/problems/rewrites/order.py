"""Whether the order of a vector's entries can reach a program's result."""

import ast

from numsearch.programs.code import Code

ANY_ORDER = "the order of the eigenvalues, and the sign or phase of each eigenvector, do not matter"
_REDUCTIONS = ("max", "min", "sum", "prod", "mean", "any", "all")
_ORDER_FREE = (*(f"numpy.{name}" for name in (*_REDUCTIONS, "sort", "amax", "amin")), "sum", "len")
_ENTRYWISE = ("abs", *(f"numpy.{name}" for name in ("abs", "absolute", "real", "exp", "log", "sqrt")))


def is_order_free(program: Code, variable: ast.Name) -> bool:
    return len(program.bindings(variable)) == 1 and all(
        ignores_order(program, read) for read in program.reads(variable)
    )


def ignores_order(program: Code, vector: ast.expr) -> bool:
    """Whether every use sorts or reduces it, perhaps after the same operation on each entry."""
    outer = program.parent(vector)
    match outer:
        case ast.Assign(targets=[ast.Name() as name]):
            return is_order_free(program, name)
        case ast.Call(args=[only], keywords=[]) if only is vector:
            entrywise = program.is_call(outer, *_ENTRYWISE) and ignores_order(program, outer)
            return entrywise or program.is_call(outer, *_ORDER_FREE, "max", "min", "sorted")
        case ast.Attribute(attr=name):
            return name in _REDUCTIONS or (name == "real" and ignores_order(program, outer))
        case ast.BinOp(left=ast.Constant()) | ast.BinOp(right=ast.Constant()):
            return ignores_order(program, outer)
        case ast.Compare(comparators=[ast.Constant()]):
            return ignores_order(program, outer)
    return False
