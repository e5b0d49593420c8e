"""Floats whose exponent is kept apart, so that no step of a formula overflows or underflows."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

# log(2) in two parts. The first has 32 bits, so its product with a whole number below 2**21 is exact.
_LOG_2 = (2977044471 / 2**32, 1.9082149292705877e-10)
# These are proportional to their argument, to the last bit, where that is below 2**-60.
_LINEAR = "sin tan arcsin arctan sinh tanh arcsinh arctanh expm1 log1p erf erfinv i1 i1e j1"


def without_overflow(formula: Callable[..., Any]) -> Callable[..., Any]:
    """Runs a formula of arrays plainly, and again with `Unbounded` numbers if a step leaves the range."""

    @functools.wraps(formula)
    def guarded(*arguments: Any) -> Any:
        try:
            with np.errstate(over="raise", under="raise"):
                return formula(*arguments)
        except FloatingPointError:
            return formula(*map(Unbounded, arguments)).value

    return guarded


class Unbounded(np.lib.mixins.NDArrayOperatorsMixin):
    """mantissa * 2**exponent, for numpy's functions. Within float64's range it rounds as float64 does."""

    def __init__(self, value: Any, exponent: Any = 0) -> None:
        self.mantissa, shift = np.frexp(np.asarray(value, float))
        self.exponent = np.where(self.mantissa == 0, -(2**40), np.add(shift, exponent, dtype=np.int64))

    @property
    def value(self) -> Any:
        return self.over(0)

    def over(self, exponent: Any) -> Any:
        """The float that it is once divided by 2**exponent."""
        return np.ldexp(self.mantissa, np.maximum(np.minimum(self.exponent - exponent, 2000), -2000))

    def __array_function__(self, where: Any, _: Any, arguments: Any, keywords: Any) -> "Unbounded":
        condition, a, b = arguments[0], *map(_unbounded, arguments[1:])
        return Unbounded(where(condition, a.mantissa, b.mantissa), where(condition, a.exponent, b.exponent))

    def __array_ufunc__(self, function: Any, _: str, *arguments: Any) -> Any:
        name, a, b = function.__name__, _unbounded(arguments[0]), _unbounded(arguments[-1])
        if name in ("multiply", "divide"):
            return Unbounded(
                function(a.mantissa, b.mantissa), a.exponent + b.exponent * (-1) ** (name == "divide")
            )
        if name in ("negative", "absolute", "copysign"):
            return Unbounded(function(*(_unbounded(x).mantissa for x in arguments)), a.exponent)
        if name in ("sqrt", "cbrt"):
            exponent, rest = np.divmod(a.exponent, 2 if name == "sqrt" else 3)
            return Unbounded(function(np.ldexp(a.mantissa, rest)), exponent)
        if name in ("add", "subtract", "hypot", "arctan2") or name.startswith(
            ("less", "greater", "equal", "not_equal")
        ):
            common = np.maximum(a.exponent, b.exponent)
            result = function(a.over(common), b.over(common))
            return result if result.dtype == bool else Unbounded(result, common * (name != "arctan2"))
        plain: Any = Unbounded(function(*(_unbounded(x).value for x in arguments)))
        if name in _LINEAR.split():
            plain = np.where(a.exponent < -60, a * (function(2.0**-80) * 2.0**80), plain)
        return _beyond_range(name, a, b, plain)


def _unbounded(number: Any) -> Any:
    return number if isinstance(number, Unbounded) else Unbounded(number)


def _far_power(a: Any, b: Any) -> Any:
    """a**b, with the exponent of `a` multiplied out exactly: the first 26 bits of b, and then the rest."""
    high = np.ldexp(np.rint(b.mantissa * 2**26), np.clip(b.exponent - 26, -2000, 2000))
    doublings = np.rint(np.nan_to_num(a.exponent * high))
    rest = np.exp2(a.exponent * high - doublings + a.exponent * (b.value - high))
    modest = abs(b.value) < 1000
    near: Any = Unbounded(a.mantissa**b.value * rest, np.where(modest, doublings, 0).astype(int))
    return np.where(modest, near, np.exp(b * np.log(a)))


def _beyond_range(name: str, a: Any, b: Any, plain: Any) -> Any:
    """`plain`, mended where an argument or the result is no normal float."""
    if name in ("exp", "expm1", "sinh", "cosh"):
        x = a.value if name.startswith("exp") else abs(a.value)
        doublings = np.rint(x / np.log(2)) * (abs(x) < 1e6)
        far = Unbounded(
            np.exp(x - doublings * _LOG_2[0] - doublings * _LOG_2[1]), np.nan_to_num(doublings).astype(int)
        )
        factor = {"sinh": np.copysign(0.5, a.mantissa), "cosh": 0.5}.get(name, 1.0)
        return np.where((abs(x) if name == "exp" else x) > 700, far * factor, plain)
    if name in ("log", "log1p"):
        far = np.log(a.mantissa) + a.exponent * np.log(2)
        return np.where((abs(a.exponent) if name == "log" else a.exponent) > 1000, far, plain)
    if name in ("arcsinh", "arccosh"):
        return np.where(a.exponent > 1000, np.copysign(np.log(abs(a) * 2), a.mantissa), plain)
    if name == "power":
        whole = (b.value == np.rint(b.value)) & (abs(b.value) < 1000)
        exact: Any = Unbounded(a.mantissa**b.value, a.exponent * np.where(whole, b.value, 0).astype(int))
        normal = np.isfinite(plain.mantissa) & (abs(plain.exponent) < 1000) & (abs(a.exponent) < 1000)
        return np.where(normal | (a.mantissa == 0), plain, np.where(whole, exact, _far_power(a, b)))
    return plain
