"""How much of a program's time lies in the statements that a rewrite touches."""

import ast
from collections import defaultdict

from numsearch.problems.rewrites import Rewrite
from numsearch.programs.source import parse
from numsearch.scorers.speedup.profiles import Shares


def touched_lines(source: str, rewrite: Rewrite) -> list[tuple[int, int]]:
    """The first and last line of each statement that is changed, moved or taken over."""
    if rewrite.lines:
        return [(line, line) for line in sorted(rewrite.lines)]
    after = _statements(rewrite.source)
    return [
        span for key, spans in _statements(source).items() if len(after[key]) < len(spans) for span in spans
    ]


def touched_share(source: str, rewrite: Rewrite, profile: Shares) -> float:
    """An upper bound, which is 1 where nothing is known."""
    touched = touched_lines(source, rewrite)
    if not (touched and profile):
        return 1.0
    hits = (
        share
        for ranges, share in profile
        if any(low <= last and first <= high for low, high in ranges for first, last in touched)
    )
    return min(sum(hits), 1.0)


def _statements(source: str) -> defaultdict[tuple[str, str], list[tuple[int, int]]]:
    """The lines of each statement, by its function and its text. A compound statement stands for its head."""
    found: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)

    def visit(node: ast.AST, owner: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef):
                visit(child, f"{owner} {child.name} {list(map(ast.unparse, child.decorator_list))}")
            elif not isinstance(child, ast.expr):
                if owner and isinstance(child, ast.stmt):
                    body = getattr(child, "body", None)
                    last = max(body[0].lineno - 1, child.lineno) if body else child.end_lineno or child.lineno
                    found[owner, ast.unparse(child).partition("\n")[0]].append((child.lineno, last))
                visit(child, owner)

    visit(parse(source), "")
    return found
