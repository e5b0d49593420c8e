"""The functions and constants of math, numpy and scipy that a formula may name, as expressions."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial, reduce

import scipy.constants

from numsearch.scorers.accuracy.expression import FUNCTIONS, INFINITY, NAN, Expression, call, number

_Maker = Callable[..., Expression]
_PI, _ZERO, _ONE = Expression("pi"), number(0), number(1)
_HOMES = ("", "math", "numpy", "scipy.special")
_TESTS = ("<", "<=", ">", ">=", "==", "!=", "&", "|", "not")
_ALIASES = {
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    **{"fabs": "abs", "absolute": "abs", "lgamma": "gammaln", "psi": "digamma", "remainder": "mod"},
}
_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "true_divide": "/"}
_OPERATORS |= dict.fromkeys(("pow", "power", "float_power"), "**")
_CONSTANTS = {"pi": _PI, "tau": _PI * 2, "e": call("exp", 1), "inf": INFINITY, "nan": NAN}
_CONSTANTS["euler_gamma"] = -call("digamma", 1)


class Misfit(Exception):
    """Several numbers stand where one is needed, or the other way round."""


def as_float(value: Expression) -> Expression:
    if value.op == "tuple":
        raise Misfit
    return call("where", value, 1, 0) if value.op in _TESTS else value


def as_test(value: Expression) -> Expression:
    return value if is_test(value) else call("!=", as_float(value), 0)


def is_test(value: Expression) -> bool:
    return value.op in _TESTS


def items(value: Expression) -> tuple[Expression, ...]:
    if value.op != "tuple":
        raise Misfit
    return value.args


def chosen(test: Expression, a: Expression, b: Expression) -> Expression:
    """`np.where`, item by item if both are tuples. A way that raises has no items."""
    if "tuple" not in (a.op, b.op):
        return a if a == b else call("where", as_test(test), as_float(a), as_float(b))
    sides = [[NAN] * len(other.args) if side == NAN else items(side) for side, other in ((a, b), (b, a))]
    if len(sides[0]) != len(sides[1]):
        raise Misfit
    return call("tuple", *map(partial(chosen, test), *sides))


def constant(meaning: str) -> Expression | None:
    home, _, name = meaning.rpartition(".")
    if name == "pi" or (home in _HOMES and name in _CONSTANTS):
        return _CONSTANTS[name]
    owner = {"scipy.constants": scipy.constants, "sys.float_info": sys.float_info}.get(home)
    return number(value) if isinstance(value := getattr(owner, name, None), float) else None


def called(meaning: str, args: list[Expression], keywords: Mapping[str, Expression]) -> Expression | None:
    """None for a function that is not known, or for arguments that it does not take. Raises `Misfit`."""
    home, _, name = meaning.rpartition(".")
    name = _ALIASES.get(name, name) if meaning != "math.remainder" else ""
    if home in _HOMES and name in _OF_ANY_VALUES:
        maker = _OF_ANY_VALUES[name]
    elif maker_of_floats := _maker(home, name, len(args)):
        maker, args = maker_of_floats, [as_float(arg) for arg in args]
        keywords = {key: as_float(value) for key, value in keywords.items()}
    else:
        return None
    try:
        inspect.signature(maker).bind(*args, **keywords)
    except TypeError:
        return None
    return maker(*args, **keywords)


def _maker(home: str, name: str, count: int) -> _Maker | None:
    if (meaning := f"{home}.{name}") in _OF_ONE_HOME:
        return _OF_ONE_HOME[meaning]
    if home not in _HOMES:
        return None
    takes = 2 if name in _OPERATORS else getattr(FUNCTIONS.get(name, ("", None))[1], "nin", None)
    return (
        (lambda *args: call(_OPERATORS.get(name, name), *args)) if count == takes else _SPELLED_OUT.get(name)
    )


def _extreme(test: str, first: Expression, /, *others: Expression) -> Expression:
    values = (first, *others) if others or first.op != "tuple" else first.args
    if len(values) < 2:  # The extreme of an array is not a function of each point.
        raise Misfit
    return reduce(lambda a, b: call("where", call(test, a, b), a, b), map(as_float, values))


def _folded(op: str, empty: int, values: Expression, /) -> Expression:
    return reduce(partial(call, op), [*map(as_float, items(values))] or [number(empty)])


def _range(first: Expression, /, *others: Expression) -> Expression:
    ends = [int(end.number) for end in (first, *others) if end.is_number(int(end.number))]
    if len(ends) <= len(others) or len(ends) > 3 or ends[2:] == [0] or range(*ends)[1000:]:
        raise Misfit
    return call("tuple", *range(*ends))


def _rows(*columns: Expression) -> Expression:
    return call("tuple", *(call("tuple", *row) for row in zip(*map(items, columns), strict=False)))


def _but_at_zero(x: Expression, limit: float, elsewhere: Expression) -> Expression:
    return call("where", call("==", x, 0), limit, elsewhere)


def _ndtr(x: Expression) -> Expression:
    return call("erfc", -x / call("sqrt", 2)) / 2


def _ndtri(p: Expression) -> Expression:
    return -(call("sqrt", 2) * call("erfcinv", p * 2))


def _rel_entr(x: Expression, y: Expression) -> Expression:
    return _but_at_zero(x, 0, x * call("log", x / y))


def _of_normal(function: _Maker) -> _Maker:
    return lambda x, loc=_ZERO, scale=_ONE: function(x, loc, scale)


_OF_ANY_VALUES: Mapping[str, _Maker] = {
    **dict.fromkeys(("float", "float64", "asarray", "asanyarray", "array"), lambda x: x),
    **dict.fromkeys(("max", "maximum"), partial(_extreme, ">")),
    **dict.fromkeys(("min", "minimum"), partial(_extreme, "<")),
    **dict.fromkeys(("sum", "fsum"), partial(_folded, "+", 0)),
    "prod": partial(_folded, "*", 1),
    "where": lambda test, a, b: chosen(test, as_float(a), as_float(b)),
    "logical_and": lambda a, b: call("&", as_test(a), as_test(b)),
    "logical_or": lambda a, b: call("|", as_test(a), as_test(b)),
    "logical_not": lambda a: call("not", as_test(a)),
    "range": _range,
    "len": lambda values: number(len(items(values))),
    "zip": _rows,
    "reversed": lambda values: call("tuple", *items(values)[::-1]),
    "enumerate": lambda values, start=_ZERO: call(
        "tuple", *(call("tuple", as_float(start) + n, item) for n, item in enumerate(items(values)))
    ),
    "polyval": lambda p, x: reduce(lambda a, b: a * as_float(x) + as_float(b), items(p), number(0)),
    "logsumexp": lambda a: reduce(partial(call, "logaddexp"), [*map(as_float, items(a))] or [-INFINITY]),
}
_SPELLED_OUT: Mapping[str, _Maker] = {
    **dict.fromkeys(("radians", "deg2rad"), lambda x: x * (_PI / 180)),
    **dict.fromkeys(("degrees", "rad2deg"), lambda x: x * (number(180) / _PI)),
    "zeros_like": lambda x: number(0),
    "ones_like": lambda x: number(1),
    "empty_like": lambda x: NAN,
    "full_like": lambda x, value: value,
    "clip": lambda x, low, high: _extreme("<", _extreme(">", x, low), high),
    "heaviside": lambda x, at_0: chosen(call("==", x, 0), at_0, call(">", x, 0)),
    "negative": lambda x: -x,
    "ceil": lambda x: -call("floor", -x),
    "square": lambda x: x * x,
    "reciprocal": lambda x: _ONE / x,
    "exp2": lambda x: number(2) ** x,
    "exp10": lambda x: number(10) ** x,
    "log2": lambda x: call("log", x) / call("log", 2),
    "log10": lambda x: call("log", x) / call("log", 10),
    "sinc": lambda x: _but_at_zero(x, 1, call("sin", _PI * x) / (_PI * x)),
    "exprel": lambda x: _but_at_zero(x, 1, call("expm1", x) / x),
    "ndtr": _ndtr,
    "ndtri": _ndtri,
    "logit": lambda x: call("log", x / (_ONE - x)),
    "log_expit": lambda x: -call("logaddexp", 0, -x),
    "xlogy": lambda x, y: _but_at_zero(x, 0, x * call("log", y)),
    "xlog1py": lambda x, y: _but_at_zero(x, 0, x * call("log1p", y)),
    "entr": lambda x: _but_at_zero(x, 0, -(x * call("log", x))),
    "rel_entr": lambda x, y: chosen(call("|", call("<", x, 0), call("<", y, 0)), INFINITY, _rel_entr(x, y)),
    "beta": lambda a, b: call("gamma", a) * call("gamma", b) / call("gamma", a + b),
    "betaln": lambda a, b: call("gammaln", a) + call("gammaln", b) - call("gammaln", a + b),
}
_OF_NORMAL: Mapping[str, _Maker] = {
    "pdf": lambda x, m, s: call("exp", -(((x - m) / s) ** 2) / 2) / call("sqrt", _PI * 2) / s,
    "logpdf": lambda x, m, s: -(((x - m) / s) ** 2) / 2 - call("log", call("sqrt", _PI * 2) * s),
    "cdf": lambda x, m, s: _ndtr((x - m) / s),
    "sf": lambda x, m, s: _ndtr((m - x) / s),
    "logcdf": lambda x, m, s: call("log_ndtr", (x - m) / s),
    "logsf": lambda x, m, s: call("log_ndtr", (m - x) / s),
    "ppf": lambda p, m, s: m + s * _ndtri(p),
    "isf": lambda p, m, s: m - s * _ndtri(p),
}
_OF_ONE_HOME: Mapping[str, _Maker] = {
    **{f"scipy.stats.norm.{name}": _of_normal(function) for name, function in _OF_NORMAL.items()},
    "math.log": lambda x, base=None: call("log", x) / (call("log", base) if base else 1),
    "math.hypot": lambda x, y, *more: reduce(partial(call, "hypot"), (x, y, *more)),
    "scipy.special.zeta": lambda s, q=_ONE: call("zeta", s, q),
    "scipy.special.factorial": lambda n: chosen(call("<", n, 0), number(0), call("gamma", n + 1)),
}
