"""`solve_ivp` and `odeint` with a compiled right-hand side."""

import ast
import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from numsearch.problems.compiling.callbacks import FLOAT, VECTOR, CompiledCallback, callback
from numsearch.problems.compiling.observing import Seen
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site, uses_of
from numsearch.programs.code import Code, argument

SOLVERS = _SOLVE_IVP, _ODEINT = ("scipy.integrate.solve_ivp", "scipy.integrate.odeint")
_COUNTS = {"nfev", "njev", "nlu"}
_PLAIN_OPTIONS = {"fun", "t_span", "y0", "method", "t_eval", "args", "rtol", "atol", "first_step", "max_step"}
_LAST_STATE = re.compile(
    r"\.(success|status|message|[ty]_events|t\[-1]|y\.T\[-1]|y\[[\w:]+, -1]|y\[-?\d+]\[-1])"
)
_PURE = re.compile(r"(math|numpy)\.\w+|float|int|len|tuple")

_SLOPE = """\
@{kernel}(nogil=False)
def {name}(extras, out, t, y):
    {compiled}({leading}, out, extras)
    for value in out:
        {finite}(value)


"""
# A trial step may leave the equation's domain, so here NaN only shortens it.
_STATES = """\
@{numba}.njit(forceinline=True)
def {steps}(extras, out, t, y):
    {compiled}({leading}, out, {extras})


{watch}{run} = {maker}


@{kernel}
def {name}({parameters}):
    return {run}({parameters})


"""
_ONLY_LAST = "only the last state of the equation's solution is used"


@dataclass(frozen=True)
class _Way:
    integrator: str
    """Its module in `seeds/speedup`, and its name."""
    words: str
    promise: float
    option: str = ""
    """For `compiled_solve_ivp`."""
    assumes: str = ""


_SAME = " and is solved by the same method in the package CyRK"
_OTHER = " and is solved there by extrapolation, at tolerances 10,000 times tighter"
_BY_CYRK = _Way("equations.by_cyrk", _SAME, 40)
_WITH_EVENTS = _Way("equations.by_cyrk_with_events", _SAME, 30)
_EXTRAPOLATED = _Way("extrapolation.by_extrapolation", _OTHER, 150)
_EVENTS_COMPILED = _Way("events.with_events", _OTHER, 150)
_FOR_ODEINT = (_Way("equations.odeint_by_extrapolation", _OTHER, 20), _Way("equations.by_odeint", "", 3))


def rewrites(program: Code, seen: Seen) -> Iterator[Rewrite]:
    for call in _calls(program, seen):
        with contextlib.suppress(Refusal):
            for way in _ways(program, call):
                with contextlib.suppress(Refusal):
                    yield _rewritten(program, seen, call, way)


def refusals(program: Code, seen: Seen) -> Iterator[tuple[int, Refusal]]:
    """The line of each call that has no rewrite, and why."""
    for call in _calls(program, seen):
        try:
            _rewritten(program, seen, call, _ways(program, call)[0])
        except Refusal as refusal:
            yield call.lineno, replace(refusal, line=refusal.line or call.lineno)


def _calls(program: Code, seen: Seen) -> list[ast.Call]:
    return [call for call in program.calls(*SOLVERS) if seen.visits(program.statement(call))]


def _ways(program: Code, call: ast.Call) -> Sequence[_Way]:
    is_odeint = program.is_call(call, _ODEINT)
    if any(isinstance(each, ast.Starred) for each in call.args) or len(call.args) > 5 - is_odeint:
        raise Refusal("a solver's options, given by position,", "name them")
    if is_odeint:
        return _FOR_ODEINT
    options = {each.arg for each in call.keywords if each.arg and not _is_off(each.value)}
    if unknown := sorted(options - _PLAIN_OPTIONS - {"jac", "events", "dense_output"}):
        raise Refusal(f"`solve_ivp` with `{unknown[0]}`", "leave that option out")
    if counts := sorted(_COUNTS & {node.attr for node in program.all(ast.Attribute)}):
        raise Refusal(f"a solver whose `{counts[0]}` is read", "do without that count")
    ways: list[_Way] = []
    if "dense_output" not in options or _only_calls_solution(program, call):
        ways += _by_cyrk(_WITH_EVENTS if options & {"events", "dense_output"} else _BY_CYRK, options)
    # An option that is a variable may be off when the call is made. If it is not, the integrator gives way.
    asked = (each.value for each in call.keywords if each.arg in options & {"events", "dense_output"})
    if all(_is_parameter(program, each) for each in asked):
        ways = [*(ways or _by_cyrk(_BY_CYRK, options)), *_extrapolated(program, call, options, _EXTRAPOLATED)]
    elif "dense_output" not in options:
        ways += _extrapolated(program, call, options, _EVENTS_COMPILED)
    if not ways:
        raise Refusal("dense output that is handed on", "call `.sol` where it is made, or give `t_eval`")
    return ways


