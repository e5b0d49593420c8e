"""The calling conventions of `scipy.integrate.quad`, around a plain integrator."""

import bisect
import contextvars
import ctypes
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy import LowLevelCallable
from scipy.integrate import IntegrationWarning
from scipy.integrate import quad as scipy_quad

from numsearch.seeds.integrals.estimate import ROUNDING, Estimate, Tolerance
from numsearch.seeds.integrals.integrand import Integrand
from numsearch.seeds.integrals.trapezoid import Sum
from numsearch.seeds.integrals.weights import Request, Solver, weighted

QuickTry = Callable[[Integrand, list[float], float, float], Sum | None]
"""From the integrand, the edges, epsabs and epsrel."""

# True while a plain `quad` runs its own code. If that calls `scipy.integrate.quad`, it means scipy's, even
# where the user has put ours in its place.
IN_PLAIN_QUAD = contextvars.ContextVar("in_plain_quad", default=False)
_C_FUNCTION_TYPE = type(ctypes.CFUNCTYPE(None))
# The least `limit` whose budget covers all that the quick try may use.
_QUICK_FROM = 7
# Beyond this `limit` the budget grows no more.
_MOST_LIMIT = 1000
_Function = TypeVar("_Function", bound=Callable[..., Any])


def public(function: _Function) -> _Function:
    """Lets pickle find an inner function, which the module binds to its own name."""
    function.__qualname__ = function.__name__
    return function


def is_compiled(func: Any) -> bool:
    return isinstance(func, LowLevelCallable) or isinstance(type(func), _C_FUNCTION_TYPE)


def drop_in(solver: Solver, defaults: Tolerance, quick: QuickTry = lambda *_: None) -> Callable[..., Any]:
    """A function that is called as `scipy.integrate.quad` is."""
    quietly = np.errstate(all="ignore")(quick)

    @public
    def quad(
        func: Callable[..., Any],
        a: float,
        b: float,
        args: Any = (),
        full_output: int = 0,
        epsabs: float = defaults.absolute,
        epsrel: float = defaults.relative,
        limit: int = 50,
        points: Any = None,
        weight: str | None = None,
        wvar: Any = None,
        wopts: Any = None,
        maxp1: int = 50,
        limlst: int = 50,
        complex_func: bool = False,
    ) -> tuple[Any, ...]:
        """Integrate `func` from `a` to `b`, and return (value, abserr). See `scipy.integrate.quad`.

        `limit` scales the work: 50 allows about a million evaluations.
        `points` may be given on infinite ranges too. `wopts`, `maxp1` and `limlst` are not needed.
        A result that misses the tolerance comes with an `IntegrationWarning`.
        """
        args = args if isinstance(args, tuple) else (args,)
        options = (epsabs, epsrel, limit, points, weight, wvar)
        if is_compiled(func) or IN_PLAIN_QUAD.get():
            return tuple(
                scipy_quad(func, a, b, args, full_output, *options, wopts, maxp1, limlst, complex_func)
            )
        if weight is not None and points is not None:
            warnings.warn("A weight is given, so `points` has no effect.", IntegrationWarning, 2)
        if not complex_func:
            return real_quad(func, a, b, args, full_output, *options)
        real = real_quad(lambda *given: func(*given).real, a, b, args, full_output, *options)
        imaginary = real_quad(lambda *given: func(*given).imag, a, b, args, full_output, *options)
        result = complex(real[0], imaginary[0]), complex(real[1], imaginary[1])
        return (*result, {"real": real[2:], "imag": imaginary[2:]}) if full_output else result

    def real_quad(
        func: Callable[..., Any],
        a: Any,
        b: Any,
        args: tuple[Any, ...],
        full_output: int,
        epsabs: float,
        epsrel: float,
        limit: int,
        points: Any,
        weight: str | None,
        wvar: Any,
    ) -> tuple[Any, ...]:
        a = float(a.item() if type(a) is np.ndarray else a)
        b = float(b.item() if type(b) is np.ndarray else b)
        check_arguments(a, b, epsabs, epsrel, limit)
        edges = edges_of(a, b, None if weight else points)
        integrand, message = Integrand(func, args), None
        if a == b:
            value = error = 0.0
        elif weight is None and limit >= _QUICK_FROM and (easy := quietly(integrand, edges, epsabs, epsrel)):
            value, error, _ = easy
        else:
            tolerance = Tolerance(max(float(epsabs), 0.0), max(float(epsrel), 0.0))
            value, error, message = _answer(Request(solver, integrand, edges, tolerance, limit), weight, wvar)
        if full_output:
            details = _details(integrand, edges, value, error, limit)
            return -value if b < a else value, error, details, *filter(None, [message])
        if message:
            warnings.warn(message, IntegrationWarning, 3)
        return -value if b < a else value, error

    return quad


