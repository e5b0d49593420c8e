"""Which of a module's top-level statements a function needs."""

import ast
from collections.abc import Callable, Iterable, Iterator

from numsearch.programs.names import alias_name, bound_by, bound_name, globals_in, in_scope, source_lines

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Calls that set up a library, and so can change what a function does.
_SETTINGS = {"seed", "seterr", "setrecursionlimit", "filterwarnings", "simplefilter"}


def is_main_block(statement: ast.stmt) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(statement, ast.If) and ast.unparse(statement.test) in tests and not statement.orelse


def needed(body: list[ast.stmt], names: Iterable[str], also: Callable[[ast.stmt], bool]) -> list[ast.stmt]:
    """The statements that `also` picks, those that bind or store into the names, and all that these need."""
    wanted, kept = set(names), set[ast.stmt]()
    touched = {
        statement: {*map(bound_name, in_scope(statement)), *_stored_into(statement)} for statement in body
    }
    while new := [
        s for s in body if s not in kept and not is_main_block(s) and (touched[s] & wanted or also(s))
    ]:
        kept.update(new)
        wanted.update(name for statement in new for name in globals_in(statement))
    return [statement for statement in body if statement in kept]


def is_setting(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "__future__"
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in _SETTINGS


def pruned(source: str, name: str, also: Callable[[ast.stmt], bool] = is_setting) -> str:
    """What `name` needs of a source, as it was written, with the imports at the top."""
    kept = needed(ast.parse(source).body, [name], also)
    wanted = {name}.union(*map(globals_in, kept))
    imports = [statement for statement in kept if isinstance(statement, ast.Import | ast.ImportFrom)]
    for item in imports:
        item.names = [alias for alias in item.names if alias_name(alias) in wanted or is_setting(item)]
    others = [statement for statement in kept if statement not in imports]
    rebound = {name for statement in others for name in bound_by(statement)}
    movable = [statement for statement in imports if rebound.isdisjoint(bound_by(statement))]
    head = "\n".join(dict.fromkeys(map(ast.unparse, movable)))
    lines, pieces, end = source_lines(source), [head], 0
    roomy = True
    for statement in (statement for statement in kept if statement not in movable):
        first = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ()))) - 1
        start = first
        while start > max(end, 2) and lines[start - 1].startswith("#"):  # The first two may be directives.
            start -= 1
        text = "".join(lines[first : statement.end_lineno]).rstrip("\n")
        if statement in imports or statement.col_offset or _rest_of_line(lines, statement).startswith(b";"):
            text = ast.unparse(statement)
        gap = 2 if roomy or isinstance(statement, DEFINITIONS) else min(start - end, 1)
        pieces.append("\n" * gap + "".join(lines[start:first]) + text)
        roomy, end = isinstance(statement, DEFINITIONS), statement.end_lineno or 0
    return "\n".join(pieces).strip() + "\n"


def _rest_of_line(lines: list[str], statement: ast.stmt) -> bytes:
    return lines[(statement.end_lineno or 1) - 1].encode()[statement.end_col_offset :].lstrip()


def _stored_into(statement: ast.stmt) -> Iterator[str]:
    """The `x` of `x[i] = ...` and `x.a = ...`."""
    for node in () if isinstance(statement, DEFINITIONS) else ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            while isinstance(node, ast.Attribute | ast.Subscript):
                node = node.value
            if isinstance(node, ast.Name):
                yield node.id
