"""`solve_ivp` and `odeint`, inside compiled code."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from numsearch.problems.compiling import arrays, containers, filling, functions, shaping
from numsearch.problems.compiling.equation_syntax import (
    ODEINT,
    SOLVE_IVP,
    counts_read,
    ignores,
    reads_shape_of_events,
    reads_steps,
)
from numsearch.problems.compiling.finishing import define
from numsearch.problems.compiling.inputs import label
from numsearch.problems.compiling.iteration import destructured
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import cast, held_as, literal, numeric
from numsearch.problems.compiling.solving import EITHER_FLOAT, INLINED, STATE, adapter
from numsearch.problems.compiling.value_types import (
    FLOAT,
    NONE,
    ArrayType,
    FunctionType,
    ListType,
    NumberType,
    OutsideType,
    TupleType,
    Type,
    number,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Maybe, Passed, Typed, crossed
from numsearch.programs.code import argument

TIGHTER = "tighter"
"""With this choice, RK45 too is solved in other steps. That helps where rounding moves scipy's."""
ONLY_LAST = "only the last state of the equation's solution is used"
"""With this choice, that is assumed."""
STEPS = "sol()"
"""The field of a result from which its dense output is worked out."""
# By the method asked for, how much tighter ours must be to be the more accurate, and how many steps it may
# take before the equation counts as stiff.
_METHODS = {
    **{"RK23": (300, 1e18), "RK45": (3000, 1e18), "DOP853": (30_000, 1e18)},
    **{"LSODA": (300, 1e6), "BDF": (300, 1e7), "Radau": (30_000, 1e7)},
}
# From this tolerance down, a tenth of that factor already keeps our error near 1e-10.
_TIGHT = 1e-7
# In other steps it must not miss a switch or a pulse in time that the user's method would meet.
_LEAST_STEPS, _LEAST_DRIVEN_STEPS = 32, 512
_ODEINT_TOLERANCE = 1.49012e-8


@dataclass(frozen=True)
class _Run:
    """The arguments of `stepping.runge_kutta` and of its run."""

    slope: Typed
    """The call of the right-hand side, with the type of its result."""
    extras: str
    y0: Typed
    span: Sequence[Typed]
    times: Maybe
    options: str

    @property
    def state(self) -> ArrayType:
        assert isinstance(self.y0.type, ArrayType) and isinstance(self.slope.type, ArrayType)
        shape = (self.y0.type.shape[0] or self.slope.type.shape[0],)
        return ArrayType(self.y0.type.dtype, shape, STATE)

    def made(self, out: FunctionWriter, watch: str = "", log: str = "") -> tuple[Typed, Typed, Typed]:
        """The times, a row of the states for each, and the time at which an event ended it, or NaN."""
        slope, (size,) = adapter(out, self.slope, "t, y, out, extras", self.slope.code), self.state.shape
        parts = slope, str(size or 0), *filter(None, [watch])
        run = define(out, f"{slope.rpartition('_at')[0]}_run", f"NAME = lib.runge_kutta({', '.join(parts)})")
        times = self.times.code if self.times else "np.empty(0)"
        codes = (
            *(held_as(each, "float") for each in self.span),
            self.y0.code,
            times,
            self.options,
            self.extras,
        )
        names = [out.fresh(each) for each in ("times", "states", "stop")]
        out.emit(f"{', '.join(names)} = {run}({', '.join([*codes, *filter(None, [log])])})")
        return (
            Typed(names[0], ArrayType(np.float64, (None,), frozenset(f"t {each}" for each in out.site()))),
            Typed(names[1], ArrayType(self.state.dtype, (None, size), out.site())),
            Typed(names[2], FLOAT),
        )


def _given(option: Maybe) -> Maybe:
    if option and option.code.startswith("lib.present("):
        raise Refusal("a solver's option that is sometimes None", "give it always or never")
    return option if option and option.type != NONE else None


