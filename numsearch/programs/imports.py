"""Makes a program's optional imports fail everywhere as they do in the sandbox."""

import ast

from numsearch.core import Problem
from numsearch.programs.names import source_lines
from numsearch.programs.source import guarded_imports, imported_modules, may_import, parse


def with_guards_settled(source: str, problem: Problem) -> str:
    """Each guarded import of what is not allowed becomes a `raise`.

    Otherwise an export would, wherever that package is installed, take a path that was never scored.
    """
    try:
        statements = guarded_imports(parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
    lines = [line.encode() for line in source_lines(source)]
    for node in sorted(statements, key=_position, reverse=True):
        if refused := [name for name in imported_modules(node) if not may_import(name, problem)]:
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            raised = f'raise ModuleNotFoundError("{refused[0]} was not allowed in the search")'.encode()
            lines[first : last + 1] = [
                lines[first][: node.col_offset] + raised + lines[last][node.end_col_offset :]
            ]
    return b"".join(lines).decode()


def _position(node: ast.stmt) -> tuple[int, int]:
    return node.lineno, node.col_offset