def _by_cyrk(way: _Way, options: set[str]) -> list[_Way]:
    """The steps are not scipy's without the Jacobian, which CyRK does not take, or if rounding moves them."""
    words = f"{way.words}, at tolerances 1,000 times tighter"
    tighter = replace(way, words=words, promise=way.promise / 5, option="tighter")
    return [tighter] if "jac" in options else [way, tighter]


def _extrapolated(program: Code, call: ast.Call, options: set[str], way: _Way) -> list[_Way]:
    """Its steps are its own, so they must not show in what is used of the result."""
    last = replace(way, option="only_last")
    if all(_reads_last_state(program, use) for use in uses_of(program, call)):
        return [last]
    has_times = "t_eval" in options or len(call.args) == 5 or any(each.arg is None for each in call.keywords)
    return [*[way] * has_times, replace(last, promise=0.9 * last.promise, assumes=_ONLY_LAST)]


def _reads_last_state(program: Code, use: ast.expr) -> bool:
    """Or something else that does not depend on where the steps fell."""
    parts = itertools.takewhile(
        lambda node: isinstance(node, ast.Attribute | ast.Subscript), program.ancestors(use)
    )
    paths = (ast.unparse(part).removeprefix(ast.unparse(use)) for part in parts)
    return any(map(_LAST_STATE.fullmatch, paths))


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
    made, leading, args = _compiled(program, seen, edit, call)
    watched = _events(call) if way.integrator == _EVENTS_COMPILED.integrator else []
    events = [callback(program, seen, edit, each, [FLOAT, VECTOR], args) for each in watched]
    name, text = _definition(edit, way, made, leading, events)
    edit.insert_above(next(n for n in program.ancestors(call) if program.parent(n) is program.tree), text)
    extras = f"({', '.join(each.extras for each in (made, *events))})" if events else made.extras
    for options in (program.text(each.value) for each in call.keywords if each.arg is None):
        extras = f'None if {options}.keys() & {{"args", "tfirst", "dense_output"}} else {extras}'
    function, integrator = edit.library(f"equations.compiled_{solver}"), edit.library(way.integrator)
    start, end = program.span(call.func)
    edit.splice(start, program.source.index("(", end) + 1, f"{function}({integrator}, {name}, {extras}, ")
    if way.option:
        edit.add_keywords(call, f"{way.option}=True")
    key = f"{site(program, call)} {way.integrator} {way.option}"
    change = f"`{solver}` in {program.place(call)} has its right-hand side compiled with Numba{way.words}"
    done = edit.done(key, change, way.promise, way.assumes)
    return replace(done, lines=made.lines.union({call.lineno}, *(each.lines for each in events)))


def _events(call: ast.Call) -> list[ast.expr]:
    given = next(each.value for each in call.keywords if each.arg == "events")
    events: list[ast.expr] = getattr(given, "elts", [given])
    if not events or not all(isinstance(each, ast.Name | ast.Lambda | ast.Attribute) for each in events):
        raise Refusal("events that are not written out", "list them in the solver's call")
    return events


def _compiled(
    program: Code, seen: Seen, edit: Rewriting, call: ast.Call
) -> tuple[CompiledCallback, str, list[ast.expr]]:
    """The right-hand side, the order in which it takes `t` and `y`, and its further arguments."""
    is_odeint, keywords = program.is_call(call, _ODEINT), {each.arg: each.value for each in call.keywords}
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
    return (
        callback(
            program,
            seen,
            edit,
            function,
            [FLOAT if each == "t" else VECTOR for each in leading],
            extras,
            into=1,
        ),
        ", ".join(leading),
        extras,
    )


def _definition(
    edit: Rewriting, way: _Way, made: CompiledCallback, leading: str, events: Sequence[CompiledCallback]
) -> tuple[str, str]:
    """The name and the text of what the integrator calls."""
    stem, kernel = made.kernel.replace("_kernel", ""), edit.imported("numsearch.seeds.jit.kernel")
    parts = {"kernel": kernel, "compiled": made.kernel, "leading": leading}
    if not (events or way.integrator.endswith("by_extrapolation")):
        name, finite = edit.fresh(f"{stem}_slope"), edit.imported("numsearch.seeds.compiled.checks.finite")
        return name, _SLOPE.format(name=name, finite=finite, **parts)
    name, steps, run, levels = (edit.fresh(f"{stem}_{each}") for each in ("states", "steps", "run", "levels"))
    numba, parameters = edit.imported("numba"), "extras, t0, t1, y0, times, rtol, atol, limits"
    if events:
        lines = (f"    out[{n}] = {each.kernel}(t, y, extras[{n + 1}])\n" for n, each in enumerate(events))
        watch = f"@{numba}.njit(forceinline=True)\ndef {levels}(extras, out, t, y):\n{''.join(lines)}\n\n"
        maker = f"{edit.library('events.event_finder')}({steps}, {levels}, {made.size})"
        parts |= {"watch": watch, "extras": "extras[0]", "parameters": f"{parameters}, rules"}
    else:
        maker = f"{edit.library('extrapolation.extrapolator')}({steps}, {made.size})"
        parts |= {"watch": "", "extras": "extras", "parameters": parameters}
    return name, _STATES.format(name=name, steps=steps, run=run, maker=maker, numba=numba, **parts)