def _is_complex(value: Typed) -> bool:
    kinds = (each.type for each in value.parts or [value])
    return any(
        getattr(k, "dtype", 0) is np.complex128 or getattr(k, "machine", 0) == "complex" for k in kinds
    )


def floats(out: FunctionWriter, value: Typed) -> Typed:
    """A new array of floats, or of complex numbers."""
    dtype = np.complex128 if _is_complex(value) else np.float64
    array = shaping.vector(out, filling.as_vector(out, value, dtype))
    converted = arrays.elementwise(out, lambda x: cast(x, dtype), array)
    return arrays.copied(out, arrays.elements(out, converted))


def _options(
    out: FunctionWriter, method: str, rtol: Typed, atol: Typed, limits: str, function: Typed, order: str
) -> str:
    """`limits` has the longest step and the first."""
    tighter, effort = _METHODS[method]
    is_steady = ignores(out.program, functions.function_of(out, function).node, order.index("t"))
    if method == "RK45" and TIGHTER not in out.assembly.choices:
        tighter = 1
    else:
        tighter //= 10 if (rtol.constant or 1) <= _TIGHT else 1
        words = f", and solved by a Runge-Kutta method at tolerances {tighter:,} times tighter"
        words += " where the equation is not stiff" * (effort < 1e18)
        out.assembly.remarks[words] = None
    least = 1 if tighter == 1 else _LEAST_STEPS if is_steady else _LEAST_DRIVEN_STEPS
    is_one = isinstance(atol.type, NumberType)
    absolute = f"({held_as(atol, 'float')},)" if is_one else floats(out, atol).code
    return f"({held_as(rtol, 'float')}, {absolute}, {limits}, 1 / {tighter}, {least}, {effort})"


def _slope(
    out: FunctionWriter, function: Typed, order: str, y0: Typed, extra: Sequence[Typed]
) -> tuple[Typed, str]:
    assert isinstance(y0.type, ArrayType)
    types: dict[str, Type] = {
        "t": EITHER_FLOAT,
        "y": replace(y0.type, roots=STATE),
    }
    return functions.adapted(out, function, {each: types[each] for each in order}, extra, fills=y0.type.dtype)


def _tuple_items(out: FunctionWriter, args: Maybe) -> list[Typed]:
    if args and not isinstance(args.type, TupleType):
        raise Refusal("`args` that are not a tuple", "write them out")
    return containers.unpacked(out, args) if args else []


def _odeint(
    out: FunctionWriter,
    func: Typed,
    y0: Typed,
    t: Typed,
    args: Maybe = None,
    Dfun: Maybe = None,
    *,
    rtol: Maybe = None,
    atol: Maybe = None,
    hmax: Maybe = None,
    mxstep: Maybe = None,
    ml: Maybe = None,
    mu: Maybe = None,
    tfirst: Maybe = None,
) -> Typed:
    start, times = floats(out, y0), floats(out, t)
    if (tfirst and tfirst.constant is None) or _is_complex(start) or _is_complex(times):
        raise Refusal("`odeint` with these arguments", "use its plainest form")
    order = "ty" if tfirst and tfirst.constant else "yt"
    slope = _slope(out, func, order, start, _tuple_items(out, args))
    tolerances = [_given(each) or literal(_ODEINT_TOLERANCE) for each in (rtol, atol)]
    longest = f"({held_as(hmax, 'float')} or np.inf)" if hmax else "np.inf"
    out.require(f"len({times.code}) > 1")
    span = [Typed(f"{times.code}[{place}]", FLOAT) for place in (0, -1)]
    options = _options(out, "LSODA", tolerances[0], tolerances[1], f"{longest}, 0.0", func, order)
    return _Run(*slope, start, span, times, options).made(out)[1]


