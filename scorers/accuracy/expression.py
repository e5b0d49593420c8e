"""A formula as a tree of operations, and its value in float64."""

import functools
import itertools
import operator
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from scipy import special

from numsearch.seeds.accuracy import pairs
from numsearch.seeds.accuracy.rounding import product_error, sum_error

OPERATORS: Mapping[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": operator.pow},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "&": operator.and_, "|": operator.or_},
    "neg": operator.neg,
    "not": operator.invert,
}
_OF_NUMPY = """abs sign floor sqrt cbrt exp expm1 log log1p sin cos tan arcsin arccos arctan sinh cosh
    tanh arcsinh arccosh arctanh hypot arctan2 logaddexp copysign mod where"""
_OF_SCIPY = """erf erfc erfcx erfinv erfcinv gamma gammaln digamma expit log_ndtr poch i0 i1 i0e i1e j0 j1
    k0 k1 k0e k1e y0 y1 exp1 expi ellipk ellipe gammainc gammaincc zeta"""
OF_PAIRS = ("Pair", *(name for name in vars(pairs) if name.startswith("pair_")))
FUNCTIONS: Mapping[str, tuple[str, Callable[..., Any]]] = {
    **{name: (f"np.{name}", getattr(np, name)) for name in _OF_NUMPY.split()},
    **{name: (f"special.{name}", getattr(special, name)) for name in _OF_SCIPY.split()},
    **{name: (name, getattr(pairs, name)) for name in OF_PAIRS},
    "sum_error": ("sum_error", sum_error),
    "product_error": ("product_error", product_error),
    "polynomial": ("polyval", lambda x, *coefficients: np.polynomial.polynomial.polyval(x, coefficients)),
}
"""For each operation that is written as a call: its name in a program, and the function."""
PI_RESIDUE = Fraction(float(pairs.PI.low))
"""pi less its float, which is sin of that float."""


class Expression:
    """Its operators fold constants and drop what changes nothing; `call` keeps all as it is.

    It never changes, and equal ones are one object, so that comparing them does not walk their trees.
    """

    op: str
    """A key of `OPERATORS` or `FUNCTIONS`; or "variable", "number", "pi" or "residue"."""
    args: tuple["Expression", ...]
    name: str
    number: Fraction
    """A residue is this number in float64 and 0 in truth: it is what rounding a constant lost."""
    variables: frozenset[str]

    __match_args__ = ("op", "args")
    _made: ClassVar[MutableMapping[Any, "Expression"]] = weakref.WeakValueDictionary()
    _making: ClassVar = threading.Lock()

    def __new__(
        cls, op: str, args: tuple["Expression", ...] = (), name: str = "", number: Fraction = Fraction(0)
    ) -> "Expression":
        key = (op, args or (name, number))
        with cls._making:
            if (self := cls._made.get(key)) is None:
                self = cls._made[key] = super().__new__(cls)
                self.op, self.args, self.name, self.number = op, args, name, number
                self.variables = frozenset([name] if name else ()).union(*(arg.variables for arg in args))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.op, self.args, self.name, self.number)

    def __repr__(self) -> str:
        return f"Expression({self.to_plain()})"

    @functools.cached_property
    def parts(self) -> tuple["Expression", ...]:
        """Itself and all within it, once each, and each after its arguments."""
        return (*dict.fromkeys(itertools.chain(*(arg.parts for arg in self.args))), self)

    @functools.cached_property
    def size(self) -> int:
        """With each part counted as often as it occurs."""
        return 1 + sum(arg.size for arg in self.args)

    def is_number(self, value: float | None = None) -> bool:
        return self.op == "number" and (value is None or self.number == value)

    def replaced(self, old: "Expression", new: "Expression") -> "Expression":
        made = {old: new}
        for part in self.parts:
            if part not in made:
                args = tuple(map(made.__getitem__, part.args))
                made[part] = part if args == part.args else Expression(part.op, args)
        return made[self]

    def to_plain(self) -> Any:
        if self.op in ("number", "residue"):
            return (self.op, str(self.number))
        return self.name or (self.op, *(arg.to_plain() for arg in self.args))

    def __neg__(self) -> "Expression":
        if self.is_number() or self.op == "neg":
            return self.args[0] if self.args else number(-self.number)
        return self.args[1] - self.args[0] if self.op == "-" else Expression("neg", (self,))

    def __add__(self, other: "Expression | float") -> "Expression":
        other = number(other)
        if self.is_number(0) or other.is_number(0):
            return other if self.is_number(0) else self
        return (
            self - (-other)
            if other.op == "neg" or (other.is_number() and other.number < 0)
            else _folded("+", self, other)
        )

    def __sub__(self, other: "Expression | float") -> "Expression":
        other = number(other)
        if self.is_number(0) or other.is_number(0):
            return -other if self.is_number(0) else self
        if other.op == "neg":
            return self + other.args[0]
        return number(0) if self == other else _folded("-", self, other)

    def __mul__(self, other: "Expression | float") -> "Expression":
        other = number(other)
        for a, b in ((self, other), (other, self)):
            if a.is_number() and a.number in (0, 1, -1):
                return {0: a, 1: b, -1: -b}[int(a.number)]
            if a.op == "neg":
                return -(a.args[0] * b)
        return self.args[0] if self == other and self.op == "sqrt" else _folded("*", self, other)

    def __truediv__(self, other: "Expression | float") -> "Expression":
        other = number(other)
        if self.is_number(0) or other.is_number(1):
            return self
        return Expression("/", (self, other)) if other.is_number(0) else _folded("/", self, other)

    def __pow__(self, other: "Expression | float") -> "Expression":
        other = number(other)
        if other.is_number(0) or self.is_number(1):
            return number(1)
        if other.is_number(2) and (self.op == "sqrt" or self.is_number()):
            return self * self
        return self if other.is_number(1) else Expression("**", (self, other))


