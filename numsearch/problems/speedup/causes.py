"""Why the lines that take the time are still slow, for a run that exports the original."""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from numsearch.core import Measurement, Program, ProgramFailed, Score, Splits
from numsearch.problems.compiling.equation_syntax import SOLVERS
from numsearch.problems.compiling.observing import Seen
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.search import translations
from numsearch.problems.rewrites import Rewrite, odes, rewrites, typed_rewrites
from numsearch.problems.speedup.shares import touched_lines
from numsearch.programs.code import Code
from numsearch.scorers.speedup.judge import SpeedJudge
from numsearch.scorers.speedup.notes import Notes, one_line
from numsearch.scorers.speedup.profiles import TimeProfile, line_text

# Lines are explained until they hold this share of the time.
_ENOUGH, _MOST_LINES, _LONGEST_FATE = 0.9, 6, 300
_BLAS = ("numpy.linalg.", "scipy.linalg.", "numpy.dot", "numpy.matmul", "numpy.tensordot")
_PYTHON = ("math.", "itertools.", "functools.", "random.", "collections.")
_NO_PROFILE = (
    "No line stands out in the profile: the time is spread thinly, or goes into passing the data. "
    "Larger inputs would show more."
)


@dataclass(frozen=True)
class ExplainingJudge:
    """The reference's test says why it is still slow, which is shown if nothing beat it."""

    judge: SpeedJudge
    observe: Callable[[Program], Seen]
    _fates: dict[str, str] = field(default_factory=dict)
    """By the words for a change, what came of it when this process last measured it."""

    def both(self, program: Program, splits: Splits) -> Score:
        try:
            score = self.judge.both(program, splits)
        except ProgramFailed as error:
            self._keep(program, f"it failed: {error.failure.detail}")
            raise
        gained = "it gained in the search, but did not pass the final test"
        self._keep(program, gained if score.train.score > 1 else "it was not clearly faster")
        return score

    def __call__(self, program: Program, cases: Any) -> Measurement:
        measured = self.judge(program, cases)
        if program.split != "test" or program.source != program.baseline.source:
            return measured
        code, seen = Code(program.source), self.observe(program)
        found = [
            *((each.line, each) for each in translations(code, seen).refusals),
            *odes.refusals(code, seen),
        ]
        refusals = {line: _in_words(code, each) for line, each in found}
        offered = [*rewrites(code.source), *typed_rewrites(code.source, seen)]
        reasons = causes(code, TimeProfile(measured.evidence["profile"]), offered, refusals, self._fates)
        return replace(measured, remarks=(*measured.remarks, *reasons))

    def _keep(self, program: Program, fate: str) -> None:
        if not program.foreign and (changes := Notes.read(program.source).changes):
            self._fates[changes[-1]] = one_line(fate)[:_LONGEST_FATE].rstrip(".")


def _in_words(program: Code, refusal: Refusal) -> str:
    """The program is a cut of the user's file, so a line's number would mislead."""
    text = line_text(program.source, refusal.line)
    return f"`{text}`, where {refusal.construct} cannot be compiled; {refusal.advice}"


def causes(
    program: Code,
    profile: TimeProfile,
    offered: Iterable[Rewrite],
    refusals: Mapping[int, str],
    fates: Mapping[str, str],
) -> list[str]:
    """A sentence for each hot line. `refusals` say, by line, why it could not be compiled."""
    spans = {rewrite: touched_lines(program.source, rewrite) for rewrite in offered}
    sentences, covered = [], 0.0
    for line, share in [each for each in profile.hot_lines if each[0]][:_MOST_LINES]:
        if covered < _ENOUGH:
            matching = [r for r, touched in spans.items() if any(a <= line <= b for a, b in touched)]
            stack, cause = _stack(profile, line), _tried(matching, fates)
            loops = [each for each in _around(program, stack) if isinstance(each, ast.For | ast.While)]
            if cause and (obstacles := _within(loops, refusals)):
                cause += f". The loop around it stays in Python, because of {obstacles[0]}"
            cause = cause or _untried(program, stack, refusals)
            sentences.append(f"{share:.0%} of the time is in `{line_text(program.source, line)}`: {cause}.")
        covered += share
    return sentences or [_NO_PROFILE]


def _stack(profile: TimeProfile, line: int) -> list[int]:
    """The line, and then those from which it was mostly called."""
    ranges, _ = max(
        (each for each in profile.shares if each[0] and each[0][0][0] == line), key=lambda e: e[1]
    )
    return [first for first, _ in ranges]


def _tried(matching: list[Rewrite], fates: Mapping[str, str]) -> str:
    sure = [one_line(rewrite.change) for rewrite in matching if not rewrite.assumes]
    if tried := [change for change in sure if change in fates]:
        return f"a version in which {tried[0]} was tried, and {fates[tried[0]]}"
    if sure:
        return f"the rules have a version in which {sure[0]}, but this run did not show it to be faster"
    if matching:
        return f"there is a faster way ({matching[0].change}), but only if {matching[0].assumes}"
    return ""


def _nodes(program: Code, line: int) -> list[ast.AST]:
    return [node for node in program.nodes if getattr(node, "lineno", 0) == line]


def _around(program: Code, stack: list[int]) -> list[ast.stmt]:
    """The statement itself, the loops and the function round it, and then those of each caller."""
    firsts = (node for line in stack for node in _nodes(program, line)[:1])
    return [s for node in firsts for s in (node, *program.ancestors(node)) if isinstance(s, ast.stmt)]


def _within(statements: Iterable[ast.stmt], refusals: Mapping[int, str]) -> list[str]:
    return [why for s in statements for at, why in refusals.items() if s.lineno <= at <= (s.end_lineno or 0)]


def _untried(program: Code, stack: list[int], refusals: Mapping[int, str]) -> str:
    here, around = _nodes(program, stack[0]), _around(program, stack)
    called = [program.meaning(node.func) for node in here if isinstance(node, ast.Call)]
    called = [name for name in called if "." in name and not name.startswith(_PYTHON)]
    # A method of an object that the translator refused by name, such as a cipher or a fitted model.
    methods = [ast.unparse(node.func) for node in here if isinstance(node, ast.Call)]
    called += [name for name in methods if "." in name and f"`{name}`" in refusals.get(stack[0], "")]
    products = any(isinstance(getattr(node, "op", None), ast.MatMult) for node in here)
    in_blas = products or any(name.startswith(_BLAS) for name in called)
    nearest = _within(around, refusals)
    # Outside a loop, compiling would not spare the work of another library's routine.
    elsewhere = in_blas or any(not name.startswith(("numpy.", *SOLVERS)) for name in called)
    if nearest and (not elsewhere or any(isinstance(outer, ast.For | ast.While) for outer in around)):
        return f"it stays in Python, because of {nearest[0]}"
    if in_blas:
        return "it is already in BLAS or LAPACK, so only another algorithm or fewer calls can help"
    if called:
        return f"it is spent inside `{called[0]}`, for which the rules know no faster way; a model may"
    return "no rule applies to it; a model may find another algorithm"