def _solve_ivp(
    out: FunctionWriter,
    fun: Typed,
    t_span: Typed,
    y0: Typed,
    method: Maybe = None,
    t_eval: Maybe = None,
    *,
    dense_output: Maybe = None,
    events: Maybe = None,
    args: Maybe = None,
    rtol: Maybe = None,
    atol: Maybe = None,
    max_step: Maybe = None,
    first_step: Maybe = None,
    jac: Maybe = None,
) -> Typed:
    call, t_eval, events, first_step = out.at, _given(t_eval), _given(events), _given(first_step)
    assert isinstance(call, ast.Call)
    if refusal := counts_read(out.program):
        raise refusal
    name, start, extra = _method(out, call, method), floats(out, y0), _tuple_items(out, _given(args))
    is_dense = bool(dense_output and dense_output.constant)
    if dense_output and not is_dense:
        out.require(f"not {held_as(dense_output, 'bool')}")
    if (is_dense and events) or (_is_complex(start) and (events or is_dense or name in ("LSODA", "Radau"))):
        raise Refusal("`solve_ivp` with these options together", "leave one out")
    if (name != "RK45" or TIGHTER in out.assembly.choices) and not t_eval and _steps_show(out, call):
        raise Refusal(f"`solve_ivp` by {name}, with its own steps in the result,", "give `t_eval`")
    longest, first = (
        held_as(max_step or literal(np.inf), "float"),
        held_as(first_step or literal(0.0), "float"),
    )
    times = t_eval and floats(out, t_eval)
    if first_step:
        out.require(f"{first} > 0")
    if times:
        out.require(f"len({times.code}) > 0")
    options = _options(
        out, name, rtol or literal(1e-3), atol or literal(1e-6), f"{longest}, {first}", fun, "ty"
    )
    span = t_span.parts if len(t_span.parts or ()) == 2 else destructured(out, t_span, 2)
    run = _Run(*_slope(out, fun, "ty", start, extra), start, span or (), times, options)
    found, (t, y, stop) = _with_events(out, run, events, extra) if events else _alone(out, run, is_dense)
    if t_eval and (dtype := arrays.elements(out, t_eval).type.dtype) is not np.float64:
        t = arrays.settled(out, arrays.elementwise(out, lambda x: cast(x, dtype), t))
    y = arrays.settled(out, arrays.transposed(arrays.elements(out, y)))
    status = Typed(f"int({stop.code} == {stop.code})", number(int, bits=1)) if events else literal(0)
    found |= {"t": t, "y": y, "success": literal(True), "status": status}
    return containers.make_tuple(list(found.values()), list(found), "" if is_dense else "lib.ivp_result")


def _method(out: FunctionWriter, call: ast.Call, method: Maybe) -> str:
    """One that is not written out is taken to be the default, and checked."""
    if not method or method.code in out.assembly.labels:
        name = out.assembly.labels[method.code] if method else "RK45"
    else:
        written = out.program.value(argument(call, 3, "method") or call)
        name = str(written.value) if isinstance(written, ast.Constant) else "RK45"
        out.require(f"{containers.as_label(method).code} == {label(out, name).code}")
    if name not in _METHODS or not (method is None or method.code):
        raise Refusal("`solve_ivp` with such a method", "name one of scipy's")
    return name


def _steps_show(out: FunctionWriter, call: ast.Call) -> bool:
    return ONLY_LAST not in out.assembly.choices and reads_steps(out.program, call)


_Found = tuple[dict[str, Typed], tuple[Typed, Typed, Typed]]


def _alone(out: FunctionWriter, run: _Run, is_dense: bool) -> _Found:
    if not is_dense:
        return {}, run.made(out)
    log = out.temporary("[0.0] * 0", "steps")
    made = run.made(out, "lib.keep_step", log)
    steps = f"np.array({log}).reshape((-1, 2 + 9 * len({run.y0.code})))"
    return {
        STEPS: Typed(out.temporary(steps, "steps"), ArrayType(np.float64, (None, None), out.site()))
    }, made


