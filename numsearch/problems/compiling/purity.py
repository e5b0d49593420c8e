"""What the syntax shows of an expression: whether it changes anything, and who else can reach its array."""

import ast

import numpy as np

from numsearch.problems.compiling import numpy_calls
from numsearch.programs.code import Code

_CHANGING_CALLS = ("fill", "fill_diagonal", "at")
_VIEWS = {
    *("asarray", "reshape", "ravel", "diag", "expand_dims", "squeeze"),
    *("transpose", "swapaxes", "flip", "flipud", "fliplr"),
}


def _stores(program: Code, call: ast.Call) -> bool:
    """Whether a call of numpy's changes an argument."""
    name = (program.meaning(call.func) or getattr(call.func, "attr", "")).rpartition(".")[2]
    most = getattr(getattr(np, name, None), "nin", 3 if name == "clip" else len(call.args))
    return name in _CHANGING_CALLS or len(call.args) > most or any(k.arg == "out" for k in call.keywords)


def formula_of(program: Code, call: ast.AST) -> tuple[ast.FunctionDef | ast.Lambda, ast.BinOp] | None:
    """The user's function that is called, and its result, if that is one expression which calls no other."""
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or call.keywords:
        return None
    bindings = program.bindings(call.func)
    function = (
        bindings[0] if bindings and isinstance(bindings[0], ast.FunctionDef) else program.value(call.func)
    )
    match function:
        case (
            ast.Lambda(body=ast.BinOp() as body)
            | ast.FunctionDef(body=[ast.Return(value=ast.BinOp() as body)], decorator_list=[])
            | ast.FunctionDef(
                body=[ast.Expr(value=ast.Constant()), ast.Return(value=ast.BinOp() as body)],
                decorator_list=[],
            )
        ) if len(bindings) == 1:
            count = len(program.all(ast.arg, function))
            fits = count == len(function.args.args) == len(call.args)
            fits &= not any(isinstance(each, ast.Starred) for each in call.args)
            is_plain = all(program.meaning(each.func) for each in program.all(ast.Call, body))
            indices = (each.slice for each in program.all(ast.Subscript, body))
            is_plain &= not any(program.all(ast.Name, each) for each in indices)
            if fits and is_plain and not any(isinstance(each, ast.comprehension) for each in ast.walk(body)):
                return None if changes_anything(program, body) else (function, body)
    return None


def changes_anything(program: Code, node: ast.AST) -> bool:
    """Whether it may, since it calls something that is not known to be a pure function."""

    def is_pure(call: ast.Call) -> bool:
        meaning, name = program.meaning(call.func), getattr(call.func, "attr", "")
        known = (
            meaning in numpy_calls.CALLS
            or meaning.startswith("math.")
            or (meaning not in ("", "map") and "." not in meaning)
        )
        is_method = not meaning and (
            name in numpy_calls.METHODS or name in ("get", "lower", "upper", "strip")
        )
        return bool(known or is_method or formula_of(program, call)) and not _stores(program, call)

    return not all(map(is_pure, program.all(ast.Call, node)))


def is_consumed(program: Code, node: ast.expr) -> bool:
    """Whether what holds this expression makes something new of it, and no second name for its memory."""
    match parent := program.parent(node):
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.AugAssign():
            return True
        case ast.Call() if formula_of(program, parent):
            return True
        case ast.Call():
            meaning = program.meaning(parent.func)
            shares = meaning.rpartition(".")[2] in _VIEWS or _stores(program, parent)
            return (
                meaning in numpy_calls.CALLS or meaning in ("abs", "len", "sum", "max", "min")
            ) and not shares
        case ast.Tuple() | ast.List():
            return program.is_call(program.parent(parent), "numpy.concatenate", "numpy.hstack")
        case ast.Attribute(attr=name):
            return name in (*numpy_calls.REDUCTIONS, "shape", "size", "dot", "copy", "astype") or (
                name == "T" and is_consumed(program, parent)
            )
        case ast.Subscript():
            return node is parent.slice or (isinstance(parent.ctx, ast.Load) and is_consumed(program, parent))
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(), slice=ast.Slice() | ast.Tuple())]):
            return True
    return False


def is_private(program: Code, name: ast.Name) -> bool:
    """Whether no other variable can hold the same array."""
    statement = program.statement(name)
    block = getattr(program.parent(statement), "body", [])
    match block[block.index(statement) - 1] if statement in block[1:] else None:
        case ast.Assign(targets=[ast.Name(id=before)], value=ast.BinOp()) if before == name.id:
            return True
    for binding in program.bindings(name):
        match program.parent(binding):
            case ast.AugAssign() | ast.Assign(targets=[_], value=ast.BinOp() | ast.UnaryOp()):
                continue
            case ast.Assign(targets=[_], value=ast.Call() as call) if program.is_call(
                call, "numpy.zeros", "numpy.array"
            ):
                continue
        return False

    def is_harmless(read: ast.Name) -> bool:
        parent = program.parent(read)
        is_element = isinstance(parent, ast.Subscript) and isinstance(parent.slice, ast.Constant)
        return is_element or isinstance(parent, ast.Return) or is_consumed(program, read)

    return all(map(is_harmless, program.reads(name)))
