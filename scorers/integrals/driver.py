"""Runs beside a candidate in its child, and hands it each integrand as a counted, opaque callable.

It is sent as source, so it can import only the method library. It never sees a true value.
"""

import contextlib
import operator
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import scipy.integrate
from scipy import special

_FROM_NUMPY = (
    "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh exp expm1 log log1p log2 log10 sqrt"
)
_UNARY: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _FROM_NUMPY.split()},
    **{name: getattr(np, name) for name in ("cbrt", "abs", "sign", "floor", "ceil", "negative", "positive")},
    **{name: getattr(special, name) for name in ("gamma", "erf", "erfc", "zeta", "j0", "j1", "y0", "y1")},
    "cot": lambda x: 1 / np.tan(x),
    "sec": lambda x: 1 / np.cos(x),
    "csc": lambda x: 1 / np.sin(x),
    "coth": lambda x: 1 / np.tanh(x),
    "sech": lambda x: 1 / np.cosh(x),
    "csch": lambda x: 1 / np.sinh(x),
    "frac": lambda x: x - np.floor(x),
    "heaviside": lambda x: np.heaviside(x, 0.5),
    "loggamma": special.gammaln,
    "digamma": special.digamma,
    "si": lambda x: special.sici(x)[0],
    "ci": lambda x: special.sici(x)[1],
    "ei": special.expi,
    "e1": special.exp1,
    "airyai": lambda x: special.airy(x)[0],
    "airybi": lambda x: special.airy(x)[2],
    "fresnels": lambda x: special.fresnel(x)[0],
    "fresnelc": lambda x: special.fresnel(x)[1],
}
_BINARY: dict[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": operator.pow},
    **{"mod": np.mod, "min": np.minimum, "max": np.maximum, "struveh": special.struve},
    **{"besselj": special.jv, "bessely": special.yv, "besseli": special.iv, "besselk": special.kv},
}
OPERATIONS = {
    name: (count, function)
    for count, table in ((1, _UNARY), (2, _BINARY))
    for name, function in table.items()
}


class Runaway(BaseException):
    """A case passed its limits. It is no Exception, so that a candidate's own handlers let it through."""


def function_of(terms: Sequence[float | str]) -> Callable[[Any], Any]:
    """The function of a float or an array that these postfix terms describe."""

    def applied(operation: Callable[..., Any], first: Any, second: Any = None) -> Callable[[Any], Any]:
        if second is None:
            return lambda x: operation(first(x))
        return lambda x: operation(first(x), second(x))

    def fixed(number: float) -> Callable[[Any], Any]:
        value = np.float64(number)
        return lambda _: value

    stack: list[Callable[[Any], Any]] = []
    for term in terms:
        if not isinstance(term, str):
            stack.append(fixed(term))
        elif term == "x":
            stack.append(lambda x: x)
        else:
            count, operation = OPERATIONS[term]
            stack[-count:] = [applied(operation, *stack[-count:])]
    (formula,) = stack
    if "x" not in terms:
        return lambda x: formula(x) + np.zeros(np.shape(x))
    return lambda x: formula(np.asarray(x, float)[()])


def solve(
    program: ModuleType,
    terms: list[Any],
    a: float,
    b: float,
    options: dict[str, Any],
    limits: tuple[int, float],
    complete: bool = False,
) -> tuple[float, float, bool, int, str]:
    """The value, abserr, whether it warned, its evaluations, and what went wrong if anything did.

    With `complete`, the program's plain `quad` is first given scipy's interface, as its export will be.
    """
    formula, evaluations = function_of(terms), 0
    most, seconds = limits

    def integrand(x: Any) -> Any:
        nonlocal evaluations
        evaluations += 1 if isinstance(x, float) else int(np.size(x))
        if evaluations > most:
            raise Runaway(f"more than {most:,} evaluations")
        return formula(x)

    quad = program.quad
    if complete:
        from numsearch.seeds.integrals import full_quad

        quad = full_quad(quad)
    try:
        with warnings.catch_warnings(record=True, action="always") as caught, np.errstate(all="ignore"):
            with _processor_limit(seconds):
                answer = quad(integrand, a, b, **options)
            value, error = map(float, answer[:2] if isinstance(answer, tuple | list) else (answer, 0.0))
    except (Exception, Runaway) as fault:
        return np.nan, np.nan, False, evaluations, f"{type(fault).__name__}: {fault}"[:200]
    warned = any(issubclass(item.category, scipy.integrate.IntegrationWarning) for item in caught)
    return value, error, warned, evaluations, ""


@contextlib.contextmanager
def _processor_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise Runaway(f"more than {seconds:g} s of processor time")

    if not hasattr(signal, "setitimer"):  # Windows has only the limit on the whole child.
        yield
        return
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
