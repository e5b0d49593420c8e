"""A formula with every step compensated, functions included: it is computed in pairs of floats."""

import functools
from collections.abc import Callable, Mapping
from fractions import Fraction

from numsearch.scorers.accuracy.expression import FUNCTIONS, PI_RESIDUE, Expression, call, number, rounded

_ONE = number(1)
_HIGHEST_POWER = 16
_BY_OTHERS: Mapping[str, Callable[..., Expression]] = {
    "sinh": lambda u: _odd(u, lambda v: call("expm1", v) * (_ONE / (call("expm1", v) + 1) + 1) * 0.5),
    "cosh": lambda u: (call("exp", u) + _ONE / call("exp", u)) * 0.5,
    "tanh": lambda u: _odd(u, lambda v: -call("expm1", v * -2) / (call("expm1", v * -2) + 2)),
    "arctan": lambda u: call("arctan2", u, 1),
    "arcsin": lambda u: call("arctan2", u, call("sqrt", (_ONE - u) * (u + 1))),
    "arccos": lambda u: call("arctan2", call("sqrt", (_ONE - u) * (u + 1)), u),
    "arcsinh": lambda u: _odd(u, lambda v: call("log1p", v + v * v / (call("hypot", v, 1) + 1))),
    "arccosh": lambda u: call("log1p", u - 1 + call("sqrt", u - 1) * call("sqrt", u + 1)),
    "arctanh": lambda u: call("log1p", u * 2 / (_ONE - u)) / 2,
    "cbrt": lambda u: _odd(u, lambda v: v ** number(Fraction(1, 3))),
    "mod": lambda u, v: u - v * call("floor", u / v),
    "i0": lambda u: call("i0e", u) * call("exp", call("abs", u)),
    "i1": lambda u: call("i1e", u) * call("exp", call("abs", u)),
    "hypot": lambda u, v: call("sqrt", u * u + v * v),
    "expit": lambda u: _ONE / (call("exp", -u) + 1),
    "erf": lambda u: _ONE - call("erfc", u),
    "erfinv": lambda u: _odd(u, lambda v: call("erfcinv", _ONE - v)),
    "log_ndtr": lambda u: call(
        "where",
        call("<", u, 0),
        call("log", call("erfcx", call("abs", u) / call("sqrt", 2)) / 2) - u * u / 2,
        call("log1p", call("erfc", u / call("sqrt", 2)) / -2),
    ),
    "logaddexp": lambda u, v: (
        call("where", call(">", u, v), u, v) + call("log1p", call("exp", -call("abs", u - v)))
    ),
}


class _Unpaired(Exception):
    """A series or a compensation, which is made for floats."""


@functools.lru_cache(maxsize=4096)
def paired(formula: Expression) -> Expression | None:
    try:
        return call("pair_float", _pair(formula))
    except _Unpaired:
        return None


def _odd(u: Expression, of_size: Callable[[Expression], Expression]) -> Expression:
    size = of_size(call("abs", u))
    return call("where", call("<", u, 0), -size, size)


def _operand(part: Expression) -> Expression:
    """Beside a pair, an exact float can stay as it is."""
    return part if part.op == "variable" or _is_float(part) else _pair(part)


def _is_float(part: Expression) -> bool:
    return part.is_number() and (rounded(part.number) == part.number or abs(part.number) >= 1e300)


@functools.lru_cache(maxsize=4096)
def _pair(part: Expression) -> Expression:
    if part.op == "variable" or _is_float(part):
        return call("Pair", part)
    if part.op == "pi":
        return call("Pair", part, number(PI_RESIDUE))
    if part.is_number():
        high = Fraction(rounded(part.number))
        return call("Pair", number(high), rounded(part.number - high))
    if part.op in _BY_OTHERS:
        return _pair(_BY_OTHERS[part.op](*part.args))
    match part.op, part.args:
        case "neg", (a,):
            return call("neg", _pair(a))
        case "+" | "-" | "*" | "/", (a, b):
            return call(part.op, _pair(a) if _operand(b) == b else _operand(a), _operand(b))
        case "**", (a, b):
            if b.is_number() and b.number.denominator == 1 and 0 < abs(b.number) <= _HIGHEST_POWER:
                return call("**", _pair(a), b)
            return _pair(call("sqrt", a) if b.is_number(0.5) else call("exp", b * call("log", a)))
        case "where", (test, a, b):
            return call("pair_where", test, _operand(a), _operand(b))
    if f"pair_{part.op}" in FUNCTIONS:
        return call(f"pair_{part.op}", *map(_pair, part.args))
    if not part.args or part.op in ("polynomial", "sum_error", "product_error"):
        raise _Unpaired
    # The steps around a function that has no form in pairs may be those that matter.
    return call(
        "Pair", call(part.op, *(arg if not arg.args else call("pair_float", _pair(arg)) for arg in part.args))
    )
