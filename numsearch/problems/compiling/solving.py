"""scipy's solvers of one variable, inside compiled code."""

from collections.abc import Callable

import numpy as np

from numsearch.problems.compiling import containers, functions
from numsearch.problems.compiling.finishing import define
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import held_as, integer, literal
from numsearch.problems.compiling.value_types import FLOAT, TupleType, UnusableType, number
from numsearch.problems.compiling.writer import FunctionWriter, Typed

Maybe = Typed | None
EITHER_FLOAT = number(float, np.float64)
# scipy's defaults.
_QUAD_TOLERANCE, _QUAD_PIECES, _BOUNDED_TOLERANCE = 1.49e-8, 50, 1e-5
_NO_ESTIMATE = UnusableType(
    Refusal("the error estimate of `quad`", "leave it unused, if the value is enough")
)


def _solver(out: FunctionWriter, maker: str, function: Typed, args: Maybe, *codes: str) -> str:
    extra = (
        containers.unpacked(out, args)
        if args and isinstance(args.type, TupleType)
        else [args]
        if args
        else []
    )
    call, extras = functions.adapted(out, function, {"x": EITHER_FLOAT}, extra)
    hint = call.code.partition("_compiled")[0]
    lines = [
        '@imported.numba.njit(error_model="numpy")',
        "def NAME(x, extras):",
        f"    return {held_as(call, 'float')}",
    ]
    adapter = define(out, f"{hint}_at", "\n".join(lines))
    return (
        f"{define(out, f'{hint}_{maker}', f'NAME = lib.{maker}({adapter})')}({', '.join([*codes, extras])})"
    )


def _root(
    out: FunctionWriter,
    f: Typed,
    a: Typed,
    b: Typed,
    args: Maybe = None,
    xtol: Maybe = None,
    rtol: Maybe = None,
) -> Typed:
    """The root is found to the last digits, which meets any tolerance that scipy accepts."""
    if xtol:
        out.require(f"{held_as(xtol, 'float')} > 0")
    if rtol:
        out.require(f"{held_as(rtol, 'float')} >= {4 * np.finfo(float).eps}")
    return Typed(
        out.temporary(_solver(out, "root_finder", f, args, held_as(a, "float"), held_as(b, "float")), "root"),
        FLOAT,
    )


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
) -> Typed:
    numbers = [held_as(each or literal(_QUAD_TOLERANCE), "float") for each in (a, b, epsabs, epsrel)]
    code = _solver(out, "integrator", func, args, *numbers, integer(limit or literal(_QUAD_PIECES)))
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
    names = options.type.names if options and isinstance(options.type, TupleType) else None
    if (method and out.assembly.labels.get(method.code, "").lower() != "bounded") or (
        options and names != ("xatol",)
    ):
        raise Refusal(
            "`minimize_scalar` with these options", 'use method="bounded", with no option but `xatol`'
        )
    if not bounds.parts or len(bounds.parts) != 2:
        if not (isinstance(bounds.type, TupleType) and len(bounds.type.items) == 2):
            raise Refusal("such `bounds`", "give a pair")
        bounds = containers.make_tuple(containers.unpacked(out, bounds))
    tolerance = containers.unpacked(out, options)[0] if options else literal(_BOUNDED_TOLERANCE)
    code = _solver(
        out, "minimiser", fun, args, *(held_as(each, "float") for each in (*(bounds.parts or ()), tolerance))
    )
    found = out.temporary(code, "least")
    parts = [*(Typed(f"{found}[{n}]", number(np.float64)) for n in range(2)), literal(True)]
    return containers.make_tuple(parts, ("x", "fun", "success"))


CALLS: dict[str, Callable[..., Typed]] = {
    "scipy.optimize.brentq": _root,
    "scipy.integrate.quad": _quad,
    "scipy.optimize.minimize_scalar": _minimum,
}
