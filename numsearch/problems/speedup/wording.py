"""What a model, and the reader of an export, are told about the task."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from numsearch.scorers.speedup.counterexamples import SOLVERS

_FUNCTION = """\
Make the function `{entry}` faster. The program must define it, with the same signature. The arguments of \
one call: {sample}

The first program is the reference. The result must have the same containers, classes, shapes and dtypes as \
the reference's, with {accepts}. Arguments must be left as the reference leaves them, and the same text \
and files written. It is also called with empty, short, transposed and aliased arrays, NaN, infinity, \
huge and tiny values and other dtypes, and must then return or raise what the reference does. So test what \
you rely on, and keep the reference's code for the other cases."""

_TASK = """\
Make `Solver().solve(problem)` faster. The program must define `class Solver` with the method \
`solve(self, problem, **kwargs)`. A long list of numbers may come as a list or as a float64 array, and both \
must work. One problem: {sample}

The first program is the reference. An answer must pass this check: {accepts}. Where that allows it, \
an array may stand for a list. Where the description and the reference differ, follow the reference. The \
time includes making the Solver and one pass over the containers of the answer. Write a \
last line `# [assumes] ...` for each property of the input that you rely on without checking."""

_SCORING = """\
The score is the reference's time divided by the program's, on one core, on instances that the program has \
never seen. One wrong answer fails it. Importing and the first call are not timed. Work done outside the \
call counts against it.

End the program with a line `# [changed] ...` for each way in which it differs from the reference."""


def brief(facts: Mapping[str, Any]) -> str:
    template = _FUNCTION if facts["kind"] == "function" else _TASK
    parts = (
        template.format_map({"sample": facts["example"], **facts}),  # Older runs stored only an outline.
        facts.get("description") and f"The task's description:\n\n{facts['description']}",
        facts.get("checker") and f"Its checker, in which `solve` is the reference:\n\n{facts['checker']}",
        _SCORING,
    )
    return "\n\n".join(filter(None, parts))


def domain(facts: Mapping[str, Any]) -> str:
    if facts["kind"] == "function":
        drawn = f"arguments from {facts['drawn_by']}, such as {facts['example']}"
    else:
        drawn = f'instances of size {facts["size"]}, timed by AlgoTune\'s protocol ("plain" is the bare call)'
    return f"{drawn}. The check: {facts['accepts']}"


def tolerance(rtol: float, source: str) -> str:
    words = f"each number within {rtol:g} of its own size, unless the original has lost it to rounding"
    return words + ", or within the error of the original's solver" * bool(SOLVERS.search(source))


def outline(value: Any, depth: int = 3) -> str:
    """The form of a value, in few words and with none of its numbers."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}[{' x '.join(map(str, value.shape))}]"
    if not depth or type(value) not in (dict, list, tuple) or not value:
        return type(value).__name__
    if isinstance(value, dict):
        named = len(value) <= 12 and all(isinstance(key, str) for key in value)
        fields = (f"{key!r}: {outline(item, depth - 1)}" for key, item in value.items())
        return f"{{{', '.join(fields)}}}" if named else f"a dict of {len(value)} items"
    if isinstance(value, tuple) and len(value) <= 12:
        return f"({', '.join(outline(item, depth - 1) for item in value)})"
    return f"a {type(value).__name__} of {len(value)} {outline(value[0], depth - 1)}"
