"""The functions of numbers that can be compiled: numpy's, which also apply to each element, and Python's."""

import operator
import re
from collections.abc import Callable
from functools import partial

import numpy as np

from numsearch.problems.compiling import scalars
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import held_as, literal, numeric, result_of
from numsearch.problems.compiling.value_types import BOOL, FLOAT, NUMPY_NUMBERS, NumberType, number
from numsearch.problems.compiling.writer import Typed

OfNumbers = Callable[..., Typed]
_TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_INVERSES = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")
_OF_FLOATS = (
    *_TRIGONOMETRIC,
    "exp",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "hypot",
    "copysign",
    "degrees",
    "radians",
)
_OF_COMPLEX = ("exp", "sqrt", "log", "sin", "cos")
_NEVER_RAISE = ("tanh", "atan", "atan2", "asinh", "erf", "erfc", "fabs", "copysign")
_OPERATORS = {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "true_divide": "/", "floor_divide": "//"},
    **{
        "mod": "%",
        "remainder": "%",
        "power": "**",
        "bitwise_and": "&",
        "bitwise_or": "|",
        "bitwise_xor": "^",
    },
}
_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
# Beyond this, a power of ten is not exact in a float.
_MOST_DECIMALS = 22


def _as_numpy(value: Typed) -> Typed:
    kind = numeric(value)
    return Typed(value.code, number(*{np.dtype(each).type for each in kind.classes}, bits=kind.bits))


def _operator(apply: Callable[[str, Typed, Typed], Typed], symbol: str, a: Typed, b: Typed) -> Typed:
    is_numpy = any(numeric(each).classes.issubset(NUMPY_NUMBERS) for each in (a, b))
    if not is_numpy and not numeric(b).classes.isdisjoint(NUMPY_NUMBERS):
        return apply(symbol, a, _as_numpy(b))
    return apply(symbol, a if is_numpy else _as_numpy(a), b)


def _of_floats(name: str, *values: Typed) -> Typed:
    result = result_of(getattr(np, name), *values)
    exact = name in ("sqrt", "floor", "ceil", "rint", "trunc", "fabs")
    if result.machine in ("int", "bool"):  # Rounding leaves integers as they are.
        return Typed(values[0].code, result)
    if (result.machine == "single" and not exact) or (
        result.machine == "complex" and name not in _OF_COMPLEX
    ):
        raise Refusal(f"`np.{name}` of {result.widest.__name__}", "use float64")
    code = f"np.{name}({', '.join(held_as(value, result.machine) for value in values)})"
    code = code.replace("np.hypot", "lib.hypotenuse", name == "hypot")
    return Typed(f"lib.finite({code})" if result.machine == "complex" else code, result)


def _common(function: Callable[..., object], *values: Typed) -> tuple[NumberType, list[str]]:
    result = result_of(function, *values)
    if result.machine == "complex":
        raise Refusal("an order of complex numbers", "use their `abs` or `.real`")
    if len(result.classes) > 1:
        return result, [scalars.exactly(value, result).code for value in values]
    return result, [scalars.stored_as(value, result.widest) for value in values]


def _extreme(name: str, a: Typed, b: Typed) -> Typed:
    result, codes = _common(getattr(np, name), a, b)
    return Typed(f"{name[:3] if result.machine == 'int' else 'lib.' + name}({', '.join(codes)})", result)


def _where(condition: Typed, a: Typed, b: Typed) -> Typed:
    result = result_of(lambda x, y: np.where([True], x, y)[0], a, b)
    first, second = (scalars.stored_as(value, result.widest) for value in (a, b))
    if "lib.at(" in first + second:  # A bad index raises in numpy even where it is not chosen.
        return Typed(f"({second}, {first})[int({held_as(condition, 'bool')})]", result)
    return Typed(choice(held_as(condition, "bool"), first, second), result)


def choice(test: str, first: str, second: str) -> str:
    are_elements = all(re.fullmatch(r"\w+\[[^][]*\]", each) for each in (first, second))
    return f"lib.either({test}, {first}, {second})" if are_elements else f"({first} if {test} else {second})"


def _round(value: Typed, decimals: Typed | None = None) -> Typed:
    digits = decimals.constant if decimals else 0
    if (
        type(digits) is not int
        or not 0 <= digits <= _MOST_DECIMALS
        or numeric(value).machine not in ("int", "float")
    ):
        raise Refusal("rounding to such a number of digits", "give a constant that is not negative")
    result = result_of(np.round, value)
    if result.machine == "int":
        return Typed(value.code, result)
    code = (
        f"lib.finite(np.rint({value.code} * 1e{digits}) / 1e{digits})" if digits else f"np.rint({value.code})"
    )
    return Typed(code, result)