def check_arguments(a: float, b: float, epsabs: float, epsrel: float, limit: int) -> None:
    if math.isnan(a) or math.isnan(b):
        raise ValueError(f"The limits must be numbers or infinite, not {a} and {b}.")
    if epsabs <= 0 and epsrel < ROUNDING:
        raise ValueError(
            f"No result can meet these tolerances. Raise epsabs above 0, or epsrel to {ROUNDING:.1e}."
        )
    if operator.index(limit) < 1:
        raise ValueError(f"limit must be at least 1, not {limit}.")


def edges_of(a: float, b: float, points: Any) -> list[float]:
    """The limits in ascending order, and the break points between them."""
    low, high = (a, b) if a < b else (b, a)
    if points is None:
        return [low, high]
    return [low, *sorted({x for x in np.ravel(points).astype(float).tolist() if low < x < high}), high]


def _budget(limit: int) -> int:
    """Evaluations. A small `limit` asks for little work, as in scipy; memory sets the ceiling."""
    return min(20_000 * min(int(limit), _MOST_LIMIT), 8 * int(limit) ** 3 + 21)


def limit_for(evaluations: float) -> int:
    """The least `limit` that allows so many, and the quick try."""
    return bisect.bisect_left(range(_MOST_LIMIT), evaluations, _QUICK_FROM, key=_budget)


def _answer(request: Request, weight: str | None, wvar: Any) -> tuple[float, float, str | None]:
    """The value, the error and, if the tolerance was missed, a message."""
    integrand = request.integrand
    integrand.begin_in_earnest(_budget(request.limit))
    with np.errstate(all="ignore"):
        result = request.solve(integrand) if weight is None else weighted(request, weight, wvar)
    error = math.inf if math.isnan(result.error) else float(result.error)
    if request.tolerance.met_by(result):
        return float(result.value), error, None
    # A result with three digits did not depend on the value that was missing.
    if integrand.fault is not None and not error < 1e-3 * abs(result.value):
        raise integrand.fault
    return float(result.value), error, _complaint(result, integrand)


def _complaint(result: Estimate, integrand: Integrand) -> str:
    if result.divergent:
        return "The integral seems to be divergent."
    if result.noisy:
        return (
            "The tolerance was not reached: the integrand is noisy, or varies too quickly to be followed "
            "within `limit`. See `abserr`."
        )
    if result.unfinished:
        return f"The tolerance was not reached in {integrand.evaluations} evaluations. Raise `limit`."
    if not result.error < math.inf:
        return "The integral seems to be divergent, or the integrand is not finite everywhere."
    return "The tolerance was not reached: the integrand is noisy, or hard to follow. See `abserr`."


def _details(
    integrand: Integrand, edges: list[float], value: float, error: float, limit: int
) -> dict[str, Any]:
    """scipy's `infodict`. The whole range is one subinterval, since tails and singular ends have none."""
    lists = np.zeros((4, min(limit, 10**6)))
    lists[:2] = np.nan
    if last := int(edges[0] != edges[-1]):
        lists[:, 0] = edges[0], edges[-1], value, error
    return {
        "neval": integrand.evaluations,
        "last": last,
        "iord": np.zeros(lists.shape[1], np.int32),
        **dict(zip(("alist", "blist", "rlist", "elist"), lists, strict=True)),
    }
