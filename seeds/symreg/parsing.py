"""From text to a formula. The text may come from anywhere, so it is read and never run."""

import ast
import math
import threading
import unicodedata
import warnings
from collections.abc import Sequence
from fractions import Fraction

from numsearch.seeds.symreg.expression import (
    FUNCTIONS,
    PI,
    Number,
    Sum,
    Term,
    all_terms,
    call,
    constant,
    fitted_count,
    is_constant,
    plus,
    power,
    scaled,
    times,
)

LONGEST_TEXT = 10_000
_DEEPEST_BRACKETS = 30
_MOST_TERMS = 400
_LARGEST_EXACT = 10**15
_ALIASES = {"Abs": "abs", "ln": "log"} | {f"arc{name[1:]}": name for name in FUNCTIONS if name[0] == "a"}
_ROOTS = {"sqrt": Fraction(1, 2), "cbrt": Fraction(1, 3)}
_EXTREMA = {"max": 1, "maximum": 1, "min": -1, "minimum": -1}
# The functions as people name them.
VOCABULARY = (*(name for name in FUNCTIONS if name != "ramp"), "min", "max")
_parsing = threading.Lock()


class FormulaError(ValueError):
    """The text is not a formula."""


def parse(text: str, width: int, names: Sequence[str] = ()) -> Sum:
    """A formula over `names`, or over x0, x1..."""
    if len(text) > LONGEST_TEXT:
        raise FormulaError(f"the formula is longer than {LONGEST_TEXT} characters")
    columns = {f"x{index}": index for index in range(width)}
    columns |= {unicodedata.normalize("NFKC", name): index for index, name in enumerate(names)}
    columns |= {name: index for index, name in enumerate(names)}
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval")
        expression = _FormulaReader(columns).read(tree.body, 0)
        terms = list(all_terms(expression))
        numbers = [n for term in terms for n in (term.coefficient, *(e for _, e in term.factors))]
        if len(terms) > _MOST_TERMS or not all(map(_is_moderate, numbers)):
            raise FormulaError("the formula has too many terms, or a number that is out of range")
    except FormulaError:
        raise
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError) as error:
        raise FormulaError(f"{text[:80]!r} is not a formula ({type(error).__name__})") from None
    return expression


def _is_moderate(number: Number) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return max(abs(number.numerator), number.denominator) < 10**100


class _FormulaReader:
    def __init__(self, columns: dict[str, int]) -> None:
        self._columns = columns

    def read(self, node: ast.expr, depth: int) -> Sum:
        if depth > _DEEPEST_BRACKETS:
            raise FormulaError(f"the formula is nested more than {_DEEPEST_BRACKETS} deep")
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return Sum((Term(value if abs(value) < _LARGEST_EXACT else float(value)),))
            case ast.Name(id=name):
                return self._named(name)
            case ast.Call(ast.Name(id="Symbol"), [ast.Constant(str(name))], []) if name in self._columns:
                return power(self._columns[name])
            case ast.Attribute(ast.Name(id="np" | "numpy" | "math"), "pi"):
                return power(PI)
            case ast.Call(ast.Name(id=name) | ast.Attribute(ast.Name(), name), [argument], []):
                return _applied(_ALIASES.get(name, name), self.read(argument, depth + 1))
            case ast.Call(ast.Name(id=name) | ast.Attribute(ast.Name(), name), [first, second], []) if (
                name.lower() in _EXTREMA
            ):
                return _extremum(
                    _EXTREMA[name.lower()], self.read(first, depth + 1), self.read(second, depth + 1)
                )
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return scaled(self.read(operand, depth + 1), Term(-1 if isinstance(sign, ast.USub) else 1))
            case ast.BinOp(left, ast.Pow(), right):
                return _raised(self.read(left, depth + 1), self.read(right, depth + 1))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                parts = self._chain(node, ast.Add, ast.Sub, depth)
                return plus(*(scaled(part, Term(sign)) for part, sign in parts))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                parts = self._chain(node, ast.Mult, ast.Div, depth)
                return times(*(part if sign > 0 else power(part, -1) for part, sign in parts))
        raise FormulaError(f"{ast.unparse(node)[:80]!r} is not allowed; use + - * / ** and plain functions")

    def _chain(self, node: ast.expr, direct: type, inverse: type, depth: int) -> list[tuple[Sum, int]]:
        """The operands of a run such as a - b + c, which is long but not deep."""
        parts = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, direct | inverse):
            parts.append((self.read(node.right, depth + 1), 1 if isinstance(node.op, direct) else -1))
            node = node.left
        return [(self.read(node, depth + 1), 1), *reversed(parts)]

    def _named(self, name: str) -> Sum:
        if name == "pi":
            return power(PI)
        if name in self._columns:
            return power(self._columns[name])
        raise FormulaError(f"{name[:80]!r} is not a column; the columns are {', '.join(self._columns)}")


def _applied(name: str, argument: Sum) -> Sum:
    if name in _ROOTS:
        return power(argument, _ROOTS[name])
    if name not in FUNCTIONS:
        raise FormulaError(f"there is no function {name[:80]!r}; use sqrt, {', '.join(VOCABULARY)}")
    return call(name, argument)


def _extremum(side: int, first: Sum, second: Sum) -> Sum:
    """max(a, b) is b + ramp(a - b), and min(a, b) is b - ramp(b - a). So b is to be the plainer one."""
    b, a = sorted((first, second)[::-side], key=lambda each: (fitted_count(each), not is_constant(each)))
    if sum(1 for _ in all_terms(b)) > _MOST_TERMS:  # Each level of nesting doubles it.
        raise FormulaError("the formula has too many terms")
    excess = scaled(plus(a, scaled(b, Term(-1))), Term(side))
    return plus(b, scaled(call("ramp", excess), Term(side)))


def _raised(base: Sum, exponent: Sum) -> Sum:
    if not any(term.factors for term in exponent.terms):
        number = sum(term.coefficient for term in exponent.terms)
        return constant(1) if number == 0 and is_constant(base) else power(base, number)
    return call("exp", times(exponent, call("log", base)))
