"""Compiling a function, a run of its statements, or what a solver calls, with Numba."""

from collections.abc import Iterator

from numsearch.problems.compiling.observing import Seen
from numsearch.problems.compiling.search import translations
from numsearch.problems.rewrites import Rewrite
from numsearch.programs.code import Code


def rewrites(program: Code, seen: Seen) -> Iterator[Rewrite]:
    yield from translations(program, seen).compiled
