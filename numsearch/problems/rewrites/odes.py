"""Single calls of `solve_ivp` and `odeint`, with a compiled right-hand side."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from numsearch.problems.compiling.callbacks import FLOAT, VECTOR, CompiledCallback, callback, lines_of
from numsearch.problems.compiling.equation_syntax import ODEINT, SOLVERS, counts_read
from numsearch.problems.compiling.equations import ONLY_LAST, TIGHTER
from numsearch.problems.compiling.observing import Seen
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.regions import translated_expression
from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site, uses_of
from numsearch.programs.code import Code, argument

_PLAIN_OPTIONS = {"fun", "t_span", "y0", "method", "t_eval", "args", "rtol", "atol", "first_step", "max_step"}
_PURE = re.compile(r"(math|numpy)\.\w+|float|int|len|tuple")
# What the translator may choose, each with its promise. Each is under that of compiling the loop around it.
_TRANSLATIONS = {(): 22, (TIGHTER,): 9, (ONLY_LAST,): 20, (TIGHTER, ONLY_LAST): 8}

_SLOPE = """\
@{kernel}(nogil=False)
def {name}(extras, out, t, y):
    {compiled}({leading}, out, extras)
    for value in out:
        {finite}(value)


"""


@dataclass(frozen=True)
class _Way:
    """A library's integrator, which calls the compiled function."""

    integrator: str
    words: str
    promise: float
    is_tighter: bool = False


_SAME = " and is solved by the same method in the package CyRK"
_BY_CYRK = _Way("by_cyrk", _SAME, 15)
_WITH_EVENTS = _Way("by_cyrk_with_events", _SAME, 12)


def rewrites(program: Code, seen: Seen) -> Iterator[Rewrite]:
    for call in _calls(program, seen):
        yield from _translated(program, seen, call)
        with contextlib.suppress(Refusal):
            for way in _ways(program, call):
                yield _rewritten(program, seen, call, way)


def refusals(program: Code, seen: Seen) -> Iterator[tuple[int, Refusal]]:
    """The line of each call that has no rewrite, and why."""
    for call in _calls(program, seen):
        try:
            _rewritten(program, seen, call, _ways(program, call)[0])
        except Refusal as refusal:
            if not any(_translated(program, seen, call)):
                yield call.lineno, replace(refusal, line=refusal.line or call.lineno)


def _calls(program: Code, seen: Seen) -> list[ast.Call]:
    return [call for call in program.calls(*SOLVERS) if seen.visits(program.statement(call))]


def _translated(program: Code, seen: Seen, call: ast.Call) -> Iterator[Rewrite]:
    """The integrator is compiled too."""
    sources = set()
    ways = {(): _TRANSLATIONS[()]} if program.is_call(call, ODEINT) else _TRANSLATIONS
    for chosen, promise in ways.items() if isinstance(program.scope(call), ast.FunctionDef) else ():
        out, source = translated_expression(program, seen, call, chosen)
        if source and source not in sources:
            sources.add(source)
            change = f"{_subject(program, call)} is compiled with Numba{''.join(out.assembly.remarks)}"
            key, assumes = f"{site(program, call)} {chosen}", ONLY_LAST * (ONLY_LAST in chosen)
            yield Rewrite(source, key, change, assumes, promise, lines=lines_of(out))


def _subject(program: Code, call: ast.Call) -> str:
    return f"`{program.meaning(call.func).rpartition('.')[2]}` in {program.place(call)}"


def _ways(program: Code, call: ast.Call) -> Sequence[_Way]:
    is_odeint = program.is_call(call, ODEINT)
    if any(isinstance(each, ast.Starred) for each in call.args) or len(call.args) > 5 - is_odeint:
        raise Refusal("a solver's options, given by position,", "name them")
    if is_odeint:
        return [_Way("", "", 3)]
    options = {each.arg: each.value for each in call.keywords if each.arg and not _is_off(each.value)}
    if unknown := sorted(options.keys() - _PLAIN_OPTIONS - {"jac", "events", "dense_output"}):
        raise Refusal(f"`solve_ivp` with `{unknown[0]}`", "leave that option out")
    if refusal := counts_read(program):
        raise refusal
    asked = [options[name] for name in ("events", "dense_output") if name in options]
    if "dense_output" not in options or _only_calls_solution(program, call):
        way = _WITH_EVENTS if asked else _BY_CYRK
    elif all(_is_parameter(program, each) for each in asked):
        way = _BY_CYRK  # They may be off when the call is made. If they are not, it gives way.
    else:
        raise Refusal("dense output that is handed on", "call `.sol` where it is made, or give `t_eval`")
    # The steps are not scipy's without the Jacobian, which CyRK does not take, or if rounding moves them.
    words = f"{way.words}, at tolerances 1,000 times tighter"
    tighter = replace(way, words=words, promise=way.promise / 5, is_tighter=True)
    return [tighter] if "jac" in options else [way, tighter]