def _folded(op: str, a: Expression, b: Expression) -> Expression:
    both = a.is_number() and b.is_number()
    return number(OPERATORS[op](a.number, b.number)) if both else Expression(op, (a, b))


def number(value: Expression | Fraction | float) -> Expression:
    return value if isinstance(value, Expression) else Expression("number", number=Fraction(value))


def variable(name: str) -> Expression:
    return Expression("variable", name=name)


def call(op: str, *args: Expression | float) -> Expression:
    return Expression(op, tuple(map(number, args)))


NAN, INFINITY = call("sqrt", -1), number(2**1100)
"""In float64 they are just that. In truth, one has no value and the other is past all floats."""


def from_plain(data: Any) -> Expression:
    if isinstance(data, str):
        return variable(data)
    op, *args = data
    if op in ("number", "residue"):
        return Expression(op, number=Fraction(args[0]))
    return Expression(op, tuple(map(from_plain, args)))


def terms(sum_: Expression) -> Iterator[Expression]:
    """Each with its sign."""
    if sum_.op in ("+", "-", "neg"):
        for place, arg in enumerate(sum_.args):
            negated = sum_.op == "neg" or (sum_.op == "-" and place == 1)
            yield from (-term if negated else term for term in terms(arg))
    else:
        yield sum_


def rounded(value: Fraction) -> float:
    return float(value) if abs(value) < 2**1024 - 2**970 else np.inf if value > 0 else -np.inf


def applied(part: Expression, *values: Any) -> Any:
    """One operation in float64, as a program computes it."""
    if part.args:
        return (OPERATORS.get(part.op) or FUNCTIONS[part.op][1])(*values)
    return np.float64(np.pi if part.op == "pi" else rounded(part.number))


class Floats:
    """The values of expressions at some points. Shared parts are computed once."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self._known = {variable(name): column for name, column in columns.items()}

    def __getitem__(self, expression: Expression) -> Any:
        if expression not in self._known:
            with np.errstate(all="ignore"):
                for part in expression.parts:
                    if part not in self._known:
                        self._known[part] = applied(part, *(self._known[arg] for arg in part.args))
        return self._known[expression]
