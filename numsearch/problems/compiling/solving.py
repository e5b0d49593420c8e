"""scipy's solvers, inside compiled code."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from numsearch.problems.compiling import (
    arrays,
    containers,
    creating,
    functions,
    lanes,
    numpy_calls,
    records,
)
from numsearch.problems.compiling.finishing import define
from numsearch.problems.compiling.inputs import written_text
from numsearch.problems.compiling.iteration import all_items, destructured
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import held_as, integer, literal
from numsearch.problems.compiling.shaping import vector
from numsearch.problems.compiling.ufuncs import UFUNCS
from numsearch.problems.compiling.value_types import (
    FLOAT,
    NONE,
    ArrayType,
    NumberType,
    TupleType,
    UnusableType,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Maybe, Typed

STATE = frozenset({"the solver's state"})
"""The root of the vector that a solver passes."""
EITHER_FLOAT = number(float, np.float64)
# scipy's defaults.
_QUAD_TOLERANCE, _QUAD_PIECES, _BOUNDED_TOLERANCE, _BOUNDED_CALLS = 1.49e-8, 50, 1e-5, 500
_ROOT_ABSOLUTE, _ROOT_RELATIVE, _ROOT_STEPS = 2e-12, 4 * float(np.finfo(float).eps), 100
_NEWTON_TOLERANCE, _NEWTON_STEPS, _FIT_CALLS = 1.48e-8, 50, 200
_BRACKETING = {"brentq": "root_finder", "bisect": "bisection"}
INLINED = '@imported.numba.njit(error_model="numpy", forceinline=True)'
_NO_ESTIMATE = UnusableType(
    Refusal("the error estimate of `quad`", "leave it unused, if the value is enough")
)


def adapter(out: FunctionWriter, call: Typed, parameters: str, code: str) -> str:
    lines = [INLINED, f"def NAME({parameters}):", f"    return {code}"]
    return define(out, f"{call.code.partition('_compiled')[0]}_at", "\n".join(lines))


def _namer(out: FunctionWriter, text: str) -> Callable[[str], str]:
    """What gives names that are new to one function, and the same on each visit to it."""
    writer = FunctionWriter(out.assembly, out.node, None, None)
    return lambda hint: next(name for name in iter(lambda: writer.fresh(hint), "") if name not in text)


def _for_many_points(out: FunctionWriter, call: Typed) -> Maybe:
    """The call of an integrand, in a form that can be vectorised if it has one. NaN ends an integration."""
    name, definitions = call.code.partition("(")[0], out.assembly.definitions
    text = next(text for text, each in definitions.items() if each == name)
    _, head, *body = text.split("\n")
    if "[" in text or getattr(call.type, "machine", "") != "float":  # An index needs its check.
        return None
    if not (lines := lanes.formula([line[4:] for line in body], _namer(out, text))):
        return None
    if name not in "\n".join([*definitions, *(line for each in out.chain() for line in each.lines)]):
        out.assembly.taken.discard(definitions.pop(text))
    new = define(out, name, "\n".join([INLINED, head, *(f"    {line}" for line in lines)]))
    return Typed(new + call.code.removeprefix(name), call.type)


def _made(
    out: FunctionWriter, maker: str, adapters: Sequence[str], codes: Sequence[str], *options: str
) -> str:
    text = f"NAME = lib.{maker}({', '.join([*adapters, *options])})"
    name = define(out, f"{adapters[0].rpartition('_at')[0]}_{maker}", text)
    return f"{name}({', '.join(codes)})"


def _extra(out: FunctionWriter, args: Maybe) -> list[Typed]:
    """What is no tuple counts as a tuple of one."""
    return (
        containers.unpacked(out, args)
        if args and isinstance(args.type, TupleType)
        else [args]
        if args
        else []
    )


def _solver(out: FunctionWriter, maker: str, callees: Sequence[Typed], args: Maybe, *codes: str) -> str:
    calls = [functions.adapted(out, each, {"x": EITHER_FLOAT}, _extra(out, args)) for each in callees]
    if has_lanes := maker == "integrator" and _for_many_points(out, calls[0][0]):
        calls = [(has_lanes, calls[0][1])]
    adapters = [adapter(out, call, "x, extras", held_as(call, "float")) for call, _ in calls]
    return _made(
        out, maker, adapters, [*codes, *(extras for _, extras in calls)], *["points=24"] * bool(has_lanes)
    )


def _tolerance(out: FunctionWriter, given: Maybe, default: float, least: float = 5e-324) -> str:
    code = held_as(given or literal(default), "float")
    if given and not (given.constant or 0) >= least:
        out.require(f"{code} >= {least}")
    return code


def _root(
    maker: str,
    out: FunctionWriter,
    f: Typed,
    a: Typed,
    b: Typed,
    args: Maybe = None,
    xtol: Maybe = None,
    rtol: Maybe = None,
    maxiter: Maybe = None,
) -> Typed:
    """The check stands on a line of its own, where a `try` can find it."""
    codes = [held_as(a, "float"), held_as(b, "float"), _tolerance(out, xtol, _ROOT_ABSOLUTE)]
    codes += [_tolerance(out, rtol, _ROOT_RELATIVE, _ROOT_RELATIVE), integer(maxiter or literal(_ROOT_STEPS))]
    root = out.temporary(_solver(out, maker, [f], args, *codes), "root")
    out.emit(f"lib.bracketed({root})")
    return Typed(root, FLOAT)


def _root_scalar(
    out: FunctionWriter,
    f: Typed,
    args: Maybe = None,
    method: Maybe = None,
    *,
    bracket: Typed,
    xtol: Maybe = None,
    rtol: Maybe = None,
    maxiter: Maybe = None,
) -> Typed:
    if (name := written_text(out, method) if method else "brentq") not in _BRACKETING:
        raise Refusal("`root_scalar` with this method", 'use method="brentq"')
    low, high = destructured(out, bracket, 2)
    root = _root(_BRACKETING[name], out, f, low, high, args, xtol, rtol, maxiter)
    return containers.make_tuple([root, literal(True)], ("root", "converged"))


def _newton(
    out: FunctionWriter,
    func: Typed,
    x0: Typed,
    fprime: Maybe = None,
    args: Maybe = None,
    tol: Maybe = None,
    maxiter: Maybe = None,
) -> Typed:
    codes = held_as(x0, "float"), _tolerance(out, tol, _NEWTON_TOLERANCE)
    maker, callees = ("newton_iteration", [func, fprime]) if fprime else ("secant_iteration", [func])
    code = _solver(out, maker, callees, args, *codes, integer(maxiter or literal(_NEWTON_STEPS)))
    return Typed(out.temporary(code, "root"), number(np.float64))


def _quad(
    out: FunctionWriter,
    func: Typed,
    a: Typed,
    b: Typed,
    args: Maybe = None,
    *,
    epsabs: Maybe = None,
    epsrel: Maybe = None,
    limit: Maybe = None,
    points: Maybe = None,
) -> Typed:
    numbers = [held_as(each or literal(_QUAD_TOLERANCE), "float") for each in (a, b, epsabs, epsrel)]
    code = _solver(out, "integrator", [func], args, *numbers, integer(limit or literal(_QUAD_PIECES)))
    if points and points.type != NONE:
        code = f"{code.removesuffix(')')}, {_doubles(out, points).code})"
    return containers.make_tuple([Typed(out.temporary(code, "area"), FLOAT), Typed("", _NO_ESTIMATE)])


def _double_quad(
    out: FunctionWriter,
    func: Typed,
    a: Typed,
    b: Typed,
    gfun: Typed,
    hfun: Typed,
    args: Maybe = None,
    epsabs: Maybe = None,
    epsrel: Maybe = None,
) -> Typed:
    """The integral over x of the integral over y."""
    call, extras = functions.adapted(
        out, func, {"y": FLOAT, "extras[0]": FLOAT}, _extra(out, args), "extras[1]"
    )
    inner = adapter(out, call, "y, extras", held_as(_for_many_points(out, call) or call, "float"))
    limits, passed = [], [extras]
    for place, each in enumerate((gfun, hfun), 1):
        is_number = isinstance(each.type, NumberType)
        limit = Typed(f"extras[{place}]", each.type), each.code
        limit = limit if is_number else functions.adapted(out, each, {"x": FLOAT}, [], f"extras[{place}]")
        limits.append(held_as(limit[0], "float"))
        passed.append(limit[1])
    tolerances = [held_as(each or literal(_QUAD_TOLERANCE), "float") for each in (epsabs, epsrel)]
    codes = [*limits, "extras[3]", "extras[4]", str(_QUAD_PIECES), "(x, extras[0])"]
    outer = adapter(out, call, "x, extras", _made(out, "integrator", [inner], codes))
    codes = [held_as(a, "float"), held_as(b, "float"), *tolerances, str(_QUAD_PIECES)]
    code = _made(out, "integrator", [outer], [*codes, arrays.tuple_text([*passed, *tolerances])])
    return containers.make_tuple([Typed(out.temporary(code, "area"), FLOAT), Typed("", _NO_ESTIMATE)])


def _minimum(
    out: FunctionWriter,
    fun: Typed,
    *,
    bounds: Typed,
    args: Maybe = None,
    method: Maybe = None,
    options: Maybe = None,
) -> Typed:
    given = {"xatol": literal(_BOUNDED_TOLERANCE), "maxiter": literal(_BOUNDED_CALLS)}
    names = getattr(options.type, "names", ("",)) if options else ()
    if (method and written_text(out, method).lower() != "bounded") or not given.keys() >= set(names):
        raise Refusal(
            "`minimize_scalar` with these options", 'use method="bounded", with `xatol` or `maxiter`'
        )
    given |= zip(names, containers.unpacked(out, options) if options else (), strict=True)
    numbers = [held_as(each, "float") for each in (*destructured(out, bounds, 2), given["xatol"])]
    found = out.temporary(
        _solver(out, "minimiser", [fun], args, *numbers, integer(given["maxiter"])), "least"
    )
    parts = [*(Typed(f"{found}[{n}]", number(np.float64)) for n in range(2)), literal(True)]
    return containers.make_tuple(parts, ("x", "fun", "success"))


def _least_place(
    out: FunctionWriter, func: Typed, x1: Typed, x2: Typed, args: Maybe = None, xtol: Maybe = None
) -> Typed:
    """`fminbound`."""
    args = args and containers.make_tuple(all_items(out, args))
    options = xtol and containers.make_tuple([xtol], ["xatol"], "dict")
    found = _minimum(out, func, bounds=containers.make_tuple([x1, x2]), args=args, options=options)
    return containers.unpacked(out, found)[0]


def _doubles(out: FunctionWriter, value: Typed) -> Typed:
    if value.parts:
        value = containers.make_tuple([numpy_calls.as_double(each) for each in value.parts])
    if (array := vector(out, records.numbers_of(out, value))).type.dtype not in (np.int64, np.float64):
        raise Refusal(f"a solver's array of {array.type.dtype.__name__}", "convert it to float64 first")
    made = arrays.in_memory(out, creating.as_array(out, array, creating.dtype_value(np.float64)))
    return Typed(made.code, ArrayType(np.float64, (None,), made.type.roots, view=True))


def _box(out: FunctionWriter, bounds: Maybe, count: int) -> str:
    """A row of lower and one of upper bounds, or no rows."""
    box = out.temporary(f"np.empty(({2 if bounds else 0}, {count}))", "box")
    if bounds:
        sides = bounds.parts if len(bounds.parts or ()) == 2 else destructured(out, bounds, 2)
        for row, side in enumerate(sides or ()):
            if not isinstance(side.type, NumberType):
                out.require(f"len({(side := _doubles(out, side)).code}) == {count}")
            out.emit(f"{box}[{row}] = {side.code}")
        out.require(f"np.isfinite({box}).any()")  # With none, scipy takes another method.
    return box


def _fit(
    out: FunctionWriter,
    f: Typed,
    xdata: Typed,
    ydata: Typed,
    p0: Maybe = None,
    sigma: Maybe = None,
    absolute_sigma: Maybe = None,
    *,
    bounds: Maybe = None,
    maxfev: Maybe = None,
    max_nfev: Maybe = None,
    method: Maybe = None,
    ftol: Maybe = None,
    xtol: Maybe = None,
) -> Typed:
    """It goes to the last digits, so a tolerance must not be so loose that scipy would stop elsewhere."""
    if method and written_text(out, method) != ("trf" if bounds else "lm"):
        raise Refusal("`curve_fit` with this method", "leave `method` out")
    if not all(1e-13 <= (each.constant or 0) <= 1e-6 for each in (ftol, xtol) if each):
        raise Refusal("`curve_fit` with such a tolerance", "write a number from 1e-13 to 1e-6")
    if max_nfev and (maxfev or not bounds):
        raise Refusal("`curve_fit` with `max_nfev`", "give `maxfev` alone")
    count = len(functions.function_of(out, f).node.args.args) - 1
    count = len(p0.parts) if p0 and p0.parts else count
    box = _box(out, bounds, count)
    if p0 and p0.type != NONE:
        start = arrays.copied(out, vector(out, _doubles(out, p0))).code
        out.require(f"len({start}) == {count}")
    else:
        start = f"lib.usual_start({box})"
    x, y = _doubles(out, xdata), _doubles(out, ydata)
    out.require(f"np.isfinite({x.code}).all()")
    weights = f"np.ones(len({y.code}))"
    if sigma and isinstance(sigma.type, NumberType):
        weights = f"np.full(len({y.code}), 1 / {held_as(sigma, 'float')})"
    elif sigma and sigma.type != NONE:
        weights = _doubles(
            out, arrays.elementwise(out, UFUNCS["divide"], literal(1.0), _doubles(out, sigma))
        ).code
    leading = {"x": x.type, **{f"parameters[{n}]": number(np.float64) for n in range(count)}}
    call, extras = functions.adapted(out, f, leading, [], fills=np.float64)
    # With bounds, scipy does not count the calls for the differences.
    most = f"{integer(maxfev or max_nfev or literal(100 * count if bounds else _FIT_CALLS * (count + 1)))}"
    codes = [
        start,
        box,
        held_as(absolute_sigma or literal(False), "bool"),
        most + f" * {count + 1}" * bool(bounds),
    ]
    codes += [arrays.tuple_text([x.code, y.code, weights, extras])]
    model = adapter(out, call, "x, parameters, out, extras", call.code)
    kinds = tuple(ArrayType(np.float64, (count,) * rank, out.site()) for rank in (1, 2))
    return Typed(out.temporary(_made(out, "fitter", [model], codes), "fit"), TupleType(kinds))


def _system(
    out: FunctionWriter,
    func: Typed,
    x0: Typed,
    args: Maybe = None,
    *,
    xtol: Maybe = None,
    maxfev: Maybe = None,
) -> Typed:
    """`fsolve`. It is solved to the last digits, whatever `xtol` is."""
    start = _doubles(out, containers.make_tuple([x0]) if isinstance(x0.type, NumberType) else x0)
    sizes = arrays.elements(out, x0).type.shape if not isinstance(x0.type, NumberType) else (1,)
    unknowns = ArrayType(np.float64, sizes, STATE)
    call, extras = functions.adapted(out, func, {"unknowns": unknowns}, _extra(out, args), fills=np.float64)
    _tolerance(out, xtol, _NEWTON_TOLERANCE, 1e-13)
    most = integer(maxfev) if maxfev else f"{_FIT_CALLS} * (len({start.code}) + 1)"
    model = adapter(out, call, "_, unknowns, out, extras", call.code)
    root = out.temporary(_made(out, "system_solver", [model], [start.code, most, extras]), "root")
    return Typed(root, ArrayType(np.float64, sizes, out.site()))


CALLS: dict[str, Callable[..., Typed]] = {
    "scipy.optimize.curve_fit": _fit,
    "scipy.optimize.fsolve": _system,
    "scipy.optimize.newton": _newton,
    "scipy.optimize.root_scalar": _root_scalar,
    **{f"scipy.optimize.{name}": partial(_root, maker) for name, maker in _BRACKETING.items()},
    "scipy.integrate.quad": _quad,
    "scipy.integrate.dblquad": _double_quad,
    "scipy.optimize.minimize_scalar": _minimum,
    "scipy.optimize.fminbound": _least_place,
}
