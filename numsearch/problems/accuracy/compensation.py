"""Compensated arithmetic: a part, plus what its roundings lost, to first order."""

import functools
from fractions import Fraction

from numsearch.problems.accuracy.slopes import SLOPES
from numsearch.scorers.accuracy.expression import PI_RESIDUE, Expression, call, number, rounded

_ZERO = number(0)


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
        case "neg":
            return -_lost(a)
        case "abs":
            return call("sign", a) * _lost(a)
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
    return SLOPES[part.op](a, part) * _lost(a) if part.op in SLOPES else _ZERO


def _product_error(a: Expression, b: Expression) -> Expression:
    return _ZERO if _is_power_of_two(a) or _is_power_of_two(b) else call("product_error", a, b)


def _is_power_of_two(part: Expression) -> bool:
    return (
        part.is_number()
        and abs(part.number.numerator).bit_count() == part.number.denominator.bit_count() == 1
    )