def _test(name: str, result: NumberType, value: Typed) -> Typed:
    return Typed(
        f"np.{name}({held_as(value, 'complex' if numeric(value).machine == 'complex' else 'float')})", result
    )


def _logical(symbol: str, a: Typed, b: Typed) -> Typed:
    return Typed(f"({held_as(a, 'bool')} {symbol} {held_as(b, 'bool')})", number(np.bool_))


def _double(value: Typed) -> Typed:
    if numeric(value).classes - {float, np.float64}:
        raise Refusal("this function of anything but float64", "convert its argument first")
    return value


def _of_doubles(name: str, *values: Typed) -> Typed:
    return _of_floats(name, *map(_double, values))


def _nan_to_num(value: Typed) -> Typed:
    return Typed(f"lib.made_finite({_double(value).code})", number(np.float64))


def _step(x: Typed, at_zero: Typed) -> Typed:
    middle = scalars.stored_as(at_zero, np.float64)
    if result_of(np.heaviside, x, at_zero).classes != {np.float64}:
        raise Refusal("`heaviside` of such a number", "use float64")
    return Typed(f"lib.step({held_as(x, 'float')}, {middle})", number(np.float64))


def _sign(value: Typed) -> Typed:
    result, (code,) = _common(np.sign, value)
    return Typed(f"np.sign({code})", result)


def part(name: str, value: Typed) -> Typed:
    """The `real` or `imag` part, or the `conjugate`."""
    result = result_of(
        operator.methodcaller(name) if name == "conjugate" else operator.attrgetter(name), value
    )
    if numeric(value).machine != "complex":
        return Typed(held_as(literal(0) if name == "imag" else value, result.machine), result)
    return Typed(f"({value.code}).{name}{'()' * (name == 'conjugate')}", result)


UFUNCS: dict[str, OfNumbers] = {
    **{name: partial(_operator, scalars.arithmetic, symbol) for name, symbol in _OPERATORS.items()},
    **{name: partial(_operator, scalars.comparison, symbol) for name, symbol in _COMPARISONS.items()},
    **{name: partial(_of_floats, name) for name in (*_OF_FLOATS, *(f"arc{each}" for each in _INVERSES))},
    **{name: partial(_of_floats, name) for name in ("sqrt", "fabs", "floor", "ceil", "rint", "trunc")},
    **{name: partial(_of_floats, name) for name in ("deg2rad", "rad2deg", "logaddexp", "cbrt", "exp2")},
    **{name: partial(_extreme, name) for name in ("maximum", "minimum")},
    **{name: partial(_test, name, number(np.bool_)) for name in ("isnan", "isinf", "isfinite")},
    **{
        f"logical_{name}": partial(_logical, symbol)
        for name, symbol in (("and", "&"), ("or", "|"), ("xor", "^"))
    },
    **dict.fromkeys(("abs", "absolute"), partial(scalars.absolute, function=np.abs)),
    **dict.fromkeys(("round", "around"), _round),
    **dict.fromkeys(("conj", "conjugate"), lambda x: part("conjugate", _as_numpy(x))),
    "logical_not": lambda x: Typed(f"(not {held_as(x, 'bool')})", number(np.bool_)),
    "negative": lambda x: scalars.negative(_as_numpy(x)),
    "square": lambda x: scalars.arithmetic("**", _as_numpy(x), literal(2)),
    **{"sign": _sign, "heaviside": _step},
    "reciprocal": lambda x: _operator(scalars.arithmetic, "/", literal(1.0), _double(x)),
    "nan_to_num": _nan_to_num,
    "angle": lambda z: _of_floats("arctan2", part("imag", _as_numpy(z)), part("real", _as_numpy(z))),
    "sinc": lambda x: Typed(f"np.sinc({_double(x).code})", number(np.float64)),
    **{name: partial(_of_doubles, name) for name in ("fmax", "fmin", "fmod")},
    "where": _where,
    "clip": lambda x, low, high: _extreme("minimum", _extreme("maximum", _as_numpy(x), low), high),
}


