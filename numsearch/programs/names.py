"""The module-level names of a program: which it binds, which it reads, and how to change them in place."""

import ast
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from numsearch.programs.source import parse

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def source_lines(source: str) -> list[str]:
    """Split where Python's parser does; `str.splitlines` also splits at form feeds."""
    return io.StringIO(source, newline=None).readlines()


def only_statements(source: str, module: ast.Module, kept: Sequence[ast.stmt]) -> str:
    """The source without the module's other statements. Comments stay, unless statements share a line."""

    def rows(statement: ast.stmt) -> range:
        return range(statement.lineno - 1, statement.end_lineno or statement.lineno)

    dropped = {row for statement in module.body if statement not in kept for row in rows(statement)}
    if any(row in dropped for statement in kept for row in rows(statement)):
        return "\n".join(map(ast.unparse, kept))
    return "".join(line for row, line in enumerate(source_lines(source)) if row not in dropped).strip()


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
    return None


def in_scope(code: ast.AST) -> Iterator[ast.AST]:
    """A node and what is in it, in order, short of the insides of nested scopes."""
    waiting = [code]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.Lambda, *_COMPREHENSIONS)):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def bound_by(code: ast.AST) -> Iterator[str]:
    """The names that a statement gives a value in its own scope."""
    for node in in_scope(code):
        if (name := bound_name(node)) and not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)):
            yield name


def names_in(code: ast.AST) -> set[str]:
    """Every variable that the code mentions, in any scope."""
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


def globals_in(code: ast.AST) -> tuple[str, ...]:
    """The names that a statement or an expression reads from its module, in a fixed order."""
    return tuple(dict.fromkeys(node.id for node in global_variables(code)))


def global_variables(code: ast.AST) -> Iterator[ast.Name]:
    """Each place where the code reads or assigns a variable of its module."""
    return (node for node in _global_uses(code, frozenset()) if isinstance(node, ast.Name))


def renamed(source: str, names: Mapping[str, str]) -> str:
    """The source with these module-level names changed. Locals, attributes and comments stay as they are."""
    if not names:
        return source
    lines = [line.encode() for line in source_lines(source)]
    edits = []
    for node in _global_uses(parse(source), frozenset()):
        if isinstance(node, ast.Name) and node.id in names:
            edits.append((node.lineno, node.col_offset, node.end_col_offset, names[node.id]))
        elif isinstance(node, ast.alias) and alias_name(node) in names:
            new = f"{node.name} as {names[alias_name(node)]}"
            edits.append((node.lineno, node.col_offset, node.end_col_offset, new))
        elif isinstance(node, ast.Global):
            new = "global " + ", ".join(names.get(name, name) for name in node.names)
            edits.append((node.lineno, node.col_offset, node.end_col_offset, new))
        elif isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and node.name in names:
            for found in itertools.islice(re.finditer(rb"(?:def|class)\s+(\S)", lines[node.lineno - 1]), 1):
                edits.append(
                    (node.lineno, found.start(1), found.start(1) + len(node.name.encode()), names[node.name])
                )
    for row, start, end, new in sorted(edits, reverse=True):
        lines[row - 1] = lines[row - 1][:start] + new.encode() + lines[row - 1][end:]
    return b"".join(lines).decode()


def alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _global_uses(
    node: ast.AST, hidden: frozenset[str], members: frozenset[str] = frozenset()
) -> Iterator[ast.AST]:
    """The nodes that read or bind a module-level name. A class's `members` hide one only in its own body."""
    if isinstance(node, ast.Global):
        yield node
    elif isinstance(node, (ast.Name, ast.alias, *_FUNCTIONS, ast.ClassDef)):
        name = node.id if isinstance(node, ast.Name) else next(bound_by(node))
        if name not in hidden and name not in members:
            yield node
    body: list[ast.AST] = []
    if isinstance(node, (*_FUNCTIONS, ast.Lambda)):
        body = list(node.body) if isinstance(node.body, list) else [node.body]
        local = {argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
        local.update(name for statement in body for name in bound_by(statement))
        local -= {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
        for statement in body:
            yield from _global_uses(statement, hidden | local)
    elif isinstance(node, ast.ClassDef):
        body = list(node.body)
        own: frozenset[str] = frozenset()
        for statement in body:
            earlier, own = own, own.union(bound_by(statement))
            # In `sigma = sigma`, the right side is still the module's.
            simple = isinstance(statement, (ast.Assign, ast.AnnAssign, *_FUNCTIONS))
            members_bound = set(filter(bound_name, in_scope(statement)))
            uses = _global_uses(statement, hidden, earlier if simple else own)
            yield from (use for use in uses if use not in members_bound)
    elif isinstance(node, _COMPREHENSIONS):
        first = node.generators[0]  # Its iterable is evaluated outside the comprehension.
        body = [first]
        yield from _global_uses(first.iter, hidden, members)
        hidden |= {name for clause in node.generators for name in bound_by(clause.target)}
        for part in (first.target, *first.ifs):
            yield from _global_uses(part, hidden)
    for child in ast.iter_child_nodes(node):
        if child not in body:
            yield from _global_uses(child, hidden, members)
