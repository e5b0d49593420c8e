"""Formulas in one normal form: a sum of terms, each a coefficient times powers of bases.

A base is a column's index, pi, a function of a sum, or a sum again. A variable exponent is written
exp(b*log(a)), and min and max are written with ramp(u) = max(u, 0).
An int or a Fraction is an exact number; a float is a constant that a fit may move.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import erf

Number: TypeAlias = int | Fraction | float
Base: TypeAlias = "int | str | Call | Sum"
Factor: TypeAlias = "tuple[Base, Number]"

PI = "pi"
# Each takes complex numbers too, since `forms` differentiates by a complex step.
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "abs": lambda u: np.where(u.real < 0, -u, u),
    **{
        name: getattr(np, name)
        for name in "exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split()  # noqa: SIM905
    },
    "erf": erf,
    "ramp": lambda u: np.where(u.real < 0, 0.0, u),
}
PERIODIC = ("sin", "cos", "tan")


class Term(NamedTuple):
    coefficient: Number
    factors: "tuple[Factor, ...]" = ()


class Sum(NamedTuple):
    terms: tuple[Term, ...]


class Call(NamedTuple):
    name: str
    argument: Sum


def is_whole(number: Number) -> bool:
    return not isinstance(number, float) and number.denominator == 1


def size_of(number: Number) -> Number:
    return -number if number < 0 else number


def raised(number: Number, exponent: Number) -> Number:
    """Exact where it can be. Out of range it gives infinity or NaN, and does not raise."""
    if is_whole(number) and number == 1:
        return 1
    if isinstance(number, float) and exponent == 1:
        return number
    if not isinstance(number, float) and number and is_whole(exponent):
        if abs(number) == 1:
            return number if exponent % 2 else 1
        if size_of(exponent) * (abs(number.numerator) * number.denominator).bit_length() <= 64:
            return Fraction(number) ** int(exponent)
    with np.errstate(all="ignore"):
        return float(np.float64(number) ** float(exponent))


def product(coefficient: Number, factors: "Iterable[Factor]") -> Term:
    """A term with its equal bases merged, and without the brackets that it does not need."""
    merged: dict[Base, Number] = {}
    waiting = list(factors)
    for base, exponent in waiting:
        if isinstance(base, Sum) and len(base.terms) == 1:
            (inner,) = base.terms
            if is_whole(exponent):
                coefficient *= raised(inner.coefficient, exponent)
                waiting += [(part, power * exponent) for part, power in inner.factors]
                continue
            if is_whole(inner.coefficient) and inner.coefficient == 1 and _is_bare(inner.factors):
                waiting += [(part, exponent) for part, _ in inner.factors]
                continue
        elif isinstance(base, Call) and base.name == "abs" and is_whole(exponent) and exponent % 2 == 0:
            waiting.append((base.argument, exponent))
            continue
        merged[base] = merged[base] + exponent if base in merged else exponent
    return Term(coefficient, tuple(item for item in merged.items() if item[1] or isinstance(item[1], float)))


def _is_bare(factors: "tuple[Factor, ...]") -> bool:
    return not factors or (len(factors) == 1 and factors[0][1] == 1 and is_whole(factors[0][1]))


def total(terms: Iterable[Term]) -> Sum:
    """A sum with its like terms merged."""
    merged: dict[frozenset[Factor], Term] = {}
    waiting = list(terms)
    for term in waiting:
        coefficient, factors = term
        if factors and _is_bare(factors) and isinstance(factors[0][0], Sum) and coefficient in (1, -1):
            waiting += [Term(coefficient * c, inner) for c, inner in factors[0][0].terms]
            continue
        key = frozenset(factors if len(waiting) > 1 else ())  # Hashing a lone term is slow, and of no use.
        merged[key] = Term(merged[key].coefficient + coefficient, factors) if key in merged else term
    return Sum(tuple(t for t in merged.values() if t.coefficient or isinstance(t.coefficient, float)))


def inverse(term: Term) -> Term:
    return Term(raised(term.coefficient, -1), tuple((base, -exponent) for base, exponent in term.factors))


def constant(value: Number) -> Sum:
    return total([Term(value)])


def power(base: Base, exponent: Number = 1, coefficient: Number = 1) -> Sum:
    return total([product(coefficient, [(base, exponent)])])


def plus(*parts: Sum) -> Sum:
    return total(term for part in parts for term in part.terms)


def times(*parts: Base) -> Sum:
    return total([product(1, [(part, 1) for part in parts])])


def scaled(expression: Sum, by: Term) -> Sum:
    """Each term of the expression times another term."""
    return total(product(c * by.coefficient, factors + by.factors) for c, factors in expression.terms)


def call(name: str, argument: Base) -> Sum:
    return power(Call(name, power(argument)))


def magnitude(base: Base) -> Call:
    return base if isinstance(base, Call) and base.name == "abs" else Call("abs", power(base))


def inside(base: Base) -> Sum | None:
    return base.argument if isinstance(base, Call) else base if isinstance(base, Sum) else None


def bases(expression: Sum) -> "Iterator[Base]":
    """Every base, at any depth."""
    for term in expression.terms:
        for base, _ in term.factors:
            yield base
            if (inner := inside(base)) is not None:
                yield from bases(inner)


def all_terms(expression: Sum) -> Iterator[Term]:
    yield from expression.terms
    for base in bases(expression):
        if (inner := inside(base)) is not None:
            yield from inner.terms


def columns_of(expression: Sum) -> list[int]:
    return sorted({base for base in bases(expression) if isinstance(base, int)})


def functions_of(expression: Sum) -> set[str]:
    return {base.name for base in bases(expression) if isinstance(base, Call)}


def is_shift(base: Base) -> bool:
    """Whether it is a column less a fitted constant, as in x - 451.5."""
    if not (isinstance(base, Sum) and len(base.terms) == 2):
        return False
    level, (sign, factors) = base.terms[::-1] if base.terms[0].factors else base.terms
    plain = len(factors) == 1 and isinstance(factors[0][0], int) and _is_bare(factors)
    return plain and is_whole(sign) and sign in (1, -1) and not level.factors and fitted_count(base) == 1


def skeleton(base: Base) -> str:
    """Equal for formulas that differ only in their fitted constants and in the order of their parts."""
    if isinstance(base, Call):
        return base.name + skeleton(base.argument)
    if not isinstance(base, Sum):
        return str(base)
    terms = []
    for coefficient, factors in base.terms:
        parts = [f"{skeleton(part)}^{'?' if isinstance(e, float) else e}" for part, e in factors]
        terms.append(f"{'?' if isinstance(coefficient, float) else coefficient} {'*'.join(sorted(parts))}")
    return f"({'+'.join(sorted(terms))})"


def is_constant(base: Base) -> bool:
    inner = inside(base)
    return base == PI if inner is None else not any(isinstance(part, int) for part in bases(inner))


def fitted_count(expression: Sum) -> int:
    count = 0
    for coefficient, factors in expression.terms:
        count += isinstance(coefficient, float)
        for base, exponent in factors:
            count += isinstance(exponent, float)
            if not isinstance(base, int | str):
                count += fitted_count(base.argument if isinstance(base, Call) else base)
    return count


def rewritten(expression: Sum, change: Callable[[Term], Term]) -> Sum:
    """The expression with each term changed, from the innermost outward."""

    def within(base: Base) -> Base:
        if isinstance(base, Call):
            return Call(base.name, rewritten(base.argument, change))
        return rewritten(base, change) if isinstance(base, Sum) else base

    return total(change(product(c, [(within(b), e) for b, e in factors])) for c, factors in expression.terms)


def substituted(expression: Sum, columns: "list[Base]") -> Sum:
    def change(term: Term) -> Term:
        return product(
            term.coefficient, [(columns[b] if isinstance(b, int) else b, e) for b, e in term.factors]
        )

    return rewritten(expression, change)


def expanded(expression: Sum) -> Sum:
    """The expression with the brackets of its own terms multiplied out, up to squares."""
    parts = []
    for coefficient, factors in expression.terms:
        part = Sum((Term(coefficient),))
        for base, exponent in factors:
            if isinstance(base, Sum) and is_whole(exponent) and exponent in (1, 2) and len(part.terms) <= 16:
                for _ in range(int(exponent)):
                    part = plus(*(scaled(part, term) for term in expanded(base).terms))
            else:
                part = scaled(part, Term(1, ((base, exponent),)))
        parts.append(part)
    return plus(*parts)


def evaluate(base: Base, X: np.ndarray) -> np.ndarray:
    """The value on each row of X, or NaN where there is no real one."""
    with np.errstate(all="ignore"):
        return np.zeros(len(X)) + value_of(base, list(X.T))


def value_of(base: Base, columns: Sequence[np.ndarray]) -> Any:
    """The columns may have any shapes that broadcast."""
    if isinstance(base, int):
        return columns[base]
    if isinstance(base, str):
        return np.float64(np.pi)
    if isinstance(base, Call):
        return FUNCTIONS[base.name](value_of(base.argument, columns))
    result = np.float64(0.0)
    for coefficient, factors in base.terms:
        value = np.float64(coefficient)
        for part, exponent in factors:
            inner = value_of(part, columns)
            value = value * (inner if exponent == 1 else inner ** float(exponent))
        result = result + value
    return result
