"""What a program's variables held when it ran on training inputs."""

import ast
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numsearch.core import Attempt, Problem, Program, ProgramFailed
from numsearch.programs.code import Code
from numsearch.scorers.speedup import observer

Calls = Callable[[Problem], list[bytes]]
"""Gives a few training calls, each a pickled pair of arguments and keywords. It must itself pickle."""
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


@dataclass(frozen=True)
class Observation:
    """A job for `Attempt.experiment`, which calls a function of the observer."""

    function: str
    args: tuple[Any, ...]
    calls: Calls

    def __call__(self, problem: Problem, program: Program) -> Any:
        with program.start(observer.__name__) as process:
            return process.call(self.function, *self.args, self.calls(problem))


def observe(attempt: Attempt, entry: str, calls: Calls, source: str | None = None) -> Seen:
    """Run the parent, or another source. Nothing is seen of one that fails.

    An entry `Class.method` is called on an instance made with no arguments.
    """
    source = attempt.parent.source if source is None else source
    if attempt.experiment is None:
        return Seen()
    try:
        return _seen(*attempt.experiment(Observation("observe", (source, entry), calls), source))
    except ProgramFailed:
        return Seen()


def observe_here(source: str, entry: str, arguments: Iterable[tuple[Any, ...]]) -> Seen:
    """Run a trusted source in this process."""
    return _seen(*observer.observe(None, source, entry, [pickle.dumps((each, {})) for each in arguments]))


def _seen(counts: Any, variables: Any, outer: Any) -> Seen:
    return Seen(dict(counts), dict(variables), outer)
