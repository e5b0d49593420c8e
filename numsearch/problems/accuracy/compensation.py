"""Compensated arithmetic: a part, plus what its roundings lost, to first order."""

import functools
from collections.abc import Callable, Mapping
from fractions import Fraction

from numsearch.scorers.accuracy.expression import PI_RESIDUE, Expression, call, number, rounded

_ONE, _ZERO = number(1), number(0)
_SLOPES: Mapping[str, Callable[[Expression, Expression], Expression]] = {
    "neg": lambda u, f: -_ONE,
    "abs": lambda u, f: call("sign", u),
    "exp": lambda u, f: f,
    "expm1": lambda u, f: f + 1,
    "log": lambda u, f: _ONE / u,
    "log1p": lambda u, f: _ONE / (u + 1),
    "sin": lambda u, f: call("cos", u),
    "cos": lambda u, f: -call("sin", u),
    "tan": lambda u, f: f * f + 1,
    "sinh": lambda u, f: call("cosh", u),
    "cosh": lambda u, f: call("sinh", u),
    "expit": lambda u, f: f * (_ONE - f),
    "erfc": lambda u, f: -(number(2) * call("exp", -(u * u)) / call("sqrt", Expression("pi"))),
}
"""From a function's argument and value, its derivative."""


def compensated(part: Expression) -> Expression | None:
    """What is added is zero in exact arithmetic, so this is the same mathematics."""
    if any(inner.op.endswith("_error") for inner in part.parts):
        return None
    lost = _lost(part)
    return None if lost.is_number(0) else call("+", part, lost)


@functools.lru_cache(maxsize=4096)
def _lost(part: Expression) -> Expression:
    """The true value less the computed one. A library function's own last rounding is not known."""
    if not part.args:
        exact = part.op == "variable" or abs(part.number) > 1e300
        residue = (
            PI_RESIDUE if part.op == "pi" else 0 if exact else part.number - Fraction(rounded(part.number))
        )
        return Expression("residue", number=Fraction(residue)) if residue else _ZERO
    a, b = part.args[0], part.args[-1]
    match part.op:
        case "+":
            return call("sum_error", a, b) + _lost(a) + _lost(b)
        case "-":
            return call("sum_error", a, call("neg", b)) + _lost(a) - _lost(b)
        case "*":
            return _product_error(a, b) + a * _lost(b) + b * _lost(a)
        case "**" if b.is_number(2):
            return _product_error(a, a) + number(2) * a * _lost(a)
        case "**":
            return part * (b * _lost(a) / a + call("log", call("abs", a)) * _lost(b))
        case "/":
            rest = (
                _ZERO if _is_power_of_two(b) else call("-", a, call("*", part, b)) - _product_error(part, b)
            )
            return (rest + _lost(a) - part * _lost(b)) / b
        case "sqrt":
            rest = call("-", a, call("*", part, part)) - _product_error(part, part)
            return (rest + _lost(a)) / (number(2) * part)
    return _SLOPES[part.op](a, part) * _lost(a) if part.op in _SLOPES else _ZERO


def _product_error(a: Expression, b: Expression) -> Expression:
    return _ZERO if _is_power_of_two(a) or _is_power_of_two(b) else call("product_error", a, b)


def _is_power_of_two(part: Expression) -> bool:
    return (
        part.is_number()
        and abs(part.number.numerator).bit_count() == part.number.denominator.bit_count() == 1
    )
