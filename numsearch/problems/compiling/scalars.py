"""Arithmetic on single numbers. Python and numpy themselves say which class a result has."""

import ast
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    ALL_BITS,
    COUNTER_BITS,
    NARROW,
    PYTHON_NUMBERS,
    NumberType,
    in_words,
    joined,
    loses_digits,
    machine_of,
    number,
)
from numsearch.problems.compiling.writer import Typed, usable

SYMBOLS: dict[type, str] = {
    **{
        ast.Add: "+",
        ast.Sub: "-",
        ast.Mult: "*",
        ast.Div: "/",
        ast.FloorDiv: "//",
        ast.Mod: "%",
        ast.Pow: "**",
    },
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    **{
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "/": operator.truediv,
        "//": operator.floordiv,
    },
    **{"%": operator.mod, "**": operator.pow, "&": operator.and_, "|": operator.or_, "^": operator.xor},
    **{"<<": operator.lshift, ">>": operator.rshift, "<": operator.lt, "<=": operator.le, ">": operator.gt},
    **{">=": operator.ge, "==": operator.eq, "!=": operator.ne},
}
_CHECKED = {"+": "add", "-": "subtract", "*": "multiply"}
_SAFE_BITS = 62
# Up to here a whole power is a few multiplications, whose error is a few roundings.
_LARGEST_MULTIPLIED_POWER = 16
_HALF_POWERS = (-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5)
_SINGLE = Refusal("this operation on float32", "convert the array to float64 first")


def literal(value: complex) -> Typed:
    if isinstance(value, int) and abs(value) >= 2**63:
        raise Refusal("an integer of more than 63 bits", "use a float")
    if value != value:
        return Typed("np.nan", number(float))
    text = {math.inf: "np.inf", -math.inf: "-np.inf"}.get(value, repr(value))  # type: ignore[call-overload]
    bits = abs(value).bit_length() if isinstance(value, int) else 0
    kind = NumberType(frozenset(), frozenset({(type(value), value)}), bits)
    return Typed(f"({text})" if text.startswith("-") else text, kind)


def numeric(value: Typed) -> NumberType:
    if not isinstance(kind := usable(value.type), NumberType):
        raise Refusal(f"{in_words(kind)} in place of a number", "use numbers and numpy arrays here")
    return kind


def result_of(function: Callable[..., Any], *values: Typed) -> NumberType:
    samples = itertools.product(*([kind(1) for kind in numeric(value).classes] for value in values))
    try:
        with np.errstate(all="ignore"):
            result = number(*{type(function(*sample)) for sample in samples})
    except TypeError as error:
        raise Refusal(
            f"an operation that its numbers' types may not allow ({error})", "keep to one type"
        ) from None
    if np.float32 in result.classes and len(result.classes) > 1:
        raise _SINGLE
    return result


def held_as(value: Typed, machine: str) -> str:
    """The code of a number, converted as arithmetic converts it."""
    own = numeric(value).machine
    if own == machine:
        return value.code
    if machine == "float" and value.constant is not None and own != "complex":
        return literal(float(value.constant)).code
    if machine == "bool":
        return f"({value.code} != 0)"
    if own == "complex":
        raise Refusal("a complex number in place of a real one", "take its `.real` or `abs`")
    if machine == "complex" and own == "bool":
        return f"complex({held_as(value, 'float')})"
    if machine == "int":
        return f"int({value.code})" if own == "bool" else f"lib.whole({value.code})"
    return f"{ {'single': 'np.float32', 'float': 'np.float64', 'complex': 'complex'}[machine] }({value.code})"


def integer(value: Typed) -> str:
    """The code of an index or a count."""
    if any(machine_of(kind) != "int" for kind in numeric(value).classes):
        raise Refusal("an index or a count that may be no integer", "convert it with `int`")
    return value.code


def exactly(value: Typed, target: NumberType) -> Typed:
    """A number that keeps its class in Python while it is held like `target`."""
    kind = numeric(value)
    checked = Typed(f"lib.exact({value.code})", kind) if loses_digits(kind, target) else value
    return Typed(held_as(checked, target.machine), target)


def stored_as(value: Typed, dtype: type) -> str:
    """The code of a number that goes into an array."""
    code, kind = held_as(value, machine_of(dtype)), numeric(value)
    return (
        _within(code, dtype)
        if dtype in NARROW and not _fits(value, dtype) and kind.classes != {dtype}
        else code
    )


def cast(value: Typed, dtype: type) -> Typed:
    """As `astype` converts."""
    code = stored_as(value, dtype)
    return Typed(code, number(dtype, bits=numeric(value).bits if code == value.code else ALL_BITS))