def dense_output(out: FunctionWriter, result: Typed, t: Typed) -> Typed:
    assert isinstance(result.type, TupleType)
    fields = dict(zip(result.type.names, containers.unpacked(out, result), strict=True))
    size, steps = arrays.elements(out, fields["y"]).sizes[0], out.named(fields[STEPS]).code
    if isinstance(t.type, NumberType):
        state = arrays.allocated(out, np.float64, [size])
        out.emit(f"lib.state_at({steps}, {held_as(t, 'float')}, {state.code})")
        return state
    times = shaping.vector(out, t)
    out.require(f"{times.sizes[0]} > 0")
    states = arrays.allocated(out, np.float64, [times.sizes[0], size])
    with out.loops(times.sizes) as at:
        out.emit(f"lib.state_at({steps}, {held_as(times.item(at), 'float')}, {states.code}[{at[0]}])")
    return arrays.transposed(states)


def _with_events(out: FunctionWriter, run: _Run, events: Typed, extra: Sequence[Typed]) -> _Found:
    is_several = isinstance(events.type, TupleType) and not events.type.names
    each = containers.unpacked(out, events) if is_several else [events]
    leading: dict[str, Type] = {"t": EITHER_FLOAT, "y": run.state}
    calls = [functions.adapted(out, event, leading, extra, f"extras[{n}]") for n, event in enumerate(each)]
    if not calls:
        raise Refusal("an empty list of events", "leave it out")
    levels = [held_as(call, "float") for call, _ in calls]
    choice = "".join(f"{code} if number == {n} else " for n, code in enumerate(levels[:-1])) + levels[-1]
    level = define(out, "level_at", f"{INLINED}\ndef NAME(number, t, y, extras):\n    return {choice}")
    watch = define(out, "watch", f"NAME = lib.event_finder({level})")
    rules = [(_rule(out, event, "direction"), _rule(out, event, "terminal"), "np.nan") for event in each]
    found, size = out.temporary("[0.0] * 0", "events"), f"len({run.y0.code})"
    table = arrays.tuple_text([arrays.tuple_text(each) for each in rules])
    extras = arrays.tuple_text([each for _, each in calls])
    made = run.made(out, watch, f"(np.array({table}), np.empty({size}), {found}, {extras})")
    stop, start = made[2].code, held_as(run.span[0], "float")
    pairs = [out.temporary(f"lib.events_of({found}, {n}, {size}, {start}, {stop})") for n in range(len(each))]
    if reads_shape_of_events(out.program):
        out.require(" and ".join(f"len({pair}[0]) > 0" for pair in pairs))
    lists = {}
    for place, (name, shape) in enumerate({"t_events": (None,), "y_events": (None, None)}.items()):
        roots = frozenset(f"{name} {root}" for root in out.site())
        codes = ", ".join(f"{pair}[{place}]" for pair in pairs)
        kind = ListType(roots)
        lists[name] = containers.list_from(out, f"[{codes}]", ArrayType(np.float64, shape, roots), kind)
    return lists, made


def _rule(out: FunctionWriter, event: Typed, name: str) -> str:
    """An attribute of an event's function, as a float."""
    kind = event.type
    if isinstance(kind, OutsideType):
        text = f"float(getattr({kind.path}, {name!r}, 0))"
        make = lambda own: Crossing(Typed(own, FLOAT), "", {own: Passed(text, np.float64)})  # noqa: E731
        value = crossed(out, text, make, f"{kind.path} {name}")
    elif isinstance(kind, FunctionType) and isinstance(out.program.scope(kind.node), ast.ClassDef):
        raise Refusal("a method as an event", "use a plain function")
    else:
        value = out.given_to((functions.function_of(out, event).node, name)) or literal(0)
    code = held_as(value, "float")
    if name == "terminal" and numeric(value).machine != "bool" and value.constant not in (0, 1):
        out.require(f"{code} >= 0 and {code} % 1 == 0")
    return code


CALLS: dict[str, Callable[..., Typed]] = {
    SOLVE_IVP: _solve_ivp,
    ODEINT: _odeint,
}
