"""Finds the pieces of a program that are worth compiling and can be, and says why the others cannot."""

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeGuard

from numsearch.problems.compiling.callbacks import FLOAT, callback, lines_of
from numsearch.problems.compiling.finishing import resolved
from numsearch.problems.compiling.observing import Seen
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.regions import Region, translated_expression
from numsearch.problems.compiling.writer import FunctionWriter
from numsearch.problems.rewrites import Rewrite
from numsearch.programs.code import Code, argument
from numsearch.programs.edit import Edit
from numsearch.programs.names import Comprehension

# Entering compiled code costs about as much as this many statements of Python.
_LEAST_WORK = 50
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "property"}
_GUARD = "numsearch.seeds.compiled.guards."
_SOLVERS = {
    "scipy.integrate.quad": ("func", 3),
    "scipy.optimize.minimize_scalar": ("fun", 3),
    **{f"scipy.optimize.{name}": ("f", 3) for name in ("brentq", "brenth", "bisect", "ridder")},
}


@dataclass
class Translations:
    compiled: list[Rewrite] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)


def translations(program: Code, seen: Seen) -> Translations:
    """The most promising first. Code that never ran has neither a translation nor a refusal."""
    finder = _Finder(program, seen)
    for function in program.all(ast.FunctionDef):
        outers = [
            each for each in (function, *program.ancestors(function)) if isinstance(each, ast.FunctionDef)
        ]
        if {program.meaning(d) for each in outers for d in each.decorator_list} <= _PLAIN_DECORATORS:
            finder.explore(function.body[ast.get_docstring(function) is not None :])
    found = list({each.source: each for each in finder.found.compiled}.values())
    # What a larger piece would cover is tried after it.
    ranked = [
        replace(each, promise=each.promise**0.5)
        if any(each.lines < other.lines and other.promise >= each.promise for other in found)
        else each
        for each in found
    ]
    refusals = sorted(set(finder.found.refusals), key=lambda each: (each.line, each.construct))
    return Translations(sorted(ranked, key=lambda each: -each.promise), refusals)