def _fits(value: Typed, dtype: Any) -> bool:
    limits, kind = np.iinfo(dtype), numeric(value)
    if value.constant is not None and kind.machine == "int":
        return bool(limits.min <= value.constant <= limits.max)
    return kind.machine == "bool" or (kind.machine == "int" and limits.min < 0 and kind.bits < limits.bits)


def _within(code: str, dtype: Any) -> str:
    return f"lib.within({code}, {np.iinfo(dtype).min}, {np.iinfo(dtype).max})"


def _divisor(value: Typed, code: str) -> str:
    return code if value.constant else f"lib.nonzero({code})"


def arithmetic(symbol: str, a: Typed, b: Typed) -> Typed:
    if (
        symbol == "**"
        and isinstance(b.constant, int)
        and b.constant < 0
        and numeric(a).classes <= {int, float}
    ):
        b = literal(float(b.constant))
    result = result_of(_OPERATORS[symbol], a, b)
    if np.bool_ in result.classes and len(result.classes - {bool}) > 1 and symbol == "+":
        raise Refusal("a sum of values that may both be numpy's booleans", "convert one with `int`")
    if result.machine == "bool":
        return Typed(f"({a.code} { {'+': '|', '*': '&'}.get(symbol, symbol) } {b.code})", result)
    if result.machine == "int":
        return _of_integers(symbol, a, b, result)
    if result.machine == "single":
        if symbol == "**" and b.constant == 2:
            symbol, b = "*", a
        if symbol not in ("+", "-", "*", "/"):
            raise _SINGLE
        return Typed(f"({held_as(a, 'single')} {symbol} {held_as(b, 'single')})", result)
    return _of_floats(symbol, a, b, result)


def _of_floats(symbol: str, a: Typed, b: Typed, result: NumberType) -> Typed:
    raises = not result.classes.isdisjoint(PYTHON_NUMBERS)
    left, right = (
        held_as(x, "float") if numeric(x).machine in ("bool", "single") else x.code for x in (a, b)
    )
    if symbol == "/" and int in numeric(a).classes and int in numeric(b).classes:
        # Python divides its integers exactly, and rounds once.
        left, right = (
            f"lib.exact({code})" if loses_digits(x.type, result) else code
            for x, code in ((a, left), (b, right))
        )
    if symbol in ("//", "%") or (symbol == "/" and raises):
        right = _divisor(b, right)
    if symbol == "**":
        small = isinstance(b.constant, int) and 0 <= b.constant <= _LARGEST_MULTIPLIED_POWER
        left = held_as(a, result.machine)
        right = (
            str(int(b.constant)) if small else held_as(b, "float") if numeric(b).machine == "int" else right
        )
        raises |= result.machine == "complex"
    code = f"({left} {symbol} {right})"
    if symbol == "**" and result.machine == "float" and b.constant in _HALF_POWERS:
        code = f"(lib.half_power({left}, {b.constant}))"
    if symbol == "**" and raises:
        code = f"lib.finite{code}"
    integers = [kind for kind in result.classes if machine_of(kind) in ("int", "bool")]
    if integers and symbol == "**" and not (b.constant or 0) > 0:
        result = number(*result.classes, float)
    if not set(integers).isdisjoint(NARROW):
        raise Refusal("a variable that is a float or a narrow integer", "start it as a float")
    if integers:
        small = symbol != "**" and numeric(a).bits + numeric(b).bits < COUNTER_BITS
        return Typed(code if small else f"lib.exact({code})", number(*result.classes, bits=COUNTER_BITS))
    return Typed(code, result)


def _of_integers(symbol: str, a: Typed, b: Typed, result: NumberType) -> Typed:
    narrow = sorted(result.classes.intersection(NARROW), key=lambda kind: kind.__name__)
    left, right = held_as(a, "int"), held_as(b, "int")
    for dtype in narrow:  # numpy refuses a Python integer that does not fit the other operand's type.
        left, right = (
            _within(code, dtype) if int in numeric(x).classes and not _fits(x, dtype) else code
            for x, code in ((a, left), (b, right))
        )
    code, bits = _integer_code(symbol, Typed(left, a.type), Typed(right, b.type), int not in result.classes)
    if narrow and len(result.classes) == 1:
        code = f"np.int64(np.{narrow[0].__name__}({code}))"
    else:
        for dtype in narrow:
            code = _within(code, dtype)
    return Typed(code, number(*result.classes, bits=ALL_BITS if narrow else bits))


