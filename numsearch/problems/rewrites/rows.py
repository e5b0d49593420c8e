"""Rows of a data frame as dictionaries, where the code only reads their fields. A series costs far more."""

import ast
import importlib.util
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit

_FRAMES = "numsearch.seeds.compiled.frames"


def rewrites(program: Code) -> Iterator[Rewrite]:
    for call in filter(program.is_timed, program.all(ast.Call)):
        match call, program.parent(call):
            case ast.Call(func=ast.Attribute(value=frame, attr="iterrows"), args=[], keywords=[]), (
                ast.For(target=ast.Tuple(elts=[_, ast.Name() as row]))
                | ast.comprehension(target=ast.Tuple(elts=[_, ast.Name() as row]))
            ) if _only_fields(program, program.reads(row)):
                name, arguments = "plain_rows", []
            case ast.Call(func=ast.Attribute(value=frame, attr="apply"), args=[function]), _ if _is_by_rows(
                call
            ) and _takes_fields(program, function, 0):
                name = "applied_to_rows"
                arguments = [function, *(each for each in call.keywords if each.arg != "axis")]
            case _:
                continue
        edit, subject = Edit(program), f"{program.summary(call)} in {program.place(call)}"
        texts = ", ".join([program.operand(frame), *map(program.text, arguments)])
        edit.replace(call, f"{edit.imported(f'{_FRAMES}.{name}')}({texts})")
        loop = program.statement(call)
        lines = frozenset(range(loop.lineno, (loop.end_lineno or 0) + 1))
        yield Rewrite(
            edit.source(), subject, f"{subject} gives rows as dictionaries", promise=2.0, lines=lines
        )


def _is_by_rows(call: ast.Call) -> bool:
    options = {each.arg: ast.unparse(each.value) for each in call.keywords}
    others = {None, "raw", "result_type", "by_row", "engine", "frame", "function"}
    return options.get("axis") in ("1", "'columns'") and others.isdisjoint(options)


def _takes_fields(program: Code, function: ast.expr, place: int, depth: int = 3) -> bool:
    bindings = program.bindings(function) if isinstance(function, ast.Name) else []
    node = bindings[0] if len(bindings) == 1 and isinstance(bindings[0], ast.FunctionDef) else function
    if not isinstance(node, ast.FunctionDef | ast.Lambda) or getattr(node, "decorator_list", None):
        return False
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)][place : place + 1]
    uses = [each for each in program.all(ast.Name, node) if each.id in names]
    return bool(names and depth) and _only_fields(program, uses, depth - 1)


def _only_fields(program: Code, uses: list[ast.Name], depth: int = 3) -> bool:
    if not importlib.util.find_spec("pandas"):
        return False
    from pandas import Series

    def reads_field(use: ast.Name) -> bool:
        match parent := program.parent(use):
            case ast.Subscript(slice=ast.Constant(value=str()) | ast.JoinedStr(), ctx=ast.Load()):
                return True
            case ast.Attribute(attr=name, ctx=ast.Load()):
                return not hasattr(Series, name) and not hasattr(dict, name)
            case ast.Call(args=args) if use in args and not any(isinstance(a, ast.Starred) for a in args):
                return _takes_fields(program, parent.func, args.index(use), depth)
        return False

    return all(map(reads_field, uses))