def _is_parameter(program: Code, value: ast.expr) -> bool:
    return isinstance(value, ast.Name) and any(isinstance(each, ast.arg) for each in program.bindings(value))


def _is_off(value: ast.expr) -> bool:
    return isinstance(value, ast.Constant) and (value.value is None or value.value is False)


def _only_calls_solution(program: Code, call: ast.Call) -> bool:
    return all(
        isinstance(part := program.parent(use), ast.Attribute)
        and (part.attr != "sol" or getattr(program.parent(part), "func", None) is part)
        for use in uses_of(program, call)
    )


def _rewritten(program: Code, seen: Seen, call: ast.Call, way: _Way) -> Rewrite:
    edit, solver = Rewriting(program), program.meaning(call.func).rpartition(".")[2]
    made, leading = _compiled(program, seen, edit, call)
    name, extras = edit.fresh(f"{made.kernel.replace('_kernel', '')}_slope"), made.extras
    kernel, finite = map(
        edit.imported, ("numsearch.seeds.jit.kernel", "numsearch.seeds.compiled.checks.finite")
    )
    text = _SLOPE.format(name=name, finite=finite, kernel=kernel, compiled=made.kernel, leading=leading)
    edit.insert_above(next(n for n in program.ancestors(call) if program.parent(n) is program.tree), text)
    for options in (program.text(each.value) for each in call.keywords if each.arg is None):
        extras = f'None if {options}.keys() & {{"args", "tfirst", "dense_output"}} else {extras}'
    function = edit.library(f"equations.compiled_{solver}")
    integrator = way.integrator and edit.library(f"equations.{way.integrator}") + ", "
    start, end = program.span(call.func)
    edit.splice(start, program.source.index("(", end) + 1, f"{function}({integrator}{name}, {extras}, ")
    if way.is_tighter:
        edit.add_keywords(call, "tighter=True")
    key = f"{site(program, call)} {way.integrator} {way.is_tighter}"
    change = f"{_subject(program, call)} has its right-hand side compiled with Numba{way.words}"
    return replace(edit.done(key, change, way.promise), lines=made.lines | {call.lineno})


def _compiled(program: Code, seen: Seen, edit: Rewriting, call: ast.Call) -> tuple[CompiledCallback, str]:
    """The right-hand side, and the order in which it takes `t` and `y`."""
    is_odeint, keywords = program.is_call(call, ODEINT), {each.arg: each.value for each in call.keywords}
    function = argument(call, 0, "func" if is_odeint else "fun")
    if not isinstance(function, ast.Name | ast.Lambda | ast.Attribute):
        raise Refusal("a right-hand side that is made in the solver's call", "give it a name first")
    extra = argument(call, 3, "args") if is_odeint else keywords.get("args")
    time_first = keywords.get("tfirst", ast.Constant(not is_odeint))
    # These are evaluated a second time.
    again = [*filter(None, [extra, *(each.value for each in call.keywords if each.arg is None)])]
    called = [program.meaning(each.func) for node in again for each in program.all(ast.Call, node)]
    if not (isinstance(time_first, ast.Constant) and all(map(_PURE.fullmatch, called))):
        raise Refusal("a solver's options that are worked out in its call", "put them in variables first")
    leading = ("t", "y") if time_first.value else ("y", "t")
    extras: list[ast.expr] = (
        [] if extra is None or _is_off(extra) else getattr(extra, "elts", [ast.Starred(extra)])
    )
    types = [FLOAT if each == "t" else VECTOR for each in leading]
    return callback(program, seen, edit, function, types, extras, fills=True), ", ".join(leading)