def _integer_code(symbol: str, a: Typed, b: Typed, wraps: bool) -> tuple[str, int]:
    m, n = numeric(a).bits, numeric(b).bits
    plain = f"({a.code} {symbol} {b.code})"
    count = b.constant if b.constant is not None and 0 <= b.constant < ALL_BITS else None
    if symbol in _CHECKED:
        counts = max(m, n) == COUNTER_BITS and min(m, n) <= 2
        bits = m + n if symbol == "*" else max(m, n) + (not counts)
        checked = f"lib.{'wrapping_' * wraps}{_CHECKED[symbol]}({a.code}, {b.code})"
        return (plain, bits) if bits <= _SAFE_BITS else (checked, ALL_BITS)
    if symbol in ("//", "%"):  # The most negative integer over -1 does not fit.
        safe = m <= _SAFE_BITS or (b.constant or 0) > 0
        left = a.code if safe else f"lib.within({a.code}, {1 - 2**63}, {2**63 - 1})"
        return f"({left} {symbol} {_divisor(b, b.code)})", m if symbol == "//" else n
    if symbol == "**":
        if count and m * count <= _SAFE_BITS:
            return plain, m * count
        return f"lib.power({a.code}, {b.code})", 1 if a.constant in (1, -1) else ALL_BITS
    if symbol == "<<":
        if count is not None and m + count <= _SAFE_BITS:
            return plain, m + count
        return f"lib.multiply({a.code}, 1 << lib.within({b.code}, 0, {_SAFE_BITS}))", ALL_BITS
    if symbol == ">>":
        return (plain if count is not None else f"({a.code} >> lib.within({b.code}, 0, 63))"), m
    masks = [numeric(x).bits for x in (a, b) if symbol == "&" and (x.constant or 0) > 0]
    return plain, min(masks, default=min(max(m, n) + 1, ALL_BITS))


def comparison(symbol: str, a: Typed, b: Typed) -> Typed:
    result = result_of(_OPERATORS[symbol], a, b)
    machines = {numeric(a).machine, numeric(b).machine}
    if "complex" in machines and symbol not in ("==", "!="):
        raise Refusal("an order of complex numbers", "compare their `abs` or `.real`")
    if "single" in machines:
        common = result_of(operator.add, a, b).machine
        return Typed(f"({held_as(a, common)} {symbol} {held_as(b, common)})", result)
    left, right = (
        f"lib.exact({x.code})" if loses_digits(x.type, y.type) and numeric(y).machine != "bool" else x.code
        for x, y in ((a, b), (b, a))
    )
    return Typed(f"({left} {symbol} {right})", result)


def negative(value: Typed) -> Typed:
    if value.constant is not None:
        return literal(-value.constant)
    result = result_of(operator.neg, value)
    if result.machine == "int":
        if numeric(value).bits > _SAFE_BITS or not result.classes.isdisjoint(NARROW):
            return arithmetic("-", literal(0), value)
        return Typed(f"(-{held_as(value, 'int')})", number(*result.classes, bits=numeric(value).bits))
    return Typed(f"(-{value.code})", number(*result.classes, bits=COUNTER_BITS))


def inverted(value: Typed) -> Typed:
    if numeric(value).classes == {np.bool_}:
        return Typed(f"(not {value.code})", number(np.bool_))
    integer(value)
    if numeric(value).classes.isdisjoint(NARROW):
        return arithmetic("-", literal(-1), value)
    dtype = numeric(value).widest
    if len(numeric(value).classes) > 1:
        raise Refusal("`~` on integers of mixed types", "keep to one type")
    return Typed(f"np.int64(np.{dtype.__name__}(~{value.code}))", number(dtype))


def absolute(value: Typed, function: Callable[..., Any] = abs) -> Typed:
    result, kind = result_of(function, value), numeric(value)
    if kind.machine == "bool":
        return Typed(held_as(value, result.machine), result)
    code = value.code
    if kind.machine == "int" and (kind.bits > _SAFE_BITS or not kind.classes.isdisjoint(NARROW)):
        most = min(int(np.iinfo(each).max) for each in kind.classes - {bool, np.bool_})
        code = f"lib.within({code}, {-most}, {most})"
    code = f"lib.finite(abs({code}))" if complex in kind.classes else f"abs({code})"
    return Typed(code, number(*result.classes, bits=kind.bits))


def either(a: Typed, b: Typed) -> tuple[Typed, Typed]:
    """Two numbers of which one will be taken, held alike."""
    common = usable(joined(numeric(a), numeric(b)))
    assert isinstance(common, NumberType)
    return exactly(a, common), exactly(b, common)


def extreme(name: str, a: Typed, b: Typed) -> Typed:
    """Python's `max` or `min` of two numbers."""
    comparison("<", a, b)
    a, b = either(a, b)
    function = name if numeric(a).machine == "int" else {"max": "lib.larger", "min": "lib.smaller"}[name]
    return Typed(f"{function}({a.code}, {b.code})", a.type)
