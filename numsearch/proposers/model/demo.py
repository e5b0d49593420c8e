"""Drops the demonstration with which models end a program. It would run on every import of the solver."""

import ast
from collections import Counter

from numsearch.programs.names import bound_name, in_scope, names_in, source_lines


def without_demo(source: str, module: ast.Module, entry: str) -> str:
    """Cuts the last statements, as far back as they only print, or only prepare what is printed."""
    kept, printed = list(module.body), set[str]()
    users = Counter(name for statement in kept for name in _globals_used(statement))
    while kept and kept[-1].col_offset == 0 and entry not in map(bound_name, ast.walk(kept[-1])):
        users.subtract(_globals_used(kept[-1]))
        targets = set(filter(None, map(bound_name, ast.walk(kept[-1]))))
        if any(users[name] for name in targets):
            break
        if not (_only_shows(kept[-1]) or (isinstance(kept[-1], ast.Assign) and targets & printed)):
            break
        printed |= names_in(kept.pop())
    if len(kept) in (0, len(module.body)):
        return source
    return "".join(source_lines(source)[: kept[-1].end_lineno])


def _globals_used(statement: ast.stmt) -> set[str]:
    """Coarser than `globals_in`, but with no recursion, which a reply's long formula could exhaust."""
    if isinstance(statement, ast.FunctionDef):
        within = [node for part in (statement.args, *statement.body) for node in in_scope(part)]
        if not any(isinstance(node, ast.Global) for node in within):
            return names_in(statement) - set(map(bound_name, within))
    return names_in(statement)


def _only_shows(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), orelse=[]):
            return True
        case ast.For(body=body, orelse=[]):
            return all(map(_only_shows, body))
    return False
