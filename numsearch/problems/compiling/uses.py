"""Where the way in which a value is used lets compiled code differ from Python unseen."""

import ast

import numpy as np

from numsearch.programs.code import Code


def is_only_operand(program: Code, node: ast.expr) -> bool:
    """Whether a value is only computed with, so that a number and an array of no axes serve alike."""
    match parent := program.parent(node):
        case ast.BinOp() | ast.UnaryOp() | ast.Compare():
            return True
        case ast.AugAssign():
            return node is parent.value
        case ast.Call():
            meaning = program.meaning(parent.func)
            is_ufunc = isinstance(getattr(np, meaning.removeprefix("numpy."), None), np.ufunc)
            return meaning in ("float", "abs") or meaning.startswith("math.") or ("." in meaning and is_ufunc)
        case ast.Assign(targets=[ast.Name() as name]):
            return all(is_only_operand(program, read) for read in program.reads(name))
    return False


def is_set_before_use(program: Code, node: ast.NamedExpr) -> bool:
    """Whether a `:=` is the first thing that a test works out, and nothing still wants the old value."""
    part: ast.AST = node
    while True:
        match parent := program.parent(part):
            case ast.Compare(left=ast.Constant(), comparators=[first, *_]) if part is first:
                pass
            case ast.Compare(left=first) | ast.BoolOp(values=[first, *_]) | ast.UnaryOp(operand=first) if (
                part is first
            ):
                pass
            case ast.comprehension(ifs=tests) if part in tests:
                uses = (
                    each
                    for each in program.all(ast.Name, program.statement(node))
                    if each.id == node.target.id
                )
                return all(program.parent(parent) in program.ancestors(each) for each in uses)
            case _:
                return isinstance(parent, ast.If)
        part = parent