def _of_math(name: str, *values: Typed) -> Typed:
    """Where `math` would raise, C gives a result that is not finite."""
    if name == "log" and len(values) == 2:
        return scalars.arithmetic("/", *(_of_math(name, value) for value in values))
    if name == "hypot" and len(values) > 2:
        return _of_math(name, _of_math(name, *values[:2]), *values[2:])
    if len(values) != 1 + (name in ("atan2", "hypot", "copysign", "pow", "fmod")):
        raise Refusal(f"`math.{name}` with {len(values)} arguments", "write out the formula")
    function = {"log2": "np.log2", "fmod": "np.fmod", "hypot": "lib.hypotenuse"}.get(name, f"math.{name}")
    code = f"{function}({', '.join(held_as(value, 'float') for value in values)})"
    return Typed(code if name in _NEVER_RAISE else f"lib.finite({code})", FLOAT)


def to_integer(rounding: str, value: Typed) -> Typed:
    if numeric(value).machine in ("int", "bool"):
        return Typed(held_as(value, "int"), number(int, bits=numeric(value).bits))
    code = held_as(value, "float")
    return Typed(f"lib.whole({f'np.{rounding}({code})' if rounding else code})", number(int))


def _special(name: str, value: Typed) -> Typed:
    if result_of(np.exp, value).classes != {np.float64}:
        raise Refusal(f"`{name}` of such a number", "use float64")
    code = held_as(value, "float")
    return Typed(
        f"(1 / (1 + np.exp(-{code})))" if name == "expit" else f"math.{name}({code})", number(np.float64)
    )


def of_normal(name: str, x: Typed, centre: Typed, scale: Typed) -> Typed:
    """The `cdf`, `sf`, `pdf` or `logpdf` of a normal distribution."""
    if result_of(lambda *numbers: np.exp(sum(numbers)), x, centre, scale).classes != {np.float64}:
        raise Refusal(f"`{name}` of such a number", "use float64")
    width = (
        held_as(scale, "float") if (scale.constant or 0) > 0 else f"lib.positive({held_as(scale, 'float')})"
    )
    z = f"(({held_as(x, 'float')} - {held_as(centre, 'float')}) / {width})"
    z = held_as(x, "float") if (centre.constant, scale.constant) == (0, 1) else z
    density = f"(np.exp(-{z} ** 2 / 2) / math.sqrt(math.tau) / {width})"
    tail = f"(math.erfc({'-' * (name == 'cdf')}{z} * math.sqrt(0.5)) / 2)"
    logarithm = f"(-{z} ** 2 / 2 - math.log(math.tau) / 2 - np.log({width}))"
    return Typed({"pdf": density, "logpdf": logarithm}.get(name, tail), number(np.float64))


def _is_close(a: Typed, b: Typed, *, rel_tol: Typed | None = None, abs_tol: Typed | None = None) -> Typed:
    x, y, relative, absolute = (
        held_as(each, "float") for each in (a, b, rel_tol or literal(1e-9), abs_tol or literal(0.0))
    )
    return Typed(f"lib.either_is_close({x}, {y}, {relative}, {absolute})", BOOL)


SPECIAL: dict[str, OfNumbers] = {
    "ndtr": lambda x: of_normal("cdf", x, literal(0.0), literal(1.0)),
    **{name: partial(_special, name) for name in ("erf", "erfc", "expit")},
}
MATH: dict[str, OfNumbers] = {
    **{name: partial(_of_math, name) for name in (*_OF_FLOATS, *(f"a{each}" for each in _INVERSES))},
    **{
        name: partial(_of_math, name)
        for name in ("sqrt", "fabs", "pow", "fmod", "erf", "erfc", "gamma", "lgamma")
    },
    **{name: partial(to_integer, name) for name in ("floor", "ceil", "trunc")},
    **{name: partial(_test, name, BOOL) for name in ("isnan", "isinf", "isfinite")},
    "isclose": _is_close,
    "factorial": lambda n: Typed(f"lib.factorial({scalars.integer(n)})", number(int)),
    "comb": lambda n, k: Typed(f"lib.binomial({scalars.integer(n)}, {scalars.integer(k)})", number(int)),
    "gcd": lambda a, b: Typed(
        f"math.gcd({', '.join(scalars.integer(scalars.absolute(x)) for x in (a, b))})", number(int)
    ),
}
CMATH: dict[str, OfNumbers] = {
    name: lambda z, name=name: Typed(f"lib.finite(np.{name}({held_as(z, 'complex')}))", number(complex))
    for name in _OF_COMPLEX
}
