"""The last rewrites of a finished formula. Each keeps its values, and writes it as a scientist would."""

import itertools
import math
from collections.abc import Collection
from fractions import Fraction

from numsearch.seeds.symreg.expression import (
    PERIODIC,
    PI,
    Base,
    Call,
    Factor,
    Number,
    Sum,
    Term,
    call,
    constant,
    expanded,
    fitted_count,
    inverse,
    magnitude,
    plus,
    power,
    product,
    raised,
    rewritten,
    scaled,
    total,
)
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.merit import ROUNDING, length
from numsearch.seeds.symreg.tidying import tidied

_UNCENTRED = (*PERIODIC, "log", "abs", "ramp")


def as_written(expression: Sum, target: Target) -> Sum:
    """With a column's centre shown, as in exp(a*(x - m)), and x/(x + k) for 1/(1 + k/x)."""

    def centred(argument: Sum) -> Sum:
        match sorted(argument.terms, key=lambda term: len(term.factors)):
            case [(float(level), ()), (float(slope), ((int(column), 1),))] if slope:
                if target.X[:, column].min() < -level / slope < target.X[:, column].max():
                    return power(plus(power(column), constant(level / slope)), 1, slope)
        return argument

    def with_unit_level(term: Term, base: Sum) -> Term:
        """The term's coefficient becomes its plateau."""
        (level, bare), (size, factors) = sorted(base.terms, key=lambda each: len(each.factors))
        if bare or not level or size / level <= 0:
            return term
        match factors:
            case ((int(column), -1),):
                new: list[Factor] = [(column, 1), (plus(power(column), constant(size / level)), -1)]
            case ((int(), exponent),) if exponent < 0:
                new = [(Sum((Term(1), Term(size / level, factors))), -1)]
            case ((Call("exp", argument), 1),):
                whole = plus(expanded(argument), constant(math.log(size / level)))
                step = (
                    call("exp", centred(whole))
                    if centred(whole) != whole
                    else Sum((Term(size / level, factors),))
                )
                new = [(plus(constant(1), step), -1)]
            case _:
                return term
        others = [factor for factor in term.factors if factor[0] != base]
        return product(term.coefficient * raised(level, -1), [*others, *new])

    def change(term: Term) -> Term:
        factors = [
            (Call(b.name, centred(b.argument)) if isinstance(b, Call) and b.name not in _UNCENTRED else b, e)
            for b, e in term.factors
        ]
        # The fitted coefficient of a logarithm may have become an exponent.
        factors = [(b, round(e) if round(e) and abs(e - round(e)) < ROUNDING else e) for b, e in factors]
        term = _without_roots_of_squares(product(term.coefficient, factors))
        for base, exponent in term.factors:
            if isinstance(base, Sum) and len(base.terms) == 2 and exponent == -1 and fitted_count(base):
                if target.sign(base) < 0:
                    others = [factor for factor in term.factors if factor[0] != base]
                    return product(-term.coefficient, [*others, (scaled(base, Term(-1)), -1)])
                if fitted_count(Sum((new := with_unit_level(term, base),))) <= fitted_count(Sum((term,))):
                    return new
        return term

    return rewritten(expression, change)


def _without_roots_of_squares(term: Term) -> Term:
    """Writes sqrt(4*u**2) as 2*abs(u)."""
    coefficient, factors = term.coefficient, list(term.factors)
    for place, (base, exponent) in enumerate(term.factors):
        match base:
            case Sum((Term(float(size), ((inner, 2),)),)) if size > 0 and abs(exponent) == Fraction(1, 2):
                coefficient *= size ** float(exponent)
                factors[place] = (magnitude(inner), int(2 * exponent))
    return product(coefficient, factors)


def in_vocabulary(expression: Sum, functions: Collection[str]) -> Sum:
    """Where only one of sin and cos is allowed, writes the other by it."""
    if ("sin" in functions) == ("cos" in functions):
        return expression
    kept, other, turn = ("sin", "cos", 1) if "sin" in functions else ("cos", "sin", -1)

    def turned(base: Base) -> Base:
        if not (isinstance(base, Call) and base.name == other):
            return base
        fitted = any(isinstance(c, float) and not factors for c, factors in base.argument.terms)
        quarter = constant(turn * math.pi / 2) if fitted else power(PI, 1, Fraction(turn, 2))
        return Call(kept, plus(base.argument, quarter))

    return rewritten(
        expression, lambda term: product(term.coefficient, [(turned(b), e) for b, e in term.factors])
    )


def with_squares(expression: Sum, target: Target) -> Sum:
    """Writes a**2 - 2*a*b + b**2 as (a - b)**2, in any sum."""

    def completed(inner: Sum) -> Sum:
        exact = [term for term in inner.terms if not fitted_count(Sum((term,)))]
        known = {frozenset(term.factors): term for term in exact}
        for first, cross in itertools.permutations(exact, 2):
            ratio = scaled(scaled(Sum((cross,)), inverse(first)), Term(Fraction(1, 2)))
            (wanted,) = scaled(power(ratio, 2), first).terms
            last = known.get(frozenset(wanted.factors))
            if last is not None and last.coefficient == wanted.coefficient:
                rest = Sum(tuple(term for term in inner.terms if term not in (first, cross, last)))
                return completed(plus(rest, scaled(power(plus(constant(1), ratio), 2), first)))
        return inner

    def change(term: Term) -> Term:
        return product(
            term.coefficient, [(completed(b) if isinstance(b, Sum) else b, e) for b, e in term.factors]
        )

    squared = completed(rewritten(expression, change))
    if squared == expression:
        return expression
    return min(expression, tidied(squared, target), key=lambda form: length(form, 0.0))


def under_one_root(expression: Sum) -> Sum:
    """Writes sqrt(a)*sqrt(b)/sqrt(c) as sqrt(a*b/c)."""

    def change(term: Term) -> Term:
        factors = [_upright(*factor) for factor in term.factors]
        for degree in (2, 3, 4, 5):
            roots = [(b, e) for b, e in factors if isinstance(e, Fraction) and e.denominator == degree]
            if len(roots) > 1:
                side = -1 if all(e < 0 for _, e in roots) else 1
                inner = total([product(1, [(base, e * degree * side) for base, e in roots])])
                factors = [f for f in factors if f not in roots] + [(inner, Fraction(side, degree))]
        return product(term.coefficient, factors)

    return rewritten(expression, change)


def _upright(base: Base, exponent: Number) -> Factor:
    """sqrt(b/a) for 1/sqrt(a/b)."""
    if isinstance(base, Sum) and len(base.terms) == 1 and exponent < 0:
        (term,) = base.terms
        if term.coefficient and any(e < 0 for _, e in term.factors):
            return Sum((inverse(term),)), -exponent
    return base, exponent
