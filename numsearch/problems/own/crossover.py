"""Programs that take some of their lines, or of their marked numbers, from each of two parents."""

import ast
import difflib
from collections.abc import Iterator
from random import Random

from numsearch.core import InputError
from numsearch.problems.own.constants import constants, with_values
from numsearch.programs.code import Code

_DRAWS = 12


def crossings(first: Code, second: Code, rng: Random) -> Iterator[str]:
    try:
        ours, theirs = constants(first), constants(second)
    except InputError:  # A model wrote a mark that makes no sense.
        return
    alike = _skeleton(first) == _skeleton(second)
    for _ in range(_DRAWS):
        if alike:
            values = [_between(a.value, b.value, rng) for a, b in zip(ours, theirs, strict=True)]
            yield with_values(first.source, ours, values)
        else:
            try:
                yield _without_unused_imports(Code(_mixed_lines(first.source, second.source, rng)))
            except SyntaxError:
                continue


def _skeleton(program: Code) -> list[str]:
    """The text between its constants."""
    edges = [0, *(edge for constant in constants(program) for edge in constant.span), None]
    return [program.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _between(ours: float, theirs: float, rng: Random) -> float:
    """Either value or, as in blend crossover, one on the line through both."""
    if ours == theirs or isinstance(ours, int) or isinstance(theirs, int) or rng.random() < 0.5:
        return rng.choice((ours, theirs))
    return float(f"{ours + rng.uniform(-0.5, 1.0) * (theirs - ours):.9g}")


def _mixed_lines(first: str, second: str, rng: Random) -> str:
    """Wherever the two differ, one side's lines; and the imports of both."""
    sides = first.split("\n"), second.split("\n")
    lines: list[str] = []
    for _, start, end, other_start, other_end in difflib.SequenceMatcher(None, *sides, False).get_opcodes():
        ours, theirs = sides[0][start:end], sides[1][other_start:other_end]
        if all(line.startswith(("import ", "from ")) or not line for line in (*ours, *theirs)):
            lines += ours + [line for line in theirs if line not in ours]
        elif len(ours) == len(theirs):
            lines += map(rng.choice, zip(ours, theirs, strict=True))
        else:
            lines += rng.choice((ours, theirs))
    return "\n".join(lines)


def _without_unused_imports(program: Code) -> str:
    used = {name.id for name in program.all(ast.Name)} | {"*", "annotations"}
    source = program.source
    for statement in reversed(program.tree.body):
        if isinstance(statement, ast.Import | ast.ImportFrom) and not any(
            (alias.asname or alias.name.partition(".")[0]) in used for alias in statement.names
        ):
            start, end = program.span(statement)
            source = source[:start] + source[end + 1 :] if source[end : end + 1] == "\n" else source
    return source
