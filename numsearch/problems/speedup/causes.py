"""Why the lines that take the time are still slow, for a run that exports the original."""

import ast
from collections.abc import Iterable, Mapping

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.speedup.shares import touched_lines
from numsearch.programs.code import Code
from numsearch.scorers.speedup.profiles import TimeProfile, line_text

_LEAST_SHARE, _MOST_LINES = 0.05, 5
_BLAS = ("numpy.linalg.", "scipy.linalg.", "numpy.dot", "numpy.matmul", "numpy.tensordot")
_PYTHON = ("math.", "itertools.", "functools.", "random.", "collections.")


def causes(
    source: str, profile: TimeProfile, rewrites: Iterable[Rewrite], refusals: Mapping[int, str]
) -> list[str]:
    """A sentence for each hot line. `refusals` say, by line, why it could not be compiled."""
    program, rewrites = Code(source), list(rewrites)
    hot = [(line, share) for line, share in profile.hot_lines[:_MOST_LINES] if line and share >= _LEAST_SHARE]
    found = (
        (share, line_text(source, line), _cause(program, line, rewrites, refusals)) for line, share in hot
    )
    return [f"{share:.0%} of the time is in `{text}`: {cause}." for share, text, cause in found]


def _cause(program: Code, line: int, rewrites: list[Rewrite], refusals: Mapping[int, str]) -> str:
    here = [node for node in program.nodes if getattr(node, "lineno", 0) == line]
    called = [program.meaning(node.func) for node in here if isinstance(node, ast.Call)]
    called = [name for name in called if "." in name and not name.startswith(_PYTHON)]
    matching = [r for r in rewrites if any(a <= line <= b for a, b in touched_lines(program.source, r))]
    sure = [rewrite for rewrite in matching if not rewrite.assumes]
    if sure:
        return (
            f"a rewrite applies ({sure[0].change}), but this run did not show it to be both right and faster"
        )
    if matching:
        return f"there is a faster way ({matching[0].change}), but only if {matching[0].assumes}"
    around = [
        outer
        for node in here[:1]
        for outer in (node, *program.ancestors(node))
        if isinstance(outer, ast.stmt)
    ]
    products = any(isinstance(getattr(node, "op", None), ast.MatMult) for node in here)
    in_blas = products or any(name.startswith(_BLAS) for name in called)
    # The nearest refusal counts: in the statement itself, or else in a loop or the function round it.
    nearest = [why for s in around for at, why in refusals.items() if s.lineno <= at <= (s.end_lineno or 0)]
    if nearest and (not in_blas or any(isinstance(outer, ast.For | ast.While) for outer in around)):
        return f"it stays in Python, because of {nearest[0]}"
    if in_blas:
        return "it is already in BLAS or LAPACK, so only fewer or smaller calls help"
    if called:
        return f"it is spent inside `{called[0]}`, for which the rules know no faster way; a model may"
    return "no rule applies to it; a model may find another algorithm"
