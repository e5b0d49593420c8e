"""The names that single nodes and statements bind. `scopes` says which variables they stand for."""

import ast
import io
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def source_lines(source: str) -> list[str]:
    """Split where Python's parser does; `str.splitlines` also splits at form feeds."""
    return io.StringIO(source, newline=None).readlines()


def bound_name(node: ast.AST) -> str | None:
    """The name that this one node binds, if any. To Python's scoping rules, `del` binds too."""
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return alias_name(node)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None


def in_scope(code: ast.AST) -> Iterator[ast.AST]:
    """A node and what is in it, in order, short of the insides of nested scopes."""
    waiting = [code]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, Definition | ast.Lambda | Comprehension):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def bound_by(code: ast.AST) -> Iterator[str]:
    """The names that a statement gives a value in its own scope."""
    for node in in_scope(code):
        if (name := bound_name(node)) and not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)):
            yield name


def names_in(code: ast.AST) -> set[str]:
    """Every variable that the code mentions, in any scope."""
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


def alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
