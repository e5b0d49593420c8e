"""A formula's true value, from python-flint's balls, and how far a float is from it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from flint import acb, arb, ctx, fmpq

from numsearch.scorers.accuracy.expression import OPERATORS, Expression, variable
from numsearch.scorers.proved import is_narrow, nearest_float

ALL_BITS = 64.0
"""What a NaN loses."""
# The last is enough where the cube of the smallest float is all that is left of 1.
_PRECISIONS = (128, 640, 2400, 7000)
precision_lock = threading.RLock()
"""flint's precision belongs to the whole process."""


class Undefined(Exception):
    """The formula has no real value at this point."""


def _within(low: float, high: float, function: Callable[[arb], arb]) -> Callable[[arb], arb]:
    def checked(x: arb) -> arb:
        if x < low or x > high:
            raise Undefined
        return function(x)

    return checked


_positive = _within(0, np.inf, arb)
# Past this order, flint may take seconds for a point.
_modest = _within(0, 1e5, arb)


def _power(x: arb, y: arb) -> arb:
    if y.is_exact() and y.is_integer() and abs(y) < 2**62:
        return x ** int(y.unique_fmpz() or 0)
    if x < 0 and not y.contains_integer():
        raise Undefined
    if x < 0 and y.is_exact():
        return (-x) ** y * y.cos_pi()
    return arb(0) if x.is_zero() and y > 0 else x**y


def _quotient(x: arb, y: arb) -> arb:
    if y.is_zero():
        raise Undefined
    return x / y


def _comparison(op: str) -> Callable[[arb, arb], arb]:
    """1 or 0, or NaN if the balls are too wide to tell."""

    def compared(x: arb, y: arb) -> arb:
        sign = (x - y).sgn()
        return arb(int(OPERATORS[op](sign, 0))) if sign.is_exact() else arb.nan()

    return compared


def _log_ndtr(x: arb) -> arb:
    z = x / arb(2).sqrt()
    return (-z.erfc() / 2).log1p() if x > 0 else ((-z).erfc() / 2).log()


def _horner(x: arb, *coefficients: arb) -> arb:
    return sum((coefficient * x**power for power, coefficient in enumerate(coefficients)), arb(0))


_SAME_NAME = "floor exp expm1 sin cos tan sinh cosh tanh erf erfc gamma digamma"
_BALLS: Mapping[str, Callable[..., arb]] = {
    **{name: OPERATORS[name] for name in ("+", "-", "*", "neg")},
    **{name: _comparison(name) for name in ("<", "<=", ">", ">=", "==", "!=")},
    **{name: getattr(arb, name) for name in _SAME_NAME.split()},
    **{"/": _quotient, "**": _power, "&": arb.min, "|": arb.max, "not": lambda x: 1 - x},
    **{"abs": abs, "sign": arb.sgn, "arctan": arb.atan, "arcsinh": arb.asinh, "arctan2": arb.atan2},
    **{name: _within(0, np.inf, getattr(arb, name)) for name in ("sqrt", "log")},
    **{f"arc{name}": _within(-1, 1, getattr(arb, f"a{name}")) for name in ("sin", "cos", "tanh")},
    **dict.fromkeys(("sum_error", "product_error"), lambda x, y: arb(0)),
    "log1p": _within(-1, np.inf, arb.log1p),
    "arccosh": _within(1, np.inf, arb.acosh),
    "erfinv": _within(-1, 1, arb.erfinv),
    "erfcinv": _within(0, 2, arb.erfcinv),
    "exp1": _within(0, np.inf, lambda x: x.expint(1)),
    "cbrt": lambda x: x if x.is_zero() else abs(x).root(3) * x.sgn(),
    "hypot": lambda x, y: (x * x + y * y).nonnegative_part().sqrt(),
    "copysign": lambda x, y: abs(x) * (1 if y.is_zero() else y.sgn()),
    "logaddexp": lambda x, y: x.max(y) + (-abs(x - y)).exp().log1p(),
    "erfcx": lambda x: x.erfc() * (x * x).exp(),
    "gammaln": lambda x: x.lgamma() if x > 0 else abs(x.gamma()).log(),
    "expit": lambda x: 1 / (1 + (-x).exp()),
    "log_ndtr": _log_ndtr,
    "poch": arb.rising,
    "i0": lambda x: x.bessel_i(0),
    "i1": lambda x: x.bessel_i(1),
    "i0e": lambda x: abs(x).bessel_i(0, scaled=True),
    "i1e": lambda x: abs(x).bessel_i(1, scaled=True) * x.sgn(),
    "k0": _within(0, np.inf, lambda x: x.bessel_k(0)),
    "k1": _within(0, np.inf, lambda x: x.bessel_k(1)),
    "k0e": _within(0, np.inf, lambda x: x.bessel_k(0) * x.exp()),
    "k1e": _within(0, np.inf, lambda x: x.bessel_k(1) * x.exp()),
    "y0": _within(0, np.inf, lambda x: x.bessel_y(0)),
    "y1": _within(0, np.inf, lambda x: x.bessel_y(1)),
    "expi": arb.ei,
    "ellipk": _within(-np.inf, 1, lambda m: acb(m).elliptic_k().real),
    "ellipe": _within(-np.inf, 1, lambda m: acb(m).elliptic_e().real),
    "gammainc": lambda a, x: _positive(x).gamma_lower(_modest(a), regularized=1),
    "gammaincc": lambda a, x: _positive(x).gamma_upper(_modest(a), regularized=1),
    "zeta": lambda s, x: (_modest(s - 1) + 1).zeta(_within(-1e3, np.inf, arb)(x)),
    "mod": lambda x, y: x - y * _quotient(x, y).floor(),
    "j0": lambda x: x.bessel_j(0),
    "j1": lambda x: x.bessel_j(1),
    "polynomial": _horner,
}


