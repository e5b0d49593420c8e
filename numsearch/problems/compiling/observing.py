"""What a program's variables held when it ran on training inputs."""

import ast
import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numsearch.core import Program, ProgramFailed
from numsearch.programs.code import Code
from numsearch.scorers.speedup import observer

Descriptions = Mapping[str, Sequence[Any]]
_Place = tuple[int, int, bool]


@dataclass(frozen=True)
class Seen:
    counts: Mapping[_Place, float] = field(default_factory=dict)
    variables: Mapping[_Place, Descriptions] = field(default_factory=dict)
    globals: Descriptions = field(default_factory=dict)

    def visits(self, statement: ast.stmt) -> float:
        """How often a statement ran in one call."""
        return self.counts.get(_place(statement), 0)

    def locals(self, program: Code, node: ast.stmt | ast.expr) -> Descriptions:
        """The variables before a statement, or at a call."""
        before = self.variables.get(_place(program.statement(node)), {})
        return {**before, **self.variables.get(_place(node), {})}


def _place(node: ast.stmt | ast.expr) -> _Place:
    return node.lineno, node.col_offset, isinstance(node, ast.stmt)


def observe(program: Program, entry: str, calls: list[bytes]) -> Seen:
    """Each call is a pickled tuple of arguments. Nothing is seen of a program that fails.

    An entry `Class.method` is called on an instance made with no arguments, and a call is its one argument.
    """
    try:
        with program.start(observer.__name__) as process:
            return _seen(*process.call("observe", program.source, entry, calls))
    except ProgramFailed:
        return Seen()


def observe_here(source: str, entry: str, arguments: Iterable[tuple[Any, ...]]) -> Seen:
    """Run a trusted source in this process."""
    return _seen(*observer.observe(None, source, entry, list(map(pickle.dumps, arguments))))


def _seen(counts: Any, variables: Any, outer: Any) -> Seen:
    return Seen(dict(counts), dict(variables), outer)