class _Finder:
    def __init__(self, program: Code, seen: Seen) -> None:
        self.program, self.seen, self.found = program, seen, Translations()

    def explore(self, block: Sequence[ast.stmt]) -> None:
        # What follows a return of compiled code's result is only its way out.
        ends = (n for n, s in enumerate(block) if self._is_way_in(s) and isinstance(s.body[0], ast.Return))
        block = block[: next(ends, None)]
        for is_movable, group in itertools.groupby(filter(self.seen.visits, block), self._is_movable):
            statements = list(group)
            if not is_movable:
                for statement in statements:
                    self._descend(statement)
                continue
            # Statements that never ran stay with the run that reaches them.
            last = (
                block[-1]
                if not any(map(self.seen.visits, block[block.index(statements[-1]) + 1 :]))
                and all(map(self._is_movable, block[block.index(statements[-1]) :]))
                else statements[-1]
            )
            self._run(block[block.index(statements[0]) : block.index(last) + 1])

    def _is_movable(self, statement: ast.stmt) -> bool:
        """Whether it has its lines to itself, can be indented, and is not the call of compiled code."""
        program, (start, end) = self.program, self.program.span(statement)
        before, after = program.source[:start].rpartition("\n")[2], program.source[end:].partition("\n")[0]
        alone = (
            not before.strip()
            and not after.partition("#")[0].strip()
            and not program.text(statement).startswith("elif")
        )
        texts = [
            n
            for n in ast.walk(statement)
            if isinstance(n, ast.Constant | ast.JoinedStr) and not isinstance(program.parent(n), ast.Expr)
        ]
        return alone and all(n.lineno == n.end_lineno for n in texts) and not self._is_compiled(statement)

    def _is_way_in(self, statement: ast.stmt) -> TypeGuard[ast.If]:
        return isinstance(statement, ast.If) and self._is_compiled(statement.test)

    def _is_compiled(self, node: ast.AST) -> bool:
        program = self.program
        names = program.all(ast.Name, node)
        marks = (
            d
            for name in names
            for each in program.bindings(name)
            for d in getattr(each, "decorator_list", ())
        )
        return any(program.meaning(each).startswith(_GUARD) for each in marks)

    def _run(self, run: Sequence[ast.stmt], narrows: bool = True) -> None:
        if not any(
            isinstance(n, ast.For | ast.While | ast.BinOp | ast.AugAssign | ast.Call | Comprehension)
            for s in run
            for n in ast.walk(s)
        ):
            return
        region = Region(self.program, run)
        out, source = region.translated(self.seen)
        if source:
            function = region.function
            whole = list(run) == function.body[ast.get_docstring(function) is not None :]
            self._offer(out, source, run[0], len(run) > 1, whole)
            for statement in run if narrows and len(run) > 1 else ():
                if isinstance(statement, ast.For | ast.While):
                    self._run([statement], narrows=False)
            for statement in run if narrows else ():
                self._callbacks(statement)
            return
        if not narrows:
            return
        refusals = out.assembly.refusals
        real = {statement: refusal for statement, refusal in refusals.items() if refusal.construct}
        self.found.refusals += [
            each
            for statement, each in real.items()
            if not isinstance(statement, ast.Return | ast.Break | ast.Continue)
            or out.program.summary(statement) != each.construct
        ]
        culprits = [next(iter(refusals))] if not real else list(real)
        blamed = {each for culprit in culprits for each in (culprit, *self.program.ancestors(culprit))}
        for is_blamed, group in itertools.groupby(run, blamed.__contains__):
            if is_blamed:
                for statement in group:
                    # A loop may fail only for what came before it, which can instead be passed in.
                    is_loop = isinstance(statement, ast.For | ast.While)
                    self._run([statement]) if is_loop and len(run) > 1 else self._descend(statement)
            elif len(part := list(group)) < len(run) and self.seen.visits(part[0]):
                self._run(part)

    def _descend(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) or self._is_way_in(statement):
            return
        for name in ("body", "orelse", "finalbody"):
            self.explore(getattr(statement, name, []))
        if not hasattr(statement, "body") and not self._is_compiled(statement):
            self._expressions(statement)
            self._callbacks(statement)

    def _expressions(self, outer: ast.AST) -> None:
        for node in ast.iter_child_nodes(outer):
            is_applied = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("apply", "map")
            has_loop = isinstance(node, ast.Call) and any(
                isinstance(each, Comprehension) for each in node.args
            )
            if isinstance(node, ast.expr) and (
                is_applied or has_loop or isinstance(node, ast.ListComp | ast.DictComp)
            ):
                out, source = translated_expression(self.program, self.seen, node)
                self.found.refusals += [each for each in out.assembly.refusals.values() if each.construct]
                if source:
                    self._offer(out, source, node)
                    continue
            if not isinstance(node, ast.Lambda | Comprehension | ast.JoinedStr):
                self._expressions(node)

    def _offer(
        self,
        out: FunctionWriter,
        source: str,
        start: ast.stmt | ast.expr,
        is_run: bool = False,
        whole: bool = False,
    ) -> None:
        statements, seen = out.assembly.statements, self.seen
        work = sum(map(seen.visits, statements)) / max(seen.visits(self.program.statement(start)), 1e-9)
        hidden = (
            bool(out.assembly.series_of)
            or any(isinstance(n, Comprehension) for s in statements for n in ast.walk(s))
            or any(text.startswith("NAME = lib.") for text in out.assembly.definitions)
        )
        if work >= _LEAST_WORK or hidden:
            promise = 30.0
        elif out.assembly.fused:
            promise = 3.0 if work > len(statements) else 1.5
        else:
            return
        place, what = self.program.place(start), self.program.summary(start)
        subject = place if whole else f"{'the code from ' * is_run}{what} in {place}"
        self._add(source, subject, promise, lines_of(out), "".join(out.assembly.remarks))

    def _add(self, source: str, subject: str, promise: float, lines: frozenset[int], more: str = "") -> None:
        change = f"{subject} is compiled with Numba{more}"
        self.found.compiled.append(Rewrite(source, subject, change, promise=promise, lines=lines))

    def _callbacks(self, statement: ast.stmt) -> None:
        """Where the loop stays in Python, scipy's own solver can still call a compiled function."""
        for call, (name, place) in self._solver_calls(statement):
            function, extra = argument(call, 0, name), argument(call, place, "args")
            if not isinstance(function, ast.Name | ast.Lambda | ast.Attribute) or any(
                k.arg is None for k in call.keywords
            ):
                continue
            edit = Edit(self.program)
            try:
                made = callback(
                    self.program,
                    self.seen,
                    edit,
                    function,
                    [FLOAT],
                    getattr(extra, "elts", [ast.Starred(extra)] if extra else []),
                )
            except Refusal as refusal:
                self.found.refusals.append(refusal)
                continue
            start = resolved(
                edit, f"lib.plain_callback({made.kernel}, {made.result}, {made.extras})"
            ).removesuffix(")")
            edit.replace(function, f"{start}, {self.program.text(function)})")
            subject = f"the function that {self.program.summary(call)} calls in {self.program.place(call)}"
            self._add(edit.source(), subject, 2.0, made.lines | {call.lineno})

    def _solver_calls(self, statement: ast.stmt) -> Iterator[tuple[ast.Call, tuple[str, int]]]:
        for call in self.program.all(ast.Call, statement):
            if (meaning := self.program.meaning(call.func)) in _SOLVERS and self.seen.visits(
                self.program.statement(call)
            ):
                yield call, _SOLVERS[meaning]