class Balls:
    """The values of expressions at one point and one precision. Shared parts are computed once."""

    def __init__(self, point: Mapping[str, Any], bits: int) -> None:
        self._bits = bits
        self.known = {variable(name): arb(value) for name, value in point.items()}

    def __getitem__(self, expression: Expression) -> arb:
        """Raises `Undefined`."""
        with precision_lock, ctx.workprec(self._bits):
            return self._value(expression)

    def _value(self, part: Expression) -> arb:
        if part not in self.known:
            self.known[part] = self._computed(part)
        return self.known[part]

    def _computed(self, part: Expression) -> arb:
        if part.op == "where":  # The branch that is not taken may have no value.
            condition = self._value(part.args[0])
            return self._value(part.args[1 + condition.is_zero()]) if condition.is_exact() else arb.nan()
        if part.args:
            return _BALLS[part.op](*map(self._value, part.args))
        if part.op == "number":
            return arb(fmpq(part.number.numerator, part.number.denominator))
        return arb.pi() if part.op == "pi" else arb(0)


def proved_balls(formula: Expression, point: Mapping[str, Any]) -> Balls | None:
    """At a precision that fixes the formula's float. None where it has no value, or none can be proved."""
    for bits in _PRECISIONS:
        balls = Balls(point, bits)
        try:
            value = balls[formula]
        except Undefined:
            return None
        if is_narrow(value):
            return balls
        if value.is_finite() and value.abs_lower() > np.finfo(float).max:
            return None
    return None


def true_values(formula: Expression, names: Sequence[str], points: np.ndarray) -> np.ndarray:
    """For each row of arguments; not finite where there is none in float64's range."""
    proofs = (proved_balls(formula, dict(zip(names, row, strict=True))) for row in points.tolist())
    return np.array([np.nan if balls is None else nearest_float(balls[formula]) for balls in proofs])


def ordinals(values: Any) -> np.ndarray:
    """Whole numbers that count the floats in order, with 0 for both zeros."""
    bits = np.asarray(values, float).view(np.int64)
    return np.where(bits < 0, -(bits & np.iinfo(np.int64).max), bits)


def bits_lost(values: Any, truth: Any) -> np.ndarray:
    """log2(1 + the error in ULPs)."""
    ours, theirs = ordinals(values), ordinals(truth)
    steps = np.where((ours < 0) == (theirs < 0), np.abs(ours - theirs), np.abs(ours) * 1.0 + np.abs(theirs))
    return np.where(np.isnan(values), ALL_BITS, np.log2(1 + steps))
