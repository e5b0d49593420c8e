"""Formulas in x. The text is parsed into postfix terms, and is never run as Python."""

import ast
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping

import numpy as np

from numsearch.core import InputError, suggestion
from numsearch.programs.source import parse as parse_python
from numsearch.scorers.integrals.driver import OPERATIONS, function_of

LONGEST_FORMULA = 1000
DEEPEST_FORMULA = 100

Terms = list[float | str]

_CONSTANTS = {
    "pi": math.pi,
    "e": math.e,
    "eulergamma": float(np.euler_gamma),
    "catalan": 0.915965594177219015,
    "inf": math.inf,
    "infinity": math.inf,
    "oo": math.inf,
}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Mod: "mod"}
_ALIASES = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{"jv": "besselj", "yv": "bessely", "iv": "besseli", "kv": "besselk", "exp1": "e1", "pow": "**"},
    **{"ln": "log", "fabs": "abs", "maximum": "max", "minimum": "min", "ceiling": "ceil", "power": "**"},
}
_TYPOGRAPHY = {"^": "**", "\u2212": "-", "\u2013": "-", "\u00d7": "*", "\u00b7": "*", "π": "pi", "∞": "inf"}
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_MODULE = re.compile(r"\b(np|numpy|math|mpmath|mp|sympy|(scipy\.)?special)\.")


def parse(text: str, parameters: Mapping[str, float] | None = None) -> Terms:
    """Numbers, "x" and the names of operations, each operation after its operands."""
    if len(text) > LONGEST_FORMULA:
        raise InputError(f"A formula may have {LONGEST_FORMULA} characters, and this has {len(text):,}.")
    plain = _SUPERSCRIPT.sub(lambda match: "^" + unicodedata.normalize("NFKC", match[0]), text)
    plain = _MODULE.sub("", " ".join(plain.translate(str.maketrans(_TYPOGRAPHY)).split()))
    try:
        (statement,) = parse_python(plain).body
        if not isinstance(statement, ast.Expr) or "#" in plain:
            raise ValueError
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            f"{text[:80]!r} is not a formula. Write every product with *, as in 2*x*sin(x), and close "
            "every bracket."
        ) from None
    return list(_terms(statement.value, {**_CONSTANTS, **(parameters or {})}, 0))


def constant(text: str, parameters: Mapping[str, float] | None = None) -> float:
    """The value of a formula that has no x."""
    terms = parse(text, parameters)
    if "x" in terms:
        raise InputError(f"{text[:80]!r} must be a number, so it cannot depend on x.")
    with np.errstate(all="ignore"):
        return float(function_of(terms)(0.0))


def _terms(node: ast.expr, names: Mapping[str, float], depth: int) -> Iterator[float | str]:
    if depth > DEEPEST_FORMULA:
        raise InputError(f"A formula may be nested {DEEPEST_FORMULA} deep at most. Simplify it.")
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            if not abs(number) <= 1e308:
                raise InputError("A number in the formula is too large for float64.")
            yield float(number)
            return
        case ast.Name(id=name):
            if name.lower() != "x" and name.lower() not in names:
                raise InputError(
                    f"Unknown name {name[:40]!r}. The variable is x, and constants are pi and e."
                )
            yield names.get(name.lower(), "x")
            return
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            operation, operands = "negative" if isinstance(sign, ast.USub) else "positive", [operand]
        case ast.BinOp(op=operator) if type(operator) in _OPERATORS:
            operation, operands = _OPERATORS[type(operator)], [node.left, node.right]
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
            operation = _function(name, len(operands))
        case _:
            raise InputError(
                "A formula holds only real numbers, x, + - * / ** and functions such as sin(x). "
                "Use a point for decimals."
            )
    for operand in operands:
        yield from _terms(operand, names, depth + 1)
    yield operation


def _function(name: str, count: int) -> str:
    operation = _ALIASES.get(name.lower(), name.lower())
    if operation not in OPERATIONS:
        known = filter(str.isidentifier, OPERATIONS)
        raise InputError(f"Unknown function {name[:40]!r}. {suggestion(name.lower(), known)}")
    if count != (wanted := OPERATIONS[operation][0]):
        raise InputError(f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {count}.")
    return operation
