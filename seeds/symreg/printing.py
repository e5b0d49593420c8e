"""From a formula to text that Python, sympy and `parsing` all read alike."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from numsearch.seeds.symreg.expression import (
    Base,
    Call,
    Factor,
    Number,
    Sum,
    Term,
    is_shift,
    is_whole,
    power,
    product,
    scaled,
    size_of,
    total,
)


def text_of(expression: Sum, names: Sequence[str] = (), prefix: str = "") -> str:
    """`names` stand for the columns, by default x0, x1... `prefix`, such as "np.", goes before functions."""
    return _Printer(names, prefix).sum(expression, inner=False)


class _Printer:
    def __init__(self, names: Sequence[str], prefix: str) -> None:
        self._names = names
        self._prefix = prefix

    def sum(self, expression: Sum, *, inner: bool = True) -> str:
        parts = sorted(
            (term.coefficient < 0, not term.factors, self._term(term, inner))
            for term in with_extrema(expression).terms
        )
        text = "".join(f" {'-' if negative else '+'} {part}" for negative, _, part in parts)
        return (text[3:] if text[1] == "+" else "-" + text[3:]) if parts else "0"

    def _term(self, term: Term, inner: bool) -> str:
        """Without its sign."""
        size = size_of(term.coefficient)
        above, below = ([decimal_text(size)], []) if isinstance(size, float) else _digits(size)
        if inner and has_width(term):
            above, below = [], [decimal_text(float(f"{1 / float(size):.14g}"))]
        factors = sorted(term.factors, key=_order)
        for base, exponent in factors:
            (below if exponent < 0 else above).append(self._power(base, size_of(exponent)))
        top = "*".join(above) or "1"
        return top if not below else f"{top}/{below[0]}" if len(below) == 1 else f"{top}/({'*'.join(below)})"

    def _power(self, base: Base, exponent: Number) -> str:
        if not isinstance(exponent, float) and exponent == Fraction(1, 2):
            return f"{self._prefix}sqrt({self.sum(base) if isinstance(base, Sum) else self._base(base)})"
        text = self._base(base)
        if is_whole(exponent) and exponent == 1:
            return text
        if isinstance(base, Call) and variable_power(base):
            text = f"({text})"
        return (
            f"{text}**{exponent}"
            if is_whole(exponent) or isinstance(exponent, float)
            else f"{text}**({exponent})"
        )

    def _base(self, base: Base) -> str:
        if isinstance(base, int):
            return self._names[base] if self._names else f"x{base}"
        if isinstance(base, str):
            return self._prefix + base
        if isinstance(base, Sum):
            shown = with_extrema(base)
            lone = len(shown.terms) == 1 < len(base.terms) and shown == power(shown.terms[0].factors[0][0])
            return self.sum(base) if lone else f"({self.sum(base)})"
        if found := extremum(base):
            name = found[0] + ("imum" if self._prefix else "")
            return f"{self._prefix}{name}({self.sum(found[1])}, {self.sum(found[2])})"
        if operands := variable_power(base):
            return "**".join(map(self._operand, operands))
        prefix = "" if base.name == "erf" else self._prefix  # It is scipy's.
        return f"{prefix}{base.name}({self.sum(base.argument)})"

    def _operand(self, expression: Sum) -> str:
        text = self.sum(expression)
        return text if text.isidentifier() or text.isdigit() else f"({text})"


def decimal_text(number: float) -> str:
    """With a point or an exponent, by which it is read back as a fitted constant."""
    text = repr(float(number))
    return (
        np.format_float_scientific(number, trim="-")
        if text.endswith("000.0") and abs(number) >= 1e5
        else text
    )


def _digits(size: int | Fraction) -> tuple[list[str], list[str]]:
    return [str(size.numerator)] * (size.numerator != 1), [str(size.denominator)] * (size.denominator != 1)


def _order(factor: Factor) -> tuple[int, int, str]:
    base = factor[0]
    return (
        (1, base, "")
        if isinstance(base, int)
        else (0, 0, "")
        if isinstance(base, str)
        else (2, 0, repr(base))
    )


def variable_power(base: Call) -> tuple[Sum, Sum] | None:
    """a and b, if this is exp(b*log(a))."""
    if base.name != "exp":
        return None
    cofactors: dict[Sum, list[Term]] = defaultdict(list)
    for coefficient, factors in base.argument.terms:
        for part, exponent in factors:
            if isinstance(part, Call) and part.name == "log" and is_whole(exponent) and exponent == 1:
                cofactors[part.argument].append(product(coefficient, [*factors, (part, -1)]))
    shared = (item for item in cofactors.items() if len(item[1]) == len(base.argument.terms))
    return next(((argument, total(terms)) for argument, terms in shared), None)


def has_width(term: Term) -> bool:
    """Whether, inside a function, it is written with its constant below, as in (x - 451.5)**2/40.0."""
    size, factors = term
    shifted = len(factors) == 1 and is_shift(factors[0][0]) and factors[0][1] in (1, 2)
    return shifted and isinstance(size, float) and 1e-200 < abs(size) < 1e200


def with_extrema(expression: Sum) -> Sum:
    """Writes b + ramp(a - b) as max(a, b), and a - ramp(a - b) as min(a, b). Only `extremum` reads those."""
    for term in expression.terms:
        for base, exponent in term.factors:
            if isinstance(base, Call) and base.name == "ramp" and exponent == 1:
                rest = tuple(factor for factor in term.factors if factor[0] != base)
                a, b = _sides(base.argument)
                for name, outside, size in (("max", b, term.coefficient), ("min", a, -term.coefficient)):
                    taken = {_unordered(each) for each in scaled(outside, Term(size, rest)).terms}
                    others = [t for t in expression.terms if t is not term and _unordered(t) not in taken]
                    if taken and len(others) + len(taken) + 1 == len(expression.terms):
                        joined = Term(size, (*rest, (Call(name, base.argument), 1)))
                        return with_extrema(Sum((*others, joined)))
    return expression


def extremum(base: Call) -> tuple[str, Sum, Sum] | None:
    """ "min" or "max", and the two operands."""
    if base.name == "ramp":
        return "max", base.argument, Sum(())
    return (base.name, *_sides(base.argument)) if base.name in ("min", "max") else None


def _sides(difference: Sum) -> tuple[Sum, Sum]:
    above = tuple(term for term in difference.terms if term.coefficient > 0)
    return Sum(above), Sum(tuple(Term(-c, factors) for c, factors in difference.terms if c <= 0))


def _unordered(term: Term) -> tuple[Number, frozenset[Factor]]:
    return term.coefficient, frozenset(term.factors)
